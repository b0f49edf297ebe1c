"""The job worker's copy of every book's features, loaded on first use and patched as books change."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from library.index.bookset import Ids
from library.index.snapshot import Snapshot
from library.journal.copies import ProcessCopy
from library.journal.history import books_changed_since
from library.journal.origins import guessed
from library.models import Book
from library.proposals.features import STRENGTHS, author_features, phrase, word_features
from library.proposals.model.embeddings import Embeddings, current_embeddings
from library.proposals.model.encoder import Vectors
from library.text.phrases import as_written

Scores = NDArray[np.floating[Any]]  # by book id
# A feature that more books have says nothing about any of them, except in a small library.
MOST_TELLING_SHARE, ALWAYS_TELLING = 0.25, 50
_COLUMNS = ("id", "authors", "series_words", "publisher_words", "subjects", "title_words", "description_words")


class Features:
    """The features that a table has columns for. Its next version shares them, unless that has a new one."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self.numbers = numbers

    @cached_property
    def names(self) -> list[str]:
        return list(self.numbers)

    def containing(self, phrase: str) -> Iterator[int]:
        """The numbers of the features that have these words in a row."""
        text, starts = self._text
        place = text.find(f" {phrase} ")
        while place >= 0:
            yield (number := int(starts.searchsorted(place, "right")) - 1)
            place = text.find(f" {phrase} ", starts[number + 1])

    @cached_property
    def _text(self) -> tuple[str, Ids]:
        lengths = np.fromiter(map(len, self.names), np.int64, len(self.names)) + 3
        return " " + " \n ".join(self.names) + " \n", np.concatenate([[0], lengths.cumsum()])


class FeatureTable:
    """A sparse matrix with a row for each book id and a column for each feature. It never changes."""

    def __init__(self, features: Features | None = None, matrix: Any = None) -> None:
        self.features = features or Features({})
        self.numbers = self.features.numbers
        self.matrix = sparse.csc_array((0, 0), dtype=np.int8) if matrix is None else matrix

    @cached_property
    def features_per_book(self) -> Scores:
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[0]).astype(np.float32)

    def books_with(self, feature: str) -> Ids:
        if (number := self.numbers.get(feature)) is None:
            return np.empty(0, np.int64)
        return np.asarray(self.matrix.indices[self.matrix.indptr[number] : self.matrix.indptr[number + 1]], np.int64)

    def totals(self, weights: dict[int, float]) -> Scores:
        """Each book's sum of the weights of its features."""
        return np.asarray(self.matrix[:, list(weights)] @ np.array(list(weights.values()), np.float32), np.float32)

    def weighted(self, strength: float) -> Any:
        """The rows, with rare features counting more, scaled so that two equal rows multiply to `strength`."""
        books = np.diff(self.matrix.indptr)
        having = np.count_nonzero(self.features_per_book)
        is_telling = (books > 1) & (books <= max(ALWAYS_TELLING, MOST_TELLING_SHARE * having))
        weights = (np.log1p(having / np.maximum(books, 1)) * is_telling).astype(np.float32)
        rows = self.matrix.tocsr()
        scales = np.sqrt(strength / np.maximum(rows @ weights**2, 1e-9), dtype=np.float32)
        rows.data = weights.take(rows.indices) * np.repeat(scales, np.diff(rows.indptr))
        return rows


class Patch:
    """Collects some books' new features, and then makes the table that has them."""

    def __init__(self, table: FeatureTable) -> None:
        self._table = table
        self._numbers = defaultdict(count(len(table.numbers)).__next__, table.numbers)
        self._books, self._lengths, self._features = array("i"), array("i"), array("i")

    def set(self, book: int, features: Iterable[str]) -> None:
        distinct = dict.fromkeys(features)
        self._books.append(book)
        self._lengths.append(len(distinct))
        self._features.extend(map(self._numbers.__getitem__, distinct))

    def applied(self, exists: NDArray[np.bool_]) -> FeatureTable:
        """The new table, without the books that no longer exist."""
        old, is_kept = self._table.matrix.copy(), exists.copy()
        is_kept[self._books] = False
        old.data *= is_kept.take(old.indices)
        old.resize(len(exists), len(self._numbers))
        places = np.repeat(np.asarray(self._books), self._lengths), np.asarray(self._features)
        new = sparse.csc_array((np.ones(len(self._features), np.int8), places), old.shape)
        features = (
            self._table.features if len(self._numbers) == len(self._table.numbers) else Features(dict(self._numbers))
        )
        return FeatureTable(features, old + new)  # A sum keeps no zeros.


