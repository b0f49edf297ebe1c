"""Finds the pairs. Each process keeps two numbers a book, and reads again only the rows that were saved since."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from library import sql
from library.analysis.duplicate_books import judging
from library.analysis.duplicate_books.judging import Suspect, Verdict
from library.analysis.duplicate_books.names import Title
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.models import Book, SourceId
from library.search import columns

# Each book is compared with this many before it in a group, so that a thousand namesakes are not a million pairs.
MOST_COMPARED = 12

Verdicts = dict[tuple[int, int], Verdict]  # by the older book and the newer


class Duplicate(NamedTuple):
    older: int
    newer: int
    is_likely: bool
    reason: str


@dataclass(frozen=True)
class _Known:
    keys: NDArray[np.int64]  # by book id, the hash of its work and of its ISBN, or 0
    verdicts: dict[tuple[int, ...], Verdicts]  # by the column of `keys`, and then the books that have one key there
    duplicates: list[Duplicate]


def duplicate_books(snapshot: Snapshot) -> list[Duplicate]:
    """Pairs each book with at most one older one, the likeliest that was not dismissed. The newest come first."""

    def refresh(old: _Known | None, since: int) -> _Known:
        books = snapshot.all_books().ids
        keys = np.zeros((snapshot.highest_book + 1, 2), np.int64)
        if old:
            keys[: len(old.keys)] = old.keys
        changed = set()
        rows = Book.objects.filter(revision__gt=since, id__lte=snapshot.highest_book).values_list("id", "title", "isbn")
        for book, title, isbn in rows.iterator():
            keys[book] = hash(Title.of(title).work), hash(isbn)
            changed.add(book)
        groups = [(column, *group) for column in (0, 1) for group in _sharing(books, keys[books, column])]
        before = old.verdicts if old else {}
        verdicts = {group: before[group] for group in groups if group in before and changed.isdisjoint(group[1:])}
        for batch in sql.batches([group for group in groups if group not in verdicts], 500):
            verdicts |= _judged(batch)
        return _Known(keys, verdicts, _best(snapshot, (verdicts[group] for group in groups)))

    return columns.current(snapshot, "duplicate books", refresh).duplicates


def _sharing(books: NDArray[np.integer], keys: NDArray[np.int64]) -> Iterable[list[int]]:
    """The groups of books that have the same key."""
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    is_shared = (counts[places] > 1) & (keys != hash(""))
    groups = defaultdict(list)
    for book, key in zip(books[is_shared].tolist(), keys[is_shared].tolist(), strict=True):
        groups[key].append(book)
    return groups.values()


def _judged(groups: list[tuple[int, ...]]) -> Iterator[tuple[tuple[int, ...], Verdicts]]:
    rows = Book.objects.filter(id__in=sql.any_of({book for group in groups for book in group[1:]}))
    suspects = {row[0]: Suspect.of(*row) for row in rows.values_list(*judging.FIELDS)}
    for group in groups:
        books = [suspects[book] for book in group[1:] if book in suspects]
        found = _with_one_isbn(books) if group[0] else _with_one_title(books)
        yield group, {(one.id, other.id): verdict for one, other, verdict in found if verdict}


def _with_one_isbn(books: list[Suspect]) -> Iterator[tuple[Suspect, Suspect, Verdict | None]]:
    for one, other in _pairs(books):
        yield one, other, judging.by_isbn(one, other, holders=len(books))


def _with_one_title(books: list[Suspect]) -> Iterator[tuple[Suspect, Suspect, Verdict | None]]:
    by_name = defaultdict(list)
    for book in books:
        words = {word for person in book.people for word in person.words if len(word) > 1 or word == person.surname}
        for word in sorted(words):
            by_name[word].append(book)
    # A book with no author could be anyone's, so it is paired only where the title is rare.
    for namesakes in [books] if len(books) == 2 else by_name.values():
        subtitles = len({book.title.subtitle for book in namesakes} - {""})
        for one, other in _pairs(namesakes):
            yield one, other, judging.by_title(one, other, subtitles=subtitles)


def _pairs(books: list[Suspect]) -> Iterator[tuple[Suspect, Suspect]]:
    for place, newer in enumerate(books):
        yield from ((older, newer) for older in books[max(0, place - MOST_COMPARED) : place])


def _best(snapshot: Snapshot, groups: Iterable[Verdicts]) -> list[Duplicate]:
    dismissed = vocabulary_at(snapshot).books_apart
    verdicts: Verdicts = {}
    for group in groups:  # Those of an ISBN come last, and so count for more.
        verdicts |= {pair: verdict for pair, verdict in group.items() if pair not in dismissed}
    sources = _edition_sources({book for pair, verdict in verdicts.items() if verdict.is_likely for book in pair})
    best: dict[int, Duplicate] = {}
    for (older, newer), verdict in sorted(verdicts.items()):
        if verdict.is_likely and verdict != judging.SAME_ISBN and (both := sources[older] & sources[newer]):
            verdict = Verdict(False, f"Same title and author, but listed twice by {min(both).capitalize()}")
        if newer not in best or verdict.is_likely > best[newer].is_likely:
            best[newer] = Duplicate(older, newer, *verdict)
    return [best[book] for book in sorted(best, reverse=True)]


def _edition_sources(books: set[int]) -> dict[int, set[str]]:
    sources = defaultdict(set)
    for book, name in SourceId.objects.filter(book_id__in=sql.any_of(books)).values_list("book_id", "name"):
        if (source := name.partition(":")[0]) in judging.NUMBERING_EDITIONS:
            sources[book].add(source)
    return sources
