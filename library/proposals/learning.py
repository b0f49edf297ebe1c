"""Corrects a first guess by the books that have the tag and those that were refused it.

This is logistic regression on the likeness of books (a Gaussian process): a book moves towards the answers given for
the books that it is like.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.special import expit

from library.index.bookset import BookSet, Ids
from library.proposals.feature_tables import Evidence, Scores
from library.proposals.features import STRENGTHS, phrase
from library.proposals.model.encoder import Vectors
from library.proposals.neighbours import neighbourhoods
from library.proposals.odds import LIKELY
from library.proposals.topics import Topic

MOST_EXAMPLES = 250  # of each answer
MOST_UNLABELLED = 250
MOST_DESCRIBED = 500
CONTRAST = 2  # described books for each tagged one, from which they show well where the tag ends
# Tags that came without a review say less: what is learnt from them shrinks by DOUBT, and all scores by CAUTION.
DOUBT, CAUTION = 0.48, 0.1
ONE_SIDED = 0.4  # more caution, for many tagged books with none to compare them with
NEIGHBOURS = 6.5  # in log odds, for neighbours that all have the tag against the first guess
# How far the answers may shift all books at once, and stretch the first guess.
SHIFT, STRETCH = 0.5, 0.05
# Reviewing gives about one rejection for every three books accepted. More tagged books than that came some other way.
ACCEPTED_PER_REJECTED = 3
UNLABELLED_PER_UNASKED = 6
# Among more books than this, evenly spaced unlabelled examples would miss the few that are like the tagged ones.
LARGE_LIBRARY = 5000
LOOKALIKES_PER_TAGGED = 4
THOROUGH = 1.5
CERTAIN = 3.0  # in log odds; more evidence than this makes a book hardly surer
MOST_STEPS, SETTLED = 5, 0.1  # After a step this small, Newton's method has next to nothing left to do.


class Answers(NamedTuple):
    """The books that people and files gave one tag, or refused it. Guesses do not count."""

    tagged: BookSet
    refused: BookSet
    described: BookSet  # the rest of the books that were given some genre, topic or the like


def corrected(evidence: Evidence, topic: Topic, guess: Scores, answers: Answers) -> Scores:
    """Every book's log odds of having the tag, given the answers."""
    if not len(answers.tagged) and not len(answers.refused):
        return guess
    tagged, refused, described = (books.ids for books in answers)
    share, contrast = _unasked_share(tagged, refused), _contrast(tagged, described)
    scores = guess + (1 - DOUBT * share) * (
        _regression_scores(evidence, topic, guess, tagged, refused, described) - guess
    )
    # The regression sees all of a review's answers, but only a sample of other tags: so the neighbours are asked too.
    residuals = np.zeros_like(guess)
    residuals[tagged], residuals[refused] = expit(-guess[tagged]), -expit(guess[refused])
    residuals[described] = share * (_still_fits(guess, tagged, described) - expit(guess))[described]
    nearby = neighbourhoods(evidence.fields, evidence.embeddings) @ residuals
    scores += NEIGHBOURS * share * contrast * nearby
    scores -= share * (CAUTION + ONE_SIDED * (1 - contrast) * len(tagged) / (len(tagged) + 20))
    return _discount_untagged(scores, tagged, refused, described)


def _regression_scores(
    evidence: Evidence, topic: Topic, guess: Scores, tagged: Ids, refused: Ids, described: Ids
) -> Scores:
    """Fits the regression to some `_examples` by Newton's method, and gives every book's log odds by it."""
    books, answers, weights = _examples(evidence, guess, tagged, refused, described)
    fields, tags = evidence.fields.weighted, evidence.weighted_tags
    others = tags[books]
    others.data[others.indices == evidence.tags.numbers.get(phrase(topic.identity))] = 0
    features = sparse.hstack([fields[books], others], format="csr")
    vectors, centroid = _vectors(evidence, books)
    likeness = (features @ features.T).toarray() + STRENGTHS["embedding"] * vectors @ vectors.T
    likeness += SHIFT + STRETCH * np.outer(guess[books], guess[books])

    moved = np.zeros(len(books))
    for _ in range(MOST_STEPS):
        chances = expit(guess[books] + moved)
        slopes = weights * np.maximum(chances * (1 - chances), 0.05)
        coefficients = _solved(likeness, 1 / slopes, moved + weights * (answers - chances) / slopes)
        before, moved = moved, likeness @ coefficients
        if np.abs(moved - before).max() < SETTLED:
            break

    by_feature = (features.T @ coefficients).astype(np.float32)
    direction = (STRENGTHS["embedding"] * coefficients @ vectors).astype(np.float32)
    scores = guess * np.float32(1 + STRETCH * coefficients @ guess[books]) + np.float32(SHIFT * coefficients.sum())
    scores += fields @ by_feature[: fields.shape[1]] + tags @ by_feature[fields.shape[1] :]
    return np.asarray(scores + evidence.along(direction[None])[0] - evidence.is_embedded * (centroid @ direction))


def _solved(likeness: Scores, noise: Scores, wanted: Scores) -> Scores:
    """Solves (likeness + diag(noise)) x = wanted. The noise keeps that far from singular, so 32 bits are enough."""
    system = likeness.astype(np.float32)
    system[np.diag_indices_from(system)] += noise
    factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)  # The transpose needs no copy.
    return np.asarray(linalg.cho_solve(factor, wanted.astype(np.float32), check_finite=False), np.float64)


