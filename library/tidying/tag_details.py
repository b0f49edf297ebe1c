"""What the tag pages show: one tag with the tags that it is linked to, and the tree of nested tags."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from library import text
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.text.tags import STATUSES, TagCount, identity, is_private

MOST_TREE_ROWS = 2000


@dataclass(frozen=True)
class TagDetails:
    name: str
    books: int
    own_books: int  # without those that it has only through nested tags
    parents: list[TagCount]
    children: list[TagCount]
    aliases: list[str]
    exists: bool
    is_blocked: bool
    group: str  # empty if it is in none
    groups: list[str]  # those that it could be in
    meaning: str

    @property
    def is_private(self) -> bool:
        return is_private(self.name)

    @property
    def is_status(self) -> bool:
        return identity(self.name) in STATUSES


@dataclass
class Branch:
    tag: TagCount
    children: list["Branch"] = field(default_factory=list)


class Tree(NamedTuple):
    roots: list[Branch]
    is_cut: bool


def tag_details(snapshot: Snapshot, name: str) -> TagDetails:
    vocabulary = vocabulary_at(snapshot)
    tag = vocabulary.resolve(name)
    known = snapshot.describe([tag]).get(tag)
    return TagDetails(
        name=known.tag if known else vocabulary.spellings.get(tag, text.one_line(name)),
        books=known.books if known else 0,
        own_books=len(snapshot.books_tagged_directly([tag])),
        parents=list(_counted(snapshot, vocabulary.parents.get(tag, [])).values()),
        children=list(_counted(snapshot, vocabulary.children.get(tag, [])).values()),
        aliases=sorted(pair.source for pair in vocabulary.aliases.values() if identity(pair.target) == tag),
        exists=bool(known) or tag in vocabulary.spellings,
        is_blocked=tag in vocabulary.blocked,
        group=vocabulary.groups[vocabulary.group_of[tag]].name if tag in vocabulary.group_of else "",
        groups=[group.name for group in vocabulary.groups.values()],
        meaning=vocabulary.meanings[tag].target if tag in vocabulary.meanings else "",
    )


def tag_tree(snapshot: Snapshot) -> Tree:
    """The nested tags as a tree.

    A tag with several parents shows under each, so the rows are capped, and the top levels filled first.
    """
    vocabulary = vocabulary_at(snapshot)
    counted = _counted(snapshot, [*vocabulary.children, *vocabulary.parents])
    place = {tag: number for number, tag in enumerate(counted)}
    rows = [(tag, Branch(counted[tag])) for tag in counted if tag not in vocabulary.parents]
    roots = [branch for _, branch in rows]
    for tag, branch in rows:
        for child in sorted(vocabulary.children.get(tag, ()), key=place.__getitem__):
            if len(rows) >= MOST_TREE_ROWS:
                return Tree(roots, is_cut=True)
            branch.children.append(Branch(counted[child]))
            rows.append((child, branch.children[-1]))
    return Tree(roots, is_cut=False)


def _counted(snapshot: Snapshot, identities: Collection[str]) -> dict[str, TagCount]:
    known, spellings = snapshot.describe(set(identities)), vocabulary_at(snapshot).spellings
    return {tag: known.get(tag) or TagCount(spellings[tag], 0) for tag in sorted(sorted(identities), key=text.plain)}
