"""The books most like one book, by the clues and strengths that proposals go by.

Proposals hold every book's clues in memory. A book's page cannot wait for that, so it asks the indexes instead.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from library import sql, text
from library.analysis.best_books import best_books
from library.analysis.evidence import nearest
from library.analysis.evidence.clues import STRENGTHS, author_clues, phrase, word_clues
from library.analysis.evidence.sentences import Vectors
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.journal.reading import kept_between_tries
from library.models import Book
from library.query.tree import Words
from library.search import words

BY_CLUES, BY_MEANING = 200, 60
MOST_TAGS, MOST_SUBJECTS, MOST_TITLE_WORDS, MOST_WORDS = 24, 8, 6, 12
# A clue in SQL that more books have says little, and would be slow to read.
MOST_BOOKS_OF_A_CLUE = 1000
# A kind's strength is spread over this many clues: about as many as a book has, fitted with benchmarks.suggestions.
USUAL_CLUES = {"tags": 4, "author": 2, "series": 1, "subjects": 4, "words": MOST_WORDS}
# Any two books point about this much alike, since both are books.
UNRELATED = 0.3


class Clue(NamedTuple):
    kind: str
    name: str
    books: BookSet
    weight: float


class Neighbours(NamedTuple):
    books: Ids
    likeness: Vectors  # from 0 to 1
    clues: list[Clue]
    has_clue: np.ndarray  # a row for each clue, and a column for each of the books
    closeness: Vectors  # in meaning, up to 1; 0 unless the model has read both books


def neighbours_of(snapshot: Snapshot, book: Book) -> Neighbours:
    """A few hundred books that have something in common with this one. They are found once in a read."""
    return kept_between_tries(("neighbours", book.id, snapshot.stamp), lambda: _find(snapshot, book))


def tags_of(snapshot: Snapshot, book: Book) -> list[str]:
    """The identities of the book's own tags, which are asked for once in a read."""
    return kept_between_tries(("tags", book.id, snapshot.stamp), lambda: snapshot.identities_on([book.id])[book.id])


def books_by_the_author(book: Book, limit: int) -> Ids:
    statement = "SELECT id FROM library_book WHERE author_key = %s LIMIT %s"
    rows = sql.rows(statement, [book.author_key, limit]) if author_clues(book.authors) else []
    return np.array(rows, np.int64).ravel()


def _find(snapshot: Snapshot, book: Book) -> Neighbours:
    clues = [*_tag_clues(snapshot, book), *_field_clues(snapshot, book)]
    books = best_books([(clue.books, clue.weight) for clue in clues], BY_CLUES, without=book.id)
    closeness, meaning_weight = np.zeros(len(books)), 0.0
    model = nearest.model_that_read(book.id)
    if (own := nearest.vectors_of([book.id], model).get(book.id)) is not None:
        near = nearest.nearest_books(own, model, BY_MEANING)
        near = near[(near != book.id) & (near <= snapshot.highest_book)]
        books = np.union1d(books, near[snapshot.all_books().contains(near)])
        vectors, unread = nearest.vectors_of(books.tolist(), model), np.zeros_like(own)
        closeness = np.array([vectors.get(other, unread) for other in books.tolist()]).reshape(-1, len(own)) @ own
        meaning_weight = STRENGTHS["meaning"] * _rarity(snapshot, 2)
    has_clue = np.array([clue.books.contains(books) for clue in clues], np.bool_).reshape(len(clues), len(books))
    weights = np.array([clue.weight for clue in clues])
    shared = weights @ has_clue + meaning_weight * np.maximum(closeness - UNRELATED, 0)
    likeness = shared / (weights.sum() + meaning_weight * (1 - UNRELATED) or 1)
    kept = likeness > 0
    return Neighbours(books[kept], likeness[kept], clues, has_clue[:, kept], closeness[kept])


def _tag_clues(snapshot: Snapshot, book: Book) -> Iterator[Clue]:
    known = snapshot.describe(tags_of(snapshot, book))
    rarest = sorted((each.books, tag) for tag, each in known.items() if each.books > 1)[:MOST_TAGS]
    for (count, tag), books in zip(rarest, snapshot.books_of_each(tag for _, tag in rarest), strict=True):
        yield Clue("tags", tag, books, _weight(snapshot, "tags", count))


def _field_clues(snapshot: Snapshot, book: Book) -> Iterator[Clue]:
    limit = MOST_BOOKS_OF_A_CLUE + 1
    found = [("author", "", books_by_the_author(book, limit))]
    found += [(kind, term.text, words.books_matching(term, limit, only_in_a_row=True)) for kind, term in _terms(book)]
    for kind, name, ids in found:
        if 1 < len(ids) < limit:
            yield Clue(kind, name, BookSet.from_ids(ids, snapshot.highest_book), _weight(snapshot, kind, len(ids)))


def _terms(book: Book) -> list[tuple[str, Words]]:
    """What to look up in the word index, with its kind of clue."""
    subjects = list({phrase(subject): subject for subject in book.subjects}.values())[:MOST_SUBJECTS]
    title = _longest(book.title_words)[:MOST_TITLE_WORDS]
    described = [word for word in _longest(vars(book)["description_words"]) if word not in title]
    terms = [
        ("series", Words(book.series, "series")),
        *(("subjects", Words(subject, "subject")) for subject in subjects),
        *(("words", Words(word, "title")) for word in title),
        *(("words", Words(word, "description")) for word in described[: MOST_WORDS - len(title)]),
    ]
    return [(kind, term) for kind, term in terms if text.words(term.text)]


def _longest(all_words: str) -> list[str]:
    """The words, the longest first, since long words are rare."""
    return sorted((word for word in dict.fromkeys(word_clues(all_words)) if len(word) > 2), key=len, reverse=True)


def _weight(snapshot: Snapshot, kind: str, books: int) -> float:
    return STRENGTHS[kind] / USUAL_CLUES[kind] * _rarity(snapshot, books)


def _rarity(snapshot: Snapshot, books: int) -> float:
    return math.log(1 + snapshot.highest_book / books)
