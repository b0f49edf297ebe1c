"""Release 0.1.0's links: aliases, nesting, shelves, and marks that two tags differ."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from library.migrations._version_1.queries import NewName, renamed_query
from library.migrations._version_1.tags import identity

ALIAS, PARENT, SHELF = "alias", "parent", "shelf"


class Pair(NamedTuple):
    """One link: an alias and its tag, a tag and its parent, a shelf and its query, or two tags that differ."""

    kind: str
    source: str
    target: str

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, identity(self.source), identity(self.target)

    def renamed(self, new_name: NewName) -> "Pair":
        """The link with each tag under its new name. An alias or a shelf keeps its own name."""
        source = self.source if self.kind in (ALIAS, SHELF) else new_name(self.source)
        target = renamed_query(self.target, new_name) if self.kind == SHELF else new_name(self.target)
        return Pair(self.kind, source, target)


class Links:
    """A fixed set of links, looked up by the identities of their names."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self.pairs = {pair.key: pair for pair in pairs}
        self.aliases = {source: pair for (kind, source, _), pair in self.pairs.items() if kind == ALIAS}
        self.shelves = {source: pair for (kind, source, _), pair in self.pairs.items() if kind == SHELF}
        self.parents = defaultdict[str, set[str]](set)
        self.spellings = {identity(pair.target): pair.target for pair in self.aliases.values()}
        self.nested = set[str]()  # children and parents
        for (kind, child, parent), pair in self.pairs.items():
            if kind == PARENT:
                self.parents[child].add(parent)
                self.spellings |= {child: pair.source, parent: pair.target}
                self.nested |= {child, parent}

    def spelling(self, name: str) -> str:
        """The name itself, or its tag's if it is an alias."""
        alias = self.aliases.get(identity(name))
        return alias.target if alias else name

    def resolve(self, name: str) -> str:
        """The identity of the tag that a name leads to."""
        return identity(self.spelling(name))

    def ancestors(self, tag: str) -> set[str]:
        found, pending = set[str](), [tag]
        while pending:
            new = self.parents.get(pending.pop(), set()) - found
            found |= new
            pending += new
        return found
