"""Comparing the tags of a few books, for the compare page and the API."""

from dataclasses import dataclass

from library import text
from library.errors import InvalidInput, NotFound
from library.index.snapshot import Snapshot
from library.search.results import HIGHEST_ID, BookRow, book_rows
from library.text.tags import STATUSES

MOST_COMPARED = 20


@dataclass(frozen=True)
class Comparison:
    books: list[BookRow]
    shared: list[str]
    grid: list[tuple[str, list[bool]]]  # every tag, with which of the books have it


def compare(snapshot: Snapshot, ids: list[int]) -> Comparison:
    """Finds the tags that all the books share, and a grid of every tag with the most shared first."""
    ids = list(dict.fromkeys(ids))
    if not 2 <= len(ids) <= MOST_COMPARED:
        raise InvalidInput(f"Pick from 2 to {MOST_COMPARED} books to compare.", field="book")
    books = book_rows([book for book in ids if 0 < book < HIGHEST_ID])
    if len(books) < len(ids):
        raise NotFound("One of these books does not exist. It may have been deleted.")
    shared, every = snapshot.compare(ids)
    own = snapshot.own_tags_on(ids)
    private = [set(own.get(book, ())).difference(STATUSES) for book in ids]
    held = [its.union(others) for its, others in zip(private, snapshot.identities_on(ids).values(), strict=True)]
    known = snapshot.describe(sorted(set(every).union(*private), key=text.plain))
    common = set(shared) | set.intersection(*private)
    grid = [(tag.tag, [identity in identities for identities in held]) for identity, tag in known.items()]
    grid.sort(key=lambda row: -sum(row[1]))
    return Comparison(books, [tag.tag for identity, tag in known.items() if identity in common], grid)
