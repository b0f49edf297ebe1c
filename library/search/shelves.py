from functools import lru_cache
from typing import NamedTuple

from library.index.snapshot import Snapshot
from library.query.parser import parse
from library.search.matching import matching
from library.vocabulary import vocabulary_at


class Shelf(NamedTuple):
    name: str
    query: str
    books: int


# Every page's navigation asks, so the counts are worked out once a revision.
@lru_cache(maxsize=1)
def shelves(snapshot: Snapshot) -> list[Shelf]:
    saved = vocabulary_at(snapshot).shelves.values()
    return [Shelf(name, query, len(matching(snapshot, parse(query)))) for _, name, query in saved]
