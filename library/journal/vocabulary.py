"""The links between tags, and between books, in memory: aliases, nesting, groups, shelves, rules, blocks and merges.

Start with `vocabulary_at`. `Link.Kind` says what the two ends of each kind are.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from itertools import product
from typing import NamedTuple

from library import text
from library.errors import InvalidInput
from library.index.snapshot import Snapshot
from library.journal.copies import ProcessCopy
from library.models import Link
from library.query import tree
from library.query.parser import parse
from library.text import starters
from library.text.tags import STATUSES, identity, is_private, unaccented

Kind = Link.Kind
ONE_PER_TAG = (Kind.GROUPED, Kind.MEANING)  # A tag has one group and one meaning at most.
_DESCRIPTIONS: dict[str, str] = {
    Kind.ALIAS: "the alias {} of {}",
    Kind.PARENT: "the nesting of {} under {}",
    Kind.SHELF: "the shelf {}",
    Kind.DIFFERENT_TAGS: "the mark that {} and {} differ",
    Kind.RULE: "the rule that gives {} to {}",
    Kind.BLOCKED: "the block on {}",
    Kind.REJECTED: "a rejected proposal of {}",
    Kind.GROUP: "the group {}",
    Kind.GROUPED: "the sorting of {} into {}",
    Kind.MEANING: "the meaning of {}",
    Kind.MERGED: "a merge of two books",
    Kind.DIFFERENT_BOOKS: "the mark that two books differ",
}
# What a link's source and target are. A name stays as it is when tags are renamed.
_END_TYPES: dict[str, tuple[str, str]] = {
    Kind.ALIAS: ("name", "tag"),
    Kind.PARENT: ("tag", "tag"),
    Kind.SHELF: ("name", "query"),
    Kind.DIFFERENT_TAGS: ("tag", "tag"),
    Kind.RULE: ("tag", "query"),
    Kind.BLOCKED: ("name", "name"),
    Kind.REJECTED: ("tag", "name"),
    Kind.GROUP: ("name", "name"),
    Kind.GROUPED: ("tag", "name"),
    Kind.MEANING: ("tag", "name"),
    Kind.MERGED: ("name", "name"),
    Kind.DIFFERENT_BOOKS: ("name", "name"),
}


class Pair(NamedTuple):
    """One link, as a value: `Pair(Kind.ALIAS, "scifi", "Science Fiction")`."""

    kind: str
    source: str
    target: str

    @property
    def key(self) -> tuple[str, str, str]:
        """The link with identities for its ends, so that it is equal however they are spelled."""
        return _key_of(self)

    @property
    def is_a_loop(self) -> bool:
        """Whether it joins a tag to itself, as it can after a merge."""
        return _END_TYPES[self.kind][1] == "tag" and self.key[1] == self.key[2]

    @property
    def mentioned(self) -> set[str]:
        """The tags that are this link's ends, and the alias if it is one."""
        ends = zip(_END_TYPES[self.kind], self.key[1:], strict=True)
        return {end for what, end in ends if what == "tag" or self.kind == Kind.ALIAS}

    @property
    def dependencies(self) -> set[str]:
        """The tags whose renaming would change this link."""
        ends = zip(_END_TYPES[self.kind], self[1:], strict=True)
        return set().union(
            *(_tags_in(end) if what == "query" else {identity(end)} for what, end in ends if what != "name")
        )

    def mentions(self, tag: str) -> bool:
        return tag in self.mentioned

    def depends_on(self, tag: str) -> bool:
        return tag in self.dependencies

    def renamed(self, new_name: Callable[[str], str]) -> "Pair":
        """The link with each tag under its new name."""
        source, target = (
            new_name(end) if what == "tag" else str(_renamed(parse(end), new_name)) if what == "query" else end
            for what, end in zip(_END_TYPES[self.kind], self[1:], strict=True)
        )
        return Pair(self.kind, source, target)

    def under_each(self, names: Callable[[str], list[str]]) -> list["Pair"]:
        """Gives a copy of the link for each name that `names` lists for its tags."""
        ends = (
            names(end) if what == "tag" else [end] for what, end in zip(_END_TYPES[self.kind], self[1:], strict=True)
        )
        return [Pair(self.kind, *each) for each in product(*ends)]

    @property
    def described(self) -> str:
        return _DESCRIPTIONS[self.kind].format(text.quoted(self.source), text.quoted(self.target))


class Group(NamedTuple):
    """A named set of tags, such as Genre or Place."""

    name: str
    is_proposed: bool = False  # Its tags describe what is in a book.
    is_one_per_book: bool = False

    @classmethod
    def of(cls, pair: Pair) -> "Group":
        return cls(pair.source, "proposed" in pair.target.split(), "one-per-book" in pair.target.split())

    @property
    def pair(self) -> Pair:
        return Pair(
            Kind.GROUP, self.name, " ".join(["proposed"] * self.is_proposed + ["one-per-book"] * self.is_one_per_book)
        )


