"""The sidebar's facets: links that narrow or widen a search. Each count is the number of books behind its link."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from library import text
from library.browsing.wording import label_of
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.models import Account
from library.query import refining
from library.query.tree import EVERYTHING, And, Exactly, InGroup, Not, Or, Query, Tag, Theirs, Words, joined
from library.search.facets import top_tags_containing, top_ungrouped_tags
from library.search.field_facets import top_values
from library.search.groups import books_in_group, groups_among, private_tags_among
from library.search.matching import matching, without_punctuation
from library.search.results import FACETS, Results
from library.text.tags import PRIVATE, STATUSES, TagCount, identity, unaccented
from library.web import addresses

TO_READ = Tag("to-read")
MOST_ACCOUNTS = 5
MOST_VALUES = 6
MOST_TO_LEAVE_OUT = 10
# The sections share about FACETS rows, but each has at least the first of these. One that is opened has the second.
FEWEST_IN_A_SECTION, MOST_IN_A_SECTION = 3, 200
HEADINGS = {"author": "Authors", "series": "Series", "language": "Languages"}

# Every list counts all five, and they stay the same until the next write.
_with_status = lru_cache(maxsize=4 * len(STATUSES))(Snapshot.books_with_own_tag)


class Chosen(NamedTuple):
    """A part of the search in plain words, with the link that drops it."""

    kind: str  # such as "status" or "author"; empty for a tag
    name: str
    is_excluded: bool
    drop_url: str


class Facet(NamedTuple):
    name: str
    books: int
    url: str
    exclude_url: str = ""
    is_current: bool = False


class Section(NamedTuple):
    """The tags of one group, the reader's private tags, or the others."""

    heading: str
    key: str  # what opens it, as `more` in the address
    facets: list[Facet]
    has_more: bool
    left_to_do: Facet | None  # the books with no tag of the group


class _Counted(NamedTuple):
    heading: str
    key: str
    tags: list[TagCount]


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
    sections: list[Section]
    opened: str  # the key of the section that is shown at length
    tags_to_leave_out: list[Facet]
    values: list[tuple[str, list[Facet]]]  # under their headings


def sidebar(snapshot: Snapshot, query: Query, sort: str, found: Results, tag_text: str, opened: str) -> Sidebar:
    """Works out the links beside a result. They keep `sort`, which is empty unless one was chosen."""
    if query == EVERYTHING and not tag_text and not opened:
        return _of_every_book(snapshot, sort)
    return _build(snapshot, query, sort, found, tag_text, opened)


@lru_cache(maxsize=16)  # It is the dearest to count and the most often shown, and stays the same until the next write.
def _of_every_book(snapshot: Snapshot, sort: str) -> Sidebar:
    books = snapshot.all_books()
    return _build(snapshot, EVERYTHING, sort, Results(len(books), [], [], books), "", "")


