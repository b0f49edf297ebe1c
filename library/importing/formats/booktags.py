"""Booktags' own exports: CSV, whose rows are written here too, and JSON Lines or the same objects in one array."""

import json
from base64 import b64decode
from contextlib import suppress
from pathlib import Path
from typing import Any

from library.errors import InvalidInput
from library.fields import FIELDS, NAMES
from library.fields.field import Kind
from library.importing.files import cells, json_files, values
from library.importing.files.headers import column_key
from library.importing.files.json_files import JsonObject
from library.importing.files.mapping import Profile
from library.importing.files.records import BookFile, Options, Raw
from library.importing.files.tables import Row, TableFormat
from library.text import json_text

# A new column goes last, since people's spreadsheets and scripts know the others by their places.
_LAST = ("source_id", "tags", "other_source_ids", "private_note")
COLUMNS = ("id", *(name for name in NAMES if name not in _LAST), *_LAST)
_LISTS = [field.name for field in FIELDS if field.kind is Kind.LIST]
PROFILE = Profile(
    name="Booktags JSON Lines",
    kind="booktags",
    columns={name: name for name in (*NAMES, "source_id", "tags")}
    | {"id": "", "cover_base64": "cover", "other_source_ids": "source_id"},
    is_open=True,
)
_BY_KIND = {Kind.LIST: JsonObject.many, Kind.ISBN: JsonObject.many, Kind.MAPPING: JsonObject.mapping}
_READERS = {column_key(field.name): (field.name, _BY_KIND.get(field.kind, JsonObject.one)) for field in FIELDS}


def row_of(book: dict[str, Any]) -> list[object]:
    spelled = book | {
        "tags": cells.join(book["tags"], ","),
        "other_source_ids": cells.join(book.get("other_source_ids", []), ";"),
        "extra": json.dumps(book["extra"], ensure_ascii=False) if book["extra"] else "",
        # With a hyphen it is text. As a number, Excel would round it to 9.78E+12.
        "isbn": book["isbn"] and f"{book['isbn'][:3]}-{book['isbn'][3:]}",
    }
    for name in _LISTS:
        spelled[name] = cells.join(book[name], ";")
    return [cells.guarded(value) if isinstance(value := spelled[name], str) else value for name in COLUMNS]


def _read_row(row: Row) -> Raw:
    book = {name: cells.unguarded(cell) for name in COLUMNS if (cell := row[name])}
    fields: dict[str, Any] = {name: book[name] for name in NAMES if name in book}
    for name in _LISTS:
        if name in fields:
            fields[name] = values.days_finished(book[name]) if name == "read" else cells.split(book[name], ";")
    if "isbn" in fields:
        fields["isbn"] = [fields["isbn"]]
    fields["added"] = "" if "id" in book else None  # An exported book may have none; a row added by hand gets today's.
    if "extra" in fields:
        fields["extra"] = _extra(fields["extra"])
    raw = Raw(**fields, source_id=book.get("source_id", ""), tags=cells.split(book.get("tags", ""), ","))
    raw.other_source_ids = cells.split(book.get("other_source_ids", ""), ";")
    return raw


def _extra(cell: str) -> dict[str, str]:
    """Reads the JSON object that an export writes. Anything else that was typed there is kept as it is."""
    with suppress(ValueError, RecursionError, InvalidInput):
        if isinstance(columns := json_text.parse(cell), dict):
            return {header: cells.spelled(value) for header, value in columns.items()}
    return {"extra": cell}


FORMAT = TableFormat(
    name="Booktags CSV",
    kind="booktags",
    recognised_by=[{"title", "authors", "source_id", "tags"}],
    columns={name: name for name in COLUMNS} | {"id": "", "other_source_ids": "source_id"},
    read=_read_row,
)


def open_file(path: Path, options: Options, *, is_array: bool) -> BookFile:
    books = json_files.members(path, options, is_array=True) if is_array else json_files.lines(path, options)
    return json_files.open_objects(PROFILE, books, _read_object, options)


def _read_object(book: JsonObject) -> Raw:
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
