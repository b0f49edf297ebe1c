"""Compares every key in Redis with `expected`, for the `verify_index` command. Reads directly, not through Lua.

Writes may go on. Each batch of keys is read in one transaction with the revision, and what is expected is then
brought to that revision.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from library.index import keys, writes
from library.index.bookset import Ids
from library.index.connection import client, plain_errors
from library.index.expected import Expected
from library.sql import batches
from library.text.tags import PRIVATE

KEY = keys.LAYOUT
BATCH = 500
TAGS_PER_BATCH = 25


@dataclass
class Audit:
    """One comparison of Redis with what is expected. `differences` yields a sentence for each."""

    expected: Expected
    advance: Callable[[int, str], None]  # brings `expected` to a revision and its stamp

    def differences(self) -> Iterator[str]:
        with plain_errors():
            yield from self._totals()
            for identities in batches(list(self.expected.spellings), TAGS_PER_BATCH):
                yield from self._tag_lists(identities)
                yield from self._tag_bitmaps(identities)
                yield from self._tag_sets(identities)
            for reader in list(self.expected.own_books):
                yield from self._own_hashes(reader)
                for identity in list(self.expected.own_books[reader]):
                    yield from self._own_tag(reader, identity)
            pending = deque(sorted(self.expected.books))
            while pending:
                yield from self._book_sets([pending.popleft() for _ in range(min(BATCH, len(pending)))], pending)
            yield from self._other_keys()

    def _ask(self, commands: Sequence[Sequence[Any]]) -> list[Any]:
        """The replies to these commands, with `expected` brought to the revision that gave them."""
        pipeline = client().pipeline()
        pipeline.hmget(keys.STATE, ["revision", "stamp"])
        for command in commands:
            pipeline.execute_command(*command)
        (revision, stamp), *replies = pipeline.execute()
        self.advance(int(revision or 0), (stamp or b"").decode())
        return replies

    def _totals(self) -> Iterator[str]:
        lists = dict.fromkeys(["counts", "by_use", "by_name"], "ZCARD")
        lists |= dict.fromkeys(["spellings", "numbers", "numbered", "packed"], "HLEN")
        books, untagged, *lengths = self._ask(
            [("GET", KEY["books"]), ("GET", KEY["untagged"]), *((size, KEY[name]) for name, size in lists.items())]
        )
        expected = self.expected
        tagged = len(expected.direct.by_book.keys() | expected.inherited.by_book.keys())
        for name, length in zip(lists, lengths, strict=True):
            if length != (wanted := tagged if name == "packed" else len(expected.spellings)):
                yield f"{KEY[name]} has {length:,} items, not {wanted:,}"
        yield from _bitmap(KEY["books"], books, np.fromiter(expected.books, np.int64))
        yield from _bitmap(
            KEY["untagged"], untagged, np.fromiter(expected.books - expected.direct.by_book.keys(), np.int64)
        )

    def _tag_lists(self, identities: list[str]) -> Iterator[str]:
        labels = list(map(writes.sort_label, identities))
        questions = {
            "counts": ("ZMSCORE", identities),
            "by_use": ("ZMSCORE", labels),
            "by_name": ("ZMSCORE", labels),
            "spellings": ("HMGET", identities),
        }
        replies = self._ask([(command, KEY[name], *items) for name, (command, items) in questions.items()])
        for identity, *scores, spelling in zip(identities, *replies, strict=True):
            count = self.expected.counts[identity]
            wanted = [count, -count, 0, self.expected.spellings[identity]] if count else [None] * 4
            found = [*(None if score is None else float(score) for score in scores), spelling and spelling.decode()]
            for name, right, value in zip(questions, wanted, found, strict=True):
                if value != right:
                    yield f"{KEY[name]} has {value!r} for {identity!r}, not {right!r}"
        # A number is never given to another tag, so it may be looked up a moment later.
        [numbers] = self._ask([("HMGET", KEY["numbers"], *identities)])
        [owners, later] = self._ask(
            [("HMGET", KEY["numbered"], *(number or 0 for number in numbers)), ("HMGET", KEY["numbers"], *identities)]
        )
        for identity, number, owner, now in zip(identities, numbers, owners, later, strict=True):
            if bool(now) != bool(self.expected.counts[identity]):
                yield f"{KEY['numbers']} has {now!r} for {identity!r}"
            elif number and number == now and owner != identity.encode():
                yield f"{KEY['numbered']} has {owner!r} for {int(number)}, not {identity!r}"

    def _tag_bitmaps(self, identities: list[str]) -> Iterator[str]:
        replies = self._ask([("GET", KEY[kind] % tag) for tag in identities for kind in ("bitmap", "inherited")])
        for identity, bitmap, inherited_bitmap in zip(identities, replies[::2], replies[1::2], strict=True):
            inheriting = self.expected.inherited.books_of(identity)
            yield from _bitmap(KEY["inherited"] % identity, inherited_bitmap, inheriting)
            if bitmap is not None or len(inheriting):
                books = np.concatenate([self.expected.direct.books_of(identity), inheriting])
                yield from _bitmap(KEY["bitmap"] % identity, bitmap, books)

    def _tag_sets(self, identities: list[str]) -> Iterator[str]:
        direct = self.expected.direct
        replies = self._ask([("SSCAN", KEY["tag"] % identity, 0, "COUNT", BATCH) for identity in identities])
        changes_before = [len(direct.changes[identity]) for identity in identities]
        for identity, (cursor, members), start in zip(identities, replies, changes_before, strict=True):
            name, found = KEY["tag"] % identity, set(members)
            while cursor:
                [(cursor, members)] = self._ask([("SSCAN", name, cursor, "COUNT", 4 * BATCH)])
                found.update(members)
            # A scan of several steps may or may not meet the books that came or went during it.
            unsure = {b"%d" % book for book in direct.changes[identity][start:]}
            if (found ^ {b"%d" % book for book in direct.books_of(identity).tolist()}) - unsure:
                yield f"{name} holds the wrong books"

    def _own_hashes(self, reader: str) -> Iterator[str]:
        names = [KEY[kind] % reader for kind in ("own_counts", "own_spellings", "own_on")]
        number, counts, spellings, on = self._ask(
            [("HGET", KEY["own_readers"], reader), *(("HGETALL", name) for name in names)]
        )
        held = {tag: books for tag, books in self.expected.own_books[reader].items() if books}
        if int(number or 0) != len(held) or counts != {tag.encode(): b"%d" % len(held[tag]) for tag in held}:
            yield f"{names[0]} or {KEY['own_readers']} holds the wrong counts"
        if spellings != {tag.encode(): self.expected.own_spellings[reader, tag].encode() for tag in held}:
            yield f"{names[1]} holds the wrong spellings"
        found = defaultdict(set)
        for book, line in on.items():
            for tag in line.decode().removesuffix("\t").split("\t"):
                found[tag].add(int(book))
        if found != held:
            yield f"{names[2]} holds the wrong tags"

    def _own_tag(self, reader: str, identity: str) -> Iterator[str]:
        name = f"{reader}:{identity}"
        members, bitmap = self._ask([("SMEMBERS", KEY["own"] % name), ("GET", KEY["own_bitmap"] % name)])
        books = self.expected.own_books[reader][identity]
        unnamed = f"{reader}:{PRIVATE}…" if identity.startswith(PRIVATE) else name  # Whoever verifies may not know it.
        if set(map(int, members)) != books:
            yield f"{KEY['own'] % unnamed} holds the wrong books"
        if bitmap is not None:
            yield from _bitmap(KEY["own_bitmap"] % unnamed, bitmap, np.fromiter(books, np.int64))

    def _book_sets(self, books: list[int], again: deque[int]) -> Iterator[str]:
        direct, inherited = self.expected.direct, self.expected.inherited
        identities = ["", *set().union(*(direct.tags_of(book) | inherited.tags_of(book) for book in books))]
        numbers, packed, *sets = self._ask(
            [
                ("HMGET", KEY["numbers"], *identities),
                ("HMGET", KEY["packed"], *(book.to_bytes(4, "little") for book in books)),
                *(("SMEMBERS", KEY["book"] % book) for book in books),
            ]
        )
        number_of = {identity: int(number or 0) for identity, number in zip(identities, numbers, strict=True)}
        for book, found, found_packed in zip(books, sets, packed, strict=True):
            held = direct.tags_of(book) | inherited.tags_of(book)
            if not held <= number_of.keys():
                again.append(book)  # It has just gained a tag whose number was not asked for.
                continue
            if set(found) != set(map(str.encode, direct.tags_of(book))):
                yield f"{KEY['book'] % book} holds the wrong tags"
            if sorted(np.frombuffer(found_packed or b"", "<u4").tolist()) != sorted(number_of[tag] for tag in held):
                yield f"{KEY['packed']} holds the wrong tags for book {book}"

    def _other_keys(self) -> Iterator[str]:
        for pattern in keys.PATTERNS:
            suspects = (name for name in client().scan_iter(match=pattern, count=2 * BATCH) if not self._is_known(name))
            while names := list(islice(suspects, BATCH)):
                for name, exists in zip(names, self._ask([("EXISTS", name) for name in names]), strict=True):
                    if exists and not self._is_known(name):
                        yield f"{name.decode(errors='replace')} should not exist"

    def _is_known(self, raw_name: bytes) -> bool:
        name = raw_name.decode(errors="replace")
        for kind in ("tag", "bitmap", "inherited"):
            if name.startswith(prefix := KEY[kind] % ""):
                return name.removeprefix(prefix) in self.expected.spellings
        for kind in ("own", "own_bitmap", "own_counts", "own_spellings", "own_on"):
            if name.startswith(prefix := KEY[kind] % ""):
                reader, _, identity = name.removeprefix(prefix).partition(":")
                return (
                    identity in self.expected.own_books.get(reader, ())
                    if identity
                    else reader in self.expected.own_books
                )
        book = name.split(":")[1]
        return int(book) in self.expected.books if book.isdecimal() else name in KEY.values()


def _bitmap(name: str, found: bytes | None, books: Ids) -> Iterator[str]:
    if not np.array_equal(np.unpackbits(np.frombuffer(found or b"", np.uint8)).nonzero()[0], np.sort(books)):
        yield f"{name} holds the wrong books"
