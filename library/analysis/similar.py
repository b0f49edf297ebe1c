"""The books most like a given one."""

from typing import NamedTuple

from library import text
from library.analysis import neighbours
from library.index.snapshot import Snapshot
from library.search.results import BookRow, book_rows

CANDIDATES = 40


class Similar(NamedTuple):
    book: BookRow
    shared: list[str]


def similar_books(snapshot: Snapshot, book: int, limit: int = 6) -> list[Similar]:
    """The books that share the most tags with this one, rarer tags counting more. Fewer other tags break a tie."""
    own = snapshot.identities_on([book])[book]
    known = snapshot.describe(sorted(own, key=text.plain))
    candidates = neighbours.best_books(neighbours.tag_sets(snapshot, own), CANDIDATES, without=book)
    held = snapshot.identities_on(candidates.tolist())
    shared = {other: [known[tag] for tag in known if tag in tags] for other, tags in held.items()}

    def rank(other: int) -> tuple[float, int, int]:
        return -sum(neighbours.rarity(snapshot, tag.books) for tag in shared[other]), len(held[other]), other

    best = sorted((other for other in shared if shared[other]), key=rank)[:limit]
    return [Similar(other, [tag.tag for tag in shared[other.id]]) for other in book_rows(best)]
