"""Scores every book for some tags: a first guess, corrected by what people and files have said."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.proposals import scope
from library.proposals.feature_tables import Evidence, Scores
from library.proposals.guessing import first_guesses
from library.proposals.learning import Answers, corrected
from library.proposals.odds import LIKELY
from library.proposals.reasons import reasons_for
from library.proposals.store import Candidate
from library.proposals.topics import Topic, is_proposed, starter_of
from library.search.groups import every_group
from library.sql import batches
from library.text.tags import identity

TOPICS_AT_ONCE = 16
NO_ONE_REASON = "several small signs"


@dataclass(frozen=True)
class Proposals:
    """Every book's score for one tag, with what is needed to give the reasons."""

    topic: Topic
    answers: Answers
    evidence: Evidence
    scores: Scores  # minus infinity for a book that is no candidate

    def best(self, limit: int) -> list[Candidate]:
        """The best candidates, leaving out the unlikely ones for which no reason can be given."""
        wanted = min(limit, len(self.scores))
        books = ((self.scores >= np.partition(self.scores, -wanted)[-wanted]) & np.isfinite(self.scores)).nonzero()[0]
        books = books[np.argsort(-self.scores[books], kind="stable")][:wanted]
        reasons = reasons_for(self.evidence, self.topic, self.answers.tagged.ids, books)
        judged = ((book, bool(self.scores[book] >= LIKELY)) for book in books.tolist())
        return [
            Candidate(book, likely, reasons.get(book, NO_ONE_REASON))
            for book, likely in judged
            if likely or book in reasons
        ]


def answers_for(snapshot: Snapshot, topics: list[Topic]) -> dict[Topic, Answers]:
    """What people and files have said of each topic. A starter counts under each of its names."""
    vocabulary, every = vocabulary_at(snapshot), snapshot.all_books()
    grouped = [identity(tag.tag) for each in every_group(snapshot) for tag in each.tags]
    starters = {tag: starter for tag in grouped if (starter := starter_of(vocabulary, tag))}
    telling = {tag for tag in grouped if is_proposed(vocabulary, tag) and not (tag in starters and starters[tag].broad)}
    described, found = _holders(snapshot, telling), {}
    for topic in topics:
        names = {topic.identity, *(tag for tag, starter in starters.items() if starter.starter == topic.starter)}
        tagged = _holders(snapshot, names)
        refused = scope.refused(snapshot, topic.identity) & every
        found[topic] = Answers(tagged, refused - tagged, described - tagged - refused)
    return found


def _holders(snapshot: Snapshot, tags: set[str]) -> BookSet:
    """The books that have one of the tags, or one nested under it, other than as a guess."""
    return scope.tagged_without_guesses(snapshot, scope.with_nested(vocabulary_at(snapshot), tags))


def scored(evidence: Evidence, answered: dict[Topic, Answers]) -> Iterator[Proposals]:
    """Scores every book for each topic. It asks nothing of Redis, so it need not be inside a `read`."""
    for topics in batches(answered, TOPICS_AT_ONCE):
        for topic, guess in zip(topics, first_guesses(evidence, topics), strict=True):
            answers = answered[topic]
            scores = corrected(evidence, topic, guess, answers)
            scores[~evidence.fields.exists] = scores[(answers.tagged | answers.refused).ids] = -np.inf
            yield Proposals(topic, answers, evidence, scores)
