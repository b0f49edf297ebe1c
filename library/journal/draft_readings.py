"""The readings in a draft. Each is a flat dictionary, in which a private tag is its identity with its spelling:

{"status": "read", "rating": 4.0, "review": "", "read": [], "private_note": "", "my:gifts": "my:Gifts"}
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from library import sql
from library.models import Reading
from library.text.tags import PRIVATE, identity

Values = dict[str, Any]
OwnChange = tuple[str, str, str]  # a key of an entry's tagging, the reader, and the status or the private tag
UNREAD = Reading().as_json()


class DraftReadings:
    """Holds every reader's values for the books that were looked at. `save` writes those that differ."""

    def __init__(self) -> None:
        self._before: dict[int, dict[str, Values]] = {}  # book -> reader -> values
        self._after: dict[int, dict[str, Values]] = defaultdict(dict)

    def load(self, books: Iterable[int]) -> None:
        """Reads these books' readings in one query, so that `of` need not ask for each."""
        if new := [book for book in books if book not in self._before]:
            self._before |= {book: {} for book in new}
            rows = Reading.objects.filter(book_id__in=sql.any_of(new)).values_list("book", "reader", *UNREAD, "tags")
            for book, reader, *values in rows:
                self._before[book][reader] = flattened(dict(zip((*UNREAD, "tags"), values, strict=True)))

    def start(self, book: int) -> None:
        """Notes that a new or restored book has no readings yet."""
        self._before.setdefault(book, {})

    def of(self, book: int, reader: str) -> Values:
        if book not in self._before:
            self.load([book])
        changed = self._after.get(book)
        return (changed and changed.get(reader)) or self._before[book].get(reader, UNREAD)

    def readers_of(self, book: int) -> list[str]:
        """Those who had a reading of the book before the draft."""
        self.load([book])
        return list(self._before[book])

    def set(self, book: int, reader: str, values: Values) -> None:
        """Changes some values. An empty private tag is taken off."""
        now = self.of(book, reader)
        wanted = {name: value for name, value in (now | values).items() if value or name in UNREAD}
        if wanted != now:
            self._after[book][reader] = wanted

    def forget(self, books: Iterable[int]) -> None:
        """Drops what was loaded for books that are being deleted."""
        for book in self._before.keys() & books:
            del self._before[book]

    def own_changes(self, book: int) -> list[OwnChange]:
        """How the book's statuses and private tags have changed."""
        return [
            change
            for reader, values in self._after.get(book, {}).items()
            for change in own_changes(reader, self._before[book].get(reader, UNREAD), values)
        ]

    def save(self) -> None:
        replaced, rows = defaultdict(list), []
        for book, by_reader in self._after.items():
            for reader, values in by_reader.items():
                if reader in self._before[book]:
                    replaced[reader].append(book)
                if values != UNREAD:
                    rows.append((book, reader, *map(values.__getitem__, UNREAD), sorted(private_tags(values).values())))
        for reader, books in replaced.items():
            Reading.objects.filter(reader=reader, book_id__in=sql.any_of(books)).delete()
        sql.insert_rows(Reading, ("book_id", "reader", *UNREAD, "tags"), rows)


def flattened(stored: Values) -> Values:
    """Turns a reading's columns into the flat form."""
    return {name: stored[name] for name in UNREAD} | {identity(tag): tag for tag in stored["tags"]}


def private_tags(reading: Values) -> dict[str, str]:
    return {name: spelling for name, spelling in reading.items() if name.startswith(PRIVATE)}


def own_changes(reader: str, before: Values, after: Values) -> Iterator[OwnChange]:
    """What Redis must be told when a reading goes from one to the other. An empty status is none."""
    if before["status"] != after["status"]:
        yield "statuses", reader, after["status"]
    if len(before) > len(UNREAD) or len(after) > len(UNREAD):
        had, has = private_tags(before), private_tags(after)
        yield from (("remove_private", reader, spelling) for tag, spelling in had.items() if tag not in has)
        yield from (("add_private", reader, spelling) for tag, spelling in has.items() if had.get(tag) != spelling)
