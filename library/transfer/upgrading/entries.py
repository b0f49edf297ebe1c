"""Rewrites the first release's journal entries, oldest first, as today's code would have written them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from library import sql
from library.models import Change
from library.models.readings import split_name
from library.tags import STATUSES, identity
from library.transfer.upgrading.claims import STATUS_OF, Claims, Event

Json = dict[str, Any]
Shared = tuple[float | None, str]  # a book's old `rating` and `status` columns
NOTHING: Shared = (None, "")
UNCLAIMED = Claims()
ENTRIES_PER_QUERY = 50


class Origin(NamedTuple):
    """The original change that an entry belongs to, undoes or redoes."""

    change: int
    author: str  # a reader
    kind: str
    is_reversed: bool


def each_entry(Entry: Any, order: str) -> Iterator[Any]:
    """Reads the entries with no cursor left open, so that they can be saved meanwhile."""
    for revisions in sql.batches(Entry.objects.order_by(order).values_list("pk", flat=True), ENTRIES_PER_QUERY):
        yield from Entry.objects.filter(pk__in=revisions).order_by(order)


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
    def __init__(self, other_names: set[str], heirs: dict[str, set[int]], undone: set[int]) -> None:
        self.claims: dict[int, Claims] = {}  # of the books that exist
        self._followed, self._heirs = {*STATUS_OF, *other_names}, heirs
        self._deleted: dict[int, tuple[Claims, Shared]] = {}
        # Each book's claims before and after the changes that are undone later.
        self._effects: dict[int, dict[int, tuple[Claims, Claims]]] = {change: {} for change in undone}

    def rewrite(self, tagging: Json, records: Json, origin: Origin, at_creation: dict[int, Shared]) -> None:
        """Changes an entry's two columns in place."""
        events = self._take_events(tagging, records)
        edited, deleted = dict(records.get("edited", ())), dict(records.get("deleted", ()))
        created = set(tagging.get("created", ()))
        statuses, spare = defaultdict(list), defaultdict(list)
        for book in sorted({*events, *created, *deleted}):
            event, shown = events.get(book, Event()), self.claims.pop(book, UNCLAIMED)
            if book in deleted:
                self._deleted[book] = shown, (deleted[book].pop("rating"), deleted[book].pop("status"))
                deleted[book] |= shown.journal_values()
                before = after = UNCLAIMED
            elif book in created:
                before, after = self._created(book, event, origin, at_creation.get(book, NOTHING))
            else:
                before, after = shown, self._changed(book, shown, event, origin)
                # Even if nobody's reading changes, it is work on the book, which outlives the undoing of its adding.
                edited.setdefault(book, {})
            if after != UNCLAIMED:
                self.claims[book] = after
            if edits := _edits(before, after):
                edited[book] = edited.get(book, {}) | edits
            for reader_and_status in _new_statuses(shown, after):
                statuses[reader_and_status].append(book)
            for action_and_tag in _spare_tags(shown, after):
                spare[action_and_tag].append(book)
        tagging["statuses"] = [[reader, status, books] for (reader, status), books in statuses.items()]
        for (action, tag), books in spare.items():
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

    def _created(self, book: int, event: Event, origin: Origin, values: Shared) -> tuple[Claims, Claims]:
        """The claims that a book had when it was deleted, if it was, and those that it comes with."""
        before, old_values = self._deleted.pop(book, (UNCLAIMED, NOTHING))
        rating, imported = ((old, new) if old != new else None for old, new in zip(old_values, values, strict=True))
        had, has = before.on_book(), set(event.added)
        event = Event(tuple(sorted(has - had)), tuple(sorted(had - has)), rating, imported)
        # A restored book's tags differ only if they were renamed or merged meanwhile.
        return before, _after(before, event, origin.author, Change.Kind.ORGANISING if had else origin.kind)

    def _changed(self, book: int, before: Claims, event: Event, origin: Origin) -> Claims:
        effects = self._effects.get(origin.change, {})
        if origin.is_reversed:
            return before.after_undo(event, origin.author, *effects.get(book, (before, UNCLAIMED)))
        after = _after(before, event, origin.author, origin.kind)
        effects[book] = before, after
        return after

    def _still_inheriting(self, spelling: str, books: list[int]) -> list[int]:
        heirs = self._heirs.get(identity(spelling))
        return books if heirs is None else [book for book in books if book in heirs]


# Most books go through the same few states. Remembering them saves the work, and lets a million books share them.
_after = lru_cache(maxsize=4096)(Claims.after)


@lru_cache(maxsize=4096)
def _edits(before: Claims, after: Claims) -> Json:
    old, new = before.journal_values(), after.journal_values()
    empty = {name: None if split_name(name)[0] == "rating" else "" for name in old | new}
    pairs = {name: [old.get(name, nothing), new.get(name, nothing)] for name, nothing in empty.items()}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


@lru_cache(maxsize=4096)
def _new_statuses(before: Claims, after: Claims) -> list[tuple[str, str]]:
    old, new = before.statuses(), after.statuses()
    return [(reader, new.get(reader, "")) for reader in old | new if old.get(reader) != new.get(reader)]


@lru_cache(maxsize=4096)
def _spare_tags(before: Claims, after: Claims) -> list[tuple[str, str]]:
    old, new = before.spare_tags(), after.spare_tags()
    return [("add" if tag in new else "remove", tag) for tag in sorted(old ^ new)]
