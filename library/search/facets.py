"""Counts the most common tags among some books, exactly, by whichever of two ways is cheaper.

For few books, it reads each one's packed tag numbers and counts them here. For many, Redis intersects them with each
tag's bitmap, from the most used tag down, until no other tag can make the list.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache

import numpy as np

from library import text
from library.index.bookset import BookSet, Ids
from library.index.snapshot import ITEMS_PER_CALL, Snapshot, numbers_in, packed_tags
from library.journal.copies import ProcessCopy
from library.journal.vocabulary import vocabulary_at
from library.search.tag_table import TagTable
from library.sql import batches
from library.text.tags import TagCount, identity, unaccented

# Costs in microseconds. They choose the way, never the result.
COST_PER_PACKED_BOOK = 0.8
COST_PER_BITMAP = 3.0
COST_PER_BITMAP_KILOBYTE = 0.45
COST_PER_CALL = 150
LONGEST_CALL = 5000
# For `top_ungrouped_tags`: a result is large from this many books and this share of the library.
LARGE_RESULT, LARGE_SHARE = 5000, 0.04
UNGROUPED_CANDIDATES = 500  # the most used tags, among which it then chooses

_ungrouped = ProcessCopy[TagTable]()


def top_tags(snapshot: Snapshot, books: BookSet, limit: int) -> list[TagCount]:
    """The most common tags among these books, with their counts. A tie for the last place goes to the older tag."""
    if not books or not limit:
        return []
    return _ranked(
        _count_on_bitmaps(snapshot, books, limit) or _top_packed(snapshot, *_count_packed(snapshot, books), limit)
    )


def top_ungrouped_tags(snapshot: Snapshot, books: BookSet, typed: str, limit: int) -> list[TagCount]:
    """Like `top_tags_containing`, for the tags in no group.

    Groups take the most used tags, and the rest may have no bitmaps. So rather than read every book of a large result,
    it chooses among the library's most used ungrouped tags, if enough of those are there. The counts are still exact.
    """
    if not books or unaccented(typed) or not len(grouped := _grouped_numbers(snapshot)):
        return top_tags_containing(snapshot, books, typed, limit, vocabulary_at(snapshot).group_of)
    if len(books) >= max(LARGE_RESULT, LARGE_SHARE * snapshot.highest_book):
        table = _most_used_ungrouped(snapshot)
        best = list(table.counts(books, limit).values())
        if len(best) == limit or len(table.tags) < UNGROUPED_CANDIDATES:
            return best
    numbers, counts = _count_packed(snapshot, books)
    is_wanted = ~np.isin(numbers, grouped)
    return _ranked(_top_packed(snapshot, numbers[is_wanted], counts[is_wanted], limit))


@lru_cache(maxsize=16)  # They stay the same until the next write.
def _grouped_numbers(snapshot: Snapshot) -> Ids:
    return np.array(snapshot.numbers_of(vocabulary_at(snapshot).group_of), np.int64)


def _most_used_ungrouped(snapshot: Snapshot) -> TagTable:
    def refresh(old: TagTable | None, since: int) -> TagTable:
        group_of = vocabulary_at(snapshot).group_of
        used = (identity(tag) for tag, _ in snapshot.list_tags("count", "", 0, UNGROUPED_CANDIDATES + len(group_of))[1])
        wanted = [tag for tag in used if tag not in group_of][:UNGROUPED_CANDIDATES]
        return TagTable.refreshed(snapshot, set(wanted), old, since)

    return _ungrouped.at(snapshot, refresh)


def top_tags_containing(
    snapshot: Snapshot, books: BookSet, typed: str, limit: int, skipped: Collection[str] = ()
) -> list[TagCount]:
    """The most common tags among these books that contain the text, whatever its case and accents.

    Given a text, it passes over the identities in `skipped`.
    At worst it reads each book's tags once and each tag's name twice, a few milliseconds' worth to a Redis call.
    """
    needle = unaccented(typed)
    if not books or not needle:
        return top_tags(snapshot, books, limit)
    found = _count_each_containing(snapshot, books, typed, limit, skipped)
    return _ranked(_filter_packed(snapshot, books, needle, limit, skipped) if found is None else found)[:limit]


def _ranked(tags: Iterable[TagCount]) -> list[TagCount]:
    return sorted(tags, key=lambda facet: (-facet.books, text.plain(facet.tag)))


def _count_each_containing(
    snapshot: Snapshot, books: BookSet, typed: str, limit: int, skipped: Collection[str]
) -> list[TagCount] | None:
    """Counts the tags that contain the text, from the most used down; or gives None if that would cost too much."""
    affordable_tags = int(len(books) * COST_PER_PACKED_BOOK / COST_PER_CALL)
    if affordable_tags <= limit:
        return None
    _, candidates = snapshot.list_tags("count", typed, 0, affordable_tags, count=False)
    best: list[TagCount] = []
    for tag, in_all in candidates:
        if len(best) == limit and in_all <= best[-1].books:
            return best
        if identity(tag) not in skipped and (count := len(books & snapshot.books_including_nested([identity(tag)]))):
            best = sorted([*best, TagCount(tag, count)], key=lambda facet: -facet.books)[:limit]
    return best if len(candidates) < affordable_tags else None


def _filter_packed(
    snapshot: Snapshot, books: BookSet, needle: str, limit: int, skipped: Collection[str]
) -> list[TagCount]:
    """Counts all the books' tags, and reads their names from the most common down until enough contain the text."""
    numbers, counts = _count_packed(snapshot, books)
    found: list[TagCount] = []
    for batch in batches(np.argsort(-counts, kind="stable").tolist(), ITEMS_PER_CALL):
        for tag, count in zip(snapshot.spell_numbers(numbers[batch].tolist()), counts[batch].tolist(), strict=True):
            if needle in text.plain(tag if tag.isascii() else identity(tag)) and identity(tag) not in skipped:
                found.append(TagCount(tag, count))
        if len(found) >= limit:
            break
    return found


def _count_on_bitmaps(snapshot: Snapshot, books: BookSet, limit: int) -> list[TagCount] | None:
    cost_per_tag = COST_PER_BITMAP + COST_PER_BITMAP_KILOBYTE * len(books.bits) / 1000
    affordable_tags = int(len(books) * COST_PER_PACKED_BOOK / cost_per_tag)
    if affordable_tags < 4 * limit:
        return None
    search = (books.bits.tobytes(), limit, affordable_tags, str(len(books) / snapshot.highest_book))
    rank, found = 0, list[tuple[int, int, bytes]]()
    while reply := snapshot.run(
        "top_by_bitmaps",
        *search,
        *(rank, rank + int(LONGEST_CALL / cost_per_tag)),
        *(count for count, _, _ in found),
    ):
        rank, candidates_found = reply
        found = sorted(found + candidates_found, key=lambda tag: (-tag[0], tag[1]))[:limit]
        if not rank:
            return [TagCount(spelling.decode(), count) for count, _, spelling in found]
    return None


def _top_packed(snapshot: Snapshot, numbers: Ids, counts: Ids, limit: int) -> Iterable[TagCount]:
    best = (numbers - (counts << 32)).argpartition(limit)[:limit] if len(numbers) > limit else slice(None)
    return map(TagCount, snapshot.spell_numbers(numbers[best].tolist()), counts[best].tolist())


def _count_packed(snapshot: Snapshot, books: BookSet) -> tuple[Ids, Ids]:
    counts = np.bincount(numbers_in(packed_tags(snapshot, books.ids)))
    numbers = np.flatnonzero(counts > 0)
    return numbers, counts[numbers]
