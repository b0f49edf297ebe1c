"""The books that are in the most of some weighted sets, found on bitmaps without scoring books one by one."""

import numpy as np

from library.index.bookset import BookSet, Ids


def best_books(weighted: list[tuple[BookSet, float]], limit: int, without: int) -> Ids:
    """The books with the highest total weight over the sets that they are in.

    Weights are rounded to small whole numbers, so callers rank the result again by the exact ones.
    """
    if not weighted:
        return np.empty(0, np.int64)
    planes = _sums([(books.bits.view(np.uint64), max(1, round(weight))) for books, weight in weighted])
    # From the highest bit down, `sure` grows to the books that beat the last place and `tied` shrinks to it.
    sure, tied = np.zeros_like(planes[0]), np.bitwise_or.reduce(planes)
    for plane in reversed(planes):
        higher = sure | tied & plane
        if np.bitwise_count(higher).sum() > limit:
            tied &= plane
        else:
            sure, tied = higher, tied & ~plane
    found = np.concatenate([BookSet(words.view(np.uint8)).first(limit + 1) for words in (sure, tied)])
    return np.compress(found != without, found)[:limit]


def _sums(weighted: list[tuple[np.ndarray, int]]) -> list[np.ndarray]:
    """Every book's total in binary: plane n holds bit n of each, and a set is added as on paper, with a carry."""
    planes: list[np.ndarray] = []
    total = 0
    for words, weight in sorted(weighted, key=lambda pair: pair[1]):
        total += weight
        planes += [np.zeros_like(words) for _ in range(total.bit_length() - len(planes))]
        for bit in range(weight.bit_length()):
            if weight >> bit & 1:
                carry = words
                for plane in planes[bit:]:
                    plane ^= carry
                    carry = carry & ~plane
    return planes
