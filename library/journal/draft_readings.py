"""The readings that a draft changes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from library import sql
from library.models import Reading

Values = dict[str, Any]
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
            for row in Reading.objects.filter(book_id__in=sql.any_of(new)).values("book_id", "reader", *UNREAD):
                self._before[row["book_id"]][row["reader"]] = {name: row[name] for name in UNREAD}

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
        now = self.of(book, reader)
        if (wanted := now | values) != now:
            self._after[book][reader] = wanted

    def forget(self, books: Iterable[int]) -> None:
        """Drops what was loaded for books that are being deleted."""
        for book in self._before.keys() & books:
            del self._before[book]

    def new_statuses(self, book: int) -> list[tuple[str, str]]:
        """Each reader whose status for the book has changed, with the new one, which is empty for none."""
        if book not in self._after:
            return []
        return [
            (reader, values["status"])
            for reader, values in self._after[book].items()
            if values["status"] != self._before[book].get(reader, UNREAD)["status"]
        ]

    def save(self) -> None:
        replaced, rows = defaultdict(list), []
        for book, by_reader in self._after.items():
            for reader, values in by_reader.items():
                if reader in self._before[book]:
                    replaced[reader].append(book)
                if values != UNREAD:
                    rows.append((book, reader, *map(values.__getitem__, UNREAD)))
        for reader, books in replaced.items():
            Reading.objects.filter(reader=reader, book_id__in=sql.any_of(books)).delete()
        sql.insert_rows(Reading, ("book_id", "reader", *UNREAD), rows)
