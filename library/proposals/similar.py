"""The books most like a given one, each with what they have in common."""

import math
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from library import sql, text
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.journal.reads import kept_between_tries
from library.models import Book
from library.proposals.features import STRENGTHS, author_features, phrase, word_features
from library.proposals.model import nearest
from library.proposals.model.encoder import Vectors
from library.query.tree import Words
from library.search import words
from library.search.results import BookRow, book_rows

BY_FEATURES, BY_EMBEDDING = 200, 60
MOST_TAGS, MOST_SUBJECTS, MOST_TITLE_WORDS, MOST_WORDS = 24, 8, 6, 12
# A feature in SQL that more books have says little, and would be slow to read.
MOST_BOOKS_OF_A_FEATURE = 1000
# A kind's strength is spread over this many features: about as many as a book has.
USUAL_FEATURES = {"tags": 4, "author": 2, "series": 1, "subjects": 4, "words": MOST_WORDS}
# Any two books point about this much alike, since both are books.
UNRELATED = 0.3
CANDIDATES = 40
# Less than these is chance: of the closeness of embeddings, and of the weights of shared words.
ENOUGH_EMBEDDING, ENOUGH_WORDS = 0.4, 3.0


class Feature(NamedTuple):
    kind: str
    name: str
    books: BookSet
    weight: float


class Neighbours(NamedTuple):
    books: Ids
    likeness: Vectors  # from 0 to 1
    features: list[Feature]
    has_feature: np.ndarray  # a row for each feature, and a column for each of the books
    closeness: Vectors  # of embeddings, up to 1; 0 unless the model has embedded both books


def neighbours_of(snapshot: Snapshot, book: Book) -> Neighbours:
    """A few hundred books that have something in common with this one. They are found once in a read."""
    return kept_between_tries(("neighbours", book.id, snapshot.stamp), lambda: _find(snapshot, book))


def tags_of(snapshot: Snapshot, book: Book) -> list[str]:
    """The identities of the book's own tags, which are asked for once in a read."""
    return kept_between_tries(("tags", book.id, snapshot.stamp), lambda: snapshot.identities_on([book.id])[book.id])


def books_by_the_author(book: Book, limit: int) -> Ids:
    statement = "SELECT id FROM library_book WHERE author_key = %s LIMIT %s"
    rows = sql.rows(statement, [book.author_key, limit]) if author_features(book.authors) else []
    return np.array(rows, np.int64).ravel()


def best_books(weighted: list[tuple[BookSet, float]], limit: int, without: int) -> Ids:
    """The books with the highest total weight over the sets that they are in. A tie goes to the older book.

    Weights are rounded to small whole numbers, which sort quickly, so callers rank the result again by the exact ones.
    """
    if not weighted:
        return np.empty(0, np.int64)
    totals = np.zeros(8 * len(weighted[0][0].bits), np.int16)
    for books, weight in weighted:
        totals += np.unpackbits(books.bits) * np.int16(max(1, round(weight)))
    totals[without] = 0
    found = np.flatnonzero(totals > 0)
    return found[np.argsort(-totals[found], kind="stable")[:limit]]


def _find(snapshot: Snapshot, book: Book) -> Neighbours:
    features = [*_tag_features(snapshot, book), *_field_features(snapshot, book)]
    books = best_books([(feature.books, feature.weight) for feature in features], BY_FEATURES, without=book.id)
    closeness, embedding_weight = np.zeros(len(books)), 0.0
    model = nearest.model_that_embedded(book.id)
    if (own := nearest.vectors_of([book.id], model).get(book.id)) is not None:
        near = nearest.nearest_books(own, model, BY_EMBEDDING)
        near = near[(near != book.id) & (near <= snapshot.highest_book)]
        books = np.union1d(books, near[snapshot.all_books().contains(near)])
        vectors, missing = nearest.vectors_of(books.tolist(), model), np.zeros_like(own)
        closeness = np.array([vectors.get(other, missing) for other in books.tolist()]).reshape(-1, len(own)) @ own
        embedding_weight = STRENGTHS["embedding"] * _rarity(snapshot, 2)
    has_feature = np.array([feature.books.contains(books) for feature in features], np.bool_).reshape(
        len(features), len(books)
    )
    weights = np.array([feature.weight for feature in features])
    shared = weights @ has_feature + embedding_weight * np.maximum(closeness - UNRELATED, 0)
    likeness = shared / (weights.sum() + embedding_weight * (1 - UNRELATED) or 1)
    kept = likeness > 0
    return Neighbours(books[kept], likeness[kept], features, has_feature[:, kept], closeness[kept])


def _tag_features(snapshot: Snapshot, book: Book) -> Iterator[Feature]:
    known = snapshot.describe(tags_of(snapshot, book))
    rarest = sorted((each.books, tag) for tag, each in known.items() if each.books > 1)[:MOST_TAGS]
    for (count, tag), books in zip(rarest, snapshot.books_of_each(tag for _, tag in rarest), strict=True):
        yield Feature("tags", tag, books, _weight(snapshot, "tags", count))


def _field_features(snapshot: Snapshot, book: Book) -> Iterator[Feature]:
    limit = MOST_BOOKS_OF_A_FEATURE + 1
    found = [("author", "", books_by_the_author(book, limit))]
    found += [(kind, term.text, words.books_matching(term, limit, only_in_a_row=True)) for kind, term in _terms(book)]
    for kind, name, ids in found:
        if 1 < len(ids) < limit:
            yield Feature(kind, name, BookSet.from_ids(ids, snapshot.highest_book), _weight(snapshot, kind, len(ids)))


def _terms(book: Book) -> list[tuple[str, Words]]:
    """What to look up in the word index, with its kind of feature."""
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
    return sorted((word for word in dict.fromkeys(word_features(all_words)) if len(word) > 2), key=len, reverse=True)


def _weight(snapshot: Snapshot, kind: str, books: int) -> float:
    return STRENGTHS[kind] / USUAL_FEATURES[kind] * _rarity(snapshot, books)


def _rarity(snapshot: Snapshot, books: int) -> float:
    return math.log(1 + snapshot.highest_book / books)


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
        reason = _reason(list(compress(near.features, near.has_feature[:, place[other]])), near.closeness[place[other]])
        if shared or reason:
            found[other] = shared, reason
        if len(found) == limit:
            break
    return [Similar(other, *found[other.id]) for other in book_rows(list(found))]


def _reason(shared: list[Feature], closeness: float) -> str:
    shared = sorted(shared, key=lambda feature: -feature.weight)
    series, author, subjects, words = (
        [feature for feature in shared if feature.kind == kind] for kind in ("series", "author", "subjects", "words")
    )
    if series or author:
        return "same series" if series else "same author"
    if subjects:
        return f"subject: {text.shortened(subjects[0].name)}"
    if closeness >= ENOUGH_EMBEDDING:
        return "on a similar theme"
    if sum(feature.weight for feature in words) < ENOUGH_WORDS:
        return ""
    return f"also mentions {' and '.join(text.quoted(feature.name) for feature in words[:2])}"
