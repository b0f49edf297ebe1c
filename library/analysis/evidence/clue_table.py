"""Which books have which clues of one kind, such as subjects."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from library.index.bookset import Ids

Scores = NDArray[np.floating[Any]]  # by book id
# A clue that more books have says nothing about any of them, except in a small library.
MOST_TELLING_SHARE, ALWAYS_TELLING = 0.25, 50


class Clues:
    """The clues that a table has columns for. Its next version shares them, unless that has a new one."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self.numbers = numbers

    @cached_property
    def names(self) -> list[str]:
        return list(self.numbers)

    def containing(self, phrase: str) -> Iterator[int]:
        """The numbers of the clues that have these words in a row."""
        text, starts = self._text
        place = text.find(f" {phrase} ")
        while place >= 0:
            yield (number := int(starts.searchsorted(place, "right")) - 1)
            place = text.find(f" {phrase} ", starts[number + 1])

    @cached_property
    def _text(self) -> tuple[str, Ids]:
        lengths = np.fromiter(map(len, self.names), np.int64, len(self.names)) + 3
        return " " + " \n ".join(self.names) + " \n", np.concatenate([[0], lengths.cumsum()])


class ClueTable:
    """A sparse matrix with a row for each book id and a column for each clue. It never changes."""

    def __init__(self, clues: Clues | None = None, matrix: Any = None) -> None:
        self.clues = clues or Clues({})
        self.numbers = self.clues.numbers
        self.matrix = sparse.csc_array((0, 0), dtype=np.int8) if matrix is None else matrix

    @cached_property
    def clues_per_book(self) -> Scores:
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[0]).astype(np.float32)

    def books_with(self, clue: str) -> Ids:
        if (number := self.numbers.get(clue)) is None:
            return np.empty(0, np.int64)
        return np.asarray(self.matrix.indices[self.matrix.indptr[number] : self.matrix.indptr[number + 1]], np.int64)

    def totals(self, weights: dict[int, float]) -> Scores:
        """Each book's sum of the weights of its clues."""
        return np.asarray(self.matrix[:, list(weights)] @ np.array(list(weights.values()), np.float32), np.float32)

    def weighted(self, strength: float) -> Any:
        """The rows, with rare clues counting more, so that two books with the same clues multiply to `strength`."""
        books = np.diff(self.matrix.indptr)
        having = np.count_nonzero(self.clues_per_book)
        is_telling = (books > 1) & (books <= max(ALWAYS_TELLING, MOST_TELLING_SHARE * having))
        weights = (np.log1p(having / np.maximum(books, 1)) * is_telling).astype(np.float32)
        rows = self.matrix.tocsr()
        scales = np.sqrt(strength / np.maximum(rows @ weights**2, 1e-9), dtype=np.float32)
        rows.data = weights.take(rows.indices) * np.repeat(scales, np.diff(rows.indptr))
        return rows


class Patch:
    """Collects some books' new clues, and then makes the table that has them."""

    def __init__(self, table: ClueTable) -> None:
        self._table = table
        self._numbers = defaultdict(count(len(table.numbers)).__next__, table.numbers)
        self._books, self._lengths, self._clues = array("i"), array("i"), array("i")

    def set(self, book: int, clues: Iterable[str]) -> None:
        distinct = dict.fromkeys(clues)
        self._books.append(book)
        self._lengths.append(len(distinct))
        self._clues.extend(map(self._numbers.__getitem__, distinct))

    def applied(self, exists: NDArray[np.bool_]) -> ClueTable:
        """The new table, without the books that no longer exist."""
        old, is_kept = self._table.matrix.copy(), exists.copy()
        is_kept[self._books] = False
        old.data *= is_kept.take(old.indices)
        old.resize(len(exists), len(self._numbers))
        places = np.repeat(np.asarray(self._books), self._lengths), np.asarray(self._clues)
        new = sparse.csc_array((np.ones(len(self._clues), np.int8), places), old.shape)
        clues = self._table.clues if len(self._numbers) == len(self._table.numbers) else Clues(dict(self._numbers))
        return ClueTable(clues, old + new)  # A sum keeps no zeros.
