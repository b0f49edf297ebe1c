"""Tags that a book may be missing: those proposed for it, and those that the books most like it vote for."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache, partial

import numpy as np

from library import sql
from library.index import snapshot as packed
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.models import Book
from library.proposals import headings, odds
from library.proposals.features import phrase, word_features
from library.proposals.model import nearest
from library.proposals.odds import Numbers
from library.proposals.similar import books_by_the_author, neighbours_of, tags_of
from library.proposals.topic_vectors import starter_directions
from library.proposals.topics import Topic, starters, worth_offering
from library.text import tags

MOST_BOOKS_BY_THE_AUTHOR = 12
MOST_HEADINGS_REMEMBERED = 4096
MOST_VOTED_FOR = 30
# Fitted to Project Gutenberg's catalogue with benchmarks.suggestions.
SHARPNESS = 9.5
OTHER_TAGS_PENALTY = 1.7
POPULARITY = 0.08
PROPOSALS_FADE = 3.0


class TopicIndex:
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

    The model need not have embedded the book. Nothing is learnt from the answers given for other books.
    """
    index, vocabulary = _topic_index_at(snapshot), vocabulary_at(snapshot)
    own = tags_of(snapshot, book)
    held, guesses = vocabulary.inherited(own).union(own), first_guesses(index, book, own)
    likely = [index.topics[at] for at in np.argsort(-guesses, kind="stable") if guesses[at] >= odds.LIKELY]
    return [each.tag for each in likely if each.identity not in held and vocabulary.may_propose(each.identity, book.id)]


def first_guesses(index: TopicIndex, book: Book, identities: list[str]) -> Numbers:
    """The log odds of each topic."""
    others = [other for other in books_by_the_author(book, MOST_BOOKS_BY_THE_AUTHOR).tolist() if other != book.id]
    subquery, parameters = sql.subquery(others)
    rows = sql.rows(f"SELECT CAST(subjects AS TEXT) FROM library_book WHERE id IN ({subquery})", parameters)
    listed = [json.loads(each) for (each,) in rows]
    subjects = [set(map(phrase, each)) for each in (book.subjects, *listed)]
    nothing = np.zeros(len(index.topics), np.float32)
    pointing = np.array([sum(map(index.weights, each), nothing) for each in subjects])
    counts = np.array([[len(each)] for each in subjects])
    by_headings = odds.from_subjects(pointing, counts, _mean_of_counted)[0]
    by_headings += odds.from_tags(sum((index.weights(phrase(tag)) ** 2 for tag in identities), nothing))

    closeness, rival = _closeness(book.id, others)
    stories = sum(headings.weight(starters()["fiction"], subject) for subject in subjects[0])
    is_embedded, story_embedding = np.array(bool(closeness)), np.array(closeness.get("fiction", 0))
    prior = odds.prior_of(is_embedded, np.array(rival), story_embedding, np.array(stories), counts[0])
    by_embedding = np.array([closeness.get(topic.starter, 0.0) for topic in index.topics])
    by_words, guesses = _from_words(index, book), nothing.copy()
    for group in index.by_telling.values():
        parts = by_embedding[group], by_words[group], by_headings[group]
        guesses[group] = odds.log_odds(index.topics[group[0]], prior, *parts)
    return guesses


def _from_words(index: TopicIndex, book: Book) -> Numbers:
    title = set(word_features(book.title_words))
    every = title.union(word_features(vars(book)["description_words"]))
    found = np.zeros(len(index.topics))
    for number in index.hinted_at(every):
        found[number] = odds.from_words(index.topics[number], partial(_phrases_in, title), partial(_phrases_in, every))
    return found


def _phrases_in(words: set[str], phrases: Sequence[str]) -> int:
    return sum(words.issuperset(each.split()) for each in phrases)


def _mean_of_counted(values: Numbers, counted: Numbers) -> Numbers:
    return np.asarray((values * counted).sum(axis=0) / np.maximum(counted.sum(axis=0), 1))


def _closeness(book: int, by_the_author: Collection[int]) -> tuple[dict[str, float], float]:
    """How far the book and its author point towards each starter, and the book alone towards the nearest."""
    model = nearest.model_that_embedded(book)
    vectors = nearest.vectors_of([book, *by_the_author], model)
    if book not in vectors or (directions := starter_directions(model)) is None:
        return {}, 0
    along = directions @ (vectors[book] + np.mean(list(vectors.values()), axis=0)) / 2
    is_narrow = [not topic.broad for topic in starters().values()]
    return dict(zip(starters(), along.tolist(), strict=True)), float((directions @ vectors[book])[is_narrow].max())


@lru_cache(maxsize=1)
def _topic_index_at(snapshot: Snapshot) -> TopicIndex:
    return _topic_index_of(frozenset(worth_offering(snapshot)))


@lru_cache(maxsize=1)
def _topic_index_of(topics: frozenset[Topic]) -> TopicIndex:
    """Most changes leave the topics as they were, and the index with them."""
    return TopicIndex(sorted(topics, key=lambda topic: topic.tag))


def suggest_tags(snapshot: Snapshot, book: Book, limit: int = 5) -> list[str]:
    """The best tags to add. Proposals lead for an untagged book; the more tags it has, the more the vote counts."""
    own = tags_of(snapshot, book)
    scores = _votes(snapshot, book)
    for place, tag in enumerate(proposed_tags(snapshot, book)):
        scores[tag] = scores.get(tag, 0) + (1 + 1 / (place + 1)) / (1 + len(own)) ** PROPOSALS_FADE
    vocabulary = vocabulary_at(snapshot)
    best = sorted(scores, key=lambda tag: -scores[tag])
    return [tag for tag in best if vocabulary.may_propose(tags.identity(tag), book.id)][:limit]


def _votes(snapshot: Snapshot, book: Book) -> dict[str, float]:
    """Each neighbour votes for those of its tags that the book lacks. Gives the leading tags, the winner with 1."""
    near = neighbours_of(snapshot, book)
    own, *theirs = packed.packed_tags(snapshot, np.concatenate([[book.id], near.books]))
    numbers = packed.numbers_in(theirs)
    voter_of = np.repeat(np.arange(len(theirs)), [len(held or b"") // 4 for held in theirs])
    is_new = ~np.isin(numbers, packed.numbers_in([own]))
    if not is_new.any():
        return {}
    other_tags = np.maximum(np.bincount(voter_of[is_new], minlength=len(theirs)), 1)
    # Where even the nearest book is far, it should still outvote the crowd.
    say = np.exp(SHARPNESS * near.likeness / np.sqrt(near.likeness.max())) / other_tags**OTHER_TAGS_PENALTY
    offered, offer_of = np.unique(numbers[is_new], return_inverse=True)
    votes = np.bincount(offer_of, say[voter_of[is_new]])
    best = np.argsort(-votes, kind="stable")[:MOST_VOTED_FOR]
    by_tag = dict(zip(map(tags.identity, snapshot.spell_numbers(offered[best].tolist())), votes[best], strict=True))
    scores = {each.tag: by_tag[tag] * each.books**POPULARITY for tag, each in snapshot.describe(by_tag).items()}
    highest = max(scores.values())
    return {tag: score / highest for tag, score in scores.items()}
