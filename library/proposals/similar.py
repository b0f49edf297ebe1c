"""The books most like a given one, each with what they have in common.

Each of the book's features names a limited number of other books, and only those are scored. So a large library takes
hardly longer than a small one.
"""

import math
import operator
from functools import reduce
from typing import NamedTuple

import numpy as np

from library import sql, text
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.journal.reads import kept_between_tries
from library.models import Book
from library.proposals.features import STRENGTHS, author_features, word_features
from library.proposals.model import nearest
from library.proposals.model.encoder import Vectors
from library.search import sampling
from library.search.field_facets import books_in_series
from library.search.results import BookRow, book_rows
from library.text.phrases import Phrase

MOST_TAGS, MOST_SUBJECTS, MOST_TITLE_WORDS, MOST_WORDS = 24, 8, 6, 12
# Of the books that share tags, about this many are scored, and any set as small as FEW_BOOKS is scored whole.
MOST_BY_TAGS, FEW_BOOKS = 3000, 500
# So many books have their embeddings compared: the best by their features, and the nearest.
BY_FEATURES, BY_EMBEDDING = 60, 40
CANDIDATES = 20
# A kind's strength is spread over this many features: about as many as a book has.
USUAL_FEATURES = {"tags": 4, "author": 2, "subjects": 4, "words": MOST_WORDS, "embedding": 1}
# Any two books point about this much alike, since both are books.
UNRELATED = 0.3
# Less than these is chance: of the closeness of embeddings, and of the weights of shared words.
ENOUGH_EMBEDDING, ENOUGH_WORDS = 0.4, 3.0


class Similar(NamedTuple):
    book: BookRow
    shared: list[str]  # tags
    reason: str  # what else they share, if anything


class Feature(NamedTuple):
    """The book's author, or one of its subjects or words, with some of the books that have it too."""

    kind: str
    name: str
    books: Ids
    weight: float


def similar_books(snapshot: Snapshot, book: Book, limit: int = 6) -> list[Similar]:
    """The most alike books that have a reason or a tag to show, outside the book's own series.

    Fewer other tags break a tie.
    """
    tags = snapshot.describe(sorted(snapshot.identities_on([book.id])[book.id], key=text.plain))
    rarest = sorted((each.books, tag) for tag, each in tags.items() if each.books > 1)[:MOST_TAGS]
    tagged = snapshot.books_of_each(tag for _, tag in rarest)
    features = kept_between_tries(("features", book.id), lambda: _features(book, snapshot.highest_book))
    own, model = nearest.stored_embedding(book.id)
    near = nearest.nearest_books(own, model, BY_EMBEDDING) if model else np.empty(0, np.int64)
    if model:
        near = near[(near <= snapshot.highest_book) & snapshot.all_books().contains(near)]

    books = np.sort(np.concatenate([near, worth_scoring(tagged), *(feature.books for feature in features)]))
    books = books[np.diff(books, prepend=-1) > 0]  # np.unique is several times slower.
    scores = np.zeros(len(books))
    for (count, _), holders in zip(rarest, tagged, strict=True):
        scores += _weight("tags", count, snapshot.highest_book) * holders.contains(books)
    for feature in features:
        scores[books.searchsorted(feature.books)] += feature.weight
    is_wanted = books != book.id
    if book.series:
        is_wanted &= ~np.isin(books, books_in_series(snapshot, book.series))
    books, scores = books[is_wanted], scores[is_wanted]

    closeness = np.zeros(len(books))
    if model:
        compared = np.union1d(_best(scores, BY_FEATURES), np.isin(books, near).nonzero()[0])
        closeness[compared] = _closeness(own, model, books[compared].tolist())
        scores += _weight("embedding", 2, snapshot.highest_book) * np.maximum(closeness - UNRELATED, 0)

    place = {int(books[at]): at for at in _best(scores, CANDIDATES)}
    held = {other: set(its_tags) for other, its_tags in snapshot.identities_on(place).items()}
    found: dict[int, tuple[list[str], str]] = {}
    for other in sorted(place, key=lambda other: (-round(scores[place[other]], 6), len(held[other]), other)):
        shared = [tags[tag].tag for tag in tags if tag in held[other]]
        if (reason := _reason(other, features, closeness[place[other]])) or shared:
            found[other] = shared, reason
        if len(found) == limit:
            break
    return [Similar(other, *found[other.id]) for other in book_rows(list(found))]


