"""Makes a draft go from how things are to how they would be with one change undone, or redone."""

from collections import defaultdict

from library import sql
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.replay.lives import Lives
from library.journal.replay.playing import Replay
from library.journal.replay.stretch import Stretch
from library.journal.replay.world import World
from library.journal.vocabulary import Kind, Pair
from library.models import Book
from library.operations.books import selected
from library.operations.links import add_link
from library.tags import identity


class Reversal:
    """Replays the journal with and without one change, and puts just the difference into the draft."""

    def __init__(self, draft: Draft, stretch: Stretch, change: int) -> None:
        self.draft, self.stretch, self.change = draft, stretch, change
        self.is_redo = not stretch.stood(change)
        self.own_books = stretch.books_of(change)
        books = self.own_books | stretch.books_within_reach(change)
        self.lives = Lives(stretch, books)
        added = {book for book, adding in self.lives.added_by.items() if adding == change}
        deleted = {book for book, deletions in self.lives.deleted_by.items() if change in deletions}
        # The books that it is meant to bring and to take away.
        self.coming, self.going = (added, deleted) if self.is_redo else (deleted, added)

        present = set(selected(draft.snapshot, list(books)).ids.tolist())
        wanted = {book for book in books if self.lives.exists(book, self._will_stand)}
        self.to_restore = wanted - present
        self.to_delete = {book for book in present - wanted if self.lives.exists(book, stretch.stood)}
        self.staying = present - self.to_delete

        draft.load_tags(self.staying)
        self.alive = self.staying | self.to_restore
        held = {book: draft.tags_of(book) for book in self.staying}
        start = World.before(stretch.steps(self.alive, backwards=True), held, draft.vocabulary)
        as_it_is = Replay(stretch, self.lives, start.copy(self.staying), stretch.stood)
        self._before = as_it_is.play(stretch.steps(self.staying)).world
        self.replay = Replay(stretch, self.lives, start, self._will_stand).play(stretch.steps(self.alive))
        self._after = self.replay.world
        self.refused_links: list[Pair] = []

    def run(self) -> None:
        self.draft.delete(sorted(self.to_delete))
        self._restore_books()
        self._set_fields()
        # Aliases go before the tags change and come back after, so that tags return under their own names.
        self._take_out_links()
        self._set_tags()
        self._put_in_links()
        self._respell()

    def _will_stand(self, change: int) -> bool:
        return self.stretch.stood(change) != (change == self.change)

    def _restore_books(self) -> None:
        records = {book: self.lives.last_record[book] for book in sorted(self.to_restore)}
        for (book, name), value in self._after.fields.items():
            if book in records:
                records[book][name] = value
        for (book, name), has_it in self._after.has_source_id.items():
            if book in records and has_it != (name in (names := records[book]["source_ids"])):
                (names.append if has_it else names.remove)(name)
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
        gained: dict[int, list[str]] = defaultdict(list)
        lost: dict[int, list[str]] = defaultdict(list)
        for (book, name), has_it in self._after.has_source_id.items():
            if book in self.staying and has_it != self._before.has_source_id[book, name]:
                (gained if has_it else lost)[book].append(name)
        self.draft.change_source_ids(gained, lost)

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
