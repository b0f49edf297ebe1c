"""Drops the proposals that contradict each other or a book's tags.

Proposals are weighed against each other first, whatever tags the book has. So accepting some never lets another in.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.journal.vocabulary import Vocabulary, vocabulary_at
from library.proposals.topics import OTHER_SIDE, starter_of
from library.search.groups import books_in_group, every_group
from library.text.tags import identity

BROAD_FIRST = 1.0  # in log odds: at equal scores, `fiction` stays and `biography` goes


class Scored(NamedTuple):
    """The books that a tag is proposed for."""

    spelling: str
    books: Ids
    scores: NDArray[np.float32]


class TaggedAs(NamedTuple):
    """The books whose tags say that they are stories, or that they are fact."""

    outright: BookSet  # by `fiction` or `non-fiction`
    at_all: BookSet  # also by a form or genre, such as `fantasy` or `memoir`


def without_contradictions(snapshot: Snapshot, scored: dict[str, Scored]) -> dict[str, BookSet]:
    """The books of each tag that may have it, by identity."""
    vocabulary, highest = vocabulary_at(snapshot), snapshot.highest_book
    found = {tag: BookSet.from_ids(each.books, highest) for tag, each in scored.items()}
    sides: dict[str, list[Scored]] = {side: [] for side in OTHER_SIDE}
    groups: dict[str, dict[str, list[Scored]]] = defaultdict(dict)
    for tag, each in scored.items():
        if side := _side_of(vocabulary, tag):
            sides[side].append(each._replace(scores=each.scores + BROAD_FIRST * _is_broad(vocabulary, tag)))
        if group := vocabulary.one_per_book.get(tag):
            groups[group][tag] = [each]
    winning, tagged_as = _winners(sides, highest), _sides_by_tags(snapshot)
    for tag in scored:
        if side := _side_of(vocabulary, tag):
            own, other = tagged_as[side], tagged_as[OTHER_SIDE[side]]
            found[tag] &= winning[side] - other.outright - (other.at_all - own.outright)
    for group, rivals in groups.items():
        for tag, books in _winners(rivals, highest).items():
            found[tag] &= books - books_in_group(snapshot, group)
    return found


def _winners(rivals: dict[str, list[Scored]], highest: int) -> dict[str, BookSet]:
    """The books for which each rival has the best score. The first wins a tie."""
    best, winner = np.full(highest + 1, -np.inf, np.float32), np.full(highest + 1, -1, np.int16)
    for number, parts in enumerate(rivals.values()):
        for _, books, scores in parts:
            wins = (books <= highest) & (scores > best.take(books, mode="clip"))
            best[books[wins]], winner[books[wins]] = scores[wins], number
    return {
        name: BookSet.from_bitmap(np.packbits(winner == number).tobytes(), highest)
        for number, name in enumerate(rivals)
    }


def _sides_by_tags(snapshot: Snapshot) -> dict[str, TaggedAs]:
    vocabulary = vocabulary_at(snapshot)
    grouped = (identity(tag.tag) for each in every_group(snapshot) for tag in each.tags)
    in_use = {*grouped, *vocabulary.group_links, *vocabulary.spellings}
    books = snapshot.books_including_nested
    sides = {side: [tag for tag in in_use if _side_of(vocabulary, tag) == side] for side in OTHER_SIDE}
    return {
        side: TaggedAs(books([tag for tag in tags if _is_broad(vocabulary, tag)]), books(tags))
        for side, tags in sides.items()
    }


def _side_of(vocabulary: Vocabulary, tag: str) -> str:
    """Gives "story" for `fantasy`, "fact" for `memoir`, nothing for `travel`. `cosy mystery` goes by `mystery`."""
    words = tag.replace("-", " ").split() if vocabulary.group_of.get(tag) == "genre" else []
    endings = (starter_of(vocabulary, end) for end in (tag, *(" ".join(words[n:]) for n in range(1, len(words)))))
    return next((starter.side for starter in endings if starter), "")


def _is_broad(vocabulary: Vocabulary, tag: str) -> bool:
    starter = starter_of(vocabulary, tag)
    return bool(starter and starter.broad)