def _build(snapshot: Snapshot, query: Query, sort: str, found: Results, tag_text: str, opened: str) -> Sidebar:
    links = _Links(snapshot, _safe_to_narrow(snapshot, query), sort, found, tag_text, opened)
    is_any = refining.is_combined(links.query, Or)
    return Sidebar(
        chosen=links.chosen(),
        modes=links.modes(),
        statuses=links.statuses(),
        wanted_by_others=links.wanted_by_others(),
        is_any=is_any,
        tag_text=tag_text,
        sections=links.widening_tags() if is_any else links.narrowing_tags(),
        opened=opened,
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
    opened: str

    def url(self, changed: Query) -> str:
        return addresses.browse(changed, self.sort)

    def chosen(self) -> list[Chosen]:
        return [Chosen(*label_of(part), self.url(rest)) for part, rest in refining.droppable(self.query)]

    def modes(self) -> list[Mode]:
        return [
            Mode(label, self.url(refining.combining(self.query, kind)), refining.is_combined(self.query, kind))
            for label, kind in (("All of these", And), ("Any of these", Or))
            if len(refining.combinable(self.query)) > 1
        ]

    def statuses(self) -> list[Facet]:
        """The links to the reader's statuses. A book has one, so choosing another replaces the one that was chosen."""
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

    def narrowing_tags(self) -> list[Section]:
        query, required = self.query, {identity(tag.name) for tag in refining.required(self.query)}

        def facet(tag: str, count: int) -> Facet:
            return Facet(tag, count, self.url(refining.including(query, tag)), self.url(refining.excluding(query, tag)))

        sections = self._sections(self._count(self.found.matches, required), facet)
        return [each._replace(left_to_do=self._left_to_do(each)) for each in sections]

    def widening_tags(self) -> list[Section]:
        """The tags that would add the most books to "any of these"."""
        others = matching(self.snapshot, refining.without_combinable(self.query)) - self.found.matches

        def facet(tag: str, gained: int) -> Facet:
            return Facet(tag, self.found.count + gained, self.url(refining.widening(self.query, tag)))

        return self._sections(self._count(others, set()), facet)

    def tags_to_leave_out(self) -> list[Facet]:
        included = {identity(tag.name) for tag in refining.included(self.query)}
        books, typed = self.found.matches, self.tag_text
        shared = top_tags_containing(self.snapshot, books, typed, FACETS)
        held = sorted(
            [*shared, *self._containing_the_text(private_tags_among(self.snapshot, books))],
            key=lambda each: -each.books,
        )
        useful = [(tag, lost) for tag, lost in held if lost < self.found.count and identity(tag) not in included]
        return [
            Facet(tag, self.found.count - lost, self.url(refining.excluding(self.query, tag)))
            for tag, lost in useful[:MOST_TO_LEAVE_OUT]
        ]

    def values(self) -> list[tuple[str, list[Facet]]]:
        chosen = {(term.field, text.caseless(term.value)) for term in refining.exact_values(self.query)}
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

    def _count(self, books: BookSet, required: set[str]) -> list[_Counted]:
        """Counts these books' tags by section, but for those that the search requires."""
        counted = [
            _Counted(group.name, str(InGroup(group.name)), self._containing_the_text(tags))
            for group, tags in groups_among(self.snapshot, books)
        ]
        counted.append(
            _Counted("Your private tags", PRIVATE, self._containing_the_text(private_tags_among(self.snapshot, books)))
        )
        others = top_ungrouped_tags(self.snapshot, books, self.tag_text, FACETS + len(required))
        counted.append(_Counted("Other tags", "tag:", others))
        if required:
            counted = [
                each._replace(tags=[t for t in each.tags if identity(t.tag) not in required]) for each in counted
            ]
        return [each for each in counted if each.tags]

    def _containing_the_text(self, tags: list[TagCount]) -> list[TagCount]:
        """The tags that contain the text. The "my:" of a private one counts only if it was typed whole."""
        if not (needle := unaccented(self.tag_text)):
            return tags
        skipped = "" if needle.startswith(PRIVATE) else PRIVATE
        return [each for each in tags if needle in unaccented(each.tag).removeprefix(skipped)]

    def _sections(self, counted: list[_Counted], facet: Callable[[str, int], Facet]) -> list[Section]:
        usual, sections = max(FEWEST_IN_A_SECTION, FACETS // max(1, len(counted))), []
        for heading, key, tags in counted:
            is_whole = key == self.opened or len(tags) == usual + 1  # A link to one more would save nothing.
            shown = tags[: MOST_IN_A_SECTION if is_whole else usual]
            has_more = not is_whole and len(tags) > usual
            sections.append(Section(heading, key, [facet(*each) for each in shown], has_more, None))
        return sections

    def _left_to_do(self, section: Section) -> Facet | None:
        if self.tag_text or section.key != str(group := InGroup(section.heading)):
            return None
        left = len(self.found.matches - books_in_group(self.snapshot, group.name))
        return Facet(f"No {group.name}", left, self.url(joined(And, [self.query, Not(group)]))) if left else None
