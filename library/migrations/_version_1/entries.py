"""Rewrites the journal's entries about books, oldest first, so that each rating and status names its account."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from library.migrations._version_1.ownership import STATUS_OF, Event, Ownership
from library.migrations._version_1.tables import Json
from library.migrations._version_1.tags import STATUSES, identity

Shared = tuple[float | None, str]  # a book's old `rating` and `status` columns
NOTHING: Shared = (None, "")
UNOWNED = Ownership()


class Origin(NamedTuple):
    """The original change that an entry belongs to, undoes or redoes."""

    change: int
    author: str  # a reader
    kind: str
    is_reversed: bool


def values_at_creation(
    newest_first: Iterable[tuple[int, Json, Json]], now: dict[int, Shared]
) -> dict[int, dict[int, Shared]]:
    """Finds by revision what books were added or restored with, which no entry says, by winding `now` back."""
    found = {}
    for revision, tagging, records in newest_first:
        for book, record in records.get("deleted", ()):
            now[book] = record["rating"], record["status"]
        for book, changes in records.get("edited", ()):
            rating, status = now.get(book, NOTHING)
            now[book] = changes.get("rating", [rating])[0], changes.get("status", [status])[0]
        found[revision] = {book: now.pop(book) for book in tagging.get("created", ()) if book in now}
    return found


class Rewriter:
    """Takes the entries in order, and keeps track of who has set what on each book."""

    def __init__(self, other_names: set[str], inheriting: dict[str, set[int]], undone: set[int]) -> None:
        self.ownership: dict[int, Ownership] = {}  # of the books that exist
        self._followed, self._inheriting = {*STATUS_OF, *other_names}, inheriting
        self._deleted: dict[int, tuple[Ownership, Shared]] = {}
        # Each book's ownership before and after the changes that are undone later.
        self._effects: dict[int, dict[int, tuple[Ownership, Ownership]]] = {change: {} for change in undone}

    def rewrite(self, tagging: Json, records: Json, origin: Origin, at_creation: dict[int, Shared]) -> None:
        """Changes an entry's two columns in place."""
        events = self._take_events(tagging, records)
        edited, deleted = dict(records.get("edited", ())), dict(records.get("deleted", ()))
        created = set(tagging.get("created", ()))
        statuses, seconds = defaultdict(list), defaultdict(list)
        for book in sorted({*events, *created, *deleted}):
            event, shown = events.get(book, Event()), self.ownership.pop(book, UNOWNED)
            if book in deleted:
                self._deleted[book] = shown, (deleted[book].pop("rating"), deleted[book].pop("status"))
                deleted[book] |= shown.journal_values()
                before = after = UNOWNED
            elif book in created:
                before, after = self._created(book, event, origin, at_creation.get(book, NOTHING))
            else:
                before, after = shown, self._changed(book, shown, event, origin)
                # Listed even if no reading changes, since undoing an import keeps the books edited since.
                edited.setdefault(book, {})
            if after != UNOWNED:
                self.ownership[book] = after
            if edits := _edits(before, after):
                edited[book] = edited.get(book, {}) | edits
            for reader_and_status in _new_statuses(shown, after):
                statuses[reader_and_status].append(book)
            for action_and_tag in _second_statuses(shown, after):
                seconds[action_and_tag].append(book)
        tagging["statuses"] = [[reader, status, books] for (reader, status), books in statuses.items()]
        for (action, tag), books in seconds.items():
            tagging[action].append([tag, books])
        records["edited"] = sorted(edited.items())
        for action in ("inherit", "disinherit"):
            pairs = ([name, self._still_inheriting(name, books)] for name, books in tagging.get(action, ()))
            tagging[action] = [pair for pair in pairs if pair[1]]

    def _take_events(self, tagging: Json, records: Json) -> dict[int, Event]:
        """Takes the statuses and ratings out of an entry, and returns them by book."""
        found: dict[int, Json] = defaultdict(dict)
        for action, name in (("add", "added"), ("remove", "removed")):
            for spelling, books in tagging.get(action, ()):
                for book in books if identity(spelling) in self._followed else ():
                    found[book][name] = (*found[book].get(name, ()), identity(spelling))
            tagging[action] = [pair for pair in tagging.get(action, ()) if identity(pair[0]) not in STATUSES]
        for book, changes in records.get("edited", ()):
            for field, name in (("rating", "rating"), ("status", "imported")):
                if field in changes:
                    found[book][name] = tuple(changes.pop(field))
        return {book: Event(**parts) for book, parts in found.items()}

    def _created(self, book: int, event: Event, origin: Origin, values: Shared) -> tuple[Ownership, Ownership]:
        """Who had set what on a book when it was deleted, if it was, and as it comes now."""
        before, old_values = self._deleted.pop(book, (UNOWNED, NOTHING))
        rating, imported = ((old, new) if old != new else None for old, new in zip(old_values, values, strict=True))
        had, has = before.on_book(), set(event.added)
        event = Event(tuple(sorted(has - had)), tuple(sorted(had - has)), rating, imported)
        # A restored book's tags differ only if they were renamed or merged meanwhile.
        return before, _after(before, event, origin.author, "organising" if had else origin.kind)

    def _changed(self, book: int, before: Ownership, event: Event, origin: Origin) -> Ownership:
        effects = self._effects.get(origin.change, {})
        if origin.is_reversed:
            return before.after_undo(event, origin.author, *effects.get(book, (before, UNOWNED)))
        after = _after(before, event, origin.author, origin.kind)
        effects[book] = before, after
        return after

    def _still_inheriting(self, spelling: str, books: list[int]) -> list[int]:
        inheriting = self._inheriting.get(identity(spelling))
        return books if inheriting is None else [book for book in books if book in inheriting]


# Most books go through the same few states. Remembering them saves the work, and lets a million books share them.
_after = lru_cache(maxsize=4096)(Ownership.after)


@lru_cache(maxsize=4096)
def _edits(before: Ownership, after: Ownership) -> Json:
    old, new = before.journal_values(), after.journal_values()
    empty = {name: None if name.startswith("rating@") else "" for name in old | new}
    pairs = {name: [old.get(name, nothing), new.get(name, nothing)] for name, nothing in empty.items()}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


@lru_cache(maxsize=4096)
def _new_statuses(before: Ownership, after: Ownership) -> list[tuple[str, str]]:
    old, new = before.statuses(), after.statuses()
    return [(reader, new.get(reader, "")) for reader in old | new if old.get(reader) != new.get(reader)]


@lru_cache(maxsize=4096)
def _second_statuses(before: Ownership, after: Ownership) -> list[tuple[str, str]]:
    old, new = before.second_statuses(), after.second_statuses()
    return [("add" if tag in new else "remove", tag) for tag in sorted(old ^ new)]
