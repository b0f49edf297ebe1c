"""Takes one change's aliases, nesting and shelves back out of a draft."""

from collections import Counter, defaultdict
from contextlib import suppress

from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.effects import Effects
from library.operations.links import add_link, move_links
from library.query import tree
from library.query.parser import parse
from library.tags import identity
from library.vocabulary import Kind, Pair, Vocabulary


class LinkReversal:
    """Aliases go before the books are reverted and come back after, so that tags return under their own names."""

    def __init__(self, draft: Draft, done: Effects, later_merges: Effects, left: Counter[str]) -> None:
        self.draft, self.done, self.merges, self.left = draft, done, later_merges, left
        self.now = draft.vocabulary_before
        self.linked = [self._as_it_is_now(pair) for pair in done.linked]

    def take_out(self) -> None:
        self.draft.relink(remove=self.linked)

    def put_back(self) -> None:
        removed_since = {pair.key for pair in self.linked} - self.now.pairs.keys()
        for pair in sorted(self.done.unlinked, key=lambda pair: pair.kind == Kind.ALIAS):
            try:
                # A merge moves links. One that was removed in its new place does not return to the old.
                if self._as_it_is_now(pair).key not in removed_since:
                    add_link(self.draft, pair)
            except InvalidInput:
                self.left["link"] += 1
        self._take_later_links_along()

    def _take_later_links_along(self) -> None:
        """Links made since under a new name go back with its books, if the name then has nothing else."""
        aliases = [pair for pair in self.linked if pair.kind == Kind.ALIAS]
        if not aliases:
            return
        merged = {identity(spelling) for spellings in self.done.removed.values() for spelling in spellings}
        made_since = {self._as_it_is_now(pair).key for pair in self.merges.linked}
        for tag, old_names in _by_target([pair for pair in aliases if identity(pair.source) in merged]).items():
            before = self.draft.vocabulary
            links = {pair.key for pair in before.pairs.values() if pair.mentions(tag) or _searches_for(pair, tag)}
            if not links & made_since:
                continue
            with suppress(InvalidInput):
                if links <= made_since and len(old_names) == 1 and not self.draft.has_books(tag):
                    move_links(self.draft, [tag], old_names[0])
                    continue
            self.draft.vocabulary = before
            self.left["later link"] += len(links & made_since)

    def _as_it_is_now(self, pair: Pair) -> Pair:
        pair = self.now.followed(pair)
        shelf = self.now.shelves.get(identity(pair.source)) if pair.kind == Kind.SHELF else None
        return shelf if shelf and self.now.followed(shelf).key == pair.key else pair


def undone_renames(draft: Draft, later: Effects) -> Vocabulary:
    """Undoing a rename leaves no alias to follow. This has one from each new name that is gone to its old one."""
    dropped = [pair for pair in later.unlinked if pair.kind == Kind.ALIAS and draft.is_a_tag(identity(pair.source))]
    return Vocabulary(
        Pair(Kind.ALIAS, new, old_names[0])
        for new, old_names in _by_target(dropped).items()
        if len(old_names) == 1 and not draft.is_a_tag(draft.vocabulary.resolve(new))
    )


def _by_target(aliases: list[Pair]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for alias in aliases:
        names[identity(alias.target)].append(alias.source)
    return names


def _searches_for(pair: Pair, tag: str) -> bool:
    terms = tree.terms(parse(pair.target)) if pair.kind == Kind.SHELF else ()
    return any(isinstance(term, tree.Tag) and identity(term.name) == tag for term in terms)
