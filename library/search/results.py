"""The reads that pages, the admin, the API and commands share."""

import json
import random
from dataclasses import dataclass
from typing import NamedTuple

from library import sql, text
from library.errors import InvalidInput, NotFound
from library.index.facets import top_tags
from library.index.snapshot import Snapshot
from library.models import Book
from library.query.tree import Query, Tag
from library.search import ordering
from library.search.matching import matching
from library.tags import TagCount
from library.vocabulary import vocabulary_at

PAGE_SIZE = 50
FACETS = 20
MOST_COMPARED = 20
HIGHEST_ID = 2**62


class Listed(NamedTuple):
    """What a list shows of a book."""

    id: int
    title: str
    authors: list[str]
    year: int | None
    rating: float | None


@dataclass(frozen=True)
class Results:
    count: int
    books: list[Listed]
    facets: list[TagCount]


@dataclass(frozen=True)
class Comparison:
    books: list[Listed]
    shared: list[str]
    grid: list[tuple[str, list[bool]]]  # every tag, with which of the books have it


def search(
    snapshot: Snapshot,
    query: Query,
    sort: str = ordering.DEFAULT_SORT,
    offset: int = 0,
    limit: int = PAGE_SIZE,
    facets: int = FACETS,
) -> Results:
    books = matching(snapshot, query)
    page: list[Listed] = []

    def load_page() -> None:
        if not page:
            page.extend(listed(ordering.page_of(snapshot, books, sort, offset, limit)))

    most_common = top_tags(snapshot, books, facets, meanwhile=load_page)
    load_page()
    return Results(len(books), page, most_common)


def listed(ids: list[int]) -> list[Listed]:
    """In the order given, leaving out books that do not exist."""
    subquery, parameters = sql.values(ids)
    statement = f"SELECT id, title, CAST(authors AS TEXT), year, rating FROM library_book WHERE id IN ({subquery})"
    rows = sql.rows(statement, parameters)
    if not rows:
        return []
    books, titles, authors, years, ratings = zip(*rows, strict=True)
    found = dict(
        zip(books, map(Listed, books, titles, json.loads(f"[{','.join(authors)}]"), years, ratings), strict=True)
    )
    return [found[book] for book in ids if book in found]


def get_book(book_id: int) -> Book:
    try:
        return Book.objects.get(pk=book_id)
    except Book.DoesNotExist:
        raise NotFound("There is no such book. It may have been deleted.") from None


def compare(snapshot: Snapshot, ids: list[int]) -> Comparison:
    ids = list(dict.fromkeys(ids))
    if not 2 <= len(ids) <= MOST_COMPARED:
        raise InvalidInput(f"Pick from 2 to {MOST_COMPARED} books to compare.", field="book")
    books = listed([book for book in ids if 0 < book < HIGHEST_ID])
    if len(books) < len(ids):
        raise NotFound("One of these books does not exist. It may have been deleted.")
    shared, every = snapshot.compare(ids)
    held = [set(identities) for identities in snapshot.identities_on(ids).values()]
    known = snapshot.describe(sorted(every, key=text.plain))
    grid = [(tag.tag, [identity in identities for identities in held]) for identity, tag in known.items()]
    grid.sort(key=lambda row: -sum(row[1]))
    return Comparison(books, [tag.tag for identity, tag in known.items() if identity in shared], grid)


def random_book(snapshot: Snapshot, query: Query, avoid: int | None = None) -> int | None:
    """Uniform among the matches. Gives `avoid` only when it is the one match."""
    vocabulary = vocabulary_at(snapshot)
    # A parent's set lacks the books of the tags under it.
    if isinstance(query, Tag) and (tag := vocabulary.resolve(query.name)) not in vocabulary.children:
        return snapshot.random_book_with(tag, avoid)
    books = matching(snapshot, query)
    picks = [books.nth(place) for place in random.sample(range(len(books)), min(2, len(books)))]
    return next((book for book in picks if book != avoid), picks[0] if picks else None)


def complete_tag(snapshot: Snapshot, typed: str, limit: int = 10) -> list[TagCount]:
    """The most used tags that contain the text, after the tag of exactly that name or alias."""
    exact = snapshot.describe([vocabulary_at(snapshot).resolve(typed)]).values()
    _, containing = snapshot.list_tags("count", typed, 0, limit, count=False)
    return list(dict.fromkeys([*exact, *containing]))[:limit]
