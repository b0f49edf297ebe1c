"""The table of a book's fields. Forms, pages, the API, files, history, backups and search all follow it.

A new field needs a row here, a column in library.models.books and a migration. `field.Field` explains a row.

`parsing` reads typed values, `rules` checks them, and `filing` says how titles and names sort. `isbns` reads lists of
ISBNs, and `images` makes covers.
"""

from library.fields import filing, parsing, rules
from library.fields.field import Field, Kind

# In the order of an export's columns.
FIELDS = (
    Field(
        "title",
        Kind.LINE,
        "Title",
        rules.title,
        is_required=True,
        headers="title, book title, titles, titel, titre, titulo, titolo, название, 书名, タイトル, book, book name",
        search="title:dune",
        in_plain_search=True,
        sorts=("Title, A to Z", "Title, Z to A"),
        sort_as=filing.without_article,
    ),
    Field(
        "authors",
        Kind.LIST,
        "Authors",
        rules.lines("authors", "author's name", longest=1_000),
        headers="authors, author, author(s), author name, writer, by, creator, autor, auteur, autore, автор, "
        "作者, 著者",
        search='author:"le guin"',
        in_plain_search=True,
        sorts=("Author, A to Z", "Author, Z to A"),
        sort_as=lambda name, language: filing.surname_first(name),
    ),
    Field(
        "isbn",
        Kind.ISBN,
        "ISBN",
        rules.isbn,
        headers="isbn13, isbn, isbn10, ean",
        search="isbn:9780441172719",
    ),
    Field(
        "year",
        Kind.INTEGER,
        "Year",
        rules.year,
        read=parsing.year,
        show=parsing.year_text,
        headers="year, year published, publication year, published, publication date, date published, jahr, année, año",
        search="year:1965 or year:1960..1979",
        digits=4,
        sorts=("Year, oldest first", "Year, newest first"),
    ),
    Field(
        "rating",
        Kind.DECIMAL,
        "Rating",
        rules.rating,
        is_personal=True,
        form_label="Your rating out of 5",
        read=parsing.rating,
        show=parsing.stars_text,
        headers="rating, my rating, stars, star rating, score, bewertung",
        search="rating:4.. or rating:5",
        digits=4,
        sorts=("Rating, lowest first", "Rating, highest first"),
    ),
    Field(
        "notes",
        Kind.TEXT,
        "Notes",
        rules.paragraphs("note", longest=2**20),
        needs_sign_in=True,
        headers="notes, note, comments, comment, notizen",
        search="notes:signed",
    ),
    Field(
        "added",
        Kind.DATE,
        "Added",
        tells_books_apart=False,
        form_label="Date added",
        headers="date added, added, added on, entry date",
        search="added:2024 or added:2024-03..2024-06-15",
        sorts=("Date added, oldest first", "Date added, newest first"),
    ),
    Field(
        "series",
        Kind.LINE,
        "Series",
        rules.line("series", longest=1_000),
        headers="series, series name, series title, serie, reihe",
        search="series:discworld",
    ),
    Field(
        "series_number",
        Kind.DECIMAL,
        "Number in series",
        rules.between("number in the series", 0, 99_999),
        headers="series number, number in series, series index, series no, series #, # in series, series position, "
        "series order, volume, vol",
    ),
    Field(
        "publisher",
        Kind.LINE,
        "Publisher",
        rules.line("publisher", longest=1_000),
        headers="publisher, publishers, published by, verlag, éditeur, editorial, editore, издательство, 出版社",
        search="publisher:penguin",
    ),
    Field(
        "language",
        Kind.LINE,
        "Language",
        rules.line("language", longest=200),
        headers="language, languages, lang, sprache, langue, idioma, lingua, язык",
        search="language:french",
    ),
    Field(
        "pages",
        Kind.INTEGER,
        "Pages",
        rules.between("number of pages", 1, 999_999),
        headers="pages, number of pages, page count, num pages, no of pages, # of pages, "
        "total pages, seiten, páginas, pagine",
        search="pages:..300",
    ),
    Field(
        "description",
        Kind.TEXT,
        "Description",
        rules.paragraphs("description", longest=2**20),
        headers="description, summary, synopsis, blurb, beschreibung, résumé, descripción",
        search="description:lighthouse",
    ),
    Field(
        "subjects",
        Kind.LIST,
        "Subjects",
        rules.lines("subjects", "subject", longest=1_000),
        tells_books_apart=False,
        headers="subjects, subject, subject headings",
        search="subject:whales",
    ),
    Field(
        "review",
        Kind.TEXT,
        "Review",
        rules.paragraphs("review", longest=2**20),
        is_personal=True,
        form_label="Your review",
        headers="review, my review, review text, rezension, critique, reseña",
    ),
    Field(
        "read",
        Kind.LIST,
        "Read",
        rules.days,
        is_personal=True,
        form_label="Days you finished it",
        headers="dates read, date read, last date read, read date, read on, date finished, finished on, "
        "finish date, date completed, gelesen am",
        sorts=("Date read, oldest first", "Date read, newest first"),
    ),
    Field("extra", Kind.MAPPING, "Other columns", rules.columns, needs_sign_in=True),
    Field(
        "private_note",
        Kind.TEXT,
        "Private note",
        rules.paragraphs("private note", longest=2**20),
        is_personal=True,
        is_private=True,
        form_label="Your private note",
        headers="private notes, private note, private comment, private comments",
    ),
)

BY_NAME = {field.name: field for field in FIELDS}
NAMES = tuple(BY_NAME)
PERSONAL = tuple(field.name for field in FIELDS if field.is_personal)  # columns of a reading
SHARED = tuple(name for name in NAMES if name not in PERSONAL)  # columns of the book
IDENTIFYING = tuple(field for field in FIELDS if field.tells_books_apart and not field.is_personal)
HIDDEN_FROM_VISITORS = tuple(field for field in FIELDS if field.needs_sign_in)
# These go by a field's term, as queries and sorts do.
SEARCHED = {field.term: field for field in FIELDS if field.search}
SEARCHED_BY_WORDS = {term: field for term, field in SEARCHED.items() if field.kind.has_words and not field.is_personal}
SORTED = {field.term: field for field in FIELDS if field.sorts}
SORTED_BY_WORDS = {term: field for term, field in SORTED.items() if field.kind.has_words and not field.is_personal}
