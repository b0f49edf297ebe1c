"""The tags, fields and links of the books in question, as plain values that a replay can change."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field

from library.journal.replay.journal_range import Step
from library.journal.vocabulary import Kind, Pair, Vocabulary
from library.models.readings import split_name
from library.text.tags import identity


def slot(pair: Pair) -> tuple[str, ...]:
    """Equal for links that replace each other: an alias or a shelf has one target."""
    return pair.key[:2] if pair.kind in (Kind.ALIAS, Kind.SHELF) else pair.key


@dataclass
class World:
    """Deleted books keep their tags here, so that they come back with what was undone or merged meanwhile."""

    holders: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # identity -> books
    spellings: dict[str, str] = field(default_factory=dict)
    respelled: dict[str, str] = field(default_factory=dict)  # the spellings that someone chose
    links: dict[tuple[str, ...], Pair] = field(default_factory=dict)
    # Only those that change during the stretch.
    fields: dict[tuple[int, str], object] = field(default_factory=dict)

    # Tag -> the slots of links that have had to do with it. It is made when a tag first moves or goes.
    _slots: dict[str, dict[tuple[str, ...], None]] | None = None

    @classmethod
    def before(cls, steps: Iterable[Step], tags: dict[int, list[str]], vocabulary: Vocabulary) -> "World":
        """Winds these steps back, the last one first, from the books' tags and the vocabulary of today."""
        world = cls(links={slot(pair): pair for pair in vocabulary.pairs.values()})
        for book, held in tags.items():
            for tag in held:
                world.holders[tag].add(book)
        for step in steps:
            for spelling, books in step.tags("add"):
                world.untag(spelling, books)
            for spelling, books in step.tags("remove"):
                world.tag(spelling, books)
            world.unlink(step.links("linked"))
            world.link(step.links("unlinked"))
            world.respelled |= {identity(old): old for old, _ in step.records.get("respelled", ())}
            world.edit(step, step.books, is_forwards=False)
        return world

    def copy(self, books: set[int]) -> "World":
        """A world of its own, with the tags of just these books."""
        holders = defaultdict(set, {tag: held & books for tag, held in self.holders.items()})
        others = (self.spellings, self.respelled, self.links, self.fields)
        return World(holders, *map(copy, others))  # type: ignore[arg-type]

    def spelling(self, tag: str) -> str:
        return self.respelled.get(tag) or self.spellings.get(tag, tag)

    def books_of(self, spelling: str) -> set[int]:
        return set(self.holders.get(identity(spelling), ()))

    def children_of(self, spelling: str) -> list[str]:
        tag = identity(spelling)
        return [pair.source for pair in self._links_near(tag) if pair.kind == Kind.PARENT and pair.key[2] == tag]

    def tag(self, spelling: str, books: set[int]) -> None:
        tag = identity(spelling)
        self.holders[tag] |= books
        self.spellings[tag] = spelling

    def untag(self, spelling: str, books: set[int]) -> None:
        self.holders[identity(spelling)] -= books

    def edit(self, step: Step, books: set[int], *, is_forwards: bool, with_readings: bool = True) -> None:
        for book, changes in step.records.get("edited", ()):
            for name, (old, new) in changes.items() if book in books else ():
                if name != "source_ids" and (with_readings or not split_name(name)[1]):
                    self.fields[book, name] = new if is_forwards else old

    def link(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            if not pair.is_a_loop:
                self.links[slot(pair)] = pair
                self._index(pair)

    def unlink(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            self.links.pop(slot(pair), None)

    def move(self, old: str, new: str, *, is_merge: bool) -> None:
        """Gives one tag's books and links to another. A mere alias leaves shelves and dismissals as they are."""
        tag = identity(old)
        self.tag(new, self.holders.pop(tag, set()))
        kinds = Kind.values if is_merge else (Kind.ALIAS, Kind.PARENT)
        moving = [pair for pair in self._links_near(tag) if pair.kind in kinds and pair.depends_on(tag)]
        self.unlink(moving)
        self.link(pair.renamed(lambda name: new if identity(name) == tag else name) for pair in moving)
        self.link([Pair(Kind.ALIAS, old, new)])

    def delete_tag(self, spelling: str) -> None:
        self.holders.pop(identity(spelling), None)
        self.unlink([pair for pair in self._links_near(identity(spelling)) if pair.mentions(identity(spelling))])

    def _links_near(self, tag: str) -> list[Pair]:
        """The links that may mention the tag or depend on it, oldest first, found without going through all."""
        if self._slots is None:
            self._slots = {}
            for pair in self.links.values():
                self._index(pair)
        return [self.links[each] for each in self._slots.get(tag, ()) if each in self.links]

    def _index(self, pair: Pair) -> None:
        if self._slots is not None:
            for tag in pair.mentioned | pair.dependencies:
                slots = self._slots.setdefault(tag, {})
                slots.pop(slot(pair), None)
                slots[slot(pair)] = None
