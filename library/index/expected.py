"""What Redis should hold, worked out from journal entries in plain Python.

It is a second, simple version of lua/apply.lua, for `audit` to compare the real one with.
"""

import sys
from array import array
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from library.index.bookset import Ids
from library.index.writes import ACTIONS, own_changes
from library.text import tags


class Expected:
    """The books, shared tags and readers' own tags that result from the entries applied so far."""

    def __init__(self) -> None:
        self.revision = 0
        self.books: set[int] = set()
        self.direct, self.inherited = Pairs(), Pairs()  # the shared tags: put on a book, or had through nesting
        self.counts: Counter[str] = Counter()
        self.spellings: dict[str, str] = {}  # of the tags in use
        self.own_books: dict[str, dict[str, set[int]]] = {}  # reader -> their own tags' identities -> books
        self.own_spellings: dict[tuple[str, str], str] = {}

    def apply(self, tagging: dict[str, Any]) -> None:
        """Applies the next entry, with these rules for one whose writer saw a damaged index.

        Adding a pair that exists, or removing one that does not, changes nothing. A direct tag is not also
        inherited. A deleted book loses every tag, and gains none until it is created again.
        """
        self.revision += 1
        for action, reader, spelling, books in own_changes(tagging):
            held = self.own_books.setdefault(reader, {}).setdefault(tags.identity(spelling), set())
            (held.update if action == "add" else held.difference_update)(books)
            if action == "add":
                self.own_spellings[reader, tags.identity(spelling)] = spelling
        deleted = set(tagging.get("deleted", ()))
        self.books.update(tagging.get("created", ()))
        self.books -= deleted
        named: dict[str, str] = {}
        by_book: dict[int, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for action in ACTIONS:
            for spelling, books in tagging.get(action, ()):
                identity = sys.intern(tags.identity(spelling))
                named.setdefault(identity, spelling)
                for book in books:
                    by_book[book][action].add(identity)
        touched = set(named)
        for book in by_book.keys() | deleted:
            direct, inherited, change = self.direct.tags_of(book), self.inherited.tags_of(book), by_book[book]
            if book in self.books:
                direct = direct - change["remove"] | change["add"]
                inherited = (inherited - change["disinherit"] | change["inherit"]) - direct
            else:
                touched |= direct | inherited
                direct, inherited = set(), set()
            self.direct.replace(book, direct, self.counts)
            self.inherited.replace(book, inherited, self.counts)
        for identity in touched:
            if not self.counts[identity]:
                self.spellings.pop(identity, None)
            elif identity not in self.spellings:
                self.spellings[identity] = named[identity]
        for spelling in tagging.get("respell", ()):
            if (identity := tags.identity(spelling)) in self.spellings:
                self.spellings[identity] = spelling


class Pairs:
    """A set of (book, identity) pairs that can be read from either side, and is small enough for millions."""

    def __init__(self) -> None:
        self.by_book: dict[int, tuple[str, ...]] = {}
        # A book is listed each time that it gains or loses the tag.
        self.changes: dict[str, array[int]] = defaultdict(lambda: array("I"))

    def tags_of(self, book: int) -> set[str]:
        return set(self.by_book.get(book, ()))

    def books_of(self, identity: str) -> Ids:
        ids, times = np.unique(np.array(self.changes.get(identity, ()), np.int64), return_counts=True)
        return np.compress(times % 2 == 1, ids)

    def replace(self, book: int, identities: set[str], counts: Counter[str]) -> None:
        for identity in identities.symmetric_difference(self.by_book.pop(book, ())):
            self.changes[identity].append(book)
            counts[identity] += 1 if identity in identities else -1
        if identities:
            self.by_book[book] = tuple(identities)
