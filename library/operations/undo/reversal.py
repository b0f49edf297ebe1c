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
from library.journal.replay.books import Held, Lives
from library.journal.replay.journal_range import Stretch
from library.journal.replay.playing import Replay
from library.journal.replay.state import World
from library.journal.vocabulary import Kind, Pair
from library.models import Book
from library.operations.links import add_link
from library.text.tags import identity


class Reversal:
    """Replays the journal with and without one change, and puts just the difference into the draft."""

    def __init__(self, draft: Draft, stretch: Stretch, change: int) -> None:
        self.draft, self.stretch, self.change = draft, stretch, change
        self.is_redo = not stretch.stood(change)
        own, reached = set(books_changed_by(change).tolist()), stretch.books_within_reach(change)
        books = stretch.with_merged(own | reached if reached else own)
        self.lives = Lives(stretch, books)
        # Which books it is meant to bring, and which to take away.
        added, deleted = partial(self.lives.was_added_by, change), partial(self.lives.was_deleted_by, change)
        is_meant_to_come, is_meant_to_go = (added, deleted) if self.is_redo else (deleted, added)

        self.to_restore, self.to_delete, self.staying = set[int](), set[int](), set[int]()
        present = draft.snapshot.all_books().contains(np.fromiter(books, np.int64, len(books)))
        for book, is_present in zip(books, present.tolist(), strict=True):
            is_wanted = self.lives.exists(book, self._will_stand)
            if is_present:
                is_going = not is_wanted and self.lives.exists(book, stretch.stood)
                (self.to_delete if is_going else self.staying).add(book)
            elif is_wanted:
                self.to_restore.add(book)
        # Only where it ends otherwise is kept, since the sets above can hold a million books each.
        self.kept = set(filter(is_meant_to_go, self.staying))
        self.going_too = set(filterfalse(is_meant_to_go, self.to_delete))
        self.back_too = set(filterfalse(is_meant_to_come, self.to_restore))
        self.absent = set(filterfalse(is_meant_to_go, own)) - self.staying - self.to_restore - self.to_delete

        draft.load_tags(self.staying)
        self.alive = self.staying | self.to_restore
        held = {book: draft.tags_of(book) for book in self.staying}
        start = World.before(stretch.steps(self.alive, backwards=True), held, draft.vocabulary)
        as_it_is = Replay(stretch, self.lives, start.copy(self.staying), stretch.stood)
        self._before = as_it_is.play(stretch.steps(self.staying)).world
        self.replay = Replay(stretch, self.lives, start, self._will_stand).play(stretch.steps(self.alive))
        self._after = self.replay.world
        self._ids_before, self._ids_after = self.lives.source_ids.outcomes(
            partial(self._counts, stretch.stood), partial(self._counts, self._will_stand)
        )
        self.refused_links: list[Pair] = []

    def run(self) -> None:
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

    def _will_stand(self, change: int) -> bool:
        return self.stretch.stood(change) != (change == self.change)

    def _counts(self, stands: Callable[[int], bool], change: int, book: int) -> bool:
        """Whether what a change did to a book counts. One that outlives its adding stays as it was added."""
        return stands(change) or self.lives.was_added_by(change, book)

    def _ids_only_in(self, one: Held, other: Held) -> dict[int, list[str]]:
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
            found = self.lives.last_records(batch)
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
        needed = {tag for tag, books in after.holders.items() if books}
        needed.update(tag for kind, *ends in wanted if kind == Kind.PARENT for tag in ends)
        needed.update(target for kind, _, target in wanted if kind == Kind.ALIAS)
        pairs = self.draft.vocabulary.pairs
        if going := [p for key, p in pairs.items() if key in unwanted or (p.kind == Kind.ALIAS and key[1] in needed)]:
            self.draft.relink(remove=going)

    def _set_tags(self) -> None:
        added: dict[int, list[str]] = defaultdict(list)
        removed: dict[int, list[str]] = defaultdict(list)
        for tag in sorted({*self._before.holders, *self._after.holders}):
            before, after = self._before.holders[tag], self._after.holders[tag]
            if after - before:
                self.draft.register_tags([self._after.spelling(tag)])
            for book in after - before:
                added[book].append(tag)
            for book in before - after:
                removed[book].append(tag)
        for book in {*added, *removed}:
            self.draft.retag(book, added[book], removed[book])

    def _put_in_links(self) -> None:
        # One that was refused before is tried again, as what stood in its way may be gone.
        refused_before = {pair.key for pair in self._before.links.values()} - self.draft.vocabulary_before.pairs.keys()
        missing = (pair for pair in self._after.links.values() if pair.key not in self.draft.vocabulary.pairs)
        self.draft.look_up_tags(tag for pair in missing for tag in pair.mentioned)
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
