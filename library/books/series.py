"""A book's place in its series."""

from typing import NamedTuple

from library import sql
from library.index.snapshot import Snapshot
from library.models import Book
from library.query.tree import Exactly
from library.search.matching import matching
from library.search.results import BookRow, book_rows
from library.text.tags import split_status

SHOWN = 7


class Series(NamedTuple):
    size: int
    nearby: list[tuple[BookRow, str | None]]  # in order, each with the reader's status


def series_around(snapshot: Snapshot, book: Book) -> Series | None:
    """The whole of a short series, or the stretch of a long one around this book. None if it has no other book."""
    if not book.series:
        return None
    subquery, parameters = sql.subquery(matching(snapshot, Exactly("series", book.series)).ids.tolist())
    order = "series_number NULLS LAST, year NULLS LAST, title_key, id"
    ids = [
        row[0] for row in sql.rows(f"SELECT id FROM library_book WHERE id IN ({subquery}) ORDER BY {order}", parameters)
    ]
    if len(ids) < 2 or book.id not in ids:
        return None
    start = max(0, min(ids.index(book.id) - SHOWN // 2, len(ids) - SHOWN))
    nearby = ids[start : start + SHOWN]
    tags = snapshot.tags_on(nearby)
    return Series(len(ids), [(other, split_status(tags[other.id])[1]) for other in book_rows(nearby)])
