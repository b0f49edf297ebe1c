"""Finds the books whose embeddings are nearest to one book's, without the model or every vector in memory.

Each process keeps only the sign of each part of each vector, 48 bytes a book. Books that agree in most signs are near.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from library import sql
from library.index.bookset import Ids
from library.journal.copies import ProcessCopy
from library.proposals.model.embeddings import SCALE, LastRow, as_matrix, can_update_from, stored_after
from library.proposals.model.encoder import Vectors


class Signs(NamedTuple):
    words: NDArray[np.uint64]  # a row for each 64 parts, and a column for each book id
    last_row: LastRow


_copy = ProcessCopy[Signs]()


def latest_embedding() -> int:
    """A number that changes whenever the model has embedded a book."""
    return int(sql.rows("SELECT max(id) FROM library_embedding")[0][0] or 0)


def stored_embedding(book: int) -> tuple[Vectors, str]:
    """The book's vector and the fingerprint of the model that made it. Both are empty if it has none."""
    [(vector, model)] = sql.rows("SELECT vector, model FROM library_embedding WHERE book = %s", [book]) or [(b"", "")]
    return np.frombuffer(vector, np.int8).astype(np.float32) / SCALE, model


def vectors_of(books: Iterable[int], model: str) -> dict[int, Vectors]:
    """The stored vectors of those of the books that this model has embedded."""
    subquery, parameters = sql.subquery(books)
    statement = f"SELECT book, vector FROM library_embedding WHERE model = %s AND book IN ({subquery})"
    if not model or not (rows := sql.rows(statement, [model, *parameters])):
        return {}
    found, vectors = zip(*rows, strict=True)
    return dict(zip(found, as_matrix(vectors).astype(np.float32) / SCALE, strict=True))


def nearest_books(vector: Vectors, model: str, limit: int) -> Ids:
    """Roughly the nearest books, in no order. Some may be deleted, or not yet embedded."""
    own = _signs_of(vector[None])
    words = _current_signs(model, len(own)).words
    distances = np.zeros(words.shape[1], np.uint16)
    for row, mine in zip(words, own, strict=True):
        distances += np.bitwise_count(row ^ mine)
    furthest = np.bincount(distances).cumsum().searchsorted(limit)
    near = (distances <= furthest).nonzero()[0]
    return np.asarray(near[np.argsort(distances[near], kind="stable")[:limit]])


def _current_signs(model: str, rows: int) -> Signs:
    def refresh(signs: Signs | None) -> Signs:
        if not signs or not can_update_from(signs.last_row):
            signs = Signs(np.zeros((rows, 0), np.uint64), LastRow())
        for books, vectors, last in stored_after(signs.last_row, model):
            words = signs.words
            if (missing := max(books) + 1 - words.shape[1]) > 0:
                words = np.pad(words, ((0, 0), (0, max(missing, words.shape[1] // 8))))
            words[:, books] = _signs_of(vectors)  # In place, as a reader may have either the old signs or the new.
            signs = Signs(words, last)
        return signs

    return _copy.refreshed(refresh, depends_on=model)


def _signs_of(vectors: Vectors | NDArray[np.int8]) -> NDArray[np.uint64]:
    bits = np.packbits(vectors > 0, axis=1)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64).T
