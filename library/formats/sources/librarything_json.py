"""LibraryThing's JSON export: one object, with a book under each id."""

from pathlib import Path

from library.formats import cells, json_files
from library.formats.json_files import JsonObject
from library.formats.mapping import Profile
from library.formats.records import BookFile, Options, Raw
from library.formats.sources.librarything import description, first_name_first, language, publisher, series, shelved

PROFILE = Profile(
    name="LibraryThing export",
    columns={
        "books_id": "source_id",
        "title": "title",
        "authors": "authors",
        "primaryauthor": "authors",
        "isbn": "isbn",
        "originalisbn": "isbn",
        "date": "year",
        "rating": "rating",
        "review": "review",
        "tags": "tags",
        "collections": "status_and_tags",
        "entrydate": "added",
        "series": "series",
        "publication": "publisher",
        "language": "language",
        "pages": "pages",
        "summary": "description",
        "subject": "subjects",
        "ddc": "subjects",
        "dateread": "read",
    },
    also_kept={"publication", "summary", "ddc"},
)


def open_file(path: Path, options: Options) -> BookFile:
    books = json_files.members(path, options, is_array=False)
    return json_files.open_objects(PROFILE, books, _read, options)


def _read(book: JsonObject) -> Raw:
    authors = [JsonObject(author).one("fl") for author in book.items("authors") if isinstance(author, dict)]
    title = cells.unescaped(book.one("title"))
    raw = Raw(
        title=title,
        authors=[cells.unescaped(name) for name in authors or [first_name_first(book.one("primaryauthor"))]],
        isbn=[*book.many("isbn"), book.one("originalisbn")],
        year=book.one("date"),
        rating=book.one("rating"),
        **series(title, cells.unescaped(next(iter(book.many("series")), ""))),
        publisher=publisher(cells.unescaped(book.one("publication"))),
        language=language(book.many("language")),
        pages=book.one("pages"),
        description=description(title, cells.unescaped(book.one("summary"))),
        subjects=list(map(cells.unescaped, _subjects(book))),
        review=cells.without_markup(book.one("review")),
        read=book.many("dateread"),
        source_id=f"librarything:{number}" if (number := book.one("books_id")) else "",
        tags=book.many("tags"),
    )
    return shelved(raw, book.many("collections"))


def _subjects(book: JsonObject) -> list[str]:
    """Gives the headings, each of which is a list of its parts, and the words of the Dewey number."""
    headings = [" > ".join(JsonObject({"parts": parts}).many("parts")) for parts in book.items("subject")]
    dewey = book.get("ddc")
    return [*headings, *(JsonObject(dewey).many("wording") if isinstance(dewey, dict) else ())]
