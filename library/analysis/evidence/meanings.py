"""The books' vectors from the sentence model: made from their text, kept in SQL, and copied into each process."""

import hashlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from library import sql
from library.analysis.evidence.sentences import MOST_CHARACTERS, SentenceModel, Vectors, sentence_model
from library.index.bookset import Ids
from library.models import Book, Meaning

# A vector is kept in a byte for each part. Hardly any part is further than 0.3 from zero.
SCALE = 400
ROWS_AT_ONCE = 4096


def text_of(book: Book) -> str:
    """What the model reads of a book, the most telling first."""
    by = f" by {', '.join(book.authors[:2])}" if book.authors else ""
    series = f" ({book.series})" if book.series and book.series not in book.title else ""
    about = f"{'; '.join(book.subjects[:8])}. {book.description}" if book.description else "; ".join(book.subjects)
    return f"{book.title}{series}{by}. {about.removeprefix('. ') or book.publisher}"[:MOST_CHARACTERS]


def digest_of(book: Book) -> str:
    return hashlib.sha256(text_of(book).encode()).hexdigest()[:16]


def meaning_of(model: SentenceModel, book: Book) -> Meaning:
    """Reads a book, which takes about 15 ms. The result is not saved."""
    vector = np.clip(model.read([text_of(book)])[0] * SCALE, -127, 127).round().astype(np.int8)
    return Meaning(
        book=book.id, revision=book.revision, model=model.fingerprint, digest=digest_of(book), vector=vector.tobytes()
    )


@dataclass(frozen=True, eq=False)
class Meanings:
    model: SentenceModel
    rows: NDArray[np.int8]  # by book id; zeros for a book that has not been read
    is_read: NDArray[np.bool_]
    last_row: tuple[int, int, str] | None  # of the table, to tell what is new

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


_copy: Meanings | None = None
_refreshing = threading.Lock()


def current_meanings(highest_book: int) -> Meanings | None:
    """This process's copy, brought up to date. None without a model."""
    global _copy
    if not (model := sentence_model()):
        return None
    with _refreshing:
        if not _copy or _copy.model is not model or (_copy.last_row and not is_stored(_copy.last_row)):
            width = model.read(["book"]).shape[1]
            _copy = Meanings(model, np.zeros((0, width), np.int8), np.zeros(0, np.bool_), None)
        _copy = _patched(_copy, highest_book + 1)
        return _copy


def is_stored(row: tuple[int, int, str]) -> bool:
    return bool(sql.rows("SELECT 1 FROM library_meaning WHERE id = %s AND book = %s AND digest = %s", row))


def _patched(old: Meanings, length: int) -> Meanings:
    statement = """SELECT id, book, digest, vector FROM library_meaning
                   WHERE id > %s AND model = %s ORDER BY id LIMIT %s"""
    new, last = old, old.last_row
    while (found := sql.rows(statement, [last[0] if last else 0, old.model.fingerprint, ROWS_AT_ONCE])) or (
        len(new.rows) < length
    ):
        books = [book for _, book, _, _ in found]
        if new is old or max(books, default=0) >= len(new.rows):
            more = max(length, len(new.rows), max(books, default=0) + 1) - len(new.rows)
            new = Meanings(old.model, np.pad(new.rows, ((0, more), (0, 0))), np.pad(new.is_read, (0, more)), None)
        if found:
            new.rows[books] = np.frombuffer(b"".join(row[3] for row in found), np.int8).reshape(len(found), -1)
            new.is_read[books] = True
            last = found[-1][:3]
    return old if new is old else Meanings(old.model, new.rows, new.is_read, last)
