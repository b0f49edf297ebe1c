"""Booktags' own CSV, read and written."""

from typing import Any

from library.formats import cells
from library.formats.records import Raw
from library.formats.tables import Row, TableFormat

COLUMNS = ("id", "title", "authors", "isbn", "year", "rating", "notes", "added", "source_id", "tags")


def row_of(book: dict[str, Any]) -> list[object]:
    spelled = book | {
        "authors": cells.join(book["authors"], ";"),
        "tags": cells.join(book["tags"], ","),
        # With a hyphen it is text. As a number, Excel would round it to 9.78E+12.
        "isbn": book["isbn"] and f"{book['isbn'][:3]}-{book['isbn'][3:]}",
    }
    return [cells.guarded(value) if isinstance(value := spelled[name], str) else value for name in COLUMNS]


def _read(row: Row) -> Raw:
    book = {name: cells.unguarded(row[name]) for name in COLUMNS}
    return Raw(
        title=book["title"],
        authors=cells.split(book["authors"], ";"),
        isbns=[book["isbn"]],
        year=book["year"],
        rating=book["rating"],
        notes=book["notes"],
        added="" if book["id"] else None,  # An exported book with no date has none; a row added by hand gets today's.
        source_id=book["source_id"],
        tags=cells.split(book["tags"], ","),
    )


FORMAT = TableFormat(
    name="Booktags CSV",
    recognised_by=[{"title", "authors", "source_id", "tags"}],
    columns=set(COLUMNS),
    read=_read,
    date_column="added",
)
