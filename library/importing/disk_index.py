"""Keeps values in a temporary file, so that a million of them take no memory."""

import json
import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")
Key = str | int


class DiskIndex(Generic[T]):
    """Numbered values, each found by any of its keys."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # An unnamed database is deleted when it is closed.
        self._database.executescript("""
            CREATE TABLE item (number INTEGER PRIMARY KEY, value);
            CREATE TABLE known_by (key, number, PRIMARY KEY (key, number)) WITHOUT ROWID""")

    def add(self, items: Iterable[tuple[int, Iterable[Key], T]]) -> None:
        """Stores each value under its number, in place of any that had it."""
        every = list(items)
        self._database.executemany("REPLACE INTO item VALUES (?, ?)", [(n, pickle.dumps(v)) for n, _, v in every])
        self._database.executemany("REPLACE INTO known_by VALUES (?, ?)", [(k, n) for n, ks, _ in every for k in ks])

    def find(self, keys: Iterable[Key]) -> dict[Key, list[T]]:
        """The values under each key that has any, in the order of their numbers."""
        rows = self._database.execute(
            """SELECT key, number, item.value FROM known_by JOIN item USING (number)
            WHERE key IN (SELECT wanted.value FROM json_each(?) wanted) ORDER BY key, number""",
            [json.dumps(list(keys))],
        )
        values: dict[int, T] = {}
        found = defaultdict(list)
        for key, number, pickled in rows:
            if number not in values:
                values[number] = pickle.loads(pickled)
            found[key].append(values[number])
        return found

    def close(self) -> None:
        self._database.close()
