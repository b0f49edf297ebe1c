"""Every read of tags from Redis, as a method of `Snapshot`. Each runs one of the scripts in lua/."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import filterfalse
from operator import and_, or_
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from library import text
from library.index import keys, state
from library.index.bookset import BookSet, Ids
from library.index.connection import Damaged, Moved, encoded, exchange, plain_errors, run
from library.sql import batches
from library.text import tags
from library.text.tags import PRIVATE, STATUSES, TagCount

# These keep any one Redis call to a few milliseconds.
ITEMS_PER_CALL = 500
LABELS_PER_CALL = 4000
BITMAPS_PER_CALL = 16
BOOKS_PER_CALL = 5000
# The hash's fields are ids as 4 bytes, so NumPy can write a whole HMGET in Redis's protocol at once.
_ARGUMENT = np.dtype([("length", "S4"), ("book", "<u4"), ("end", "S2")])
_HMGET = encoded("HMGET", keys.LAYOUT["packed"]).removeprefix(b"*2")
_MULTI, _STAMP, _EXEC = encoded("MULTI"), encoded("HGET", keys.STATE, "stamp"), encoded("EXEC")
_EXISTS = encoded("EXISTS", keys.LAYOUT["packed"])


@dataclass(frozen=True)
class Snapshot:
    """The catalogue at one revision, as one reader sees it. `library.journal.reads.read` hands these out.

    It holds no data: each method asks Redis, and raises Moved if Redis is at another revision. Tags are given as
    identities.
    """

    catalogue: str
    revision: int
    stamp: str
    highest_book: int
    links_stamp: str
    reader: str  # whose statuses and private tags count as tags; empty for the public
    name: str  # of the installation

    @property
    def version(self) -> str:
        return f"{self.revision}-{self.stamp}"

    def run(self, script: str, *arguments: str | bytes | int) -> Any:
        """Runs a Lua script that reads, and starts a rebuild if it finds a key missing."""
        try:
            return run(script, self.stamp, *arguments)
        except Damaged as damage:
            state.mark_damaged(self.stamp, self.catalogue, damage)
            raise

    def all_books(self) -> BookSet:
        return BookSet.from_bitmap(self.run("bitmap", "books"), self.highest_book)

    def untagged_books(self) -> BookSet:
        return BookSet.from_bitmap(self.run("bitmap", "untagged"), self.highest_book)

    def books_including_nested(self, identities: Collection[str], operator: Literal["AND", "OR"] = "OR") -> BookSet:
        """The books that have any or all of these tags, counting the tags nested under each."""
        sets = [self.books_with_own_tag(self.reader, tag) for tag in identities if tags.is_own(tag)]
        for batch in batches(filterfalse(tags.is_own, identities), ITEMS_PER_CALL):
            sets.append(self._as_books(*self.run("match", operator, *batch)[0], operator=operator))
        if operator == "AND":
            return reduce(and_, sets)
        return reduce(or_, sets or [BookSet.from_ids([], self.highest_book)])

    def books_of_each(self, identities: Iterable[str]) -> list[BookSet]:
        """The books of each of these shared tags, counting the tags nested under it."""
        answers = (
            each for batch in batches(identities, BITMAPS_PER_CALL) for each in self.run("match", "EACH", *batch)
        )
        return [self._as_books(*answer) for answer in answers]

    def members_of_each(self, identities: Collection[str]) -> Iterator[Ids | BookSet]:
        """Like `books_of_each`, but a small tag gives its ids. The tags are all shared, or all the reader's own."""
        for batch in batches(identities, BITMAPS_PER_CALL):
            script = ("own_books", self.reader) if tags.is_own(batch[0]) else ("match", "EACH")
            for ids, bitmap in self.run(*script, *batch):
                yield _as_ids(ids) if bitmap is None else BookSet.from_bitmap(bitmap, self.highest_book)

    def books_with_own_tag(self, reader: str, identity: str) -> BookSet:
        """The books that a reader has given a status or a private tag."""
        return self._as_books(*self.run("own_books", reader, identity)[0])

    def own_tags_on(self, books: Iterable[int]) -> dict[int, list[str]]:
        """The identities of the reader's status and private tags, for each of these books that has any."""
        found: dict[int, list[str]] = {}
        for batch in batches(books if self.reader else (), ITEMS_PER_CALL):
            lines = zip(batch, self.run("own_on", self.reader, *batch), strict=True)
            found |= {book: line.decode().split("\t")[:-1] for book, line in lines if line}
        return found

    def own_tags(self) -> dict[str, TagCount]:
        """The reader's statuses and private tags that have books, by identity. Do not change it."""
        return _own_tags(self) if self.reader else {}

    def private_tags(self) -> list[TagCount]:
        """The reader's private tags, the most used first."""
        private = (each for tag, each in self.own_tags().items() if tag not in STATUSES)
        return sorted(private, key=lambda each: (-each.books, text.plain(each.tag)))

    def _as_books(self, ids: bytes | None, bitmap: bytes | None, *, operator: str = "OR") -> BookSet:
        parts = [] if bitmap is None else [BookSet.from_bitmap(bitmap, self.highest_book)]
        if ids is not None:
            parts.append(BookSet.from_ids(_as_ids(ids), self.highest_book))
        return reduce(and_ if operator == "AND" else or_, parts)

    def books_tagged_directly(self, identities: Iterable[str], operator: Literal["AND", "OR"] = "OR") -> BookSet:
        """The books that carry any or all of these very tags, not counting nested ones. Give at least one tag."""
        each = (
            self.books_including_nested([tag])
            - BookSet.from_bitmap(self.run("bitmap", "inherited", tag), self.highest_book)
            for tag in identities
        )
        return reduce(and_ if operator == "AND" else or_, each)

    def random_book_with(self, identity: str, avoid: int | None) -> int | None:
        pick = self.run("random", identity, avoid or 0, *[self.reader] * tags.is_own(identity))
        return int(pick) if pick else None

    def identities_on(self, books: Iterable[int]) -> dict[int, list[str]]:
        """Each book's shared tags, without inherited ones, as identities in no order."""
        found = {}
        for batch in batches(books, ITEMS_PER_CALL):
            for book, line in zip(batch, self.run("book_tags", *batch).decode().split("\n"), strict=True):
                found[book] = list(map(sys.intern, line.split("\t"))) if line else []
        return found

    def tags_on(self, books: Iterable[int]) -> dict[int, list[str]]:
        """Each book's tags as they are spelled, with the reader's own, in alphabetical order."""
        identities = self.identities_on(books)
        spellings: dict[str, str] = {}
        for batch in batches(set().union(*identities.values()), ITEMS_PER_CALL):
            spellings.update(zip(batch, map(bytes.decode, self.run("spellings", *batch)), strict=True))
        for book, own in self.own_tags_on(identities).items():
            identities[book] += own
            spellings |= {tag: tag if tag in STATUSES else self.own_tags()[tag].tag for tag in own}
        place = {identity: (text.plain(identity), identity) for identity in spellings}
        return {
            book: [spellings[identity] for identity in sorted(held, key=place.__getitem__)]
            for book, held in identities.items()
        }

    def describe(self, identities: Iterable[str]) -> dict[str, TagCount]:
        """Each tag's spelling and number of books, by identity. Leaves out statuses, and tags that no book has."""
        found = {}
        for batch in batches(identities, ITEMS_PER_CALL):
            for identity, spelling, count in zip(batch, *self.run("describe", *batch), strict=True):
                if spelling is not None:
                    found[identity] = TagCount(spelling.decode(), int(count))
                elif identity.startswith(PRIVATE) and identity in self.own_tags():
                    found[identity] = self.own_tags()[identity]
        return found

    def tags_named_alike(self, names: Iterable[str]) -> dict[str, list[str]]:
        """For each name, the identities of the tags that have it, but for accents."""
        return {
            name: [label.decode().partition("\0")[2] for label in labels]
            for batch in batches(names, ITEMS_PER_CALL)
            for name, labels in zip(batch, self.run("named_alike", *map(tags.unaccented, batch)), strict=True)
        }

    def count_statuses(self) -> list[TagCount]:
        """How many books have each of the reader's statuses."""
        return [self.own_tags().get(status, TagCount(status, 0)) for status in STATUSES]

    def numbers_of(self, identities: Iterable[str]) -> list[int]:
        """The numbers that these tags have in `packed_tags`, in so far as they have any."""
        answers = (self.run("numbers", *batch) for batch in batches(identities, ITEMS_PER_CALL))
        return [int(number) for numbers in answers for number in numbers if number]

    def spell_numbers(self, numbers: list[int]) -> list[str]:
        """The spellings of the tags that have these numbers in `packed_tags`."""
        return list(self.run("numbered", *numbers).decode().split("\n")) if numbers else []

    def count_tags(self) -> tuple[int, int]:
        """How many tags there are, and how many of them have one book."""
        every, used_once = self.run("used_once")
        return every, used_once

    def all_tags(self) -> list[TagCount]:
        """Every tag with its number of books, the most used first."""
        offsets = range(0, self.count_tags()[0], LABELS_PER_CALL)
        return [tag for offset in offsets for tag in self.list_tags("count", "", offset, LABELS_PER_CALL)[1]]

    def compare(self, books: Sequence[int]) -> tuple[set[str], set[str]]:
        """The identities that all the books have, and those that any has."""
        shared, every = self.run("compare", *books)
        return set(map(bytes.decode, shared)), set(map(bytes.decode, every))

    def list_tags(
        self,
        sort: str,
        containing: str,
        offset: int,
        limit: int,
        *,
        count: bool = True,
    ) -> tuple[int, list[TagCount]]:
        """How many tags contain the text, and one page of them. Without `count`, stops at a full page."""
        order = "by_name" if sort == "name" else "by_use"
        needle = tags.unaccented(containing)
        if not needle:
            matches, _, identities = self.run("list_tags", order, offset, offset + max(limit - 1, 0), "", 0, limit)
        else:
            matches, identities, first, length = 0, [], 0, 1
            while first < length and (count or len(identities) < limit):
                last = first + LABELS_PER_CALL - 1
                window = (offset - matches, limit - len(identities))
                length, more_matches, more = self.run("list_tags", order, first, last, needle, *window)
                matches, identities, first = matches + more_matches, identities + more, last + 1
        return matches, list(self.describe(map(bytes.decode, identities)).values())

    def tags_starting(self, start: str, limit: int) -> list[TagCount]:
        """The most used tags whose names start with the text. Of very many, it sees only the first from A to Z."""
        identities = self.run("tags_starting", tags.unaccented(start), LABELS_PER_CALL, limit)
        return list(self.describe(map(bytes.decode, identities)).values())


