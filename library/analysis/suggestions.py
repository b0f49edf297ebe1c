"""Tags that a book may be missing. The books most like it vote, each for its own other tags."""

import numpy as np

from library import sql
from library.analysis import neighbours
from library.index import packed
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.models import Book
from library.query.tree import Words
from library.search import words

VOTERS = 200
MOST_TITLE_WORDS = 6
# An author or a word with more books than this says little, and would be slow to read.
MOST_BOOKS_OF_A_CLUE = 1000

# Fitted to Project Gutenberg's catalogue with benchmarks.suggestions.
AUTHOR_WEIGHT = 1.0
WORD_WEIGHT = 0.5
SHARPNESS = 11.0
OTHER_TAGS_PENALTY = 1.4


def suggest_tags(snapshot: Snapshot, book: Book, limit: int = 5) -> list[str]:
    clues = [
        *neighbours.tag_sets(snapshot, snapshot.identities_on([book.id])[book.id]),
        *_clues(snapshot, [_by_the_author(book)], AUTHOR_WEIGHT),
        *_clues(snapshot, _by_title_words(book), WORD_WEIGHT),
    ]
    voters = neighbours.best_books(clues, VOTERS, without=book.id)
    if not len(voters):
        return []
    own, *theirs = packed.packed_tags(snapshot, np.concatenate([[book.id], voters]))
    numbers = packed.numbers_in(theirs)
    voter_of = np.repeat(np.arange(len(voters)), [len(tags or b"") // 4 for tags in theirs])
    is_new = ~np.isin(numbers, packed.numbers_in([own]))

    likeness = sum(weight * books.contains(voters) for books, weight in clues) / sum(weight for _, weight in clues)
    other_tags = np.maximum(np.bincount(voter_of[is_new], minlength=len(voters)), 1)
    say = np.exp(SHARPNESS * likeness) / other_tags**OTHER_TAGS_PENALTY
    offered, offer_of = np.unique(numbers[is_new], return_inverse=True)
    votes = np.bincount(offer_of, say[voter_of[is_new]])
    return snapshot.spell_numbers(offered[np.argsort(-votes, kind="stable")[:limit]].tolist())


def _clues(snapshot: Snapshot, groups: list[Ids], weight: float) -> list[tuple[BookSet, float]]:
    return [
        (BookSet.from_ids(ids, snapshot.highest_book), weight * neighbours.rarity(snapshot, len(ids)))
        for ids in groups
        if 1 < len(ids) <= MOST_BOOKS_OF_A_CLUE
    ]


def _by_the_author(book: Book) -> Ids:
    statement = "SELECT id FROM library_book WHERE author_key = %s LIMIT %s"
    rows = sql.rows(statement, [book.author_key, MOST_BOOKS_OF_A_CLUE + 1]) if book.authors else []
    return np.array(rows, np.int64).ravel()


def _by_title_words(book: Book) -> list[Ids]:
    longest = sorted(dict.fromkeys(book.title_words.split()), key=len, reverse=True)[:MOST_TITLE_WORDS]
    return [words.books_matching(Words(word, "title"), MOST_BOOKS_OF_A_CLUE + 1) for word in longest if len(word) > 2]
