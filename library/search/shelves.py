"""Saved searches, with their numbers of books."""

from functools import lru_cache
from typing import NamedTuple

from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.query.parser import parse
from library.query.tree import Query, accounts_in
from library.search.matching import matching_each
from library.sql import batches
from library.tags import identity

# Shelves that are counted together share their terms' books, which are held in memory meanwhile.
COUNTED_TOGETHER = 16


class Shelf(NamedTuple):
    name: str
    query: str
    books: int


# Every page's navigation asks, so the counts are worked out once a revision and reader.
@lru_cache(maxsize=16)
def shelves(snapshot: Snapshot) -> list[Shelf]:
    """Every shelf with the number of books that it has for the reader. The public sees none that names an account."""
    every = vocabulary_at(snapshot).shelves.values()
    saved = [shelf for shelf in every if snapshot.reader or not accounts_in(_parsed(shelf.target))]
    groups = batches((_parsed(shelf.target) for shelf in saved), COUNTED_TOGETHER)
    counts = (len(books) for group in groups for books in matching_each(snapshot, group))
    return [Shelf(name, query, count) for (_, name, query), count in zip(saved, counts, strict=True)]


def shelves_of(snapshot: Snapshot, query: Query, chosen: str) -> list[Shelf]:
    """The shelves that hold this search, which has no aliases left. If the chosen one is among them, that alone."""
    vocabulary = vocabulary_at(snapshot)
    alike = [shelf for shelf in shelves(snapshot) if vocabulary.respelled(_parsed(shelf.query)) == query]
    return [shelf for shelf in alike if identity(shelf.name) == identity(chosen)] or alike


_parsed = lru_cache(maxsize=256)(parse)