@lru_cache(maxsize=16)  # Several parts of a page ask, and it stays the same until the next write.
def _own_tags(snapshot: Snapshot) -> dict[str, TagCount]:
    lines = (line.split("\t") for line in snapshot.run("own_tags", snapshot.reader).decode().split("\n") if line)
    return {identity: TagCount(spelling, int(books)) for identity, spelling, books in lines}


def _as_ids(spaced: bytes) -> Ids:
    return np.fromstring(spaced, np.int64, sep=" ")


def packed_tags(snapshot: Snapshot, books: Ids) -> list[bytes | None]:
    """For each book, its tag numbers at 4 bytes each. One with no tags gives None."""
    found: list[bytes | None] = []
    for first in range(0, len(books), BOOKS_PER_CALL):
        batch = books[first : first + BOOKS_PER_CALL]
        arguments = np.empty(len(batch), _ARGUMENT)
        arguments["length"], arguments["book"], arguments["end"] = b"$4\r\n", batch, b"\r\n"
        hmget = b"*%d%b%b" % (len(batch) + 2, _HMGET, arguments.tobytes())
        with plain_errors():
            stamp, exists, values = exchange([_MULTI, _STAMP, _EXISTS, hmget, _EXEC])
        # Only a catalogue without tags has no such hash. Counting them starts the rebuild if it was lost.
        if stamp != snapshot.stamp.encode() or (not exists and snapshot.count_tags()[0]):
            raise Moved
        found += values
    return found


def numbers_in(packed: list[bytes | None]) -> NDArray[np.uint32]:
    return np.frombuffer(b"".join(filter(None, packed)), "<u4")
