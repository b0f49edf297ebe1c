"""Each topic's direction among the embeddings. The further a book's embedding points along it, the better it fits."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from library.proposals.model.encoder import SentenceModel, Vectors, unit
from library.proposals.topics import Topic, starters


class Centroids(NamedTuple):
    """The centroid of the starters' embeddings, and the directions that are measured from it."""

    centroid: Vectors  # what all topics have in common, which is being about books
    starters: Vectors
    stories: Vectors  # from fact towards fiction


def direction(model: SentenceModel, topic: Topic) -> Vectors:
    """The unit vector from the centroid of all starters to this topic's embedding."""
    if topic.broad:
        return centroids(model).stories * (1 if topic.story_or_fact == "story" else -1)
    return unit(
        _embed_topic(model, topic.starter or topic.names[0], topic.about, topic.cues) - centroids(model).centroid
    )


@lru_cache(maxsize=1)
def centroids(model: SentenceModel) -> Centroids:
    topics = [topic for topic in starters().values() if not topic.broad]
    embeddings = np.array([_embed_topic(model, topic.starter, topic.about, topic.cues) for topic in topics])
    story, fact = (
        embeddings[[topic.story_or_fact == side for topic in topics]].mean(axis=0) for side in ("story", "fact")
    )
    centroid = embeddings.mean(axis=0)
    return Centroids(centroid, unit(embeddings - centroid), unit(story - fact))


@lru_cache(maxsize=1024)
def _embed_topic(model: SentenceModel, name: str, about: str, cues: tuple[str, ...]) -> Vectors:
    sentences = [about, about, " ".join(cues)] if about else [f"A {name} novel", f"A book about {name}"]
    return unit(model.embed([f"A {name} book", *sentences]).sum(axis=0))
