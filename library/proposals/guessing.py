"""The first guess at each book's chance of having a tag, from the tag's name alone, as log odds."""

from collections.abc import Sequence
from functools import lru_cache, partial, reduce

import numpy as np

from library.proposals import headings, odds
from library.proposals.feature_tables import Evidence, FeatureTable, FieldFeatures, Scores
from library.proposals.features import phrase
from library.proposals.model.embeddings import Embeddings
from library.proposals.topic_vectors import centroids, direction
from library.proposals.topics import Topic


def first_guesses(evidence: Evidence, topics: Sequence[Topic]) -> list[Scores]:
    """Guesses for several topics at once, since one pass over the books' vectors serves them all."""
    prior = _prior(evidence.fields, evidence.embeddings)
    model = evidence.embeddings and evidence.embeddings.model
    closeness = evidence.along(np.array([direction(model, topic) if model else [] for topic in topics]))
    return [_guess(evidence, prior, topic, close) for topic, close in zip(topics, closeness, strict=True)]


def _guess(evidence: Evidence, prior: odds.Prior, topic: Topic, closeness: Scores) -> Scores:
    fields = evidence.fields
    words = odds.from_words(topic, partial(_phrases_in, fields.title), partial(_phrases_in, fields.words))
    pointing = fields.subjects.totals(headings.weights_for_topic(topic, fields.subjects))
    subjects = odds.from_subjects(pointing, fields.subjects.features_per_book, evidence.authors_mean)
    return odds.log_odds(topic, prior, closeness, words, subjects + _from_tags(evidence.tags, topic))


def _phrases_in(table: FeatureTable, phrases: Sequence[str]) -> Scores:
    """How many of the phrases each book has all the words of."""
    found = np.zeros(table.matrix.shape[0], np.float32)
    for words in phrases:
        each = sorted(map(table.books_with, words.split()), key=len)
        found[reduce(lambda few, many: few[np.isin(few, many, kind="table")], each)] += 1
    return found


def _from_tags(tags: FeatureTable, topic: Topic) -> Scores:
    weights, itself = headings.weights_for_topic(topic, tags), tags.numbers.get(phrase(topic.identity))
    return odds.from_tags(tags.totals({number: each**2 for number, each in weights.items() if number != itself}))


@lru_cache(maxsize=1)
def _prior(fields: FieldFeatures, embeddings: Embeddings | None) -> odds.Prior:
    evidence, subjects = Evidence(fields, FeatureTable(), embeddings), fields.subjects
    rival = story_embedding = np.zeros(len(fields.exists), np.float32)
    if embeddings:
        known = centroids(embeddings.model)
        rival = embeddings.furthest_along(known.starters)[: len(fields.exists)]
        [story_embedding] = evidence.along(known.stories[None])
    stories = subjects.totals(headings.weights_for_fiction(subjects))
    return odds.prior_of(evidence.is_embedded, rival, story_embedding, stories, subjects.features_per_book)
