"""Finds, among thousands of books with one name or ISBN, the few that a row may agree with."""

from collections import defaultdict
from collections.abc import Iterator

from library.transfer.importing.signatures import Signature, Traits


class Sieve:
    """Follows a list that grows. A set of its books is an integer, with a bit for each place in the list."""

    def __init__(self, books: list[Signature]) -> None:
        self._books, self._noted = books, 0
        self._with_trait: dict[str, int] = defaultdict(int)
        self._with_value: dict[tuple[str, int], int] = defaultdict(int)

    def sift(self, traits: Traits) -> Iterator[Signature]:
        """The books that agree with these traits, and perhaps some that have gained a trait and no longer do."""
        for place in range(self._noted, len(self._books)):
            for name, value in self._books[place].traits.items():
                self._with_trait[name] |= 1 << place
                self._with_value[name, value] |= 1 << place
        self._noted = len(self._books)
        left = (1 << self._noted) - 1
        for name, value in traits.items():
            left &= ~self._with_trait[name] | self._with_value[name, value]
        while left:
            place = left.bit_length() - 1
            left ^= 1 << place
            yield self._books[place]
