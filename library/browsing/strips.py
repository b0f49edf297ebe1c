"""The strips of covers that start the first page: what you are reading, what comes next, and what has no tags."""

from functools import lru_cache
from typing import NamedTuple

from library.index.snapshot import Snapshot
from library.query.tree import Query, Tag, Untagged
from library.search import ordering, series
from library.search.matching import matching
from library.search.results import BookRow, book_rows
from library.web import addresses

MOST_BOOKS = 10


class Strip(NamedTuple):
    name: str
    heading: str
    books: list[BookRow]
    total: int = 0  # the books behind the link
    url: str = ""


@lru_cache(maxsize=16)  # They stay the same until the next write.
def strips(snapshot: Snapshot, *, may_tag: bool) -> list[Strip]:
    """Gives the acting reader's strips. The empty ones are among them, for a live page to fill."""

    def start_of(name: str, heading: str, query: Query, sort: str = "") -> Strip:
        books = matching(snapshot, query)
        first = ordering.page_of(snapshot, books, sort or ordering.DEFAULT_SORT, 0, MOST_BOOKS)
        return Strip(name, heading, _rows(first), len(books), addresses.browse(query, sort))

    return [
        start_of("reading", "Reading", Tag("currently-reading")),
        Strip("next", "Next in series", _rows(series.next_books(snapshot, MOST_BOOKS))),
        *([start_of("untagged", "Waiting for tags", Untagged(), "-added")] if may_tag else []),
    ]


def _rows(books: list[int]) -> list[BookRow]:
    return book_rows(books) if books else []
