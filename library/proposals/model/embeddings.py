"""The books' vectors from the sentence model: made from their text, kept in SQL, and copied into each process."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from library import sql
from library.index.bookset import Ids
from library.journal.copies import ProcessCopy
from library.models import Book, Embedding
from library.proposals.model.encoder import MOST_CHARACTERS, SentenceModel, Vectors, sentence_model

# A vector is kept in a byte for each part. Hardly any part is further than 0.3 from zero.
SCALE = 400
ROWS_AT_ONCE = 4096


def text_of(book: Book) -> str:
    """The text that is embedded for a book, the most telling first."""
    by = f" by {', '.join(book.authors[:2])}" if book.authors else ""
    series = f" ({book.series})" if book.series and book.series not in book.title else ""
    about = f"{'; '.join(book.subjects[:8])}. {book.description}" if book.description else "; ".join(book.subjects)
    return f"{book.title}{series}{by}. {about.removeprefix('. ') or book.publisher}"[:MOST_CHARACTERS]


def digest_of(book: Book) -> str:
    return hashlib.sha256(text_of(book).encode()).hexdigest()[:16]


def embedding_of(model: SentenceModel, book: Book) -> Embedding:
    """Embeds a book, which takes about 15 ms. The result is not saved."""
    vector = np.clip(model.embed([text_of(book)])[0] * SCALE, -127, 127).round().astype(np.int8)
    return Embedding(
        book=book.id, revision=book.revision, model=model.fingerprint, digest=digest_of(book), vector=vector.tobytes()
    )


class LastRow(NamedTuple):
    """The last row of the table that a copy has, by which it tells what is new."""

    id: int = 0
    book: int = 0
    digest: str = ""


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Every book's embedding, as one matrix in this process's memory."""

    model: SentenceModel
    rows: NDArray[np.int8]  # by book id; zeros for a book that has not been embedded
    is_embedded: NDArray[np.bool_]
    last_row: LastRow

    def of(self, books: Ids) -> Vectors:
        return self.rows[books].astype(np.float32) / SCALE

    def along(self, directions: Vectors) -> Vectors:
        """How far each book points along each direction, with a row for each direction."""
        return np.concatenate(list(self._parts_along(directions)), axis=1)

    def furthest_along(self, directions: Vectors) -> Vectors:
        """How far each book points along the direction that suits it best."""
        return np.concatenate([part.max(axis=0) for part in self._parts_along(directions)])

    def _parts_along(self, directions: Vectors) -> Iterator[Vectors]:
        scaled = directions.astype(np.float32) / SCALE
        for first in range(0, len(self.rows), ROWS_AT_ONCE):
            yield scaled @ self.rows[first : first + ROWS_AT_ONCE].astype(np.float32).T


_copy = ProcessCopy[Embeddings]()


def current_embeddings(highest_book: int) -> Embeddings | None:
    """This process's copy, brought up to date. None without a model."""
    if not (model := sentence_model()):
        return None

    def refresh(old: Embeddings | None) -> Embeddings:
        if not old or (old.last_row.id and not can_update_from(old.last_row)):
            width = model.embed(["book"]).shape[1]
            old = Embeddings(model, np.zeros((0, width), np.int8), np.zeros(0, np.bool_), LastRow())
        return _patched(old, highest_book + 1)

    return _copy.refreshed(refresh, depends_on=model)


def can_update_from(last: LastRow) -> bool:
    """Whether a copy that ends at this row can be patched: the table still has it, or a newer one for its book."""
    statement = "SELECT 1 FROM library_embedding WHERE book = %s AND (id > %s OR id = %s AND digest = %s)"
    return bool(sql.rows(statement, [last.book, last.id, last.id, last.digest]))


def stored_after(last: LastRow, model: str) -> Iterator[tuple[list[int], NDArray[np.int8], LastRow]]:
    """The newer rows in batches: their books, their vectors and the last of them."""
    statement = (
        "SELECT id, book, digest, vector FROM library_embedding WHERE id > %s AND model = %s ORDER BY id LIMIT %s"
    )
    while found := sql.rows(statement, [last.id, model, ROWS_AT_ONCE]):
        last = LastRow(*found[-1][:3])
        yield [row[1] for row in found], as_matrix([row[3] for row in found]), last


def as_matrix(vectors: Sequence[bytes]) -> NDArray[np.int8]:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), -1)


def _patched(old: Embeddings, length: int) -> Embeddings:
    batches = list(stored_after(old.last_row, old.model.fingerprint))
    more = max([length, len(old.rows), *(max(books) + 1 for books, _, _ in batches)]) - len(old.rows)
    if not batches and not more:
        return old
    rows, is_embedded = np.pad(old.rows, ((0, more), (0, 0))), np.pad(old.is_embedded, (0, more))
    for books, vectors, _ in batches:
        rows[books], is_embedded[books] = vectors, True
    return Embeddings(old.model, rows, is_embedded, batches[-1][2] if batches else old.last_row)
