"""The exact most common tags among some books, by whichever of two ways is cheaper."""

import json

import numpy as np

from library import text
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.tags import TagCount

# Costs in microseconds. They choose the way, never the result.
COST_PER_PACKED_BOOK = 1.0
COST_PER_BITMAP = 6.0
COST_PER_BITMAP_KILOBYTE = 0.7
LONGEST_CALL = 25_000
PACKED_BOOKS_PER_CALL = 5000


def top_tags(snapshot: Snapshot, books: BookSet, limit: int) -> list[TagCount]:
    if not books:
        return []
    numbers, counts = _count_on_bitmaps(snapshot, books, limit) or _count_packed(snapshot, books)
    if not len(numbers):
        return []
    # A tie for the last place goes to the older tag, so that both ways agree.
    ranking = numbers - (counts << 32)
    best = np.argpartition(ranking, limit)[:limit] if len(ranking) > limit else np.arange(len(ranking))
    spellings = snapshot.run("numbered", *numbers[best].tolist()).decode().split("\n")
    found = map(TagCount, spellings, counts[best].tolist())
    return sorted(found, key=lambda facet: (-facet.books, text.plain(facet.tag)))


def _count_on_bitmaps(snapshot: Snapshot, books: BookSet, limit: int) -> tuple[Ids, Ids] | None:
    cost_per_tag = COST_PER_BITMAP + COST_PER_BITMAP_KILOBYTE * len(books.bits) / 1000
    affordable_tags = int(min(len(books) * COST_PER_PACKED_BOOK, LONGEST_CALL) / cost_per_tag)
    if affordable_tags < 2 * limit:
        return None
    found = snapshot.run("top_by_bitmaps", books.bits.tobytes(), limit, affordable_tags)
    return None if found is None else (np.array(found[::2], np.int64), np.array(found[1::2], np.int64))


def _count_packed(snapshot: Snapshot, books: BookSet) -> tuple[Ids, Ids]:
    packed = b"".join(
        snapshot.run("packed", json.dumps(list(map(str, books.ids[i : i + PACKED_BOOKS_PER_CALL].tolist()))))
        for i in range(0, len(books), PACKED_BOOKS_PER_CALL)
    )
    counts = np.bincount(np.frombuffer(packed, "<u4"))
    numbers = np.flatnonzero(counts)
    return numbers, counts[numbers]