def worth_scoring(tagged: list[BookSet]) -> Ids:
    """Picks among the books of these tags, which come rarest first: all of them, or those that have the most.

    While there are too many, it keeps to those that have the next tag too. If few do, it takes those as they are.
    """
    if not tagged:
        return np.empty(0, np.int64)
    books, found = reduce(operator.or_, tagged), []
    for holders in tagged:
        if len(books) <= MOST_BY_TAGS:
            break
        if len(both := books & holders) > FEW_BOOKS:
            books = both
        else:
            found.append(both.first(FEW_BOOKS))
    return np.concatenate([books.first(MOST_BY_TAGS), *found])


def _best(scores: Vectors, limit: int) -> Ids:
    """The places of the highest scores. A tie goes to the older book."""
    lowest = np.partition(scores, -limit)[-limit] if len(scores) > limit else 0
    places = (scores >= lowest).nonzero()[0]
    return places[np.argsort(-scores[places], kind="stable")[:limit]]


def _closeness(own: Vectors, model: str, books: list[int]) -> Vectors:
    """How near each book's embedding is, up to 1. It is 0 for a book that the model has not embedded."""
    vectors, missing = nearest.vectors_of(books, model), np.zeros_like(own)
    return np.array([vectors.get(other, missing) for other in books]).reshape(-1, len(own)) @ own


def _features(book: Book, highest_book: int) -> list[Feature]:
    """The features that the book shares with some other, the weightiest first."""
    terms = _terms(book)
    samples = sampling.sample_each([(words, field) for _, _, words, field in terms], highest_book)
    found = [(kind, name, sample) for (kind, name, _, _), sample in zip(terms, samples, strict=True)]
    if author_features(book.authors):
        statement = "SELECT id FROM library_book WHERE author_key = %s LIMIT %s"
        ids = np.array(sql.rows(statement, [book.author_key, sampling.MOST_BOOKS]), np.int64).ravel()
        found.append(("author", "", sampling.Sample(ids, len(ids))))
    features = [
        Feature(kind, name, ids, _weight(kind, total, highest_book)) for kind, name, (ids, total) in found if total > 1
    ]
    return sorted(features, key=lambda feature: -feature.weight)


def _terms(book: Book) -> list[tuple[str, str, Phrase, str]]:
    """What to look up in the word index: each feature's kind and name, its words, and the field that has them."""
    subjects = {tuple(text.words(subject)): subject for subject in book.subjects}
    title = _longest(book.title_words)[:MOST_TITLE_WORDS]
    described = [word for word in _longest(vars(book)["description_words"]) if word not in title]
    return [
        *[("subjects", subject, words, "subject") for words, subject in subjects.items() if words][:MOST_SUBJECTS],
        *(("words", word, (word,), "title") for word in title),
        *(("words", word, (word,), "description") for word in described[: MOST_WORDS - len(title)]),
    ]


def _longest(all_words: str) -> list[str]:
    """The words, the longest first, since long words are rare."""
    return sorted([word for word in dict.fromkeys(word_features(all_words)) if len(word) > 2], key=len, reverse=True)


def _weight(kind: str, books: float, highest_book: int) -> float:
    """What it counts to share a feature that so many books have."""
    return STRENGTHS[kind] / USUAL_FEATURES[kind] * math.log(1 + highest_book / books)


def _reason(other: int, features: list[Feature], closeness: float) -> str:
    def shared(kind: str) -> list[Feature]:
        return [feature for feature in features if feature.kind == kind and other in feature.books]

    if shared("author"):
        return "same author"
    if subjects := shared("subjects"):
        return f"subject: {text.shortened(subjects[0].name)}"
    if closeness >= ENOUGH_EMBEDDING:
        return "on a similar theme"
    words = shared("words")
    if sum(feature.weight for feature in words) < ENOUGH_WORDS:
        return ""
    return f"also mentions {' and '.join(text.quoted(feature.name) for feature in words[:2])}"
