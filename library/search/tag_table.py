"""Keeps the books of some tags in each process, so that a page can count them all within its result at once.

Asking Redis for each of a few hundred tags would take as long as the rest of the page.
"""

from collections.abc import Collection
from functools import cached_property, reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from library import text
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.index.writes import ACTIONS, own_changes
from library.models import Entry
from library.text.tags import TagCount, identity

MOST_ENTRIES_PATCHED = 50
# Counting a bitmap costs as much as looking up this many ids, and one more for every so many books.
IDS_PER_BITMAP, BOOKS_PER_FURTHER_ID = 1500, 80


class TagTable:
    """The books of each of some tags, with those that inherit it: as ids for a small tag, and else as a bitmap."""

    def __init__(self, tags: dict[str, TagCount], books: dict[str, Ids | BookSet], asked: Collection[str]) -> None:
        self.tags, self._books, self._asked = tags, books, asked

    @classmethod
    def refreshed(cls, snapshot: Snapshot, wanted: Collection[str], old: "TagTable | None", since: int) -> "TagTable":
        """Gives the table of these identities, reading from Redis only those that changed after revision `since`."""
        if old is None or snapshot.revision - since > MOST_ENTRIES_PATCHED:
            old, stale = cls({}, {}, ()), set(wanted)
        else:
            stale = {tag for tag in _touched(since, snapshot.revision) if tag in wanted}
            if wanted is not old._asked:
                stale.update(tag for tag in wanted if tag not in old._asked)
            elif not stale:
                return old
        fresh = snapshot.describe(stale)
        books = {tag: each for tag, each in old._books.items() if tag in wanted and tag not in stale}
        most_ids = IDS_PER_BITMAP + snapshot.highest_book // BOOKS_PER_FURTHER_ID
        for tag, members in zip(fresh, snapshot.members_of_each(fresh), strict=True):
            books[tag] = members.ids if isinstance(members, BookSet) and fresh[tag].books <= most_ids else members
        return cls({tag: fresh.get(tag) or old.tags[tag] for tag in books}, books, wanted)

    def counts(self, books: BookSet, limit: int | None = None) -> dict[str, TagCount]:
        """How many of these books each tag has: the most first, then by name, and without the tags that have none."""
        small, ids, starts = self._lists
        sums = np.add.reduceat(np.unpackbits(books.bits).take(ids), starts, dtype=np.int32).tolist() if small else []
        words = books.bits.view(np.uint64)
        sums += [int(np.bitwise_count(words[: len(bitmap)] & bitmap).sum()) for bitmap in self._bitmaps.values()]
        names, by_name = self._alphabet
        counts = np.array(sums, np.int64)
        best = by_name[np.argsort(-counts[by_name], kind="stable")][: np.count_nonzero(counts)][:limit]
        return {names[place][0]: TagCount(names[place][1], sums[place]) for place in best.tolist()}

    def books_with_any(self, identities: Collection[str], highest_book: int) -> BookSet:
        members = [self._books[tag] for tag in identities]
        ids = np.concatenate([np.zeros(0, np.int64), *(each for each in members if not isinstance(each, BookSet))])
        # A bitmap that no write has touched is as long as the library was when it was read.
        bitmaps = (each.bits.tobytes() for each in members if isinstance(each, BookSet))
        return reduce(
            or_, (BookSet.from_bitmap(bits, highest_book) for bits in bitmaps), BookSet.from_ids(ids, highest_book)
        )

    def times_tagged(self, identities: Collection[str], highest_book: int) -> NDArray[np.int64]:
        """For each book id, how many of these tags it has."""
        members = (self._books[tag] for tag in identities)
        ids = [each.ids if isinstance(each, BookSet) else each for each in members]
        return np.bincount(np.concatenate([np.zeros(0, np.int64), *ids]), minlength=highest_book + 1)

    @cached_property
    def _lists(self) -> tuple[list[str], Ids, Ids]:
        """The small tags, all their books in one array, and where each tag's start."""
        small = {tag: each for tag, each in self._books.items() if not isinstance(each, BookSet)}
        lengths = np.array([len(each) for each in small.values()], np.int64)
        return list(small), np.concatenate([np.zeros(0, np.int64), *small.values()]), lengths.cumsum() - lengths

    @cached_property
    def _alphabet(self) -> tuple[list[tuple[str, str]], Ids]:
        """The identities and spellings, small tags first, and their places in alphabetical order."""
        names = [(tag, self.tags[tag].tag) for tag in (*self._lists[0], *self._bitmaps)]
        return names, np.array(sorted(range(len(names)), key=lambda place: text.plain(names[place][1])), np.int64)

    @cached_property
    def _bitmaps(self) -> dict[str, NDArray[np.uint64]]:
        return {tag: each.bits.view(np.uint64) for tag, each in self._books.items() if isinstance(each, BookSet)}


def _touched(since: int, until: int) -> set[str]:
    """The tags whose books or spelling some entries changed."""
    spellings = set[str]()
    for tagging in Entry.objects.filter(revision__gt=since, revision__lte=until).values_list("tagging", flat=True):
        spellings.update(tagging.get("respell", ()), (tag for _, _, tag, _ in own_changes(tagging)))
        spellings.update(tag for action in ACTIONS for tag, _ in tagging.get(action, ()))
    return set(map(identity, spellings))
