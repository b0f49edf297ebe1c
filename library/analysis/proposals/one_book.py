"""The first guess for one book and every tag worth offering. It reads only that book and a few by its author."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache, partial

import numpy as np

from library import sql
from library.analysis.evidence import nearest
from library.analysis.evidence.clues import phrase, word_clues
from library.analysis.neighbours import books_by_the_author, tags_of
from library.analysis.proposals import headings, odds
from library.analysis.proposals.directions import starter_directions
from library.analysis.proposals.odds import Numbers
from library.analysis.proposals.topics import Topic, starters, worth_offering
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.models import Book

MOST_BOOKS_BY_THE_AUTHOR = 12
MOST_HEADINGS_REMEMBERED = 4096


class Offer:
    """Some topics, with an index of the words that may point to each."""

    def __init__(self, topics: Sequence[Topic]) -> None:
        self.topics = topics
        self.by_telling: dict[tuple[str, bool], list[int]] = defaultdict(list)
        self._by_word: dict[str, set[int]] = defaultdict(set)
        for number, topic in enumerate(topics):
            self.by_telling[topic.told, topic.broad].append(number)
            for words in (*topic.names, *topic.signs, *topic.cues):
                self._by_word[max(words.split(), key=len)].add(number)
        self.weights = lru_cache(MOST_HEADINGS_REMEMBERED)(self._weights)

    def hinted_at(self, words: Iterable[str]) -> set[int]:
        return {number for word in words for number in self._by_word.get(word, ())}

    def _weights(self, heading: str) -> Numbers:
        """How surely the heading points to each topic."""
        found = np.zeros(len(self.topics), np.float32)
        for number in self.hinted_at(heading.split()):
            found[number] = headings.weight(self.topics[number], heading)
        return found


def proposed_tags(snapshot: Snapshot, book: Book) -> list[str]:
    """The tags that are likely for a saved book and that it lacks, the likeliest first.

    The model need not have read the book. Nothing is learnt from the answers given for other books.
    """
    offer, vocabulary = _offer_at(snapshot), vocabulary_at(snapshot)
    own = tags_of(snapshot, book)
    held, guesses = vocabulary.inherited(own).union(own), first_guesses(offer, book, own)
    likely = [offer.topics[at] for at in np.argsort(-guesses, kind="stable") if guesses[at] >= odds.LIKELY]
    return [each.tag for each in likely if each.identity not in held and vocabulary.may_propose(each.identity, book.id)]


def first_guesses(offer: Offer, book: Book, identities: list[str]) -> Numbers:
    """The log odds of each topic."""
    others = [other for other in books_by_the_author(book, MOST_BOOKS_BY_THE_AUTHOR).tolist() if other != book.id]
    subquery, parameters = sql.subquery(others)
    rows = sql.rows(f"SELECT CAST(subjects AS TEXT) FROM library_book WHERE id IN ({subquery})", parameters)
    listed = [json.loads(each) for (each,) in rows]
    subjects = [set(map(phrase, each)) for each in (book.subjects, *listed)]
    nothing = np.zeros(len(offer.topics), np.float32)
    pointing = np.array([sum(map(offer.weights, each), nothing) for each in subjects])
    counts = np.array([[len(each)] for each in subjects])
    by_headings = odds.from_subjects(pointing, counts, _mean_of_counted)[0]
    by_headings += odds.from_tags(sum((offer.weights(phrase(tag)) ** 2 for tag in identities), nothing))

    closeness, rival = _closeness(book.id, others)
    stories = sum(headings.weight(starters()["fiction"], subject) for subject in subjects[0])
    is_read, story_meaning = np.array(bool(closeness)), np.array(closeness.get("fiction", 0))
    backdrop = odds.backdrop_of(is_read, np.array(rival), story_meaning, np.array(stories), counts[0])
    by_meaning = np.array([closeness.get(topic.starter, 0.0) for topic in offer.topics])
    by_words, guesses = _from_words(offer, book), nothing.copy()
    for group in offer.by_telling.values():
        parts = by_meaning[group], by_words[group], by_headings[group]
        guesses[group] = odds.log_odds(offer.topics[group[0]], backdrop, *parts)
    return guesses


def _from_words(offer: Offer, book: Book) -> Numbers:
    title = set(word_clues(book.title_words))
    every = title.union(word_clues(vars(book)["description_words"]))
    found = np.zeros(len(offer.topics))
    for number in offer.hinted_at(every):
        found[number] = odds.from_words(offer.topics[number], partial(_phrases_in, title), partial(_phrases_in, every))
    return found


def _phrases_in(words: set[str], phrases: Sequence[str]) -> int:
    return sum(words.issuperset(each.split()) for each in phrases)


def _mean_of_counted(values: Numbers, counted: Numbers) -> Numbers:
    return np.asarray((values * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1))


def _closeness(book: int, by_the_author: Collection[int]) -> tuple[dict[str, float], float]:
    """How far the book and its author point towards each starter, and the book alone towards the nearest."""
    model = nearest.model_that_read(book)
    vectors = nearest.vectors_of([book, *by_the_author], model)
    if book not in vectors or (directions := starter_directions(model)) is None:
        return {}, 0
    along = directions @ (vectors[book] + np.mean(list(vectors.values()), axis=0)) / 2
    is_narrow = [not topic.broad for topic in starters().values()]
    return dict(zip(starters(), along.tolist(), strict=True)), float((directions @ vectors[book])[is_narrow].max())


@lru_cache(maxsize=1)
def _offer_at(snapshot: Snapshot) -> Offer:
    return _offer_of(frozenset(worth_offering(snapshot)))


@lru_cache(maxsize=1)
def _offer_of(topics: frozenset[Topic]) -> Offer:
    """Most changes leave the topics as they were, and the index with them."""
    return Offer(sorted(topics, key=lambda topic: topic.tag))
