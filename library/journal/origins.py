"""Which tags were taken off books by hand, and which were given by rules.

Rules, imports and proposals ask, so that they do not put back what a person removed. It is worked out from the
changes that are in effect, so undoing a removal forgets it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Q

from library import sql
from library.index.snapshot import Snapshot
from library.journal.copies import ProcessCopy
from library.journal.history import Effects, Undos
from library.journal.replay.books import BookHistories
from library.journal.replay.journal_range import JournalRange, Step
from library.journal.replay.playing import Replay
from library.journal.replay.state import ReplayState
from library.journal.replay.tag_names import TagMove
from library.journal.vocabulary import Kind, vocabulary_at
from library.models import Change, Entry
from library.text.tags import identity

BooksByTag = Mapping[str, Set[int]]  # by the identity that each tag has now


class Origins(NamedTuple):
    """Books by tag, for each way in which a tag came or went."""

    removed: BooksByTag
    removed_or_deleted: BooksByTag  # also when the whole tag went, and then under its aliases too
    given: BooksByTag  # by rules
    given_and_undone: BooksByTag


class _Row(NamedTuple):
    """What matters here of an entry about books."""

    revision: int
    change: int
    kind: str
    removed: Any
    created: Any
    deleted: Any
    given: Any


_NOTHING = Origins({}, {}, {}, {})
_copy = ProcessCopy[Origins]()


def removed_by_hand(snapshot: Snapshot, *, counting_deleted_tags: bool = False) -> BooksByTag:
    """The books that each tag was taken off by an edit. They may have it again, or be gone. An undo is no edit."""
    origins = origins_at(snapshot)
    return origins.removed_or_deleted if counting_deleted_tags else origins.removed


def refused_books(snapshot: Snapshot, tag: str) -> set[int]:
    """The books that the tag of this identity was rejected for, or taken off by hand."""
    return {*vocabulary_at(snapshot).rejected.get(tag, ()), *removed_by_hand(snapshot).get(tag, ())}


def origins_at(snapshot: Snapshot) -> Origins:
    """Reads only the entries since the last call, unless one is an undo, deletes a tag or changes an alias."""
    until = snapshot.revision
    return _copy.at(snapshot, lambda old, since: _brought_forward(old, since, until) if old else _from_the_start(until))


def _brought_forward(origins: Origins, since: int, until: int) -> Origins:
    entries = Entry.objects.filter(revision__gt=since, revision__lte=until, first_book=None)
    for undoes, records in entries.values_list("change__undoes", "records"):
        links = [*records.get("linked", ()), *records.get("unlinked", ())]
        if undoes or "deleted_tags" in records or any(link[0] == Kind.ALIAS for link in links):
            return _from_the_start(until)
    if not (rows := _rows(since, until)):
        return origins
    builder = _OriginsBuilder(origins)
    for row in rows:
        builder.note(row, lambda spelling: [spelling])
    return builder.result()


def _from_the_start(until: int) -> Origins:
    """Follows tags through renames and merges with undo's own replay, so that both call a tag the same."""
    if not (rows := _rows(0, until)):
        return _NOTHING
    builder, journal_range = _OriginsBuilder(_NOTHING), JournalRange(rows[0].change, Undos())
    replay = Replay(journal_range, BookHistories(journal_range, set()), ReplayState(), journal_range.is_in_effect)
    removing = {row.change for row in rows if row.removed}
    steps = [
        step for step in journal_range.steps(set()) if journal_range.is_by_name(step.change) or step.change in removing
    ]
    in_order: list[_Row | Step] = sorted([*rows, *steps], key=attrgetter("revision"))
    for change, items in groupby(in_order, key=attrgetter("change")):
        is_in_effect, aliases = journal_range.is_in_effect(change), []
        for item in items:
            names = partial(replay.names.with_parts, revision=item.revision)
            if isinstance(item, Step):
                played = replay.names.moves
                replay.play([item])
                builder.move(change, replay.names.since(played) if is_in_effect else [])
                if is_in_effect and change not in journal_range.moves:
                    builder.forget(
                        name for spelling in journal_range.deleted_tags.get(change, ()) for name in names(spelling)
                    )
                    aliases = [(old, names(new)[0]) for kind, old, new in item.links("unlinked") if kind == Kind.ALIAS]
            elif change not in journal_range.moves:
                builder.note(item, names, is_in_effect=is_in_effect, is_deletion=change in journal_range.deleted_tags)
        # A deleted or split tag takes its aliases with it, and a file still has the tag under those former names.
        for alias, tag in aliases:
            builder.removed_or_deleted[identity(alias)] |= builder.removed_or_deleted[identity(tag)]
    return builder.result()


