"""Trains a logistic regression for each of the commonest starters, on the embeddings of example_blurbs.tsv.

Each line there is an invented book's title and blurb, a tab, and its starters. They are model-written and
model-labelled. A line with no starter is a novel.
"""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.core.cache import caches
from scipy.special import expit

from library.index.connection import plain_errors
from library.proposals.model.encoder import SentenceModel, Vectors
from library.proposals.topics import starters
from library.text.starters import by_identity

PENALTY = 0.1
STEPS = 6


class Regression(NamedTuple):
    """A book's log odds are its embedding times `direction`, plus `intercept`."""

    direction: Vectors
    intercept: float


@lru_cache(maxsize=1)
def regressions(model: SentenceModel) -> dict[str, Regression]:
    """Each starter's regression. They are cached, since embedding takes seconds and the worker often restarts."""
    lines = Path(__file__).with_name("example_blurbs.tsv").read_text("utf-8")
    key = f"examples:{model.fingerprint}:{hashlib.sha256(f'{PENALTY}{lines}'.encode()).hexdigest()[:16]}"
    with plain_errors():
        stored = caches["pages"].get(key)
    if not stored:
        stored = json.dumps(_fitted(model, lines), default=np.ndarray.tolist).encode()
        with plain_errors():
            caches["pages"].set(key, stored, None)
    return {name: Regression(np.array(parts, np.float32), rest) for name, (parts, rest) in json.loads(stored).items()}


def _fitted(model: SentenceModel, lines: str) -> dict[str, Regression]:
    blurbs, listed = zip(*(line.split("\t") for line in lines.splitlines()), strict=True)
    labels = [{by_identity()[name.lower()].name for name in each.split(",") if name} for each in listed]
    vectors = np.pad(model.embed(blurbs), ((0, 0), (0, 1)), constant_values=1)
    names = sorted(set().union(*labels))
    found = {name: _fit(vectors, np.array([name in each for each in labels])) for name in names}
    sides = [{starters()[name].story_or_fact for name in each} if each else {"story"} for each in labels]
    is_story, is_fact = (np.array([side in each for each in sides]) for side in ("story", "fact"))
    story = _fit(vectors[is_story != is_fact], is_story[is_story != is_fact])
    return found | {"fiction": story, "non-fiction": Regression(-story.direction, -story.intercept)}


def _fit(vectors: Vectors, answers: Vectors) -> Regression:
    """Fits one regression by Newton's method. The last part of each vector is 1, for the intercept."""
    weights, penalty = np.zeros(vectors.shape[1], np.float32), PENALTY * np.eye(vectors.shape[1], dtype=np.float32)
    for _ in range(STEPS):
        chances = expit(vectors @ weights)
        curvature = (vectors.T * chances * (1 - chances)) @ vectors + penalty
        weights += np.linalg.solve(curvature, vectors.T @ (answers - chances) - PENALTY * weights)
    return Regression(weights[:-1], float(weights[-1]))
