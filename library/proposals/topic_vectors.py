"""Each topic's direction among the embeddings. The further a book's embedding points along it, the better it fits."""

import hashlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.core.cache import caches

from library.index.connection import plain_errors
from library.proposals.model.encoder import SentenceModel, Vectors, sentence_model, unit
from library.proposals.topics import Topic, starters


class Centroids(NamedTuple):
    """The centroid of the starters' embeddings, and the directions that are measured from it."""

    centroid: Vectors  # what all topics have in common, which is being about books
    starters: Vectors
    stories: Vectors  # from fact towards fiction


def direction(model: SentenceModel, topic: Topic) -> Vectors:
    """The unit vector from the centroid of all starters to this topic's embedding."""
    if topic.broad:
        return centroids(model).stories * (1 if topic.told == "story" else -1)
    return unit(
        _embed_topic(model, topic.starter or topic.names[0], topic.about, topic.cues) - centroids(model).centroid
    )


def starter_directions(fingerprint: str) -> Vectors | None:
    """The direction of each starter for that model, or None if it is gone.

    They are shared through the cache, so that a worker need not load the model to show a book's page.
    """
    key = f"directions:{fingerprint}:{_starters_digest()}"
    with plain_errors():
        stored = caches["pages"].get(key)
    if not stored:
        if not (model := sentence_model()) or model.fingerprint != fingerprint:
            return None
        stored = np.array([direction(model, topic) for topic in starters().values()], np.float16).tobytes()
        with plain_errors():
            caches["pages"].set(key, stored, None)
    return np.frombuffer(stored, np.float16).reshape(len(starters()), -1).astype(np.float32)


@lru_cache(maxsize=1)
def _starters_digest() -> str:
    return hashlib.sha256(repr(starters()).encode()).hexdigest()[:16]


@lru_cache(maxsize=1)
def centroids(model: SentenceModel) -> Centroids:
    topics = [topic for topic in starters().values() if not topic.broad]
    embeddings = np.array([_embed_topic(model, topic.starter, topic.about, topic.cues) for topic in topics])
    story, fact = (embeddings[[topic.told == told for topic in topics]].mean(axis=0) for told in ("story", "fact"))
    centroid = embeddings.mean(axis=0)
    return Centroids(centroid, unit(embeddings - centroid), unit(story - fact))


@lru_cache(maxsize=1024)
def _embed_topic(model: SentenceModel, name: str, about: str, cues: tuple[str, ...]) -> Vectors:
    sentences = [about, about, " ".join(cues)] if about else [f"A {name} novel", f"A book about {name}"]
    return unit(model.embed([f"A {name} book", *sentences]).sum(axis=0))
