"""Finds pairs of books that may be duplicates, by ISBN or by title and author.

Each process keeps two numbers a book, and reads again only the rows that were saved since.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from library import fields, sql, text
from library.fields.field import Kind
from library.index.snapshot import Snapshot
from library.journal.copies import ProcessCopy
from library.journal.vocabulary import vocabulary_at
from library.models import Book, SourceId
from library.text.matching import Citation, Strictness, Title, differ, same_title
from library.text.untitled import is_untitled

_OF_THE_WORK = ("title", "authors", "series", "series_number")
# The fields in which two editions or copies of one work may differ. A merge has room for both books' longer texts.
_OF_AN_EDITION = [
    field
    for field in fields.IDENTIFYING
    if field.name not in _OF_THE_WORK and field.kind not in (Kind.TEXT, Kind.MAPPING)
]
FIELDS = ("id", *_OF_THE_WORK, *(field.name for field in _OF_AN_EDITION))
# Two ids from one of these are two editions. Other sources number whatever was entered, duplicates too.
NUMBERING_EDITIONS = ("gutenberg", "goodreads")
LEAST_LIKENESS = 0.9  # of a title with a typo in it
MOST_PAGES_APART = 0.1  # as a share
# Each book is compared with this many before it in a group, so that a thousand namesakes are not a million pairs.
MOST_COMPARED = 12


class Verdict(NamedTuple):
    is_likely: bool
    reason: str


SAME_ISBN = Verdict(True, "Same ISBN")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A book that shares its main title or its ISBN with another."""

    id: int
    citation: Citation
    edition: dict[str, Any]  # by field

    @classmethod
    def of(cls, book: int, *values: Any) -> "Candidate":
        """Takes the values of FIELDS."""
        edition = dict(zip((field.name for field in _OF_AN_EDITION), values[len(_OF_THE_WORK) :], strict=True))
        return cls(book, Citation.of(*values[: len(_OF_THE_WORK)]), edition)

    @property
    def title(self) -> Title:
        return self.citation.title


def by_isbn(one: Candidate, other: Candidate, *, holders: int) -> Verdict | None:
    """Judges two of the books that have one ISBN, which may be a whole box set's."""
    titles = one.citation.written_title, other.citation.written_title
    if any(map(is_untitled, titles)):
        return None if all(map(is_untitled, titles)) else SAME_ISBN
    if one.title.work and other.title.work:
        if one.citation.is_another_volume_than(other.citation):
            return None
        is_alike = same_title(*titles, Strictness.POSSIBLE) or _has_a_typo(*titles)
        if is_alike and not differ(one.title.remarks, other.title.remarks):
            return SAME_ISBN
    return Verdict(False, "Same ISBN, but another title") if holders == 2 else None


def by_title(one: Candidate, other: Candidate, *, subtitles: int) -> Verdict | None:
    """Judges two books with one main title, which their author has used with that many subtitles."""
    # With several subtitles, the main title is that of a series.
    if not one.citation.may_be(other.citation, but_for_a_subtitle=subtitles <= 1):
        return None
    if not (one.citation.people and other.citation.people):
        return Verdict(False, "Same title, but no author to go by")
    if difference := _difference_in_edition(one, other):
        return Verdict(False, f"Same title and author, but another {difference}")
    has_same_title = one.title.subtitle == other.title.subtitle
    return Verdict(True, "Same title and author" if has_same_title else "Same author and title, but for a subtitle")


def _has_a_typo(one: str, other: str) -> bool:
    """Whether the titles are nearly the same. A short word is no typo: it may name a volume, as in "A to K"."""
    if any(len(word) <= 3 for word in set(text.words(one)) ^ set(text.words(other))):
        return False
    return SequenceMatcher(None, text.plain(one[:200]), text.plain(other[:200])).ratio() >= LEAST_LIKENESS


def _difference_in_edition(one: Candidate, other: Candidate) -> str:
    """Names the first thing that the two differ in, if there is any."""
    mine, theirs = one.edition, other.edition
    publishers = [set(text.words(book["publisher"])) for book in (mine, theirs)]
    pages = sorted([mine["pages"] or 0, theirs["pages"] or 0])
    leniently = {
        "language": differ(*(text.plain(book["language"])[:2] for book in (mine, theirs))),  # "en" is "English".
        "publisher": not (publishers[0] <= publishers[1] or publishers[1] <= publishers[0]),
        "pages": 0 < pages[0] < pages[1] * (1 - MOST_PAGES_APART),
    }
    # A translation differs in much else, but its language says most.
    for field in sorted(_OF_AN_EDITION, key=lambda field: field.name != "language"):
        if leniently.get(field.name, differ(mine[field.name], theirs[field.name])):
            return {"isbn": "ISBN", "pages": "number of pages"}.get(field.name, field.label.lower())
    return (
        "edition" if one.title.edition != other.title.edition or differ(one.title.remarks, other.title.remarks) else ""
    )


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


_known = ProcessCopy[_Known]()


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

    return _known.at(snapshot, refresh).duplicates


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
    candidates = {row[0]: Candidate.of(*row) for row in rows.values_list(*FIELDS)}
    for group in groups:
        books = [candidates[book] for book in group[1:] if book in candidates]
        found = _with_one_isbn(books) if group[0] else _with_one_title(books)
        yield group, {(one.id, other.id): verdict for one, other, verdict in found if verdict}


def _with_one_isbn(books: list[Candidate]) -> Iterator[tuple[Candidate, Candidate, Verdict | None]]:
    for one, other in _pairs(books):
        yield one, other, by_isbn(one, other, holders=len(books))


def _with_one_title(books: list[Candidate]) -> Iterator[tuple[Candidate, Candidate, Verdict | None]]:
    by_name = defaultdict(list)
    for book in books:
        people = book.citation.people
        words = {word for each in people for word in each.words if len(word) > 1 or each.surname.endswith(word)}
        for word in sorted(words):
            by_name[word].append(book)
    # A book with no author could be anyone's, so it is paired only where the title is rare.
    for namesakes in [books] if len(books) == 2 else by_name.values():
        subtitles = len({book.title.subtitle for book in namesakes} - {""})
        for one, other in _pairs(namesakes):
            yield one, other, by_title(one, other, subtitles=subtitles)


def _pairs(books: list[Candidate]) -> Iterator[tuple[Candidate, Candidate]]:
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
        if verdict.is_likely and verdict != SAME_ISBN and (both := sources[older] & sources[newer]):
            verdict = Verdict(False, f"Same title and author, but listed twice by {min(both).capitalize()}")
        if newer not in best or verdict.is_likely > best[newer].is_likely:
            best[newer] = Duplicate(older, newer, *verdict)
    return [best[book] for book in sorted(best, reverse=True)]


def _edition_sources(books: set[int]) -> dict[int, set[str]]:
    sources = defaultdict(set)
    for book, name in SourceId.objects.filter(book_id__in=sql.any_of(books)).values_list("book_id", "name"):
        if (source := name.partition(":")[0]) in NUMBERING_EDITIONS:
            sources[book].add(source)
    return sources
