"""What waits to be sent: the difference between each book's tags and what Calibre last said they were."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from library.importing.files.records import fingerprint
from library.importing.two_way import sent_identity
from library.index.snapshot import Snapshot
from library.journal.origins import removed_by_hand
from library.journal.vocabulary import Vocabulary, vocabulary_at
from library.models import CalibreBook, CalibreLibrary, SourceRow
from library.operations.sources import SENT, Memory, field_of, recall
from library.text.tags import is_own


class Difference(NamedTuple):
    book: int
    name: str  # its source id. A book that two of Calibre's were merged into has a difference for each.
    number: int  # Calibre's
    add: list[str]
    remove: list[str]


def differences(snapshot: Snapshot, library: CalibreLibrary) -> list[Difference]:
    """The tags to add and remove in Calibre, by book. Statuses and private, blocked or inherited tags are left out."""
    vocabulary, books = vocabulary_at(snapshot), _books_of(library)
    now = {book: vocabulary.book_now(book) for book in books}
    held = snapshot.tags_on(set(now.values()).intersection(snapshot.all_books().ids.tolist()))
    numbers, found = dict(CalibreBook.objects.values_list("name", "number")), []
    removals = _Removals(snapshot, vocabulary)

    @cache
    def takes_part(tag: str) -> bool:
        return not (is_own(vocabulary.resolve(tag)) or vocabulary.is_blocked(tag))

    for row in _rows(library, books):
        book, name = now[row.book], row.said.get("source_id", "")
        if book not in held or name not in numbers:
            continue
        ours = {sent_identity(tag): tag for tag in held[book] if takes_part(tag)}
        theirs = {sent_identity(tag): tag for tag in _tags(row) if takes_part(tag)}
        add = [tag for key, tag in ours.items() if key not in theirs]
        remove = [tag for key, tag in theirs.items() if key not in ours and removals.includes(tag, row, ours)]
        if add or remove:
            found.append(Difference(book, name, numbers[name], add, remove))
    return sorted(found)


class _Removals:
    """Which of the tags that a book lacks here may go from Calibre: those that we sent, replaced or removed by hand.

    Lacking one is not enough. Undoing a Goodreads import takes "fantasy" off books that always had it in Calibre too.
    """

    def __init__(self, snapshot: Snapshot, vocabulary: Vocabulary) -> None:
        self._snapshot, self._vocabulary = snapshot, vocabulary
        self._renamed = {sent_identity(alias): sent_identity(pair.target) for alias, pair in vocabulary.aliases.items()}

    def includes(self, tag: str, row: Memory, ours: Collection[str]) -> bool:
        if f"tags:{tag}" in row.unsaid:  # Its column has gone.
            return False
        name = self._renamed.get(sent_identity(tag), sent_identity(tag))
        if row.said[f"tags:{tag}"] == SENT or name in ours:
            return True
        return not self._by_hand[name].isdisjoint(self._vocabulary.merges_of(row.book))

    @cached_property
    def _by_hand(self) -> defaultdict[str, set[int]]:
        found = defaultdict[str, set[int]](set)
        for tag, books in removed_by_hand(self._snapshot, counting_deleted_tags=True).items():
            found[sent_identity(tag)] |= books
        return found


def tags_said(library: CalibreLibrary) -> set[str]:
    """The tags that Calibre last said any book had, each as its `sent_identity`."""
    return {sent_identity(tag) for row in _rows(library, _books_of(library)) for tag in _tags(row)}


def by_tag(found: list[Difference]) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
    """The tags to add and those to remove, each with its number of books, the most first."""
    added = Counter(tag for each in found for tag in each.add)
    return added.most_common(), Counter(tag for each in found for tag in each.remove).most_common()


def stamp_of(found: list[Difference]) -> str:
    """A hash of the differences, which tells whether they are still those that a preview showed."""
    return str(fingerprint(ascii(found).encode()))


def _books_of(library: CalibreLibrary) -> set[int]:
    return set(SourceRow.objects.filter(imported__source=library.source_id or 0).values_list("book", flat=True))


def _rows(library: CalibreLibrary, books: set[int]) -> Iterator[Memory]:
    for rows in recall(books).values():
        yield from (row for row in rows if row.imported and row.imported.source_id == library.source_id)


def _tags(row: Memory) -> Iterator[str]:
    return (key[5:] for key in row.said if field_of(key) == "tags")
