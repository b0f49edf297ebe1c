"""Which tags were taken off books by hand, which were given by rules, and which are guesses.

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

    removed: BooksByTag  # by hand
    removed_or_deleted: BooksByTag  # also when the whole tag went, and then under its aliases too
    by_rules: BooksByTag
    by_rules_then_undone: BooksByTag
    guessed: BooksByTag  # and neither confirmed nor removed since
    former_guesses: BooksByTag  # which an undo could make guesses again


class _Row(NamedTuple):
    """The parts of a journal entry that bear on origins, each as its JSON or None."""

    revision: int
    change: int
    kind: str
    removed: Any
    created: Any
    deleted: Any
    by_rules: Any
    guessed: Any
    confirmed: Any
    by_hand: Any
    added: Any = None  # read only when it may bear on a guess


_RECORDS = ("by_rules", "guessed", "confirmed", "by_hand")
_NOTHING = Origins({}, {}, {}, {}, {}, {})
_copy = ProcessCopy[Origins]()
_has_guesses = ProcessCopy[bool]()


def removed_by_hand(snapshot: Snapshot, *, counting_deleted_tags: bool = False) -> BooksByTag:
    """The books that each tag was taken off by an edit. They may have it again, or be gone. An undo is no edit."""
    origins = origins_at(snapshot)
    return origins.removed_or_deleted if counting_deleted_tags else origins.removed


def refused_books(snapshot: Snapshot, tag: str) -> set[int]:
    """The books that the tag of this identity was rejected for, or taken off by hand."""
    return {*vocabulary_at(snapshot).rejected.get(tag, ()), *removed_by_hand(snapshot).get(tag, ())}


def guessed(snapshot: Snapshot) -> BooksByTag:
    """The books that have each tag only as a guess. Some may have been deleted."""
    return origins_of_guesses(snapshot).guessed


def guesses_on(snapshot: Snapshot, tags: Mapping[int, list[str]]) -> dict[int, list[str]]:
    """Those of each book's tags that are guesses, spelled as they were given. Books with none are left out."""
    if not (guesses := guessed(snapshot)):
        return {}
    found = {book: [tag for tag in held if book in guesses.get(identity(tag), ())] for book, held in tags.items()}
    return {book: held for book, held in found.items() if held}


def origins_of_guesses(snapshot: Snapshot) -> Origins:
    """Like `origins_at`, but empty if nothing was ever guessed, which spares lists reading the journal."""

    def has_guesses(old: bool | None, since: int) -> bool:
        later = Q(entries__revision__gt=since) if since else Q()
        return old or Change.objects.filter(later, kind=Change.Kind.GUESS).exists()

    return origins_at(snapshot) if _has_guesses.at(snapshot, has_guesses) else _NOTHING


def origins_at(snapshot: Snapshot) -> Origins:
    """Gives the origins of all tags, from this process's copy.

    It reads only the entries since the last call, unless one is an undo, deletes a tag or changes an alias.
    """
    until = snapshot.revision
    return _copy.at(
        snapshot, lambda old, since: _with_later_entries(old, since, until) if old else _from_the_start(until)
    )


def _with_later_entries(origins: Origins, since: int, until: int) -> Origins:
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
    """Reads the whole journal. It follows renames and merges with undo's replay, so that both call a tag the same."""
    if not (rows := _rows(0, until)):
        return _NOTHING
    undos, guessings = Undos(), {row.change for row in rows if row.guessed}
    # Undoing or redoing a change from before some guesses can put a person's tag in the place of a guess.
    if any(undos.original(undo) < guessing < undo for undo in undos.targets for guessing in guessings):
        rows = _rows(0, until, adding_before=max(guessings))
    builder, journal_range = _OriginsBuilder(_NOTHING), JournalRange(rows[0].change, undos)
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
                played = replay.names.move_count
                replay.play([item])
                builder.move(change, replay.names.since(played) if is_in_effect else [])
                if is_in_effect and change not in journal_range.moves:
                    builder.move_up(change, item.records.get("moved_up", []), names)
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


def _rows(since: int, until: int, adding_before: int = 0) -> list[_Row]:
    """Reads the entries that bear on origins. Given a change, it also reads the tags that were added before it."""
    entries = Entry.objects.filter(
        Q(tagging__has_key="remove") | Q(records__has_any_keys=_RECORDS) | Q(change__lt=adding_before),
        revision__gt=since,
        revision__lte=until,
    ).exclude(change__undoes__isnull=False)  # As undoes=None, SQLite would walk every entry of the journal.
    parts = [sql.member("tagging", key) for key in ("remove", "created", "deleted")]
    parts += [sql.member("records", key) for key in _RECORDS]
    parts += [sql.member("tagging", "add")] * bool(adding_before)
    return [
        _Row(*row) for row in entries.order_by("revision").values_list("revision", "change", "change__kind", *parts)
    ]


