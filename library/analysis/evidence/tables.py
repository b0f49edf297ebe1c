"""Each process's copy of every book's clues, loaded on first use and patched as books change."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from library.analysis.evidence import clues
from library.analysis.evidence.clue_table import ClueTable, Patch, Scores
from library.analysis.evidence.clues import STRENGTHS
from library.analysis.evidence.meanings import Meanings, current_meanings
from library.analysis.evidence.sentences import Vectors
from library.index.bookset import Ids
from library.index.snapshot import Snapshot
from library.journal.history import books_changed_since
from library.models import Book
from library.phrases import as_written
from library.search import columns

_COLUMNS = ("id", "authors", "series_words", "publisher_words", "subjects", "title_words", "description_words")


@dataclass(frozen=True, eq=False)
class FieldClues:
    exists: NDArray[np.bool_]
    author: ClueTable
    series: ClueTable
    publisher: ClueTable
    subjects: ClueTable
    title: ClueTable
    words: ClueTable  # of the title and the description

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
    fields: FieldClues
    tags: ClueTable
    meanings: Meanings | None

    @cached_property
    def weighted_tags(self) -> Any:
        return self.tags.weighted(STRENGTHS["tags"])

    @cached_property
    def is_read(self) -> NDArray[np.bool_]:
        exists = self.fields.exists
        return self.meanings.is_read[: len(exists)] & exists if self.meanings else np.zeros_like(exists)

    def authors_mean(self, values: Scores, counted: NDArray[np.bool_]) -> Scores:
        """For each book, the mean over those of its author's books that are `counted`."""
        authors = self.fields.author_of
        means = np.bincount(authors, values * counted) / np.maximum(np.bincount(authors, counted), 1)
        return means.astype(np.float32)[authors]

    def along(self, directions: Vectors) -> Vectors:
        """How far each book points along each direction. Half of that is its author's, which evens out odd blurbs."""
        if not self.meanings or not len(directions):
            return np.zeros((len(directions), len(self.fields.exists)), np.float32)
        own = self.meanings.along(directions)[:, : len(self.fields.exists)]
        return np.array([(row + self.authors_mean(row, self.is_read)) / 2 * self.is_read for row in own], np.float32)


_last: Evidence | None = None


def evidence_at(snapshot: Snapshot) -> Evidence:
    global _last
    exists = snapshot.all_books().contains(np.arange(snapshot.highest_book + 1))
    tags = columns.current(snapshot, "tag clues", lambda old, since: _tag_clues(snapshot, exists, old, since))
    fields = columns.current(snapshot, "field clues", lambda old, since: _field_clues(exists, old, since))
    parts, last = (fields, tags, current_meanings(snapshot.highest_book)), _last
    if not last or parts != (last.fields, last.tags, last.meanings):
        _last = last = Evidence(*parts)
    return last


def _tag_clues(snapshot: Snapshot, exists: NDArray[np.bool_], old: ClueTable | None, since: int) -> ClueTable:
    patch = Patch(old or ClueTable())
    books = books_changed_since(since) if old else (snapshot.all_books() - snapshot.untagged_books()).ids
    for book, identities in snapshot.identities_on(books.tolist()).items():
        patch.set(book, map(clues.phrase, identities))
    return patch.applied(exists)


def _field_clues(exists: NDArray[np.bool_], old: FieldClues | None, since: int) -> FieldClues:
    changed = Book.objects.filter(revision__gt=since, id__lt=len(exists))
    if old and np.array_equal(old.exists, exists) and not changed.exists():
        return old
    kinds = ("author", "series", "publisher", "subjects", "title", "words")
    patches = {kind: Patch(getattr(old, kind) if old else ClueTable()) for kind in kinds}
    for book, authors, series, publisher, subjects, title, description in changed.values_list(*_COLUMNS).iterator():
        title_words = clues.word_clues(title)
        patches["author"].set(book, clues.author_clues(authors))
        patches["series"].set(book, [as_written(series)] if series else [])
        patches["publisher"].set(book, [" ".join(as_written(publisher).split()[:2])] if publisher else [])
        patches["subjects"].set(book, map(clues.phrase, subjects))
        patches["title"].set(book, title_words)
        patches["words"].set(book, title_words + clues.word_clues(description))
    return FieldClues(exists, **{kind: patch.applied(exists) for kind, patch in patches.items()})
