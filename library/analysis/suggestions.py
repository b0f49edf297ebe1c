"""Tags that a book may be missing: those proposed for it, and those that the books most like it vote for."""

import numpy as np

from library import tags
from library.analysis.neighbours import neighbours_of, tags_of
from library.analysis.proposals.one_book import proposed_tags
from library.index import packed
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.models import Book

MOST_VOTED_FOR = 30

# Fitted to Project Gutenberg's catalogue with benchmarks.suggestions.
SHARPNESS = 9.5
OTHER_TAGS_PENALTY = 1.7
POPULARITY = 0.08
PROPOSALS_FADE = 3.0


def suggest_tags(snapshot: Snapshot, book: Book, limit: int = 5) -> list[str]:
    """The best tags to add. Proposals lead for an untagged book; the more tags it has, the more the vote counts."""
    own = tags_of(snapshot, book)
    scores = _votes(snapshot, book)
    for place, tag in enumerate(proposed_tags(snapshot, book)):
        scores[tag] = scores.get(tag, 0) + (1 + 1 / (place + 1)) / (1 + len(own)) ** PROPOSALS_FADE
    vocabulary = vocabulary_at(snapshot)
    best = sorted(scores, key=lambda tag: -scores[tag])
    return [tag for tag in best if vocabulary.may_propose(tags.identity(tag), book.id)][:limit]


def _votes(snapshot: Snapshot, book: Book) -> dict[str, float]:
    """Each neighbour votes for those of its tags that the book lacks. Gives the leading tags, the winner with 1."""
    near = neighbours_of(snapshot, book)
    own, *theirs = packed.packed_tags(snapshot, np.concatenate([[book.id], near.books]))
    numbers = packed.numbers_in(theirs)
    voter_of = np.repeat(np.arange(len(theirs)), [len(held or b"") // 4 for held in theirs])
    is_new = ~np.isin(numbers, packed.numbers_in([own]))
    if not is_new.any():
        return {}
    other_tags = np.maximum(np.bincount(voter_of[is_new], minlength=len(theirs)), 1)
    # Where even the nearest book is far, it should still outvote the crowd.
    say = np.exp(SHARPNESS * near.likeness / np.sqrt(near.likeness.max())) / other_tags**OTHER_TAGS_PENALTY
    offered, offer_of = np.unique(numbers[is_new], return_inverse=True)
    votes = np.bincount(offer_of, say[voter_of[is_new]])
    best = np.argsort(-votes, kind="stable")[:MOST_VOTED_FOR]
    by_tag = dict(zip(map(tags.identity, snapshot.spell_numbers(offered[best].tolist())), votes[best], strict=True))
    scores = {each.tag: by_tag[tag] * each.books**POPULARITY for tag, each in snapshot.describe(by_tag).items()}
    highest = max(scores.values())
    return {tag: score / highest for tag, score in scores.items()}
