"""The links that change a search with one click."""

from dataclasses import dataclass
from typing import NamedTuple

from library.index.snapshot import Snapshot
from library.models import Account
from library.query import refining
from library.query.tree import And, Or, Query, Tag, Theirs
from library.tags import TagCount, identity
from library.web import addresses

TO_READ = Tag("to-read")
MOST_COMPANIONS = 5


class Chosen(NamedTuple):
    tag: str
    is_excluded: bool
    drop_url: str


class Facet(NamedTuple):
    tag: str
    books: int
    include_url: str
    exclude_url: str


class Mode(NamedTuple):
    label: str
    url: str
    is_current: bool


class Companion(NamedTuple):
    name: str
    books: int
    url: str


@dataclass(frozen=True)
class Sidebar:
    chosen: list[Chosen]
    modes: list[Mode]
    facets: list[Facet]


def sidebar(query: Query, sort: str, top_tags: list[TagCount]) -> Sidebar:
    def url(changed: Query) -> str:
        return addresses.browse(changed, sort)

    included, excluded = refining.included(query), refining.excluded(query)
    required = {identity(tag.name) for tag in refining.required(query)}
    return Sidebar(
        chosen=[Chosen(t.name, t in excluded, url(refining.dropping(query, t.name))) for t in included + excluded],
        modes=[
            Mode(label, url(refining.combining(query, kind)), refining.is_combined(query, kind))
            for label, kind in (("All of these", And), ("Any of these", Or))
            if len(included) > 1
        ],
        facets=[
            Facet(tag, count, url(refining.including(query, tag)), url(refining.excluding(query, tag)))
            for tag, count in top_tags
            if identity(tag) not in required
        ],
    )


def companions(snapshot: Snapshot, query: Query, sort: str) -> list[Companion]:
    """Beside your books to read, lists the accounts that want to read the most of them too."""
    if not snapshot.reader or query != TO_READ:
        return []
    yours = snapshot.books_with_status(snapshot.reader, TO_READ.name)
    others = Account.objects.filter(is_active=True).exclude(reader=snapshot.reader).values_list("username", "reader")
    found = [
        Companion(name, books, addresses.browse(And((TO_READ, Theirs(name, TO_READ))), sort))
        for name, reader in others
        if (books := len(yours & snapshot.books_with_status(reader, TO_READ.name)))
    ]
    return sorted(found, key=lambda each: (-each.books, each.name))[:MOST_COMPANIONS]
