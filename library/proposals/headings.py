"""Scores how strongly a *heading*, which is one of a book's subjects or other tags, indicates a topic."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from library.proposals.topics import Topic, starters

if TYPE_CHECKING:  # It imports scipy, which a book's page does without.
    from library.proposals.feature_tables import Features, FeatureTable

MOST_TOPICS_REMEMBERED = 160
SIGN = 0.4
_STORY = re.compile(r"(?<!non )\b(?:fiction|novels?|stories)\b(?!.* criticism)")
# Besides the starters' names, phrases in which a name means something else.
_IDIOMS = ("history and criticism", "christian science", "language arts", "art of")


def weights_for_topic(topic: Topic, table: "FeatureTable") -> dict[int, float]:
    """The table's headings that suggest the topic, by number, each with its `weight`."""
    return _finder(table.features)(topic)


@lru_cache(maxsize=2)  # the subjects and the tags
def _finder(features: "Features") -> Callable[[Topic], dict[int, float]]:
    @lru_cache(maxsize=MOST_TOPICS_REMEMBERED)
    def find(topic: Topic) -> dict[int, float]:
        numbers = {number for phrase in (*topic.names, *topic.signs) for number in features.containing(phrase)}
        return {number: found for number in sorted(numbers) if (found := weight(topic, features.names[number]))}

    return find


def weights_for_fiction(table: "FeatureTable") -> dict[int, float]:
    """The headings that say that a book is fiction, with their weights."""
    return weights_for_topic(starters()["fiction"], table)


def weight(topic: Topic, heading: str) -> float:
    """1 for a heading that names the topic, less for a sign of it, and 0 for "Science fiction" under science."""
    if topic.story_or_fact == "fact" and _STORY.search(heading):
        return 0
    padded = f" {heading} "
    for longer in _longer_phrases(topic):
        padded = padded.replace(f" {longer} ", " | ")
    if any(f" {name} " in padded for name in topic.names):
        return 1
    return SIGN if any(f" {sign} " in padded for sign in topic.signs) else 0


@lru_cache(maxsize=512)
def _longer_phrases(topic: Topic) -> list[str]:
    """The known phrases that contain one of the topic's, but belong to another topic."""
    own = {*topic.names, *topic.signs}
    return [other for other in _known_phrases() if other not in own and any(f" {o} " in f" {other} " for o in own)]


@cache
def _known_phrases() -> list[str]:
    return sorted({*_IDIOMS, *(name for starter in starters().values() for name in starter.names)})
