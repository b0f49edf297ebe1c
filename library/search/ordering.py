"""One page of a set of books, in order."""

import numpy as np

from library import fields, sql
from library.errors import InvalidInput
from library.fields.field import Kind
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.models.books import LAST, ORDERS
from library.query import refining
from library.query.tree import Exactly, Query, Words
from library.search import columns, readings

DEFAULT_SORT = "title"
SERIES_ORDER = "series_number"
# Each sort's words in the menu, which offers text from A and numbers from the highest.
SORTS = {
    sign + term: field.sorts[sign == "-"]
    for term, field in fields.SORTED.items()
    for sign in (("", "-") if term in ORDERS else ("-", ""))
    if field.sorts
} | {SERIES_ORDER: "Series order", f"-{SERIES_ORDER}": "Series order, last first"}
PUBLIC_SORTS = {sort: label for sort, label in SORTS.items() if sort.removeprefix("-") != "read"}
_PLACE = 2**32 - 1
_NO_VALUE = 2**30


def default_sort(query: Query) -> str:
    """A search within one series lists in its order, and any other by title."""
    terms = (clause for clause in refining.clauses(query) if isinstance(clause, Exactly | Words))
    return SERIES_ORDER if any(term.field == "series" for term in terms) else DEFAULT_SORT


def page_of(snapshot: Snapshot, books: BookSet, sort: str, offset: int, limit: int) -> list[int]:
    """Gives the ids of one page, in order. Books without the value come last, and ties go by title, then by id."""
    if sort not in SORTS:
        raise InvalidInput(f"Sort by one of {', '.join(SORTS)}.")
    end = min(offset + limit, len(books))
    if offset >= end:
        return []
    field, descending = sort.removeprefix("-"), sort.startswith("-")
    order = columns.order(snapshot, field if field in ORDERS else "title")
    if sort == field and field in ORDERS and (early := _near_the_start(order, books, end)):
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
    """Finds the first books of a broad result by walking the order, which beats ranking every match; or gives None."""
    to_scan = 3 * wanted * len(order.ids) // len(books)
    if to_scan > len(books) // 2:
        return None
    ids = order.ids[:to_scan]
    found: list[int] = ids[books.contains(ids)][:wanted].tolist()
    return found if len(found) == wanted else None


def _primary_keys(
    snapshot: Snapshot, books: BookSet, field: str, descending: bool, order: columns.Order, places: Ids
) -> Ids | int:
    if field == SERIES_ORDER:
        return _places_in_series(snapshot, books, descending)
    if field not in ORDERS:
        scale = (100 if fields.SORTED[field].kind is Kind.DECIMAL else 1) * (-1 if descending else 1)
        by_book = (readings.by_book if field in fields.PERSONAL else columns.numbers)(snapshot, field)
        values = by_book[books.ids] * scale
        return np.nan_to_num(np.rint(values), nan=_NO_VALUE).astype(np.int64)
    if not descending:
        return 0
    sorted_by = fields.SORTED[field]
    first_empty = not sorted_by.is_required and sql.rows(
        f"SELECT id FROM library_book WHERE {sorted_by.key_column} = %s AND id <= %s ORDER BY title_key, id LIMIT 1",
        [LAST, snapshot.highest_book],
    )
    if first_empty:
        return np.where(places < order.places[first_empty[0][0]], -places, _NO_VALUE)
    return -places


def _places_in_series(snapshot: Snapshot, books: BookSet, descending: bool) -> Ids:
    """Ranks books by their number in the series and then by year, which also orders a series that has no numbers."""
    sign = -1 if descending else 1
    numbers, years = (
        np.unique(columns.numbers(snapshot, name)[books.ids] * sign, return_inverse=True)[1]  # NaN ranks last.
        for name in (SERIES_ORDER, "year")
    )
    return np.unique(numbers << 32 | years, return_inverse=True)[1]