class _CopiedOnUse(dict[str, set[int]]):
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
        self._all = list(map(_CopiedOnUse, start))
        self.removed, self.removed_or_deleted, self.by_rules, self.by_rules_then_undone = self._all[:4]
        self.guessed, self.former_guesses = self._all[4:]
        self.certain = _CopiedOnUse({})  # the tags that books have and that are no guesses, as far as rows tell

    def result(self) -> Origins:
        return Origins._make(sets.result() for sets in self._all)

    def note(
        self, row: _Row, names: Callable[[str], list[str]], *, is_in_effect: bool = True, is_deletion: bool = False
    ) -> None:
        """Takes in an entry's removals, guesses and rule-given tags. `names` gives what a tag is called now."""
        deleted, created = set(row.deleted or ()), set(row.created or ())
        for spelling, losing in row.removed or () if is_in_effect else ():
            books = set(losing) - deleted
            for tag in map(identity, names(spelling) if books else ()):
                self.by_rules[tag] -= books
                self.certain[tag] -= books
                if lost := self.guessed[tag] & books:
                    self.guessed[tag] -= lost
                    self.former_guesses[tag] |= lost
                # Blocking is no edit: after unblocking, imports bring the tag back.
                if row.kind == Change.Kind.EDIT or row.by_hand:
                    self.removed_or_deleted[tag] |= books
                    self.removed[tag] |= set() if is_deletion else books
        for spelling, _, gaining in row.by_rules or ():
            tag = identity(names(spelling)[0])
            # A book that stays although its adding was undone keeps the tags that it came with.
            kept = set(gaining) if is_in_effect else created.intersection(gaining)
            self.by_rules[tag] |= kept
            if not is_in_effect:
                self.by_rules_then_undone[tag] |= set(gaining) - kept
        guesses = dict(row.guessed or ())
        for spelling, gaining in guesses.items():
            tag = identity(names(spelling)[0])
            standing = set(gaining) - self.certain[tag] if is_in_effect else set()
            self.guessed[tag] |= standing
            self.former_guesses[tag] |= set(gaining) - standing
        for spelling, keeping in (*(row.confirmed or ()), *(row.added or ())) if is_in_effect else ():
            tag, books = identity(names(spelling)[0]), set(keeping).difference(guesses.get(spelling, ()))
            self.former_guesses[tag] |= self.guessed[tag] & books
            self.guessed[tag] -= books
            self.certain[tag] |= books

    def forget(self, names: Iterable[str]) -> None:
        """Forgets the origins of deleted tags. Only `removed_or_deleted` stays, so imports do not bring them back."""
        for tag in map(identity, names):
            self.former_guesses[tag] |= self.guessed[tag]
            for sets in (self.removed, self.by_rules, self.by_rules_then_undone, self.guessed, self.certain):
                sets[tag] = set()

    def move_up(self, change: int, moved_up: list[list[str]], names: Callable[[str], list[str]]) -> None:
        """Passes deleted tags' guesses to their parents, but for books that had the parent or one of them for sure."""
        children = defaultdict(list)
        for child, parent in moved_up:
            children[parent].append(child)
        for parent, below in children.items():
            guesses = {identity(tag): self.guessed[identity(names(tag)[0])] for tag in (*below, parent)}
            if not (books := set[int]().union(*guesses.values())):
                continue
            deletion = Effects.of(Entry.objects.filter(change=change), books)
            for book, lost in deletion.removed.items():
                had = set(map(identity, lost)).intersection(guesses)
                if had and identity(parent) not in map(identity, deletion.added[book]):
                    had.add(identity(parent))
                if any(book not in guesses[tag] for tag in had):
                    books.remove(book)
            self.guessed[identity(names(parent)[0])] = books

    def move(self, change: int, moves: list[TagMove]) -> None:
        """Carries what is known about renamed or merged tags over to their new names."""
        by_target = defaultdict(list)
        for move in moves:
            if identity(move.old) != identity(move.new):
                by_target[identity(move.new)].append(identity(move.old))
        for target, sources in by_target.items():
            not_by_rules, not_guessed = (
                self._of_mixed_origin(change, [sets[tag] for tag in (*sources, target)])
                for sets in (self.by_rules, self.guessed)
            )
            for sets in (*self._all, self.certain):
                for source in sources:
                    sets[target] |= sets[source]
                    sets[source] = set()
            self.by_rules[target] -= not_by_rules
            self.guessed[target] -= not_guessed

    def _of_mixed_origin(self, change: int, books_by_tag: list[set[int]]) -> set[int]:
        """Finds the books that had two of a merge's tags, of which only one came from a rule, or was a guess.

        `books_by_tag` has, for each of the merge's tags, the books that had it in that way.
        """
        if not (books := set[int]().union(*books_by_tag)):
            return books
        merge = Effects.of(Entry.objects.filter(change=change), books)
        had = {book: len(lost) + (book not in merge.added) for book, lost in merge.removed.items()}
        return {book for book, count in had.items() if count > sum(book in each for each in books_by_tag)}
