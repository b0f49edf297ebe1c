"""A set of book ids, held as a bitmap in Redis's own layout."""

import base64
import hashlib
import zlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]
_MASKS = np.array([0x80 >> bit for bit in range(8)], np.uint8)


class BookSet:
    """Book ids as one bit each, so that `&`, `|`, `-` and `len` are quick even for a million books."""

    def __init__(self, bits: NDArray[np.uint8]) -> None:
        self.bits = bits

    @classmethod
    def from_bitmap(cls, bitmap: bytes, highest: int) -> "BookSet":
        # Whole 8-byte words, which count faster than bytes.
        return cls(np.frombuffer(bitmap.ljust((highest // 64 + 1) * 8, b"\0"), np.uint8))

    @classmethod
    def from_ids(cls, ids: Ids | Sequence[int], highest: int) -> "BookSet":
        """The set of these ids, less any above `highest`, such as books newer than the revision being read."""
        known = np.asarray(ids, np.int64)
        known = known[known <= highest]
        bits = np.zeros((highest // 64 + 1) * 8, np.uint8)
        np.bitwise_or.at(bits, known >> 3, _MASKS[known & 7])
        return cls(bits)

    @classmethod
    def unpack(cls, packed: str, highest: int) -> "BookSet":
        """Reads `packed`, as far as `highest` and no further. Raises ValueError if it is damaged."""
        size, stream = highest // 8 + 1, zlib.decompressobj()
        try:
            bitmap = stream.decompress(base64.urlsafe_b64decode(packed), size + 1)
        except zlib.error as error:
            raise ValueError(error) from error
        if len(bitmap) <= size and not stream.eof:
            raise ValueError("It is cut off.")
        return cls.from_bitmap(bitmap[:size], highest)

    def __and__(self, other: "BookSet") -> "BookSet":
        return BookSet(self.bits & other.bits)

    def __or__(self, other: "BookSet") -> "BookSet":
        return BookSet(self.bits | other.bits)

    def __sub__(self, other: "BookSet") -> "BookSet":
        return BookSet(self.bits & ~other.bits)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BookSet) and np.array_equal(self.ids, other.ids)

    def __len__(self) -> int:
        return self._count

    @cached_property
    def _count(self) -> int:
        return int(np.bitwise_count(self.bits.view(np.uint64)).sum())

    @cached_property
    def ids(self) -> Ids:
        return self.as_mask().nonzero()[0]

    @property
    def fingerprint(self) -> str:
        """A short hash of the ids, equal for sets of the same books."""
        return hashlib.sha256(self.ids.tobytes()).hexdigest()[:16]

    @property
    def packed(self) -> str:
        """The set as text for a form to carry: at most 167 kB for 1,000,000 books, and far less for a sparse set."""
        return base64.urlsafe_b64encode(zlib.compress(self.bits.tobytes().rstrip(b"\0"), 1)).decode()

    def first(self, limit: int) -> Ids:
        """The lowest ids, without unpacking the rest."""
        words = self.bits.view(np.uint64)
        used = (words != 0).nonzero()[0][:limit]
        places = np.unpackbits(words[used].view(np.uint8)).nonzero()[0][:limit]
        return np.asarray(used[places >> 6] * 64 + (places & 63))

    def nth(self, place: int) -> int:
        """The id at that place in ascending order, without unpacking the rest."""
        totals = np.bitwise_count(self.bits.view(np.uint64)).cumsum(dtype=np.int64)
        word = int(totals.searchsorted(place, side="right"))
        inside = np.unpackbits(self.bits[word * 8 : word * 8 + 8]).nonzero()[0]
        return word * 64 + int(inside[place - totals[word]])

    def as_mask(self) -> NDArray[np.bool_]:
        """An array by book id, which is true for the books in the set."""
        return np.unpackbits(self.bits).view(np.bool_)

    def contains(self, ids: NDArray[np.integer]) -> NDArray[np.bool_]:
        return np.asarray(self.bits.take(ids >> 3, mode="clip") & _MASKS[ids & 7], np.bool_)