@dataclass(frozen=True, eq=False)
class FieldFeatures:
    """A table for each kind of feature that comes from books' fields."""

    exists: NDArray[np.bool_]
    author: FeatureTable
    series: FeatureTable
    publisher: FeatureTable
    subjects: FeatureTable
    title: FeatureTable
    words: FeatureTable  # of the title and the description

    @cached_property
    def weighted(self) -> Any:
        kinds = ("author", "series", "publisher", "subjects", "words")
        rows = sparse.hstack([getattr(self, kind).weighted(STRENGTHS[kind]) for kind in kinds], format="csr")
        rows.eliminate_zeros()
        return rows

    @cached_property
    def author_of(self) -> Ids:
        """A number for each book's author. A book without one has a number to itself."""
        pairs = self.author.matrix.tocoo()
        numbers = len(self.author.numbers) + np.arange(len(self.exists))
        numbers[pairs.row] = pairs.col
        return numbers


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is known of every book for scoring it: its fields' features, its tags and its embedding."""

    fields: FieldFeatures
    tags: FeatureTable
    embeddings: Embeddings | None

    @cached_property
    def weighted_tags(self) -> Any:
        return self.tags.weighted(STRENGTHS["tags"])

    @cached_property
    def is_embedded(self) -> NDArray[np.bool_]:
        exists = self.fields.exists
        return self.embeddings.is_embedded[: len(exists)] & exists if self.embeddings else np.zeros_like(exists)

    def authors_mean(self, values: Scores, counted: NDArray[np.bool_]) -> Scores:
        """For each book, the mean over those of its author's books that are `counted`."""
        authors = self.fields.author_of
        means = np.bincount(authors, values * counted) / np.maximum(np.bincount(authors, counted), 1)
        return means.astype(np.float32)[authors]

    def along(self, directions: Vectors) -> Vectors:
        """How far each book points along each direction. Half of that is its author's, which evens out odd blurbs."""
        if not self.embeddings or not directions.size:
            return np.zeros((len(directions), len(self.fields.exists)), np.float32)
        own = self.embeddings.along(directions)[:, : len(self.fields.exists)]
        return np.array(
            [(row + self.authors_mean(row, self.is_embedded)) / 2 * self.is_embedded for row in own], np.float32
        )


_tags, _fields, _evidence = ProcessCopy[FeatureTable](), ProcessCopy[FieldFeatures](), ProcessCopy[Evidence]()


def evidence_at(snapshot: Snapshot) -> Evidence:
    exists = snapshot.all_books().contains(np.arange(snapshot.highest_book + 1))
    guesses = hash(frozenset((tag, frozenset(books)) for tag, books in guessed(snapshot).items()))
    # Confirming a guess changes no book's tags, so a patch would miss it.
    tags = _tags.at(snapshot, lambda old, since: _tag_features(snapshot, exists, old, since), depends_on=guesses)
    fields = _fields.at(snapshot, lambda old, since: _field_features(exists, old, since))
    parts = (fields, tags, current_embeddings(snapshot.highest_book))
    return _evidence.refreshed(lambda old: old or Evidence(*parts), depends_on=parts)


def _tag_features(snapshot: Snapshot, exists: NDArray[np.bool_], old: FeatureTable | None, since: int) -> FeatureTable:
    patch = Patch(old or FeatureTable())
    books = books_changed_since(since) if old else (snapshot.all_books() - snapshot.untagged_books()).ids
    guesses = guessed(snapshot)
    for book, identities in snapshot.identities_on(books.tolist()).items():
        patch.set(book, (phrase(tag) for tag in identities if book not in guesses.get(tag, ())))
    return patch.applied(exists)


def _field_features(exists: NDArray[np.bool_], old: FieldFeatures | None, since: int) -> FieldFeatures:
    changed = Book.objects.filter(revision__gt=since, id__lt=len(exists))
    if old and np.array_equal(old.exists, exists) and not changed.exists():
        return old
    kinds = ("author", "series", "publisher", "subjects", "title", "words")
    patches = {kind: Patch(getattr(old, kind) if old else FeatureTable()) for kind in kinds}
    for book, authors, series, publisher, subjects, title, description in changed.values_list(*_COLUMNS).iterator():
        title_words = word_features(title)
        patches["author"].set(book, author_features(authors))
        patches["series"].set(book, [as_written(series)] if series else [])
        patches["publisher"].set(book, [" ".join(as_written(publisher).split()[:2])] if publisher else [])
        patches["subjects"].set(book, map(phrase, subjects))
        patches["title"].set(book, title_words)
        patches["words"].set(book, title_words + word_features(description))
    return FieldFeatures(exists, **{kind: patch.applied(exists) for kind, patch in patches.items()})
