"""Weighs what was found in a book into the log odds of its having a tag.

The arrays run over all books. The weights were set on half of the books of
benchmarks.proposals, which measures on the other half.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from library.proposals.topics import Topic

Numbers = NDArray[Any]

LIKELY = 1.0  # the score from which a tag is proposed

WITHOUT_EVIDENCE = -2.9
BROAD_WITHOUT_EVIDENCE = -0.3
EMBEDDING = 12.5
RIVAL = 3.0  # against a book that is close to some other starter
STORY_BIAS = 0.7  # Every blurb reads a little like a story.
WRONG_SIDE = 8.0  # against a story's tag on a book that reads like fact, and the other way round
NAME_IN_TEXT, NAME_IN_TITLE, SIGNS_IN_TEXT = 1.0, 0.9, 0.6
CUES, CUES_BY_CHANCE = 1.0, 0.7
WORDS_ALONE = 1.5  # how much more words count in a book that the model has not embedded
SUBJECTS, AUTHORS_SUBJECTS, STORY_SUBJECTS = 3.5, 7.5, 2.5
AUTHOR_ONLY = 0.7  # how much the author's subjects count for a book that has hardly any itself
FEW_SUBJECTS = 2  # With so few, such as just "Fiction", a missing subject says nothing.
CATALOGUED = 0.5  # how much the embedding and words still count in a book that has several subjects
OTHER_TAGS, STORY_TAGS = 4.0, 2.0
# The example blurbs: how much of the guess stays, what their odds count, a bias, and their weight in WRONG_SIDE.
BESIDE_EXAMPLES, EXAMPLES, EXAMPLES_BIAS, EXAMPLES_SIDE = 0.55, 0.5, 1.3, 0.4
BROAD_EXAMPLES = 0.4
NEIGHBOURS = 0.6  # their share of the score
BIAS, CATALOGUED_BIAS = 0.92, 1.55  # They put LIKELY where 4 in 5 of the books above it are right.
_SIDES = {"story": 1, "fact": -1}


class Prior(NamedTuple):
    """The parts of a book's score that are the same for every topic."""

    is_embedded: Numbers
    rival: Numbers  # its closeness to the starter that suits it best
    story_embedding: Numbers
    story_odds: Numbers  # by the example blurbs
    story_subjects: Numbers
    trust: Numbers  # in its embedding and words: 1, or CATALOGUED


def prior_of(
    is_embedded: Numbers,
    rival: Numbers,
    story_embedding: Numbers,
    story_odds: Numbers,
    stories: Numbers,
    subjects: Numbers,
) -> Prior:
    """`subjects` counts a book's subjects, and `stories` weighs those that say that it is fiction."""
    trust = np.where(subjects > FEW_SUBJECTS, CATALOGUED, 1).astype(np.float32)
    return Prior(is_embedded, rival, story_embedding, story_odds, np.sqrt(stories / np.maximum(subjects, 1)), trust)


def log_odds(topic: Topic, prior: Prior, closeness: Numbers, words: Numbers, headings: Numbers) -> Numbers:
    """Adds up the parts. Of the topic, only `story_or_fact` and `broad` count here."""
    embedding = EMBEDDING * closeness
    side = _SIDES.get(topic.story_or_fact, 0)
    if topic.broad:
        embedding -= side * STORY_BIAS * prior.is_embedded
    else:
        embedding += WRONG_SIDE * np.minimum(side * prior.story_embedding, 0.05) - RIVAL * prior.rival
    guess = prior.trust * (embedding + words * np.where(prior.is_embedded, 1, WORDS_ALONE)) + headings
    if topic.story_or_fact == "fact":
        guess -= STORY_SUBJECTS * (3 if topic.broad else 1) * prior.story_subjects
    return np.asarray(guess + (BROAD_WITHOUT_EVIDENCE if topic.broad else WITHOUT_EVIDENCE), np.float32)


def with_examples(topic: Topic, prior: Prior, guess: Numbers, by_examples: Numbers) -> Numbers:
    """Mixes in the log odds that the example blurbs give. They count less beside a book's subjects."""
    if topic.broad:
        mixed = BESIDE_EXAMPLES * guess + BROAD_EXAMPLES * by_examples
    else:
        wrong_side = np.minimum(_SIDES.get(topic.story_or_fact, 0) * prior.story_odds, 0)
        mixed = BESIDE_EXAMPLES * guess + EXAMPLES * by_examples + EXAMPLES_SIDE * wrong_side + EXAMPLES_BIAS
    return np.asarray(guess + prior.is_embedded * prior.trust**2 * (mixed + topic.bias - guess), np.float32)


def with_neighbours(topic: Topic, prior: Prior, guess: Numbers, their_chance: Numbers) -> Numbers:
    """Moves each book's log odds towards the mean chance of the books most like it."""
    theirs = np.log((their_chance + 1e-4) / (1 - their_chance + 1e-4))
    bias = 0 if topic.broad else np.where(prior.trust < 1, CATALOGUED_BIAS, BIAS)
    return np.asarray(guess + NEIGHBOURS * (theirs - guess) + bias, np.float32)


def from_words(topic: Topic, in_title: Callable[[Sequence[str]], Any], in_text: Callable[[Sequence[str]], Any]) -> Any:
    """The log odds from words. The two functions count how many of some phrases a book has all the words of."""
    if topic.broad:
        return NAME_IN_TITLE * np.minimum(in_title(topic.kinds), 1)
    return (
        NAME_IN_TEXT * np.minimum(in_text(topic.names), 1)
        + NAME_IN_TITLE * np.minimum(in_title(topic.names), 1)
        + SIGNS_IN_TEXT * np.sqrt(in_text(topic.signs))
        + CUES * np.maximum(np.sqrt(in_text(topic.cues)) - CUES_BY_CHANCE, 0)
    )


def from_subjects(
    suggesting: Numbers, subjects: Numbers, authors_mean: Callable[[Numbers, Numbers], Numbers]
) -> Numbers:
    """The log odds from subjects. Five of twenty say more than one of four, and the author's other books count too.

    `suggesting` weighs each book's subjects that suggest the topic, and `subjects` counts them all.
    """
    every = np.maximum(subjects, 1)
    is_telling = (subjects > FEW_SUBJECTS) | (suggesting > 0)
    authors = authors_mean(np.sqrt(suggesting / every), is_telling) * np.where(is_telling, 1, AUTHOR_ONLY)
    return np.asarray(SUBJECTS * np.sqrt(suggesting / np.sqrt(every)) + AUTHORS_SUBJECTS * authors)


def from_tags(squared_weights: Numbers) -> Numbers:
    return np.asarray(OTHER_TAGS * np.sqrt(squared_weights))
