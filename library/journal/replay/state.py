"""The tags, fields and links of the books in question, as plain values that a replay can change."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field

from library.journal.replay.journal_range import Step
from library.journal.vocabulary import ONE_PER_TAG, Kind, Pair, Vocabulary, takes_over
from library.models.readings import split_name
from library.text.tags import identity


def link_key(pair: Pair) -> tuple[str, ...]:
    """A link's key in `ReplayState.links`. Links that replace each other, such as two groups for one tag, share it."""
    return pair.key[:2] if pair.kind in (Kind.ALIAS, Kind.SHELF, Kind.GROUP, *ONE_PER_TAG) else pair.key


@dataclass
class ReplayState:
    """The catalogue at some point of a replay, cut down to the books in question.

    Deleted books keep their tags here, so that a restored book follows the renames and undos made while it was gone.
    """

    books_by_tag: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # identity -> books
    spellings: dict[str, str] = field(default_factory=dict)
    respelled: dict[str, str] = field(default_factory=dict)  # the spellings that someone chose
    links: dict[tuple[str, ...], Pair] = field(default_factory=dict)
    # (book, field) -> value, for only those that some step edits.
    fields: dict[tuple[int, str], object] = field(default_factory=dict)

    # Tag -> the keys of links that name it, or once did. Built when a tag is first moved or deleted.
    _link_keys: dict[str, dict[tuple[str, ...], None]] | None = None

    @classmethod
    def before(cls, steps: Iterable[Step], tags: dict[int, list[str]], vocabulary: Vocabulary) -> "ReplayState":
        """Gives the state before these steps, by reversing them, newest first, on today's tags and links."""
        state = cls(links={link_key(pair): pair for pair in vocabulary.pairs.values()})
        for book, held in tags.items():
            for tag in held:
                state.books_by_tag[tag].add(book)
        for step in steps:
            for spelling, books in step.tags("add"):
                state.untag(spelling, books)
            for spelling, books in step.tags("remove"):
                state.tag(spelling, books)
            state.unlink(step.links("linked"))
            state.link(step.links("unlinked"))
            state.respelled |= {identity(old): old for old, _ in step.records.get("respelled", ())}
            state.edit(step, step.books, is_forwards=False)
        return state

    def copy(self, books: set[int]) -> "ReplayState":
        """An independent copy, with the tags of just these books."""
        books_by_tag = defaultdict(set, {tag: held & books for tag, held in self.books_by_tag.items()})
        others = (self.spellings, self.respelled, self.links, self.fields)
        return ReplayState(books_by_tag, *map(copy, others))  # type: ignore[arg-type]

    def spelling(self, tag: str) -> str:
        return self.respelled.get(tag) or self.spellings.get(tag, tag)

    def books_of(self, spelling: str) -> set[int]:
        return set(self.books_by_tag.get(identity(spelling), ()))

    def children_of(self, spelling: str) -> list[str]:
        tag = identity(spelling)
        return [pair.source for pair in self._links_near(tag) if pair.kind == Kind.PARENT and pair.key[2] == tag]

    def tag(self, spelling: str, books: set[int]) -> None:
        tag = identity(spelling)
        self.books_by_tag[tag] |= books
        self.spellings[tag] = spelling

    def untag(self, spelling: str, books: set[int]) -> None:
        self.books_by_tag[identity(spelling)] -= books

    def edit(self, step: Step, books: set[int], *, is_forwards: bool, with_readings: bool = True) -> None:
        """Sets the fields that the step edited to their new values, or backwards to their old ones."""
        for book, changes in step.records.get("edited", ()):
            for name, (old, new) in changes.items() if book in books else ():
                if name != "source_ids" and (with_readings or not split_name(name)[1]):
                    self.fields[book, name] = new if is_forwards else old

    def link(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            if not pair.is_a_loop:
                self.links[link_key(pair)] = pair
                self._index(pair)

    def unlink(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            self.links.pop(link_key(pair), None)

    def move(self, old: str, new: str, *, is_merge: bool, is_rename: bool) -> None:
        """Gives one tag's books and links to another. A new alias that is no merge moves only aliases and nesting."""
        tag, target = identity(old), identity(new)
        self.tag(new, self.books_by_tag.pop(tag, set()))
        kinds = Kind.values if is_merge else (Kind.ALIAS, Kind.PARENT)
        moving = [pair for pair in self._links_near(tag) if pair.kind in kinds and pair.depends_on(tag)]
        self.unlink(moving)
        for kind in ONE_PER_TAG:
            if not takes_over(target, kind, has_one=(kind, target) in self.links, is_rename=is_rename):
                moving = [pair for pair in moving if pair.kind != kind]
        self.link(pair.renamed(lambda name: new if identity(name) == tag else name) for pair in moving)
        self.link([Pair(Kind.ALIAS, old, new)])

    def delete_tag(self, spelling: str) -> None:
        self.books_by_tag.pop(identity(spelling), None)
        self.unlink([pair for pair in self._links_near(identity(spelling)) if pair.mentions(identity(spelling))])

    def _links_near(self, tag: str) -> list[Pair]:
        """The links that may mention the tag or depend on it, oldest first, found without going through all."""
        if self._link_keys is None:
            self._link_keys = {}
            for pair in self.links.values():
                self._index(pair)
        return [self.links[each] for each in self._link_keys.get(tag, ()) if each in self.links]

    def _index(self, pair: Pair) -> None:
        if self._link_keys is not None:
            for tag in pair.mentioned | pair.dependencies:
                keys = self._link_keys.setdefault(tag, {})
                keys.pop(link_key(pair), None)
                keys[link_key(pair)] = None
