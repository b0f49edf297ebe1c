"""Compares every structure in Redis with what it should hold. Reads the keys directly, not through Lua."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from library.index import keys, writes
from library.index.bookset import BookSet, Ids
from library.index.connection import client, plain_errors
from library.sql import batches

KEY = keys.LAYOUT
BATCH = 1000


@dataclass
class Expected:
    highest_book: int
    books: Ids
    members: dict[str, Ids]  # identity -> its books, sorted, for every tag in use
    inherited: dict[str, Ids]  # the same for books that have a tag only through nesting
    spellings: dict[str, str]

    def all_books_of(self, identity: str) -> Ids:
        return np.concatenate([self.members[identity], self.inherited.get(identity, np.empty(0, np.int64))])


def differences(expected: Expected) -> Iterator[str]:
    with plain_errors():
        numbers = {identity: int(number) for identity, number in _hash("numbers").items()}
        yield from _tag_lists(expected, numbers)
        yield from _tag_sets(expected)
        yield from _book_sets(expected, numbers)
        yield from _other_keys(expected)


def _tag_lists(expected: Expected, numbers: dict[str, int]) -> Iterator[str]:
    counts = {identity: len(expected.all_books_of(identity)) for identity in expected.members}
    wanted_and_found: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "counts": (counts, _sorted_set("counts")),
        "by_use": ({writes.label(tag): -count for tag, count in counts.items()}, _sorted_set("by_use")),
        "by_name": ({writes.label(tag): 0 for tag in counts}, _sorted_set("by_name")),
        "spellings": (expected.spellings, _hash("spellings")),
        "numbers": (dict.fromkeys(counts, True), dict.fromkeys(numbers, True)),
        "numbered": ({str(number): tag for tag, number in numbers.items()}, _hash("numbered")),
    }
    for name, (wanted, found) in wanted_and_found.items():
        for item in sorted(wanted.keys() | found.keys()):
            if wanted.get(item) != found.get(item):
                yield f"{KEY[name]} has {found.get(item)!r} for {item!r}, not {wanted.get(item)!r}"


def _tag_sets(expected: Expected) -> Iterator[str]:
    for batch in batches(expected.members, BATCH // 10):
        pipeline = client().pipeline(transaction=False)
        for identity in batch:
            pipeline.sscan(KEY["tag"] % identity, count=BATCH)
        for identity, (cursor, members) in zip(batch, pipeline.execute(), strict=True):
            name = KEY["tag"] % identity
            found = set(client().sscan_iter(name, count=BATCH) if cursor else members)
            if found != {b"%d" % book for book in expected.members[identity].tolist()}:
                yield f"{name} holds the wrong books"


def _book_sets(expected: Expected, numbers: dict[str, int]) -> Iterator[str]:
    identities = [*expected.members, *expected.inherited]
    lists = [*expected.members.values(), *expected.inherited.values()]
    books = np.concatenate([np.empty(0, np.int64), *lists])
    tags = np.repeat(np.arange(len(identities)), [len(members) for members in lists])
    order = np.argsort(books, kind="stable")
    books, tags = books[order], tags[order]
    for batch in batches(expected.books.tolist(), BATCH):
        pipeline = client().pipeline(transaction=False)
        pipeline.hmget(KEY["packed"], [book.to_bytes(4, "little") for book in batch])
        for book in batch:
            pipeline.smembers(KEY["book"] % book)
        packed, *sets = pipeline.execute()
        starts, ends = np.searchsorted(books, batch), np.searchsorted(books, batch, side="right")
        for book, start, end, found, found_packed in zip(batch, starts, ends, sets, packed, strict=True):
            wanted = tags[start:end].tolist()
            if set(found) != {identities[tag].encode() for tag in wanted if tag < len(expected.members)}:
                yield f"{KEY['book'] % book} holds the wrong tags"
            wanted_numbers = sorted(numbers.get(identities[tag], 0) for tag in wanted)
            if sorted(np.frombuffer(found_packed or b"", "<u4").tolist()) != wanted_numbers:
                yield f"{KEY['packed']} holds the wrong tags for book {book}"
    tagged = np.unique(books)
    if client().hlen(KEY["packed"]) != len(tagged):
        yield f"{KEY['packed']} holds the wrong number of books"
    yield from _bitmap(KEY["books"], expected.books, expected)
    yield from _bitmap(KEY["untagged"], np.setdiff1d(expected.books, tagged), expected)


def _other_keys(expected: Expected) -> Iterator[str]:
    """Finds keys that should not be there, and checks the tags' bitmaps as it meets them."""
    known = {*KEY.values(), *(KEY["tag"] % identity for identity in expected.members)}
    known.update(KEY["book"] % book for book in expected.books.tolist())
    bitmaps = {KEY["bitmap"] % identity: identity for identity in expected.members}
    for identity, books in expected.inherited.items():
        known.add(KEY["inherited"] % identity)
        yield from _bitmap(KEY["inherited"] % identity, books, expected)
        if not client().exists(KEY["bitmap"] % identity):
            yield f"{KEY['bitmap'] % identity} is missing"
    for pattern in keys.PATTERNS:
        for raw_name in client().scan_iter(match=pattern, count=BATCH):
            name = raw_name.decode(errors="replace")
            if name in bitmaps:
                yield from _bitmap(name, expected.all_books_of(bitmaps[name]), expected)
            elif name not in known:
                yield f"{name} should not exist"


def _bitmap(name: str, books: Ids, expected: Expected) -> Iterator[str]:
    found: Any = client().get(name) or b""
    if found.rstrip(b"\0") != BookSet.from_ids(books, expected.highest_book).bits.tobytes().rstrip(b"\0"):
        yield f"{name} holds the wrong books"


def _hash(name: str) -> dict[str, str]:
    return {field.decode(): value.decode() for field, value in client().hscan_iter(KEY[name], count=BATCH)}


def _sorted_set(name: str) -> dict[str, int]:
    return {member.decode(): int(score) for member, score in client().zscan_iter(KEY[name], count=BATCH)}
