"""The most common authors, series and languages among some books, counted as `author:="…"` finds them.

Each process keeps, for each of these fields, which book has which value, at 12 bytes a pair. A value is there only as
a 64-bit hash, and the few that a page shows are read from their books. Like the sort orders, the copy is loaded on
first use, patched with the rows saved since, and may still hold deleted books.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2s
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from library import fields, sql, text
from library.fields.field import Field, Kind
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal import saved_copies
from library.journal.saved_copies import Arrays

FIELDS = [fields.SEARCHED[term] for term in ("author", "series", "language")]
ROWS_PER_FETCH = 500  # Larger batches keep the garbage collector busy.
_SELECT = f"SELECT id, {', '.join(f'CAST({field.name} AS TEXT)' for field in FIELDS)} FROM library_book"


class ValueCount(NamedTuple):
    value: str
    books: int


class Pairs(NamedTuple):
    """Which book has which value. In a copy they are sorted by hash and then by book, without repeats."""

    hashes: NDArray[np.int64]
    books: NDArray[np.int32]


class TopValue(NamedTuple):
    hash: int
    books: int
    first_book: int


def top_values(snapshot: Snapshot, books: BookSet, limit: int) -> dict[str, list[ValueCount]]:
    """Gives the most common values of each field among these books, by the field's term."""
    if not books:
        return {field.term: [] for field in FIELDS}
    is_wanted = books.as_mask()
    top_by_field = [_most_common(pairs, is_wanted, limit) for pairs in pairs_of_each(snapshot)]
    subquery, parameters = sql.subquery({top.first_book for top in chain(*top_by_field)})
    rows = {book: cells for book, *cells in sql.rows(f"{_SELECT} WHERE id IN ({subquery})", parameters)}
    found = {}
    for place, (field, best) in enumerate(zip(FIELDS, top_by_field, strict=True)):
        cells = [rows[book][place] for book in sorted({top.first_book for top in best} & rows.keys())]
        spellings = {_hash(value): value for value in reversed(_values(field, cells)[0])}
        counts = [ValueCount(spellings[top.hash], top.books) for top in best if top.hash in spellings]
        found[field.term] = sorted(counts, key=lambda each: (-each.books, text.plain(each.value), each.value))[:limit]
    return found


def series_pairs(snapshot: Snapshot) -> Pairs:
    return pairs_of_each(snapshot)[FIELDS.index(fields.SEARCHED["series"])]


def books_in_series(snapshot: Snapshot, series: str) -> NDArray[np.int32]:
    """Gives the books that `series:="…"` finds, and maybe deleted ones, without reading the word index."""
    pairs, wanted = series_pairs(snapshot), _hash(series)
    return pairs.books[pairs.hashes.searchsorted(wanted) : pairs.hashes.searchsorted(wanted, side="right")]


def _most_common(pairs: Pairs, is_wanted: NDArray[np.bool_], limit: int) -> list[TopValue]:
    """Finds the values that most of the wanted books have. A tie goes to the older book, with all its authors."""
    hits = is_wanted.take(pairs.books).nonzero()[0]
    if not len(hits):
        return []
    hashes = pairs.hashes.take(hits)
    edges = np.append(_starts_a_run(hashes), True).nonzero()[0]
    starts, counts = edges[:-1], edges[1:] - edges[:-1]
    first_books = pairs.books.take(hits.take(starts))
    ranking = first_books - (counts << 32)
    last = min(limit, len(ranking)) - 1
    best = (ranking <= np.partition(ranking, last)[last]).nonzero()[0]
    return list(map(TopValue, hashes[starts[best]].tolist(), counts[best].tolist(), first_books[best].tolist()))


def pairs_of_each(snapshot: Snapshot) -> list[Pairs]:
    """Gives this process's copy, with the pairs of each field."""

    def refresh(old: Arrays | None, since: int) -> Arrays:
        is_saved = np.zeros(snapshot.highest_book + 1, np.bool_)
        fresh = [[Pairs(np.empty(0, np.int64), np.empty(0, np.int32))] for _ in FIELDS]
        for ids, *cells in _columns_saved(since, snapshot.highest_book):
            books = np.array(ids, np.int32)
            is_saved[books] = True
            for field, parts, column in zip(FIELDS, fresh, cells, strict=True):
                parts.append(_pairs(field, books, column))
        if old is None:
            return list(chain(*map(_in_order, fresh)))
        if not is_saved.any():
            return old
        both = zip(_as_pairs(old), fresh, strict=True)
        return [array for pairs, parts in both for array in _patched(pairs, is_saved, _in_order(parts))]

    return _as_pairs(saved_copies.at("facets", snapshot, refresh))


def _as_pairs(arrays: Arrays) -> list[Pairs]:
    return list(map(Pairs, arrays[::2], arrays[1::2]))


def _columns_saved(since: int, highest_book: int) -> Iterator[Iterator[tuple[Any, ...]]]:
    """Reads the rows saved after a revision, a batch at a time, each as its ids and then a column for each field."""
    with connection.cursor() as cursor:
        # The sum keeps SQL from walking the ids, where the index of revisions is the short way.
        cursor.execute(f"{_SELECT} WHERE revision > %s AND id + 0 <= %s", [since, highest_book])
        while rows := cursor.fetchmany(ROWS_PER_FETCH):
            yield zip(*rows, strict=True)


def _pairs(field: Field, books: NDArray[np.int32], cells: Sequence[str]) -> Pairs:
    values, lengths = _values(field, cells)
    hashes = {value: _hash(value) for value in set(values)}
    return Pairs(np.fromiter(map(hashes.__getitem__, values), np.int64, len(values)), books.repeat(lengths))


def _values(field: Field, cells: Sequence[str]) -> tuple[list[str], list[int]]:
    """Gives the values in these cells one after another, and how many each cell has."""
    if field.kind is not Kind.LIST:
        return list(filter(None, cells)), list(map(bool, cells))
    lists = sql.from_json(cells)
    return list(chain.from_iterable(lists)), list(map(len, lists))


def _hash(value: str) -> int:
    """Hashes a value, ignoring case as `library.search.exact` does. Unlike `hash`, it is the same in every process."""
    folded = value.lower() if value.isascii() else text.caseless(value)  # Stored values are on one line already.
    return int.from_bytes(blake2s(folded.encode()).digest()[:8], signed=True)


def _patched(old: Pairs, is_saved: NDArray[np.bool_], fresh: Pairs) -> Pairs:
    """Replaces the pairs of the books that were saved."""
    is_stale = is_saved.take(old.books)
    if np.array_equal(old.hashes[is_stale], fresh.hashes) and np.array_equal(old.books[is_stale], fresh.books):
        return old
    return _in_order([Pairs(old.hashes[~is_stale], old.books[~is_stale]), fresh])


def _in_order(parts: list[Pairs]) -> Pairs:
    """Joins pairs and sorts them. Unlike `np.lexsort`, two stable sorts are quick when most are in order already."""
    hashes, books = map(np.concatenate, zip(*parts, strict=True))
    by_hash = hashes.argsort(kind="stable")
    hashes = hashes[by_hash]
    keys = np.sort(_starts_a_run(hashes).cumsum() << 32 | books[by_hash], kind="stable")
    is_new = _starts_a_run(keys)  # A book may list an author twice, in different cases.
    return Pairs(hashes[is_new], keys[is_new].astype(np.int32))


def _starts_a_run(numbers: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Marks each number that differs from the one before."""
    marks = np.ones(len(numbers), np.bool_)
    np.not_equal(numbers[1:], numbers[:-1], out=marks[1:])
    return marks
