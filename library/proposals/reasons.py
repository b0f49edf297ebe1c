"""Says in a few words why a book is proposed for a tag."""

import numpy as np
from numpy.typing import NDArray

from library import sql, text
from library.index.bookset import Ids
from library.models import Book
from library.proposals import headings
from library.proposals.feature_tables import Evidence, FeatureTable
from library.proposals.features import author_features, phrase, word_features
from library.proposals.guessing import is_understood
from library.proposals.learning import MOST_EXAMPLES
from library.proposals.topics import Topic
from library.text.phrases import as_written

# Of the likeness of features, or of embeddings, below which a tagged book is not worth naming.
ALIKE_FEATURES, ALIKE_EMBEDDING = 0.3, 0.5


def reasons_for(evidence: Evidence, topic: Topic, tagged: Ids, books: Ids) -> dict[int, str]:
    """The most telling reason for each of the books that has one, in their order."""
    if not len(books):
        return {}
    rows, subjects = Book.objects.in_bulk(books.tolist()), evidence.fields.subjects
    tag_weights, subject_weights = (headings.weights_for_topic(topic, table) for table in (evidence.tags, subjects))
    has_subject = subjects.totals(subject_weights) > 0
    is_tagged = np.zeros_like(has_subject)
    is_tagged[tagged] = True
    alike = _most_alike(evidence, books, tagged[-MOST_EXAMPLES:])
    is_guessed = is_understood(evidence, topic)
    found: dict[int, tuple[str, int]] = {}
    for book in (rows[each] for each in books.tolist() if each in rows):  # Some may have been deleted since.
        author = author_features(book.authors)
        choices = (
            (_subject(topic, book), 0),
            (_other_tag(evidence, tag_weights, book.id), 0),
            _sharing("same series as {}", evidence.fields.series, [as_written(vars(book)["series_words"])], is_tagged),
            _sharing("same author as {}", evidence.fields.author, author, is_tagged),
            (_words(topic, book), 0),
            _sharing("same author as {}, which has such a subject", evidence.fields.author, author, has_subject),
            ("like {}" if book.id in alike else "", alike.get(book.id, 0)),
            (_embedded_text(book) if is_guessed and evidence.is_embedded[book.id] else "", 0),
        )
        if best := next((choice for choice in choices if choice[0]), None):
            found[book.id] = best
    named = Book.objects.filter(id__in=sql.any_of(other for _, other in found.values()))
    titles = {other: text.quoted(title) for other, title in named.values_list("id", "title")}
    return {
        book: reason.format(titles.get(other, "another book")) if other else reason
        for book, (reason, other) in found.items()
    }


def _subject(topic: Topic, book: Book) -> str:
    weights = {subject: headings.weight(topic, phrase(subject)) for subject in book.subjects}
    best = max(weights, key=lambda subject: (weights[subject], -len(subject)), default="")
    return f"subject: {text.shortened(best)}" if weights.get(best) else ""


def _other_tag(evidence: Evidence, weights: dict[int, float], book: int) -> str:
    rows = evidence.weighted_tags
    held = rows.indices[rows.indptr[book] : rows.indptr[book + 1]]
    best = max((number for number in held if number in weights), key=weights.__getitem__, default=None)
    return "" if best is None else f"tagged {text.quoted(evidence.tags.features.names[best])}"


def _sharing(reason: str, table: FeatureTable, features: list[str], among: NDArray[np.bool_]) -> tuple[str, int]:
    """The reason, with one of the flagged books that has the same feature."""
    books = table.books_with(features[0]) if features else np.empty(0, np.int64)
    fitting = books[among[books]]
    return (reason, int(fitting[0])) if len(fitting) else ("", 0)


def _words(topic: Topic, book: Book) -> str:
    for name, words in (("title", book.title_words), ("description", vars(book)["description_words"])):
        held = set(word_features(words))
        for wanted in topic.kinds if topic.broad else (*topic.names, *topic.signs):
            if held.issuperset(wanted.split()):
                return f"{text.quoted(wanted)} in the {name}"
        if len(cues := [cue for cue in topic.cues if cue in held]) > 1:
            return f"{text.quoted_names(cues[:3], 'word')} in the {name}"
    return ""


def _most_alike(evidence: Evidence, books: Ids, tagged: Ids) -> dict[int, int]:
    """For each book that is much like a tagged one, the most alike."""
    if not len(tagged):
        return {}
    by_fields, by_tags = (rows[books] @ rows[tagged].T for rows in (evidence.fields.weighted, evidence.weighted_tags))
    likeness = (by_fields + by_tags).toarray() / ALIKE_FEATURES
    if evidence.embeddings:
        by_embedding = evidence.embeddings.of(books) @ evidence.embeddings.of(tagged).T / ALIKE_EMBEDDING
        likeness = np.where(evidence.is_embedded[books, None], by_embedding, likeness)
    return {int(book): int(tagged[row.argmax()]) for book, row in zip(books, likeness, strict=True) if row.max() >= 1}


def _embedded_text(book: Book) -> str:
    return f"a guess from its {'description' if book.description else 'subjects' if book.subjects else 'title'}"
