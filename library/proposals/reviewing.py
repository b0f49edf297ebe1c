"""What the pages of proposals show. The engine is imported on first use, since it brings scipy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from library import text
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.history import Undos
from library.journal.vocabulary import vocabulary_at
from library.models import Book, LookUp
from library.proposals.topics import topic_for, worth_offering
from library.text import tags

if TYPE_CHECKING:
    from library.proposals.ranking import Candidate, ProposalReach

SCREEN_SIZE = 24
WORTH_LOOKING_UP = 0.2  # of the library


@dataclass(frozen=True)
class Screen:
    reach: "ProposalReach"  # without the books that were passed over
    rejected: int
    candidates: "list[Candidate]"


def screen_for(
    snapshot: Snapshot, tag: str, passed: Sequence[int] = (), only: str = "", offset: int = 0, limit: int = SCREEN_SIZE
) -> Screen:
    """The best candidates for a tag, less those passed over. `only` may be "likely" or "sure"."""
    from library.proposals.odds import LIKELY, SURE
    from library.proposals.ranking import proposals_for

    rejected = len(rejected_for(snapshot, tag))
    proposals = proposals_for(snapshot, tag)
    scores = proposals.scores.copy()
    scores[[book for book in passed if book < len(scores)]] = -np.inf
    reach = replace(proposals, scores=scores).reach
    scores[scores < {"likely": LIKELY, "sure": SURE}.get(only, -np.inf)] = -np.inf
    return Screen(reach, rejected, replace(proposals, scores=scores).best(limit, offset))


def reaches(snapshot: Snapshot) -> "list[ProposalReach]":
    """How far each tag that is worth offering would reach, the furthest first."""
    from library.proposals.ranking import reach_of

    return reach_of(snapshot)


def tag_after(snapshot: Snapshot, tag: str) -> str | None:
    """The next other tag that has likely books. Accepting them hardly changes this order, so none is skipped."""
    in_order = sorted(reaches(snapshot), key=lambda reach: (-reach.books - len(reach.likely), text.plain(reach.tag)))
    place = next((n for n, reach in enumerate(in_order) if tags.identity(reach.tag) == tags.identity(tag)), None)
    others = in_order if place is None else in_order[place + 1 :] + in_order[:place]
    return next((reach.tag for reach in others if len(reach.likely)), None)


def own_name_for(snapshot: Snapshot, tag: str) -> str | None:
    """The catalogue's name for a starter that was typed otherwise, such as sf for science fiction."""
    typed = topic_for(snapshot, tag)
    if not typed.starter or snapshot.describe([typed.identity]):
        return None
    own = next((topic for topic in worth_offering(snapshot) if topic.starter == typed.starter), typed)
    return own.tag if own.identity != typed.identity and len(snapshot.books_including_nested([own.identity])) else None


def rejected_for(snapshot: Snapshot, tag: str) -> list[int]:
    """The books that the tag was rejected for and that still lack it, the latest first."""
    identity = topic_for(snapshot, tag).identity
    books = vocabulary_at(snapshot).rejected.get(identity, [])
    lacking = snapshot.all_books() - snapshot.books_including_nested([identity])
    in_effect = set((BookSet.from_ids(books, snapshot.highest_book) & lacking).ids.tolist())
    return [book for book in reversed(books) if book in in_effect]


def is_worth_looking_up(books: int) -> bool:
    """Whether many of the library's books have no subjects, which are the best evidence, and were never looked up."""
    asked = LookUp.objects.exclude(change__in=Undos().undone()).values("book")
    bare = Book.objects.filter(subjects=[]).exclude(id__in=asked)
    return bare[int(books * WORTH_LOOKING_UP) :].exists()
