"""The proposals for a tag, and for all the tags worth adding. Call these inside `read`, and never inside a write."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from library import text
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.journal.origins import refused_books
from library.proposals.feature_tables import Evidence, Scores, evidence_at
from library.proposals.guessing import first_guesses
from library.proposals.learning import discount_untagged, learn
from library.proposals.model.encoder import Vectors
from library.proposals.odds import LIKELY, SURE
from library.proposals.reasons import reasons_for
from library.proposals.store import Candidate
from library.proposals.topics import Topic, proposable_topic, worth_offering
from library.sql import batches

TOPICS_AT_ONCE = 16
NO_ONE_REASON = "several small signs"


class ProposalReach(NamedTuple):
    """The books that a tag would gain if its proposals were accepted."""

    tag: str
    books: int  # that have it already
    likely: BookSet
    sure: BookSet  # the best of the likely


class Answers(NamedTuple):
    tagged: Ids
    refused: Ids


@dataclass(frozen=True)
class Proposals:
    topic: Topic
    answers: Answers
    evidence: Evidence
    scores: Scores  # minus infinity for a book that is no candidate

    @property
    def reach(self) -> ProposalReach:
        likely, sure = ((self.scores >= line).nonzero()[0] for line in (LIKELY, SURE))
        sets = (BookSet.from_ids(books, len(self.scores) - 1) for books in (likely, sure))
        return ProposalReach(self.topic.tag, len(self.answers.tagged), *sets)

    def best(self, limit: int, offset: int = 0) -> list[Candidate]:
        """The best candidates, leaving out the unlikely ones for which no reason can be given."""
        wanted = min(offset + limit, len(self.scores))
        last = np.partition(self.scores, -wanted)[-wanted] if wanted else np.inf
        books = ((self.scores >= last) & np.isfinite(self.scores)).nonzero()[0]
        books = books[np.argsort(-self.scores[books], kind="stable")][offset:wanted]
        reasons = reasons_for(self.evidence, self.topic, self.answers.tagged, books)
        judged = ((book, bool(self.scores[book] >= LIKELY)) for book in books.tolist())
        return [
            Candidate(book, likely, reasons.get(book, NO_ONE_REASON))
            for book, likely in judged
            if likely or book in reasons
        ]


def proposals_for(snapshot: Snapshot, typed: str) -> Proposals:
    """Scores every book for any tag, which need not exist yet."""
    return next(_scored(snapshot, [proposable_topic(snapshot, typed)]))


def reach_of(snapshot: Snapshot) -> list[ProposalReach]:
    """How far each tag worth offering would reach, the furthest first."""
    found = (proposals.reach for proposals in _scored(snapshot, worth_offering(snapshot)))
    return sorted(found, key=lambda reach: (-len(reach.likely), text.plain(reach.tag)))


def answers_for(snapshot: Snapshot, topic: Topic) -> Answers:
    holders = snapshot.books_including_nested([topic.identity])
    refused = BookSet.from_ids(list(refused_books(snapshot, topic.identity)), snapshot.highest_book)
    return Answers(holders.ids, ((refused & snapshot.all_books()) - holders).ids)


def _scored(snapshot: Snapshot, topics: list[Topic]) -> Iterator[Proposals]:
    # Redis first: a write during the slow part must not make the read start again.
    answers = {topic: answers_for(snapshot, topic) for topic in topics}
    return scored(evidence_at(snapshot), answers)


def scored(evidence: Evidence, answered: dict[Topic, Answers]) -> Iterator[Proposals]:
    exists = evidence.fields.exists
    for group in batches(answered, TOPICS_AT_ONCE):
        all_answers, all_scores, directions = [], first_guesses(evidence, group), dict[int, Vectors]()
        for place, topic in enumerate(group):
            all_answers.append(answers := answered[topic])
            if any(map(len, answers)):
                all_scores[place], direction = learn(evidence, topic, all_scores[place], *answers)
                directions |= {place: direction} if len(direction) else {}
        for place, along in zip(directions, evidence.along(np.array(list(directions.values()))), strict=True):
            all_scores[place] += along
        for topic, answers, scores in zip(group, all_answers, all_scores, strict=True):
            scores[~exists] = -np.inf
            scores[:] = discount_untagged(scores, *answers)
            scores[answers.tagged] = scores[answers.refused] = -np.inf
            yield Proposals(topic, answers, evidence, scores)
