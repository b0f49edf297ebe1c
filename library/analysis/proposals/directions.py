"""Where topics lie for the sentence model."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from library.analysis.evidence.sentences import SentenceModel, Vectors, unit
from library.analysis.proposals.topics import Topic, starters


class Compass(NamedTuple):
    middle: Vectors  # what all topics have in common, which is being about books
    starters: Vectors
    stories: Vectors  # from fact towards fiction


def direction(model: SentenceModel, topic: Topic) -> Vectors:
    """What sets the topic apart from the others."""
    if topic.broad:
        return compass(model).stories * (1 if topic.told == "story" else -1)
    return unit(_place(model, topic.starter or topic.names[0], topic.about) - compass(model).middle)


@lru_cache(maxsize=1)
def compass(model: SentenceModel) -> Compass:
    topics = [topic for topic in starters().values() if not topic.broad]
    places = np.array([_place(model, topic.starter, topic.about) for topic in topics])
    story, fact = (places[[topic.told == told for topic in topics]].mean(axis=0) for told in ("story", "fact"))
    middle = places.mean(axis=0)
    return Compass(middle, unit(places - middle), unit(story - fact))


@lru_cache(maxsize=1024)
def _place(model: SentenceModel, name: str, about: str) -> Vectors:
    sentences = [about, about] if about else [f"A {name} novel", f"A book about {name}"]
    return unit(model.read([f"A {name} book", *sentences]).sum(axis=0))
