"""Applies past changes again, in order, to a `ReplayState`, leaving out those that are not in effect."""

from collections.abc import Callable, Iterable
from functools import partial

from library.journal.replay.books import BookHistories
from library.journal.replay.journal_range import JournalRange, Step
from library.journal.replay.state import ReplayState
from library.journal.replay.tag_names import TagMove, TagNames
from library.journal.vocabulary import Kind, Pair
from library.query import tree
from library.query.parser import parse
from library.text.tags import identity


class Replay:
    """One run through the journal. `is_in_effect` says which changes to apply, and `state` holds the result."""

    def __init__(
        self,
        journal_range: JournalRange,
        histories: BookHistories,
        state: ReplayState,
        is_in_effect: Callable[[int], bool],
    ) -> None:
        self._journal_range, self._histories, self._is_in_effect = journal_range, histories, is_in_effect
        self.state, self.names = state, TagNames(journal_range)
        self._moves_before: dict[int, int] = {}  # how many renames and merges came before each revision

    def play(self, steps: Iterable[Step]) -> "Replay":
        """Applies the steps, oldest first. Undos are skipped: leaving a change out does their work."""
        for step in steps:
            self._moves_before[step.revision] = self.names.move_count
            if step.is_undo:
                continue
            if step.change in self._journal_range.moved_up:
                self._play_moving_up(step)
            elif step.change not in self._journal_range.moves:
                self._play_books(step)
                self._play_links(step)
            elif not step.books:
                self._play_moves(step)
        return self

    def final_name(self, name: str, step: Step) -> str:
        """What a tag that a step names is called once all has been played."""
        if not self.names.move_count:
            return name
        earlier = self.names.first(self._moves_before[step.revision])
        return self.names.at_the_end(earlier.name_of(name, step.revision), earlier.move_count)

    def _play_books(self, step: Step) -> None:
        if self._is_in_effect(step.change):
            books = step.books.difference(step.tagging.get("deleted", ()))
        else:  # If a book stays although its adding is undone, it keeps the tags and fields that it came with.
            books = {book for book in step.books if self._histories.was_added_by(step.change, book)}
        if not books:
            return
        for spelling, losing in step.tags("remove"):
            for name in self.names.with_parts(spelling, step.revision):
                self.state.untag(name, losing & books)
        for spelling, gaining in (*step.tags("add"), *step.tags("confirmed")):
            if gaining & books:
                self.state.tag(self.names.name_of(spelling, step.revision), gaining & books)
        self.state.edit(step, books, is_forwards=True, with_readings=self._is_in_effect(step.change))

    def _play_links(self, step: Step) -> None:
        if not self._is_in_effect(step.change):
            return
        if "respelled" in step.records:
            self.state.respelled |= {identity(new): new for _, new in step.records["respelled"]}
            return
        parts = partial(self.names.with_parts, revision=step.revision)
        for pair in step.links("unlinked"):
            self.state.unlink(self._rules_meant(pair, parts) if pair.kind == Kind.RULE else pair.under_each(parts))
        for spelling in step.records.get("deleted_tags", ()):
            for name in parts(spelling):
                self.state.delete_tag(name)
        self.state.link(
            pair.renamed(partial(self.names.name_of, revision=step.revision)) for pair in step.links("linked")
        )

    def _play_moving_up(self, step: Step) -> None:
        """Plays a deletion of nested tags. Their parents get whichever books and children they have in the replay."""
        if not self._is_in_effect(step.change):
            return
        if step.books:  # The tag may have been made private.
            self.state.edit(step, step.books, is_forwards=True)
            return
        moving = [
            (self.names.name_of(parent, step.revision), self.state.books_of(name), self.state.children_of(name))
            for tag, parent in step.records["moved_up"]
            for name in self.names.with_parts(tag, step.revision)
        ]
        going = {identity(n) for tag in step.records["deleted_tags"] for n in self.names.with_parts(tag, step.revision)}
        blocks = [pair for pair in step.links("linked") if pair.kind != Kind.PARENT]
        self._play_links(step._replace(records=step.records | {"linked": blocks}))
        for parent, books, children in moving:
            self.state.tag(parent, books)
            self.state.link(Pair(Kind.PARENT, child, parent) for child in children if identity(child) not in going)

    def _rules_meant(self, recorded: Pair, parts: Callable[[str], list[str]]) -> list[Pair]:
        """Finds the rules in the replay that correspond to a recorded one.

        Make a rule of tag:scifi, merge scifi into SF, remove the rule of tag:SF, and leave the merge out: it goes.
        """
        named = [term.name for term in tree.terms(parse(recorded.target)) if isinstance(term, tree.Tag)]
        then = {identity(part): name for name in (recorded.source, *named) for part in parts(name)}
        rules = (pair for pair in self.state.links.values() if pair.kind == Kind.RULE)
        return [rule for rule in rules if rule.renamed(lambda name: then.get(identity(name), name)).key == recorded.key]

    def _play_moves(self, step: Step) -> None:
        """Plays a rename, a merge of tags or a new alias. One that is left out is still noted in `names`."""
        # Unlike a new alias, a merge had books or links to move.
        is_merge = "unlinked" in step.records or step.change in self._journal_range.moves_with_books
        is_rename, is_played = "renamed" in step.records, self._is_in_effect(step.change)
        for _, source, target in self._journal_range.moves[step.change]:
            old = self.names.name_of(source, step.revision) if is_merge else source
            new = target if is_rename else self.names.name_of(target, step.revision)
            self.names.add(TagMove(step.change, old, new, source, is_rename, is_played))
            if is_played and identity(old) != identity(new):
                self.state.move(old, new, is_merge=is_merge, is_rename=is_rename)
