"""Booktags' own CSV, read and written."""

import json
from contextlib import suppress
from typing import Any

from library import book_fields
from library.book_fields.field import Kind
from library.errors import InvalidInput
from library.formats import cells, json_text, values
from library.formats.records import Raw
from library.formats.tables import Row, TableFormat

COLUMNS = ("id", *book_fields.NAMES, "source_id", "tags", "other_source_ids")
_LISTS = [field.name for field in book_fields.FIELDS if field.kind is Kind.LIST]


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


def _read(row: Row) -> Raw:
    book = {name: cells.unguarded(cell) for name in COLUMNS if (cell := row[name])}
    fields: dict[str, Any] = {name: book[name] for name in book_fields.NAMES if name in book}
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
    recognised_by=[{"title", "authors", "source_id", "tags"}],
    columns={name: name for name in COLUMNS} | {"id": "", "other_source_ids": "source_id"},
    read=_read,
)