class Vocabulary:
    """A fixed set of links, with lookups such as `resolve("scifi")` and `ancestors("poetry")`.

    It relies on library.operations.links, which keeps an alias from being a tag, a parent or another alias's target.
    """

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self.pairs = {pair.key: pair for pair in pairs}
        self._ancestors: dict[str, set[str]] = {}

    def of_kind(self, kind: str) -> list[Pair]:
        return [pair for pair in self.pairs.values() if pair.kind == kind]

    def mentioning(self, tags: Iterable[str]) -> list[Pair]:
        """The links that mention any of these tags."""
        wanted = set(tags)
        return [pair for pair in self.pairs.values() if not wanted.isdisjoint(pair.mentioned)]

    @cached_property
    def aliases(self) -> dict[str, Pair]:
        return {identity(pair.source): pair for pair in self.of_kind(Kind.ALIAS)}

    @cached_property
    def shelves(self) -> dict[str, Pair]:
        return dict(sorted((identity(pair.source), pair) for pair in self.of_kind(Kind.SHELF)))

    @cached_property
    def rules(self) -> dict[tree.Query, list[Pair]]:
        """The rules by their query, with a link for each tag that it gives."""
        rules = defaultdict(list)
        for pair in self.of_kind(Kind.RULE):
            rules[parse(pair.target)].append(pair)
        return dict(rules)

    @cached_property
    def groups(self) -> dict[str, Group]:
        """By identity: the starters' four, and then the others by name. One that only has tags counts too."""
        groups = {identity(pair.target): Group(pair.target) for pair in self.group_links.values() if pair.target}
        groups |= {identity(name): Group(name, is_proposed=True) for name in starters.GROUPS}
        groups |= {pair.key[1]: Group.of(pair) for pair in self.of_kind(Kind.GROUP)}
        return {key: groups[key] for key in (*map(identity, starters.GROUPS), *sorted(groups, key=text.plain))}

    @cached_property
    def group_links(self) -> dict[str, Pair]:
        """By tag, the link that puts it into a group. An empty target keeps a starter out of its usual one."""
        return {pair.key[1]: pair for pair in self.of_kind(Kind.GROUPED)}

    @cached_property
    def group_of(self) -> dict[str, str]:
        """The identity of each tag's group. A starter is in its own until it is moved, also once it is renamed."""
        known = starters.by_identity()
        found = {pair.key[2]: known[alias].group.lower() for alias, pair in self.aliases.items() if alias in known}
        found |= {tag: starter.group.lower() for tag, starter in known.items() if tag not in self.aliases}
        found |= {tag: pair.key[2] for tag, pair in self.group_links.items()}
        return {tag: group for tag, group in found.items() if group}

    @cached_property
    def one_per_book(self) -> dict[str, str]:
        """The tags of the groups that are one per book, each with its group's name."""
        names = {key: group.name for key, group in self.groups.items() if group.is_one_per_book}
        return {tag: names[key] for tag, key in self.group_of.items() if key in names} if names else {}

    @cached_property
    def meanings(self) -> dict[str, Pair]:
        return {pair.key[1]: pair for pair in self.of_kind(Kind.MEANING)}

    def link_of(self, kind: str, tag: str) -> Pair | None:
        """The tag's link of a kind in `ONE_PER_TAG`, if it has one."""
        return (self.group_links if kind == Kind.GROUPED else self.meanings).get(tag)

    @cached_property
    def blocked(self) -> dict[str, Pair]:
        return {identity(pair.source): pair for pair in self.of_kind(Kind.BLOCKED)}

    @cached_property
    def rejected(self) -> dict[str, list[int]]:
        """The books that each tag was refused for."""
        groups = _grouped(pair.key[1:] for pair in self.of_kind(Kind.REJECTED))
        return {tag: list(map(int, books)) for tag, books in groups.items()}

    @cached_property
    def merged_books(self) -> dict[int, int]:
        """The book that each was merged into, which may have been merged or deleted in turn."""
        return {int(pair.source): int(pair.target) for pair in self.of_kind(Kind.MERGED)}

    @cached_property
    def books_apart(self) -> set[tuple[int, ...]]:
        """The pairs of books that were marked as different, by their ids after any merges, the lower first."""
        return {
            tuple(sorted(self.book_now(int(end)) for end in pair[1:])) for pair in self.of_kind(Kind.DIFFERENT_BOOKS)
        }

    @cached_property
    def parents(self) -> dict[str, set[str]]:
        groups = _grouped(pair.key[1:] for pair in self.of_kind(Kind.PARENT))
        return {child: set(parents) for child, parents in groups.items()}

    @cached_property
    def children(self) -> dict[str, set[str]]:
        groups = _grouped((parent, child) for child, parents in self.parents.items() for parent in parents)
        return {parent: set(children) for parent, children in groups.items()}

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The spellings of the tags that are nested or have an alias, which may have no books."""
        names = [name for pair in self.of_kind(Kind.PARENT) for name in pair[1:]]
        return {identity(name): name for name in [*(pair.target for pair in self.aliases.values()), *names]}

    def merges_of(self, book: int) -> list[int]:
        """The book, the one that it was merged into, and so on."""
        books = [book]
        while (book := self.merged_books.get(book, book)) not in books:  # Redoing an old merge can close a circle.
            books.append(book)
        return books

    def book_now(self, book: int) -> int:
        """The book that this one has ended up in, after all merges."""
        return book if (last := self.merges_of(book)[-1]) in self.merged_books else last

    def spelling(self, name: str) -> str:
        """The name itself, or its tag's if it is an alias."""
        alias = self.aliases.get(identity(name))
        return alias.target if alias else name

    def resolve(self, name: str) -> str:
        """The identity of the tag that a name leads to."""
        return identity(self.spelling(name))

    def named_by(self, word: str, tags: Iterable[str]) -> set[str]:
        """Gives the tags that a bare word in a search means, ignoring accents. It looks among aliases and `tags`."""
        bare = unaccented(word)
        alike = {*self._unaccented_aliases.get(bare, ()), *(tag for tag in tags if text.plain(tag) == bare)}
        return {self.resolve(word), *alike.difference(STATUSES)}

    @cached_property
    def _unaccented_aliases(self) -> dict[str, list[str]]:
        return _grouped((unaccented(alias), self.resolve(alias)) for alias in self.aliases)

    def is_blocked(self, name: str) -> bool:
        """Whether the name is blocked, or the tag that it leads to."""
        return identity(name) in self.blocked or self.resolve(name) in self.blocked

    def check_one_per_book(self, names: Iterable[str]) -> None:
        """Refuses to give a book two tags of a group that is one per book."""
        chosen: dict[str, str] = {}
        for name in names:
            group = self.one_per_book.get(tag := self.resolve(name))
            if group and self.resolve(other := chosen.setdefault(group, name)) != tag:
                both = text.quoted_names([other, name], "tag")
                raise InvalidInput(f"A book has one tag of {text.quoted(group)}, and {both} are two.", field="add")

    def check_proposable(self, name: str) -> None:
        if identity(name) in STATUSES:
            raise InvalidInput(f"{text.quoted(name)} is a reading status, which only you can know.", field="tag")
        if is_private(name):
            raise InvalidInput(f"{text.quoted(name)} is a private tag, and those are never proposed.", field="tag")
        if self.is_blocked(name):
            raise InvalidInput(f"{text.quoted(name)} is blocked, so it is not proposed.", field="tag")

    def respelled(self, query: tree.Query) -> tree.Query:
        """The query with each alias replaced by its tag."""
        return _renamed(query, self.spelling)

    def ancestors(self, tag: str) -> set[str]:
        if tag not in self._ancestors:
            self._ancestors[tag] = _reachable(self.parents, tag)
        return self._ancestors[tag]

    def inherited(self, tags: list[str]) -> set[str]:
        """The tags that a book has only through those nested under them."""
        return set().union(*(self.ancestors(tag) for tag in tags if tag in self.parents)) - set(tags)