def _rows(since: int, until: int) -> list[_Row]:
    entries = Entry.objects.filter(
        Q(tagging__has_key="remove") | Q(records__has_key="by_rules"),
        revision__gt=since,
        revision__lte=until,
    ).exclude(change__undoes__isnull=False)  # As undoes=None, SQLite would walk every entry of the journal.
    parts = [sql.member("tagging", key) for key in ("remove", "created", "deleted")] + [
        sql.member("records", "by_rules")
    ]
    return list(map(_Row._make, entries.order_by("revision").values_list("revision", "change", "change__kind", *parts)))


class _Copies(dict[str, set[int]]):
    """Books by tag, each set copied when first used, since other threads may be reading the original."""

    def __init__(self, original: BooksByTag) -> None:
        self._original = original

    def __missing__(self, tag: str) -> set[int]:
        return self.setdefault(tag, set(self._original.get(tag, ())))

    def result(self) -> BooksByTag:
        return {tag: books for tag, books in {**self._original, **self}.items() if books}


class _OriginsBuilder:
    """Adds entries to a copy of some `Origins`."""

    def __init__(self, start: Origins) -> None:
        self._all = list(map(_Copies, start))
        self.removed, self.removed_or_deleted, self.given, self.given_and_undone = self._all

    def result(self) -> Origins:
        return Origins._make(sets.result() for sets in self._all)

    def note(
        self, row: _Row, names: Callable[[str], list[str]], *, is_in_effect: bool = True, is_deletion: bool = False
    ) -> None:
        """Takes in an entry's removals and rule-given tags. `names` gives what a recorded tag is called now."""
        deleted, created = set(row.deleted or ()), set(row.created or ())
        for spelling, losing in row.removed or () if is_in_effect else ():
            books = set(losing) - deleted
            for tag in map(identity, names(spelling) if books else ()):
                self.given[tag] -= books
                if row.kind == Change.Kind.EDIT:  # Blocking is no edit: after unblocking, imports bring the tag back.
                    self.removed_or_deleted[tag] |= books
                    self.removed[tag] |= set() if is_deletion else books
        for spelling, _, gaining in row.given or ():
            tag = identity(names(spelling)[0])
            # A book that stays although its adding was undone keeps the tags that it came with.
            kept = set(gaining) if is_in_effect else created.intersection(gaining)
            self.given[tag] |= kept
            if not is_in_effect:
                self.given_and_undone[tag] |= set(gaining) - kept

    def forget(self, names: Iterable[str]) -> None:
        """Gives deleted tags a fresh start, for all but imports."""
        for tag in map(identity, names):
            self.removed[tag], self.given[tag], self.given_and_undone[tag] = set(), set(), set()

    def move(self, change: int, moves: list[TagMove]) -> None:
        """Carries what is known about renamed or merged tags over to their new names."""
        by_target = defaultdict(list)
        for move in moves:
            if identity(move.old) != identity(move.new):
                by_target[identity(move.new)].append(identity(move.old))
        for target, sources in by_target.items():
            also_by_hand = self._also_by_hand(change, sources, target)
            for sets in self._all:
                for source in sources:
                    sets[target] |= sets[source]
                    sets[source] = set()
            self.given[target] -= also_by_hand

    def _also_by_hand(self, change: int, sources: list[str], target: str) -> set[int]:
        """The books that had one of a merge's tags from a rule, and another not."""
        given = [self.given[tag] for tag in (*sources, target)]
        if not (books := set[int]().union(*given)):
            return books
        merge = Effects.of(Entry.objects.filter(change=change), books)
        had = {book: len(lost) + (book not in merge.added) for book, lost in merge.removed.items()}
        return {book for book, count in had.items() if count > sum(book in each for each in given)}
