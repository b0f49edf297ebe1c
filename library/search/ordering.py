"""One page of a set of books, in order."""

import numpy as np

from library import sql
from library.errors import InvalidInput
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.models.books import LAST
from library.search import columns

DEFAULT_SORT = "title"
SORTS = {
    "title": "Title, A to Z",
    "-title": "Title, Z to A",
    "author": "Author, A to Z",
    "-author": "Author, Z to A",
    "-year": "Year, newest first",
    "year": "Year, oldest first",
    "-rating": "Rating, highest first",
    "rating": "Rating, lowest first",
    "-added": "Date added, newest first",
    "added": "Date added, oldest first",
}
_PLACE = 2**32 - 1
_NO_VALUE = 2**30


def page_of(snapshot: Snapshot, books: BookSet, sort: str, offset: int, limit: int) -> list[int]:
    """Books without the value come last either way. Ties go by title, then by id."""
    if sort not in SORTS:
        raise InvalidInput(f"Sort by one of {', '.join(SORTS)}.")
    end = min(offset + limit, len(books))
    if offset >= end:
        return []
    field, descending = sort.removeprefix("-"), sort.startswith("-")
    order = columns.order(snapshot, "author" if field == "author" else "title")
    if sort == field and field in columns.ORDERS and (early := _near_the_start(order, books, end)):
        return early[offset:end]
    places = order.places[books.ids].astype(np.int64)
    # Each key is what to sort by, with the book's place in the order in its low half.
    keys = places | _primary_keys(snapshot, books, field, descending, order, places) << 32
    keys.partition(end - 1)
    if offset:
        keys[:end].partition(offset)
    page: list[int] = order.ids[np.sort(keys[offset:end]) & _PLACE].tolist()
    return page


def _near_the_start(order: columns.Order, books: BookSet, wanted: int) -> list[int] | None:
    """The first pages of a broad result are found sooner by walking the order than by ranking every match."""
    stretch = 3 * wanted * len(order.ids) // len(books)
    if stretch > len(books) // 2:
        return None
    ids = order.ids[:stretch]
    found: list[int] = ids[books.contains(ids)][:wanted].tolist()
    return found if len(found) == wanted else None


def _primary_keys(
    snapshot: Snapshot, books: BookSet, field: str, descending: bool, order: columns.Order, places: Ids
) -> Ids | int:
    if field not in columns.ORDERS:
        scale = (100 if field == "rating" else 1) * (-1 if descending else 1)
        values = columns.numbers(snapshot, field)[books.ids] * scale
        return np.nan_to_num(np.rint(values), nan=_NO_VALUE).astype(np.int64)
    if not descending:
        return 0
    first_anonymous = field == "author" and sql.rows(
        "SELECT id FROM library_book WHERE author_key = %s AND id <= %s ORDER BY title_key, id LIMIT 1",
        [LAST, snapshot.highest_book],
    )
    if first_anonymous:
        return np.where(places < order.places[first_anonymous[0][0]], -places, _NO_VALUE)
    return -places