def _discount_untagged(scores: Scores, tagged: Ids, refused: Ids, described: Ids) -> Scores:
    """Lowers the scores, since a book that nobody gave the tag is less likely to deserve it.

    If even the doubtful books mostly have the tag, the owner has been thorough, and left the rest out on purpose. That
    does not hold for the books that nobody has described yet, once the described ones show where the tag ends.
    """
    is_doubtful = np.abs(scores) < 1
    thoroughness = THOROUGH * is_doubtful[tagged].sum() / (expit(scores[is_doubtful]).sum() + 5)
    discount = np.log1p(-min(thoroughness, 0.95) * _unasked_share(tagged, refused))
    discounts = np.full(len(scores), discount * (1 - _contrast(tagged, described)), np.float32)
    discounts[described] = discount
    return np.asarray(np.minimum(scores, CERTAIN + (scores - CERTAIN) / 10) + discounts)


def _still_fits(guess: Scores, tagged: Ids, described: Ids) -> Scores:
    """Each book's chance of deserving the tag if it was described without it: none, where the owner is thorough."""
    thoroughness = min(len(tagged) / (expit(guess[tagged]).sum() + expit(guess[described]).sum() + 1), 1)
    return np.asarray(expit(guess + np.log(1.001 - thoroughness)))


def _contrast(tagged: Ids, described: Ids) -> float:
    """From 0 to 1: whether enough books were described without the tag to compare those that have it with."""
    return min(len(described) / max(len(tagged), 1) / CONTRAST, 1)


def _unasked_share(tagged: Ids, refused: Ids) -> float:
    """The estimated share of the tagged books that got the tag some other way than by a review of proposals."""
    return max(1 - ACCEPTED_PER_REJECTED * len(refused) / max(len(tagged), 1), 0) if len(tagged) else 0


def _examples(
    evidence: Evidence, guess: Scores, tagged: Ids, refused: Ids, described: Ids
) -> tuple[Ids, Scores, Scores]:
    """The books to learn from, with their answers and weights.

    Books that came with a tag such as `owned` are all yeses, from which it would follow that every book has it. So
    some unlabelled books are added, with the first guess for an answer. A described book counts as a no as far as the
    owner gives the tag wherever it fits. Someone who only weeds out wrong guesses gives mostly noes, so then the likely
    books that were left alone stand in for the missing yeses.
    """
    yes, no = _evenly_spaced(tagged, MOST_EXAMPLES), _evenly_spaced(refused, MOST_EXAMPLES)
    share = _unasked_share(tagged, refused)
    passed = _evenly_spaced(described, MOST_DESCRIBED if share else 0)
    passed_weight = share * len(described) / max(len(passed), 1) * len(yes) / max(len(tagged), 1)
    unasked = len(yes) * share * (1 - _contrast(tagged, described) / 2)
    # Likely books that were accepted unseen only repeat the first guess, and must not make it bolder.
    agreement = 1 - share * (guess[yes] >= LIKELY) * (1 - expit(guess[yes])) * (1 - _contrast(tagged, described))
    is_unanswered = evidence.fields.exists.copy()
    is_unanswered[tagged] = is_unanswered[refused] = is_unanswered[described] = False
    unlabelled = _evenly_spaced(is_unanswered.nonzero()[0], int(min(UNLABELLED_PER_UNASKED * unasked, MOST_UNLABELLED)))
    if len(unlabelled) and is_unanswered.sum() > LARGE_LIBRARY:
        lookalikes = _lookalikes(evidence, yes, is_unanswered, LOOKALIKES_PER_TAGGED * len(tagged))
        unlabelled = np.concatenate([unlabelled[::2], _evenly_spaced(lookalikes, len(unlabelled) // 2)])
    weight = UNLABELLED_PER_UNASKED * unasked / max(len(unlabelled), 1)
    if (unsaid := ACCEPTED_PER_REJECTED * len(no) - len(tagged)) > 0:
        unlabelled = _evenly_spaced((is_unanswered & (guess >= LIKELY)).nonzero()[0], MOST_UNLABELLED)
        weight = min(unsaid / max(len(unlabelled), 1), 1)
    still_fits = _still_fits(guess, tagged, described)[passed]
    answers = np.concatenate([agreement, np.zeros(len(no)), expit(guess[unlabelled]), still_fits])
    weights = np.repeat([1, weight, max(passed_weight, 1e-6)], [len(yes) + len(no), len(unlabelled), len(passed)])
    return np.concatenate([yes, no, unlabelled, passed]), answers, weights


def _lookalikes(evidence: Evidence, books: Ids, among: NDArray[np.bool_], most: int) -> Ids:
    """The flagged books that share the most features with these, in order of id."""
    likeness = sum(rows @ rows[books].sum(axis=0) for rows in (evidence.fields.weighted, evidence.weighted_tags))
    candidates = among.nonzero()[0]
    most = min(most, len(candidates))
    return np.sort(candidates[np.argpartition(np.asarray(likeness)[candidates], -most)[-most:]])


def _vectors(evidence: Evidence, books: Ids) -> tuple[Vectors, Vectors]:
    """The books' vectors, measured from the centroid of the library, and that centroid."""
    if not evidence.embeddings or not evidence.is_embedded.any():
        return np.zeros((len(books), 0), np.float32), np.zeros(0, np.float32)
    centroid = evidence.embeddings.of(_evenly_spaced(evidence.is_embedded.nonzero()[0], 2 * MOST_EXAMPLES)).mean(axis=0)
    return (evidence.embeddings.of(books) - centroid) * evidence.is_embedded[books, None], centroid


def _evenly_spaced(books: Ids, most: int) -> Ids:
    """At most so many of the books, evenly spaced, so that every process picks the same."""
    return books if len(books) <= most else books[np.linspace(0, len(books) - 1, most, dtype=np.int64)]
