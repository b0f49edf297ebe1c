"""Booktags' own JSON Lines, or the same objects in one JSON array."""

from pathlib import Path

from library.formats import json_files
from library.formats.json_files import Fields
from library.formats.records import BookFile, Options, Raw

KEYS = {"id", "title", "authors", "isbn", "year", "rating", "notes", "added", "source_id", "tags"}


def open_file(path: Path, options: Options, *, is_array: bool) -> BookFile:
    books = json_files.members(path, options, is_array=True) if is_array else json_files.lines(path, options)
    return json_files.open_objects("Booktags JSON Lines", books, _read, KEYS, "added", options)


def _read(book: Fields) -> Raw:
    return Raw(
        title=book.one("title"),
        authors=book.many("authors"),
        isbns=book.many("isbn"),
        year=book.one("year"),
        rating=book.one("rating"),
        notes=book.one("notes"),
        added=book.one("added") if "added" in book.values else None,
        source_id=book.one("source_id"),
        tags=book.many("tags"),
    )
