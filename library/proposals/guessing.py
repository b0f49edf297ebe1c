"""The first guess at each book's chance of having a tag, from the tag's name alone, as log odds."""

from collections.abc import Sequence
from functools import lru_cache, partial, reduce

import numpy as np
from scipy.special import expit

from library.proposals import headings, odds
from library.proposals.examples import regressions
from library.proposals.feature_tables import Evidence, FeatureTable, FieldFeatures, Scores
from library.proposals.features import phrase
from library.proposals.model.embeddings import Embeddings
from library.proposals.neighbours import neighbourhoods
from library.proposals.topic_vectors import centroids, direction
from library.proposals.topics import Topic


def first_guesses(evidence: Evidence, topics: Sequence[Topic]) -> list[Scores]:
    """Guesses for several topics at once, since one pass over the books' vectors serves them all."""
    prior, neighbours = (each(evidence.fields, evidence.embeddings) for each in (_prior, neighbourhoods))
    model = evidence.embeddings.model if evidence.embeddings and evidence.is_embedded.any() else None
    directions = [direction(model, topic) * is_understood(evidence, topic) for topic in topics] if model else []
    closeness = evidence.along(np.array(directions) if model else np.zeros((len(topics), 0)))
    guesses = [_guess(evidence, prior, topic, close) for topic, close in zip(topics, closeness, strict=True)]
    known = regressions(model) if model else {}
    fitted = {place: known[topic.starter] for place, topic in enumerate(topics) if topic.starter in known}
    for place, along in zip(fitted, evidence.along(np.array([r.direction for r in fitted.values()])), strict=True):
        guesses[place] = odds.with_examples(topics[place], prior, guesses[place], along + fitted[place].intercept)
    return [
        odds.with_neighbours(topic, prior, guess, neighbours @ expit(guess))
        for topic, guess in zip(topics, guesses, strict=True)
    ]


def is_understood(evidence: Evidence, topic: Topic) -> bool:
    """Whether the model can make anything of the tag's name. It would find books even for "xqzt blorf"."""
    if not evidence.embeddings:
        return False
    fields, model = evidence.fields, evidence.embeddings.model
    return bool(topic.starter) or any(
        model.knows(word) or len(fields.words.books_with(word)) or len(fields.subjects.books_with(word))
        for word in topic.names[0].split()
    )


def _guess(evidence: Evidence, prior: odds.Prior, topic: Topic, closeness: Scores) -> Scores:
    fields = evidence.fields
    words = odds.from_words(topic, partial(_phrases_in, fields.title), partial(_phrases_in, fields.words))
    suggesting = fields.subjects.totals(headings.weights_for_topic(topic, fields.subjects))
    subjects = odds.from_subjects(suggesting, fields.subjects.features_per_book, evidence.authors_mean)
    guess = odds.log_odds(topic, prior, closeness, words, subjects + _from_tags(evidence.tags, topic))
    if topic.story_or_fact == "fact":
        guess -= odds.STORY_TAGS * (evidence.tags.totals(headings.weights_for_fiction(evidence.tags)) > 0)
    return guess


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
    rival = story_embedding = story_odds = np.zeros(len(fields.exists), np.float32)
    if embeddings and evidence.is_embedded.any():
        known = centroids(embeddings.model)
        rival = embeddings.furthest_along(known.starters)[: len(fields.exists)]
        fiction = regressions(embeddings.model)["fiction"]
        story_embedding, story_odds = evidence.along(np.array([known.stories, fiction.direction]))
        story_odds += fiction.intercept
    stories = subjects.totals(headings.weights_for_fiction(subjects))
    return odds.prior_of(evidence.is_embedded, rival, story_embedding, story_odds, stories, subjects.features_per_book)
