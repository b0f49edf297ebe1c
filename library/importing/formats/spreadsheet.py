"""Anyone's own table with a title column."""

import re
from collections.abc import Sequence

from library.importing import cells
from library.importing.records import Raw
from library.importing.tables import Row, TableFormat, column_key

# The headers that are taken for each field, best first.
HEADERS = {
    "title": "title, book title, titles, titel, titre, titulo, titolo, название, 书名, タイトル, book, book name",
    "authors": "authors, author, author(s), author name, writer, by, creator, autor, auteur, autore, автор, 作者, 著者",
    "tags": "tags, tag, keywords, labels, shelves, bookshelves, genres, genre, categories, category, subjects, "
    "subject, schlagworte, mots-clés, etiquetas, теги, 标签, タグ",
    "status": "reading status, read status, status, shelf",
    "isbn": "isbn13, isbn, isbn10, ean",
    "year": "year, year published, publication year, published, publication date, date published, jahr, année, año",
    "rating": "rating, my rating, stars, star rating, score, bewertung",
    "notes": "notes, note, review, my review, comments, comment, description, notizen",
    "added": "date added, added, added on, entry date",
}
_NOT_A_TITLE = re.compile(r"(grand |sub)?totals?:?|[-=_`*]{3,}", re.IGNORECASE)


def format_for(header: Sequence[str], chosen: dict[str, str]) -> TableFormat:
    """`chosen` maps fields to headers, or to "" to leave a field out."""
    present = {column_key(name): " ".join(name.split()) for name in header}
    mapping = {
        field: next((present[key] for name in names.split(", ") if (key := column_key(name)) in present), "")
        for field, names in HEADERS.items()
    }
    taken = set(map(column_key, chosen.values()))
    mapping = {field: "" if column_key(name) in taken else name for field, name in mapping.items()} | chosen
    return TableFormat(
        name="Spreadsheet",
        recognised_by=[{mapping["title"], *filter(None, chosen.values())}] if mapping["title"] else [],
        columns=set(filter(None, mapping.values())),
        read=_read,
        date_column=mapping["added"],
        tags_column=mapping["tags"],
        mapping=mapping,
    )


def _read(row: Row) -> Raw:
    book = {field: row[column] for field, column in row.options.columns.items()}
    if _NOT_A_TITLE.fullmatch(book["title"]) and not book["authors"]:
        row.problems.append(f"“{book['title']}” was taken for a footer.")
        return Raw()
    return Raw(
        title=book["title"],
        # Not at commas: "Le Guin, Ursula" is one person.
        authors=re.split(r"[;|\n]|\s&\s", book["authors"]),
        isbns=[book["isbn"]],
        year=book["year"],
        rating=book["rating"],
        notes=book["notes"],
        tags=cells.split(book["tags"], row.options.tag_separator),
        status=book["status"] or None,
    )
