"""Evens out scores among alike books: a vague blurb among ten plain mysteries is probably a mystery too."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from library.proposals.feature_tables import FieldFeatures
from library.proposals.features import STRENGTHS
from library.proposals.model.embeddings import Embeddings

NEIGHBOURS = 15
# A book's neighbours are sought among this many, which keeps the work linear. An author's books stay together.
BOOKS_PER_BLOCK = 2500
# Of a book in its own mean. It prevails where no other book is much like it.
OWN_WEIGHT = 6.0


@lru_cache(maxsize=1)
def neighbourhoods(fields: FieldFeatures, embeddings: Embeddings | None) -> Any:
    """A sparse matrix that turns each book's value into the weighted mean of its own and its neighbours'."""
    books, size = fields.exists.nonzero()[0], len(fields.exists)
    books = books[np.argsort(fields.author_of[books], kind="stable")]
    rows, columns, weights = [np.arange(size)], [np.arange(size)], [np.full(size, OWN_WEIGHT, np.float32)]
    for block in np.array_split(books, -(-len(books) // BOOKS_PER_BLOCK)) if len(books) else ():
        features = fields.weighted[block]
        likeness = (features @ features.T).toarray()
        if embeddings and (is_embedded := embeddings.is_embedded[block]).any():
            vectors = embeddings.of(block)
            vectors = (vectors - vectors[is_embedded].mean(axis=0)) * is_embedded[:, None]
            likeness += STRENGTHS["embedding"] * vectors @ vectors.T
        np.fill_diagonal(likeness, 0)
        most = min(NEIGHBOURS, len(block))
        nearest = np.argpartition(likeness, -most, axis=1)[:, -most:]
        rows.append(np.repeat(block, most))
        columns.append(block[nearest].ravel())
        weights.append(np.maximum(np.take_along_axis(likeness, nearest, 1), 0).ravel() ** 2)
    row, column, weight = np.concatenate(rows), np.concatenate(columns), np.concatenate(weights)
    return sparse.csr_array(((weight / np.bincount(row, weight)[row]).astype(np.float32), (row, column)), (size, size))
