"""Applies past changes again, in order, to a `ReplayState`, leaving out those that are not in effect."""

from collections.abc import Callable, Iterable
from functools import partial

from library.journal.replay.books import Lives
from library.journal.replay.journal_range import Step, Stretch
from library.journal.replay.state import World
from library.journal.replay.tag_names import Move, Naming
from library.journal.vocabulary import Kind, Pair
from library.query import tree
from library.query.parser import parse
from library.text.tags import identity


class Replay:
    def __init__(self, stretch: Stretch, lives: Lives, world: World, stands: Callable[[int], bool]) -> None:
        self._stretch, self._lives, self._stands = stretch, lives, stands
        self.world, self.naming = world, Naming(stretch)
        self._moves_before: dict[int, int] = {}  # by revision

    def play(self, steps: Iterable[Step]) -> "Replay":
        for step in steps:
            self._moves_before[step.revision] = self.naming.moves
            if step.is_undo:
                continue
            if step.change in self._stretch.moved_up:
                self._play_moving_up(step)
            elif step.change not in self._stretch.moves:
                self._play_books(step)
                self._play_links(step)
            elif not step.books:
                self._play_moves(step)
        return self

    def final_name(self, name: str, step: Step) -> str:
        """What a tag that a step names is called once all has been played."""
        if not self.naming.moves:
            return name
        earlier = self.naming.first(self._moves_before[step.revision])
        return self.naming.at_the_end(earlier.now(name, step.revision), earlier.moves)

    def _play_books(self, step: Step) -> None:
        if self._stands(step.change):
            books = step.books.difference(step.tagging.get("deleted", ()))
        else:  # A book that outlives its adding stays as it was added, but for the readings that came with it.
            books = {book for book in step.books if self._lives.was_added_by(step.change, book)}
        if not books:
            return
        for spelling, losing in step.tags("remove"):
            for name in self.naming.with_parts(spelling, step.revision):
                self.world.untag(name, losing & books)
        for spelling, gaining in step.tags("add"):
            if gaining & books:
                self.world.tag(self.naming.now(spelling, step.revision), gaining & books)
        self.world.edit(step, books, is_forwards=True, with_readings=self._stands(step.change))

    def _play_links(self, step: Step) -> None:
        if not self._stands(step.change):
            return
        if "respelled" in step.records:
            self.world.respelled |= {identity(new): new for _, new in step.records["respelled"]}
            return
        parts = partial(self.naming.with_parts, revision=step.revision)
        for pair in step.links("unlinked"):
            self.world.unlink(self._rules_meant(pair, parts) if pair.kind == Kind.RULE else pair.under_each(parts))
        for spelling in step.records.get("deleted_tags", ()):
            for name in parts(spelling):
                self.world.delete_tag(name)
        self.world.link(pair.renamed(partial(self.naming.now, revision=step.revision)) for pair in step.links("linked"))

    def _play_moving_up(self, step: Step) -> None:
        """Plays a deletion of nested tags. Their parents get whichever books and children they have in the replay."""
        if step.books or not self._stands(step.change):
            return
        moving = [
            (self.naming.now(parent, step.revision), self.world.books_of(name), self.world.children_of(name))
            for tag, parent in step.records["moved_up"]
            for name in self.naming.with_parts(tag, step.revision)
        ]
        going = {
            identity(n) for tag in step.records["deleted_tags"] for n in self.naming.with_parts(tag, step.revision)
        }
        blocks = [pair for pair in step.links("linked") if pair.kind != Kind.PARENT]
        self._play_links(step._replace(records=step.records | {"linked": blocks}))
        for parent, books, children in moving:
            self.world.tag(parent, books)
            self.world.link(Pair(Kind.PARENT, child, parent) for child in children if identity(child) not in going)

    def _rules_meant(self, recorded: Pair, parts: Callable[[str], list[str]]) -> list[Pair]:
        """The replay's rules that a recorded one stands for.

        Make a rule of tag:scifi, merge scifi into SF, remove the rule of tag:SF, and leave the merge out: it goes.
        """
        named = [term.name for term in tree.terms(parse(recorded.target)) if isinstance(term, tree.Tag)]
        then = {identity(part): name for name in (recorded.source, *named) for part in parts(name)}
        rules = (pair for pair in self.world.links.values() if pair.kind == Kind.RULE)
        return [rule for rule in rules if rule.renamed(lambda name: then.get(identity(name), name)).key == recorded.key]

    def _play_moves(self, step: Step) -> None:
        # Unlike a new alias, a merge had books or links to move.
        is_merge = "unlinked" in step.records or step.change in self._stretch.moves_with_books
        is_rename, is_played = "renamed" in step.records, self._stands(step.change)
        for _, source, target in self._stretch.moves[step.change]:
            old = self.naming.now(source, step.revision) if is_merge else source
            new = target if is_rename else self.naming.now(target, step.revision)
            self.naming.add(Move(step.change, old, new, source, is_rename, is_played))
            if is_played and identity(old) != identity(new):
                self.world.move(old, new, is_merge=is_merge)
