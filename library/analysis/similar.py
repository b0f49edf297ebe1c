"""The books most like a given one, each with what they have in common."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from library import text
from library.analysis.neighbours import Clue, neighbours_of
from library.index.snapshot import Snapshot
from library.models import Book
from library.search.results import BookRow, book_rows

CANDIDATES = 40
# Less than these is chance: of closeness in meaning, and of the weights of shared words.
ENOUGH_MEANING, ENOUGH_WORDS = 0.4, 3.0


class Similar(NamedTuple):
    book: BookRow
    shared: list[str]  # tags
    reason: str  # what else they share, if anything


def similar_books(snapshot: Snapshot, book: Book, limit: int = 6) -> list[Similar]:
    """The nearest neighbours that have a reason or a tag to show. Fewer other tags break a tie."""
    near = neighbours_of(snapshot, book)
    place = {int(near.books[at]): at for at in np.argsort(-near.likeness, kind="stable")[:CANDIDATES]}
    held = snapshot.identities_on([book.id, *place])
    known = snapshot.describe(sorted(held[book.id], key=text.plain))
    found: dict[int, tuple[list[str], str]] = {}
    for other in sorted(place, key=lambda other: (-round(near.likeness[place[other]], 6), len(held[other]), other)):
        shared = [known[tag].tag for tag in known if tag in held[other]]
        reason = _reason(list(compress(near.clues, near.has_clue[:, place[other]])), near.closeness[place[other]])
        if shared or reason:
            found[other] = shared, reason
        if len(found) == limit:
            break
    return [Similar(other, *found[other.id]) for other in book_rows(list(found))]


def _reason(shared: list[Clue], closeness: float) -> str:
    shared = sorted(shared, key=lambda clue: -clue.weight)
    series, author, subjects, words = (
        [clue for clue in shared if clue.kind == kind] for kind in ("series", "author", "subjects", "words")
    )
    if series or author:
        return "same series" if series else "same author"
    if subjects:
        return f"subject: {text.shortened(subjects[0].name)}"
    if closeness >= ENOUGH_MEANING:
        return "on a similar theme"
    if sum(clue.weight for clue in words) < ENOUGH_WORDS:
        return ""
    return f"also mentions {' and '.join(text.quoted(clue.name) for clue in words[:2])}"