_copy = ProcessCopy[Vocabulary]()


def vocabulary_at(snapshot: Snapshot) -> Vocabulary:
    """Gives every link, from memory unless one has changed."""
    return _copy.refreshed(lambda old: old or _load(), depends_on=snapshot.links_stamp)


def takes_over(tag: str, kind: str, *, has_one: bool, is_rename: bool) -> bool:
    """Whether a tag gets the group or meaning of another that is renamed to it, or merged into it.

    In a merge it keeps the one that it has, and a starter always counts as having a group.
    """
    return is_rename or not (has_one or (kind == Kind.GROUPED and tag in starters.by_identity()))


def _load() -> Vocabulary:
    return Vocabulary(map(Pair._make, Link.objects.order_by("id").values_list("kind", "source", "target")))


def _renamed(query: tree.Query, new_name: Callable[[str], str]) -> tree.Query:
    return tree.rewritten(query, lambda term: tree.Tag(new_name(term.name)) if isinstance(term, tree.Tag) else term)


@lru_cache(maxsize=256)
def _tags_in(query: str) -> set[str]:
    return {identity(term.name) for term in tree.terms(parse(query)) if isinstance(term, tree.Tag)}


@lru_cache(maxsize=16_384)
def _key_of(pair: Pair) -> tuple[str, str, str]:
    return pair.kind, identity(pair.source), identity(pair.target)


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def _reachable(edges: Mapping[str, set[str]], start: str) -> set[str]:
    found, pending = set[str](), [start]
    while pending:
        new = set(edges.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
