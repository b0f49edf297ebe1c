"""Makes a draft go from how things are to how they would be with one change undone, or redone."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import filterfalse
from typing import Any

import numpy as np

from library import sql
from library.errors import InvalidInput
from library.journal.draft import BOOKS_PER_QUERY, Draft
from library.journal.history import books_changed_by
from library.journal.replay.books import BookHistories, SourceIdsByBook
from library.journal.replay.journal_range import JournalRange
from library.journal.replay.playing import Replay
from library.journal.replay.state import ReplayState
from library.journal.vocabulary import Kind, Pair
from library.models import Book
from library.operations.links import add_link
from library.text.tags import identity


class Reversal:
    """Replays the journal with and without one change, and puts just the difference into the draft.

    Making one works out which books go, return or stay, and runs both replays. `run` then edits the draft.
    """

    def __init__(self, draft: Draft, journal_range: JournalRange, change: int) -> None:
        self.draft, self.journal_range, self.change = draft, journal_range, change
        self.is_redo = not journal_range.is_in_effect(change)
        self.refused_links: list[Pair] = []
        self._decide_which_books_exist()
        self._replay_both_ways()

    def _decide_which_books_exist(self) -> None:
        """Sorts the books that the change bears on into `to_delete`, `to_restore` and `staying`."""
        draft, journal_range, change = self.draft, self.journal_range, self.change
        own, reached = set(books_changed_by(change).tolist()), journal_range.books_affected_by_name(change)
        books = journal_range.with_merged(own | reached if reached else own)
        self.histories = BookHistories(journal_range, books)
        # Undoing is meant to take away the books that the change added, and bring back those that it deleted.
        added, deleted = partial(self.histories.was_added_by, change), partial(self.histories.was_deleted_by, change)
        is_meant_to_come, is_meant_to_go = (added, deleted) if self.is_redo else (deleted, added)

        self.to_restore, self.to_delete, self.staying = set[int](), set[int](), set[int]()
        present = draft.snapshot.all_books().contains(np.fromiter(books, np.int64, len(books)))
        for book, is_present in zip(books, present.tolist(), strict=True):
            is_wanted = self.histories.exists(book, self._will_be_in_effect)
            if is_present:
                is_going = not is_wanted and self.histories.exists(book, journal_range.is_in_effect)
                (self.to_delete if is_going else self.staying).add(book)
            elif is_wanted:
                self.to_restore.add(book)
        # The exceptions, for `explain`. `kept` should have gone and `absent` should be there, but for other changes.
        self.kept = set(filter(is_meant_to_go, self.staying))
        self.also_deleted = set(filterfalse(is_meant_to_go, self.to_delete))
        self.also_restored = set(filterfalse(is_meant_to_come, self.to_restore))
        self.absent = set(filterfalse(is_meant_to_go, own)) - self.staying - self.to_restore - self.to_delete

    def _replay_both_ways(self) -> None:
        """Works out `_before`, with the changes in effect today, and `_after`, with this one undone or redone."""
        draft, journal_range = self.draft, self.journal_range
        draft.load_tags(self.staying)
        self.books_after = self.staying | self.to_restore
        held = {book: draft.tags_of(book) for book in self.staying}
        start = ReplayState.before(journal_range.steps(self.books_after, backwards=True), held, draft.vocabulary)
        unchanged = Replay(journal_range, self.histories, start.copy(self.staying), journal_range.is_in_effect)
        self._before = unchanged.play(journal_range.steps(self.staying)).state
        self.replay = Replay(journal_range, self.histories, start, self._will_be_in_effect).play(
            journal_range.steps(self.books_after)
        )
        self._after = self.replay.state
        self._ids_before, self._ids_after = self.histories.source_ids.outcomes(
            partial(self._applies_to, journal_range.is_in_effect), partial(self._applies_to, self._will_be_in_effect)
        )

    def run(self) -> None:
        """Applies to the draft whatever differs between the two replays."""
        self.draft.delete(self.to_delete)
        # An id has one book, so it is taken from one before another gets it.
        self.draft.change_source_ids({}, lose=self._ids_only_in(self._ids_before, self._ids_after))
        self._restore_books()
        self.draft.change_source_ids(self._ids_only_in(self._ids_after, self._ids_before))
        self._set_fields()
        # Aliases go before the tags change and come back after, so that tags return under their own names.
        self._take_out_links()
        self._set_tags()
        self._put_in_links()
        self._respell()

    def _will_be_in_effect(self, change: int) -> bool:
        """Whether a change is in effect once this undo or redo is saved."""
        return self.journal_range.is_in_effect(change) != (change == self.change)

    def _applies_to(self, is_in_effect: Callable[[int], bool], change: int, book: int) -> bool:
        """Whether to replay a change on a book. A book that stays after its import is undone keeps its source ids."""
        return is_in_effect(change) or self.histories.was_added_by(change, book)

    def _ids_only_in(self, one: SourceIdsByBook, other: SourceIdsByBook) -> dict[int, list[str]]:
        return {
            book: names
            for book in sorted(one.keys() & self.staying)
            if (names := [name for name, has_it in one[book].items() if has_it and not other[book].get(name)])
        }

    def _restore_books(self) -> None:
        fields: dict[int, dict[str, Any]] = defaultdict(dict)
        for (book, name), value in self._after.fields.items():
            if book in self.to_restore:
                fields[book][name] = value
        for batch in sql.batches(sorted(self.to_restore), BOOKS_PER_QUERY):
            found = self.histories.last_records(batch)
            records = {book: found[book] | fields.pop(book, {}) for book in batch}
            for book, record in records.items():
                held = dict.fromkeys(record["source_ids"], True) | self._ids_after.get(book, {})
                record["source_ids"] = [name for name, has_it in held.items() if has_it]
            self.draft.restore(records)

    def _set_fields(self) -> None:
        values: dict[int, dict[str, object]] = defaultdict(dict)
        for (book, name), value in self._after.fields.items():
            if book in self.staying and value != self._before.fields[book, name]:
                values[book][name] = value
        for batch in sql.batches(values, 1000):
            self.draft.readings.load(batch)
            for row in Book.objects.filter(id__in=sql.any_of(batch)):
                self.draft.edit(row, values[row.id])

    def _take_out_links(self) -> None:
        """Takes out those that are no longer wanted, and aliases whose name is needed for a tag again."""
        after = self._after
        wanted = {pair.key for pair in after.links.values()}
        unwanted = {pair.key for pair in self._before.links.values()} - wanted
        needed = {tag for tag, books in after.books_by_tag.items() if books}
        needed.update(tag for kind, *ends in wanted if kind == Kind.PARENT for tag in ends)
        needed.update(target for kind, _, target in wanted if kind == Kind.ALIAS)
        pairs = self.draft.vocabulary.pairs
        if going := [p for key, p in pairs.items() if key in unwanted or (p.kind == Kind.ALIAS and key[1] in needed)]:
            self.draft.relink(remove=going)

    def _set_tags(self) -> None:
        added: dict[int, list[str]] = defaultdict(list)
        removed: dict[int, list[str]] = defaultdict(list)
        for tag in sorted({*self._before.books_by_tag, *self._after.books_by_tag}):
            before, after = self._before.books_by_tag[tag], self._after.books_by_tag[tag]
            if after - before:
                self.draft.resolve_tags([self._after.spelling(tag)])
            for book in after - before:
                added[book].append(tag)
            for book in before - after:
                removed[book].append(tag)
        for book in {*added, *removed}:
            self.draft.retag(book, added[book], removed[book])

    def _put_in_links(self) -> None:
        """Adds the replay's links, and notes those that are refused, such as a nesting that makes a cycle."""
        # One that was refused before is tried again, as what was in its way may be gone.
        refused_before = {pair.key for pair in self._before.links.values()} - self.draft.vocabulary_before.pairs.keys()
        missing = (pair for pair in self._after.links.values() if pair.key not in self.draft.vocabulary.pairs)
        self.draft.prefetch_tags(tag for pair in missing for tag in pair.mentioned)
        # Aliases last, and newest first: of two links that exclude each other, the newer gets in.
        for pair in sorted(self._after.links.values(), key=lambda pair: pair.kind != Kind.ALIAS)[::-1]:
            try:
                if pair.key not in self.draft.vocabulary.pairs:
                    add_link(self.draft, pair)
            except InvalidInput:
                self.refused_links += [pair] * (pair.key not in refused_before)

    def _respell(self) -> None:
        for tag, spelling in self._after.respelled.items():
            if spelling != self._before.respelled[tag] and identity(shown := self.draft.spelling(spelling)) == tag:
                self.draft.respell(shown, spelling)
