from functools import lru_cache
from typing import NamedTuple

from library.index.snapshot import Snapshot
from library.query.parser import parse
from library.query.tree import Query
from library.search.matching import matching
from library.tags import identity
from library.vocabulary import vocabulary_at


class Shelf(NamedTuple):
    name: str
    query: str
    books: int


# Every page's navigation asks, so the counts are worked out once a revision.
@lru_cache(maxsize=1)
def shelves(snapshot: Snapshot) -> list[Shelf]:
    saved = vocabulary_at(snapshot).shelves.values()
    return [Shelf(name, query, len(matching(snapshot, _parsed(query)))) for _, name, query in saved]


def shelves_of(snapshot: Snapshot, query: Query, chosen: str) -> list[Shelf]:
    """The shelves that hold this search, which has no aliases left. If the chosen one is among them, that alone."""
    vocabulary = vocabulary_at(snapshot)
    alike = [shelf for shelf in shelves(snapshot) if vocabulary.respelled(_parsed(shelf.query)) == query]
    return [shelf for shelf in alike if identity(shelf.name) == identity(chosen)] or alike


_parsed = lru_cache(maxsize=256)(parse)
