"""The sidebar's facets: links that narrow or widen a search. Each count is the number of books behind its link."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from library import text
from library.index.snapshot import Snapshot
from library.models import Account
from library.query import refining
from library.query.tree import And, Exactly, Not, Or, Query, Tag, Theirs, Words, joined
from library.search.facets import top_tags_containing
from library.search.field_facets import top_values
from library.search.matching import matching, without_punctuation
from library.search.results import FACETS, Results
from library.text.tags import STATUSES, TagCount, identity
from library.web import addresses

TO_READ = Tag("to-read")
MOST_ACCOUNTS = 5
MOST_VALUES = 6
MOST_TO_LEAVE_OUT = 10
HEADINGS = {"author": "Authors", "series": "Series", "language": "Languages"}

# Every list counts all five, and they stay the same until the next write.
_with_status = lru_cache(maxsize=4 * len(STATUSES))(Snapshot.books_with_own_tag)


class Chosen(NamedTuple):
    """A tag or value that the search already has, with the link that drops it."""

    kind: str  # "status" or a field's term; empty for a tag
    name: str
    is_excluded: bool
    drop_url: str


class Facet(NamedTuple):
    name: str
    books: int
    url: str
    exclude_url: str = ""
    is_current: bool = False


class Mode(NamedTuple):
    """The link to "All of these" or to "Any of these"."""

    label: str
    url: str
    is_current: bool


@dataclass(frozen=True)
class Sidebar:
    chosen: list[Chosen]
    modes: list[Mode]
    statuses: list[Facet]
    wanted_by_others: list[Facet]
    is_any: bool  # whether a click on a tag widens the search
    tag_text: str  # what the listed tags must contain
    tags: list[Facet]
    tags_to_leave_out: list[Facet]
    values: list[tuple[str, list[Facet]]]  # under their headings


def sidebar(snapshot: Snapshot, query: Query, sort: str, found: Results, tag_text: str) -> Sidebar:
    """Works out the links beside a result. They keep `sort`, which is empty unless one was chosen."""
    links = _Links(snapshot, _safe_to_narrow(snapshot, query), sort, found, tag_text)
    is_any = refining.is_combined(links.query, Or)
    return Sidebar(
        chosen=links.chosen(),
        modes=links.modes(),
        statuses=links.statuses(),
        wanted_by_others=links.wanted_by_others(),
        is_any=is_any,
        tag_text=tag_text,
        tags=links.widening_tags() if is_any else links.narrowing_tags(),
        tags_to_leave_out=links.tags_to_leave_out() if is_any else [],
        values=links.values(),  # Last, since it asks only SQL and may be slow the first time.
    )


def _safe_to_narrow(snapshot: Snapshot, query: Query) -> Query:
    """Rewrites a search so that adding a term can only narrow it.

    Alone, "?" finds titles with a question mark, but beside another term it is ignored. So it becomes `title:?`.
    """
    query = without_punctuation(snapshot, query)
    if isinstance(query, Words) and without_punctuation(snapshot, And((query, TO_READ))) == TO_READ:
        return Words(query.text, "title")
    return query


@dataclass
class _Links:
    """Builds each section of the sidebar for one search."""

    snapshot: Snapshot
    query: Query
    sort: str
    found: Results
    tag_text: str

    def url(self, changed: Query) -> str:
        return addresses.browse(changed, self.sort)

    def chosen(self) -> list[Chosen]:
        query, excluded = self.query, refining.excluded(self.query)
        chosen = []
        for tag in refining.included(query) + excluded:
            kind = "status" if refining.is_status(tag) else ""
            chosen.append(Chosen(kind, tag.name, tag in excluded, self.url(refining.dropping(query, tag.name))))
        return chosen + [
            Chosen(term.field, term.value, isinstance(clause, Not), self.url(refining.without(query, clause)))
            for term, clause in refining.exact_values(query)
        ]

    def modes(self) -> list[Mode]:
        return [
            Mode(label, self.url(refining.combining(self.query, kind)), refining.is_combined(self.query, kind))
            for label, kind in (("All of these", And), ("Any of these", Or))
            if len(refining.combinable(self.query)) > 1
        ]

    def statuses(self) -> list[Facet]:
        """A book has one status, so choosing another replaces the one that was chosen."""
        if not self.snapshot.reader:
            return []
        rest = refining.without_status(self.query)
        books = self.found.matches if rest == self.query else matching(self.snapshot, rest)
        current = {identity(tag.name) for tag in refining.required(self.query)}
        return [
            Facet(status, count, self.url(joined(And, [rest, Tag(status)])), is_current=status in current)
            for status in STATUSES
            if (count := len(books & _with_status(self.snapshot, self.snapshot.reader, status)))
        ]

    def wanted_by_others(self) -> list[Facet]:
        """Beside your books to read, lists the accounts that want to read the most of them too."""
        if not self.snapshot.reader or self.query != TO_READ:
            return []
        others = Account.objects.filter(is_active=True).exclude(reader=self.snapshot.reader)
        found = [
            Facet(name, books, self.url(And((TO_READ, Theirs(name, TO_READ)))))
            for name, reader in others.values_list("username", "reader")
            if (books := len(self.found.matches & self.snapshot.books_with_own_tag(reader, TO_READ.name)))
        ]
        return sorted(found, key=lambda each: (-each.books, each.name))[:MOST_ACCOUNTS]

    def narrowing_tags(self) -> list[Facet]:
        query, required = self.query, {identity(tag.name) for tag in refining.required(self.query)}
        return [
            Facet(tag, count, self.url(refining.including(query, tag)), self.url(refining.excluding(query, tag)))
            for tag, count in self._tags_of_the_result()
            if identity(tag) not in required
        ]

    def widening_tags(self) -> list[Facet]:
        """The tags that would add the most books to "any of these"."""
        others = matching(self.snapshot, refining.without_combinable(self.query)) - self.found.matches
        return [
            Facet(tag, self.found.count + gained, self.url(refining.widening(self.query, tag)))
            for tag, gained in top_tags_containing(self.snapshot, others, self.tag_text, FACETS)
        ]

    def tags_to_leave_out(self) -> list[Facet]:
        included = {identity(tag.name) for tag in refining.included(self.query)}
        return [
            Facet(tag, self.found.count - lost, self.url(refining.excluding(self.query, tag)))
            for tag, lost in self._tags_of_the_result()
            if identity(tag) not in included and lost < self.found.count
        ][:MOST_TO_LEAVE_OUT]

    def values(self) -> list[tuple[str, list[Facet]]]:
        chosen = {(term.field, text.caseless(term.value)) for term, _ in refining.exact_values(self.query)}
        groups = []
        for field, counts in top_values(self.snapshot, self.found.matches, MOST_VALUES).items():
            sort = "" if field == "series" else self.sort  # A series opens in its own order.
            facets = [
                Facet(value, books, addresses.browse(joined(And, [self.query, Exactly(field, value)]), sort))
                for value, books in counts
                if not chosen or (field, text.caseless(value)) not in chosen
            ]
            if facets:
                groups.append((HEADINGS[field], facets))
        return groups

    def _tags_of_the_result(self) -> list[TagCount]:
        if not self.tag_text:
            return self.found.facets
        return top_tags_containing(self.snapshot, self.found.matches, self.tag_text, FACETS)
