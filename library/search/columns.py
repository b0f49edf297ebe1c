"""Each process's copy of the columns that books are sorted by, as arrays indexed by book id.

With these any page of any result costs about the same; walking an SQL index does not, when the matches lie
far along it. A copy is loaded on first use and patched with the rows saved since. It may still hold deleted
books, which no result contains.
"""

from typing import Any, NamedTuple

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from library import fields, sql
from library.fields.field import Kind
from library.index.snapshot import Snapshot
from library.journal import saved_copies
from library.journal.saved_copies import Arrays
from library.models.books import ORDERS

Numbers = NDArray[np.float64]

# Beyond this share of changed books, loading an order again is quicker than patching it.
MOST_PATCHED_SHARE = 0.1
# The SQL for each field that is searched or sorted as a number. A date becomes YYYYMMDD.
_NUMBERS = {
    field.term: field.name if field.kind.is_number else f"CAST(replace(CAST({field.name} AS TEXT), '-', '') AS INTEGER)"
    for field in fields.FIELDS
    if (field.kind.is_number or field.kind is Kind.DATE) and not field.is_personal
}


class Order(NamedTuple):
    ids: NDArray[np.int32]  # in order
    places: NDArray[np.int32]  # by book id


def order(snapshot: Snapshot, name: str) -> Order:
    """Gives every book in the order of a field that is sorted by its words."""
    keys = ORDERS[name]

    def refresh(old: Arrays | None, since: int) -> Arrays:
        ids = None
        if old:
            known = Order(*old)
            ids = _patched(known, keys, since)
            if ids is known.ids and len(known.places) > snapshot.highest_book:
                return old
        if ids is None:
            ids = array(f"SELECT id FROM library_book ORDER BY {', '.join(keys)}", [], np.int32).ravel()
        places = np.zeros(max(snapshot.highest_book, ids.max(initial=0)) + 1, np.int32)
        places[ids] = np.arange(len(ids), dtype=np.int32)
        return Order(ids, places)

    return Order(*saved_copies.at(f"order-{name}", snapshot, refresh))


def numbers(snapshot: Snapshot, name: str) -> Numbers:
    """Gives a number or date field's values by book id, with NaN for no value."""

    def refresh(old: Arrays | None, since: int) -> Arrays:
        statement = f"SELECT id, {_NUMBERS[name]} FROM library_book WHERE revision > %s"
        changed = array(statement, [since], np.float64).reshape(-1, 2)
        if old and not len(changed) and len(old[0]) > snapshot.highest_book:
            return old
        ids, known = changed[:, 0].astype(np.int64), old[0] if old else np.empty(0)
        values = np.full(max(snapshot.highest_book + 1, ids.max(initial=0) + 1, len(known)), np.nan)
        values[: len(known)] = known
        values[ids] = changed[:, 1]
        return [values]

    return saved_copies.at(f"numbers-{name}", snapshot, refresh)[0]


def is_between(values: Numbers, low: float | None, high: float | None) -> NDArray[np.bool_]:
    """Marks the values in a range, ends included. None leaves an end open, and NaN is in no range."""
    return (values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))


def _patched(old: Order, keys: tuple[str, ...], since: int) -> NDArray[np.int32] | None:
    """Moves each changed book to just after the one that now precedes it in SQL's index."""
    [(count,)] = sql.rows("SELECT count(*) FROM library_book WHERE revision > %s", [since])
    if not count:
        return old.ids
    if count > MOST_PATCHED_SHARE * len(old.ids):
        return None
    mine, theirs = (", ".join(f"{table}.{key}" for key in keys) for table in ("book", "other"))
    # One statement, so that it sees one state of the table. The subquery makes SQL start from the revisions.
    changed = sql.rows(
        f"""SELECT book.id, (SELECT other.id FROM library_book other WHERE ({theirs}) < ({mine})
                             ORDER BY {", ".join(f"other.{key} DESC" for key in keys)} LIMIT 1)
            FROM library_book book WHERE book.id IN (SELECT id FROM library_book WHERE revision > %s)
            ORDER BY {mine}""",
        [since],
    )
    targets: dict[int, int] = {}
    for book, previous in changed:
        if previous in targets:
            targets[book] = targets[previous]
        else:
            targets[book] = int(old.places[previous]) + 1 if previous else 0
    stays = ~np.isin(old.ids, list(targets))
    positions = list(targets.values())
    return np.insert(old.ids, positions, list(targets))[np.insert(stays, positions, True)]


def array(statement: str, parameters: list[Any], dtype: type[np.generic]) -> NDArray[Any]:
    """Runs a statement and gives all its cells in one flat array, never holding all the rows as Python objects."""
    chunks = [np.empty(0, dtype)]
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        while rows := cursor.fetchmany(20_000):
            chunks.append(np.array(rows, dtype).ravel())
    return np.concatenate(chunks)
