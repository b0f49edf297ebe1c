"""The next book of each series that a reader has begun."""

import numpy as np
from numpy.typing import NDArray

from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.search import columns, field_facets, readings


def next_books(snapshot: Snapshot, limit: int) -> list[int]:
    """Gives the book after the furthest that the reader has begun in each series, the last read series first.

    It goes by the books' numbers. A series is left out if its furthest book was paused or given up.
    """
    if not (read_or_reading := snapshot.books_including_nested(["read", "currently-reading"])):
        return []
    stopped, existing = snapshot.books_including_nested(["paused", "did-not-finish"]), snapshot.all_books()
    # Every book that has a series, sorted by series. `begun`, `left`, `later` and `nearest` are places in this array.
    hashes, books = field_facets.series_pairs(snapshot)
    if not len(begun := _places_of(books, read_or_reading)):
        return []
    series = np.append(0, (hashes[1:] != hashes[:-1]).cumsum())  # Each book's, numbered from 0.
    numbers = columns.numbers(snapshot, "series_number").take(books)

    def highest(places: Ids, values: columns.Numbers) -> columns.Numbers:
        """Each series' highest value, among the books at these places."""
        by_series = np.full(series[-1] + 1, -np.inf)
        np.fmax.at(by_series, series[places], values)
        return by_series

    left = _places_of(books, stopped)
    furthest = highest(begun, numbers[begun])
    furthest[furthest <= highest(left, numbers[left])] = np.inf  # Rules out those series, and the ones never begun.
    if not len(later := (numbers > furthest.take(series)).nonzero()[0]):
        return []
    later = later[_places_of(books[later], existing)]
    nearest = later[-numbers[later] == highest(later, -numbers[later])[series[later]]]
    nearest = nearest[np.diff(series[nearest], prepend=-1) != 0]  # One of two copies will do.

    last_read = highest(begun, readings.by_book(snapshot, "read").take(books[begun]))
    days = last_read[series[nearest]].clip(0).astype(np.int64)
    found: list[int] = np.sort(-days << 32 | books[nearest])[:limit].astype(np.int32).tolist()
    return found


def _places_of(books: NDArray[np.int32], wanted: BookSet) -> Ids:
    return wanted.as_mask().take(books).nonzero()[0]
