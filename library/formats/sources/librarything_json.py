"""LibraryThing's JSON export: one object, with a book under each id."""

from pathlib import Path

from library.formats import cells, json_files
from library.formats.json_files import JsonObject
from library.formats.records import BookFile, Options, Raw
from library.formats.sources.librarything import first_name_first, shelved

KEYS = {
    *("books_id", "title", "authors", "primaryauthor", "isbn", "originalisbn", "date", "rating", "review"),
    *("tags", "collections", "entrydate"),
}


def open_file(path: Path, options: Options) -> BookFile:
    books = json_files.members(path, options, is_array=False)
    return json_files.open_objects("LibraryThing export", books, _read, KEYS, "entrydate", options)


def _read(book: JsonObject) -> Raw:
    authors = [JsonObject(author).one("fl") for author in book.items("authors") if isinstance(author, dict)]
    raw = Raw(
        title=cells.unescaped(book.one("title")),
        authors=[cells.unescaped(name) for name in authors or [first_name_first(book.one("primaryauthor"))]],
        isbn=[*book.many("isbn"), book.one("originalisbn")],
        year=book.one("date"),
        rating=book.one("rating"),
        notes=cells.without_markup(book.one("review")),
        added=book.one("entrydate") or None,
        source_id=f"librarything:{number}" if (number := book.one("books_id")) else "",
        tags=book.many("tags"),
    )
    return shelved(raw, book.many("collections"))
