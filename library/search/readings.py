"""Ratings by book: a reader's own, or for the public the mean of everyone's."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from library import sql
from library.index.snapshot import Snapshot

_OWN = "SELECT book_id, rating FROM library_reading WHERE reader = %s AND rating IS NOT NULL {}"
# Of the accounts that still exist, and of an owner who has none yet.
_MEAN = """SELECT book_id, round(CAST(avg(rating) AS numeric), 2) FROM library_reading WHERE rating IS NOT NULL {}
    AND reader IN (SELECT reader FROM library_account UNION SELECT owner_reader FROM library_catalogue)
    GROUP BY book_id"""


def ratings_of(reader: str, books: list[int] | None = None) -> dict[int, float]:
    """The ratings of these books, or of all."""
    subquery, ids = sql.subquery(books) if books is not None else ("", [])
    statement = (_OWN if reader else _MEAN).format(subquery and f"AND book_id IN ({subquery})")
    return {book: float(rating) for book, rating in sql.rows(statement, [reader] * bool(reader) + ids)}


@lru_cache(maxsize=4)
def ratings(snapshot: Snapshot) -> NDArray[np.float64]:
    """The acting reader's ratings by book id, with NaN for none."""
    found, values = ratings_of(snapshot.reader), np.full(snapshot.highest_book + 1, np.nan)
    values[list(found)] = list(found.values())
    return values
