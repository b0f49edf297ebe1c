"""The first guess at each book's chance of having a tag, from the tag's name alone, as log odds.

The weights were set on half of the books of benchmarks.proposals, which measures on the other half.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from library.analysis.evidence.clue_table import ClueTable, Scores
from library.analysis.evidence.clues import phrase
from library.analysis.evidence.meanings import Meanings
from library.analysis.evidence.tables import Evidence, FieldClues
from library.analysis.proposals import headings
from library.analysis.proposals.directions import compass, direction
from library.analysis.proposals.topics import Topic

WITHOUT_EVIDENCE = -2.7
BROAD_WITHOUT_EVIDENCE = -0.3
MEANING = 13.0
RIVAL = 3.0  # against a book that is close to some other starter
STORY_LEAN = 0.7  # Every blurb reads a little like a story.
WRONGLY_TOLD = 8.0
NAME_IN_TEXT, NAME_IN_TITLE, SIGNS_IN_TEXT = 1.2, 0.9, 1.1
WORDS_ALONE = 1.8  # how much more words count in a book that the model has not read
SUBJECTS, AUTHORS_SUBJECTS, STORY_SUBJECTS = 3.5, 7.5, 2.5
HEARSAY = 0.7  # how much the author's subjects count for a book that has hardly any itself
FEW_SUBJECTS = 2  # With so few, such as just "Fiction", a missing subject says nothing.
CATALOGUED = 0.5  # how much meaning and words still count in a book that has several subjects
OTHER_TAGS = 4.0


class Backdrop(NamedTuple):
    """What is the same for every topic."""

    rival: Scores
    story_meaning: Scores
    story_subjects: Scores
    trust: Scores


def first_guesses(evidence: Evidence, topics: Sequence[Topic]) -> list[Scores]:
    """Guesses for several topics at once, since one pass over the books' vectors serves them all."""
    backdrop = _backdrop(evidence.fields, evidence.meanings)
    model = evidence.meanings and evidence.meanings.model
    closeness = evidence.along(np.array([direction(model, topic) if model else [] for topic in topics]))
    return [_guess(evidence, backdrop, topic, close) for topic, close in zip(topics, closeness, strict=True)]


def _guess(evidence: Evidence, backdrop: Backdrop, topic: Topic, closeness: Scores) -> Scores:
    meaning = MEANING * closeness
    side = {"story": 1, "fact": -1}.get(topic.told, 0)
    if topic.broad:
        meaning -= side * STORY_LEAN * evidence.is_read
    else:
        meaning += WRONGLY_TOLD * np.minimum(side * backdrop.story_meaning, 0.05) - RIVAL * backdrop.rival
    words = _from_words(evidence.fields, topic) * np.where(evidence.is_read, 1, WORDS_ALONE)
    guess = backdrop.trust * (meaning + words) + _from_subjects(evidence, topic) + _from_tags(evidence.tags, topic)
    if topic.told == "fact":
        guess -= STORY_SUBJECTS * (3 if topic.broad else 1) * backdrop.story_subjects
    return np.asarray(guess + (BROAD_WITHOUT_EVIDENCE if topic.broad else WITHOUT_EVIDENCE), np.float32)


def _from_words(fields: FieldClues, topic: Topic) -> Scores:
    if topic.broad:
        return NAME_IN_TITLE * np.minimum(_phrases_in(fields.title, topic.kinds), 1)
    return np.asarray(
        NAME_IN_TEXT * np.minimum(_phrases_in(fields.words, topic.names), 1)
        + NAME_IN_TITLE * np.minimum(_phrases_in(fields.title, topic.names), 1)
        + SIGNS_IN_TEXT * np.sqrt(_phrases_in(fields.words, topic.signs))
    )


def _phrases_in(table: ClueTable, phrases: Sequence[str]) -> Scores:
    """How many of the phrases each book has all the words of."""
    found = np.zeros(table.matrix.shape[0], np.float32)
    for words in phrases:
        each = sorted(map(table.books_with, words.split()), key=len)
        found[reduce(lambda few, many: few[np.isin(few, many, kind="table")], each)] += 1
    return found


def _from_subjects(evidence: Evidence, topic: Topic) -> Scores:
    """Five subjects of twenty say more than one of four, and the author's other books speak too."""
    subjects = evidence.fields.subjects
    pointing, every = subjects.totals(headings.pointing_to(topic, subjects)), np.maximum(subjects.clues_per_book, 1)
    is_telling = (subjects.clues_per_book > FEW_SUBJECTS) | (pointing > 0)
    authors = evidence.authors_mean(np.sqrt(pointing / every), is_telling) * np.where(is_telling, 1, HEARSAY)
    return np.asarray(SUBJECTS * np.sqrt(pointing / np.sqrt(every)) + AUTHORS_SUBJECTS * authors)


def _from_tags(tags: ClueTable, topic: Topic) -> Scores:
    weights = headings.pointing_to(topic, tags)
    weights.pop(tags.numbers.get(phrase(topic.identity), -1), None)
    return np.asarray(OTHER_TAGS * np.sqrt(tags.totals({number: each**2 for number, each in weights.items()})))


@lru_cache(maxsize=1)
def _backdrop(fields: FieldClues, meanings: Meanings | None) -> Backdrop:
    evidence, subjects = Evidence(fields, ClueTable(), meanings), fields.subjects
    rival = story_meaning = np.zeros(len(fields.exists), np.float32)
    if meanings:
        known = compass(meanings.model)
        rival = meanings.furthest_along(known.starters)[: len(fields.exists)]
        [story_meaning] = evidence.along(known.stories[None])
    story_subjects = np.sqrt(subjects.totals(headings.of_stories(subjects)) / np.maximum(subjects.clues_per_book, 1))
    trust = np.where(subjects.clues_per_book > FEW_SUBJECTS, CATALOGUED, 1).astype(np.float32)
    return Backdrop(rival, story_meaning, story_subjects, trust)
