"""Booktags' own JSON Lines, or the same objects in one JSON array."""

from base64 import b64decode
from pathlib import Path
from typing import Any

from library import book_fields
from library.book_fields.field import Kind
from library.formats import json_files
from library.formats.headers import column_key
from library.formats.json_files import JsonObject
from library.formats.mapping import Profile
from library.formats.records import BookFile, Options, Raw

PROFILE = Profile(
    name="Booktags JSON Lines",
    columns={name: name for name in (*book_fields.NAMES, "source_id", "tags")}
    | {"id": "", "cover_base64": "cover", "other_source_ids": "source_id"},
    is_open=True,
)
_BY_KIND = {Kind.LIST: JsonObject.many, Kind.ISBN: JsonObject.many, Kind.MAPPING: JsonObject.mapping}
_READERS = {
    column_key(field.name): (field.name, _BY_KIND.get(field.kind, JsonObject.one)) for field in book_fields.FIELDS
}


def open_file(path: Path, options: Options, *, is_array: bool) -> BookFile:
    books = json_files.members(path, options, is_array=True) if is_array else json_files.lines(path, options)
    return json_files.open_objects(PROFILE, books, _read, options)


def _read(book: JsonObject) -> Raw:
    readers = filter(None, map(_READERS.get, book.members))
    fields: dict[str, Any] = {name: read(book, name) for name, read in readers}
    raw = Raw(**fields, source_id=book.one("source_id"), tags=book.many("tags"))
    raw.other_source_ids = book.many("other_source_ids")
    try:
        if cover := book.one("cover_base64"):
            raw.picture = b64decode(cover)
    except ValueError:
        book.problems.append("The cover is not valid Base64. It was left out.")
    return raw
