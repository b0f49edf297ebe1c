"""A search's result: its count, one page of books, its most common tags, or a random pick."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from library import sql
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.reads import acting_now
from library.journal.vocabulary import vocabulary_at
from library.query.tree import Query, Tag
from library.search import ordering
from library.search.facets import top_tags
from library.search.matching import matching
from library.search.readings import rating_column
from library.text.tags import TagCount

PAGE_SIZE = 50
FACETS = 20
HIGHEST_ID = 2**62  # A larger number from a request may not fit in SQL.


class BookRow(NamedTuple):
    """What a list shows of a book."""

    id: int
    title: str
    authors: Sequence[str]
    year: int | None
    rating: float | None
    series: str
    series_number: float | None
    cover: str


@dataclass(frozen=True)
class Results:
    count: int
    books: list[BookRow]
    facets: list[TagCount]
    matches: BookSet


def search(
    snapshot: Snapshot,
    query: Query,
    sort: str = ordering.DEFAULT_SORT,
    offset: int = 0,
    limit: int = PAGE_SIZE,
    facets: int = FACETS,
) -> Results:
    """Gives the number of books that match, one page of them, and their most common tags."""
    books = matching(snapshot, query)
    most_common = top_tags(snapshot, books, facets)
    page = book_rows(ordering.page_of(snapshot, books, sort, offset, limit))
    return Results(len(books), page, most_common, books)


def book_rows(ids: list[int]) -> list[BookRow]:
    """Loads what a list shows of these books, in the order given, leaving out those that do not exist."""
    subquery, parameters = sql.subquery(ids)
    rating, reader = rating_column(acting_now())
    columns = f"id, title, CAST(authors AS TEXT), year, {rating}, series, series_number, cover"
    rows = sql.rows(f"SELECT {columns} FROM library_book book WHERE id IN ({subquery})", [*reader, *parameters])
    if not rows:
        return []
    books, titles, authors, *others = zip(*rows, strict=True)
    found = dict(zip(books, map(BookRow, books, titles, sql.from_json(authors), *others), strict=True))
    return [found[book] for book in ids if book in found]


def random_book(snapshot: Snapshot, query: Query, avoid: int | None = None) -> int | None:
    """Picks one of the matches, each as likely as another. Gives `avoid` only when it is the one match."""
    vocabulary = vocabulary_at(snapshot)
    # A parent's set lacks the books of the tags under it.
    if isinstance(query, Tag) and (tag := vocabulary.resolve(query.name)) not in vocabulary.children:
        return snapshot.random_book_with(tag, avoid)
    books = matching(snapshot, query)
    picks = [books.nth(place) for place in random.sample(range(len(books)), min(2, len(books)))]
    return next((book for book in picks if book != avoid), picks[0] if picks else None)
