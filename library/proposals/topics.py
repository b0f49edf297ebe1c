"""What a tag is taken to mean, and which tags are worth proposing."""

import re
import tomllib
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path

from library.index.snapshot import Snapshot
from library.journal.origins import guessed
from library.journal.vocabulary import Vocabulary, vocabulary_at
from library.proposals.features import phrase
from library.text import starters as known_by_name
from library.text import tags

MOST_OWN_TAGS_OFFERED = 200
_FILLER = re.compile(r"^(?:books?|novels?|stories) (?:about|on|with|set in) (?:the |an? )?(?=.)|(?<=.) books$")
OTHER_SIDE = {"story": "fact", "fact": "story"}


@dataclass(frozen=True)
class Topic:
    """A tag, with what starters.toml says of it. A tag that is not there has only its name."""

    tag: str
    starter: str = ""
    also: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    signs: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    about: str = ""
    story_or_fact: str = ""
    side: str = ""  # `story_or_fact`, for a form or genre. A novel may be about travel, but is no memoir.
    bias: float = 0
    broad: bool = False
    names: tuple[str, ...] = ()  # the phrases that surely point to it

    @property
    def identity(self) -> str:
        return tags.identity(self.tag)


@cache
def starters() -> dict[str, Topic]:
    listed = tomllib.loads(Path(__file__).with_name("starters.toml").read_text("utf-8"))
    found = {}
    for name, group, in_english, spellings in known_by_name.every():
        given = listed[name]
        lists = {key: tuple(map(phrase, given.get(key, ()))) for key in ("kinds", "signs")}
        lists["cues"] = tuple(given.get("cues", "").split())
        side = given.get("story_or_fact", "") if group in ("Form", "Genre") else ""
        found[name] = Topic(name, name, side=side, **given | lists | {"also": in_english, "spellings": spellings})
    for name, topic in found.items():
        covered = [other for other in found.values() if topic.broad and other.story_or_fact == topic.story_or_fact]
        names = [phrase(each) for other in [topic, *covered] for each in (*other.also, *other.kinds)]
        found[name] = replace(topic, names=tuple(dict.fromkeys(names)))
    return found


def topic_for(snapshot: Snapshot, typed: str) -> Topic:
    """The topic of any tag, spelled as the catalogue spells it. It need not exist yet."""
    vocabulary = vocabulary_at(snapshot)
    name = vocabulary.spelling(tags.clean(typed))
    tag = tags.identity(name)
    known = snapshot.describe([tag]).get(tag)
    return _spelled_topic(vocabulary, known.tag if known else vocabulary.spellings.get(tag, name))


def proposable_topic(snapshot: Snapshot, typed: str) -> Topic:
    """Like `topic_for`, but refuses a status, a private tag or a blocked one."""
    topic = topic_for(snapshot, typed)
    vocabulary_at(snapshot).check_proposable(topic.tag)
    return topic


def is_proposed(vocabulary: Vocabulary, tag: str) -> bool:
    """Whether the tag of this identity is in a proposed group, and not blocked."""
    group = vocabulary.groups.get(vocabulary.group_of.get(tag, ""))
    return bool(group and group.is_proposed) and not vocabulary.is_blocked(tag)


def starter_of(vocabulary: Vocabulary, tag: str) -> Topic | None:
    """The starter that the tag of this identity is, by its own name or by an alias."""
    return _starters_by_spelling().get(tag) or _starters_by_alias(vocabulary).get(tag)


@lru_cache(maxsize=1)
def _starters_by_alias(vocabulary: Vocabulary) -> dict[str, Topic]:
    known = _starters_by_spelling()
    return {pair.key[2]: known[alias] for alias, pair in reversed(vocabulary.aliases.items()) if alias in known}


@lru_cache(maxsize=512)
def _spelled_topic(vocabulary: Vocabulary, name: str) -> Topic:
    tag = tags.identity(name)
    aliases = [pair.source for pair in vocabulary.aliases.values() if tags.identity(pair.target) == tag]
    words = _FILLER.sub("", phrase(name))
    starter = starter_of(vocabulary, tag) or _starters_by_spelling().get(words)
    own = [words, *_singular_or_plural(words)]
    if not starter:
        return Topic(name, names=tuple(dict.fromkeys([*own, *map(phrase, aliases[:10])])))
    return replace(starter, tag=name, names=tuple(dict.fromkeys([*starter.names, own[0]])))


def worth_offering(snapshot: Snapshot) -> list[Topic]:
    """The starters, each under the owner's name for it, and the owner's other tags, as far as they are proposed."""
    vocabulary = vocabulary_at(snapshot)
    leads_to, guesses = _resolved_starters(vocabulary), guessed(snapshot)
    own = [tag for tag in vocabulary.group_links if is_proposed(vocabulary, tag) and not starter_of(vocabulary, tag)]
    known = snapshot.describe({*leads_to.values(), *own})
    given = Counter({tag: each.books - len(guesses.get(tag, ())) for tag, each in known.items()})
    own = sorted(own, key=lambda tag: (-given[tag], tag))[:MOST_OWN_TAGS_OFFERED]
    topics = []
    for starter in starters().values():
        meant = [leads_to[spelling] for spelling in starter.spellings]
        if in_use := [known[tag] for tag in meant if tag in known]:
            topics.append(max(in_use, key=lambda tag: tag.books).tag)
        elif linked := [vocabulary.spellings[tag] for tag in meant if tag in vocabulary.spellings]:
            topics.append(linked[0])
        elif vocabulary.blocked.keys().isdisjoint(meant):
            topics.append(starter.tag)
    names = [*topics, *(known[tag].tag if tag in known else vocabulary.group_links[tag].source for tag in own)]
    offered = {topic.identity: topic for topic in (_spelled_topic(vocabulary, name) for name in names)}
    return [topic for tag, topic in offered.items() if is_proposed(vocabulary, tag)]


@lru_cache(maxsize=1)
def _resolved_starters(vocabulary: Vocabulary) -> dict[str, str]:
    """The tag that each spelling of a starter leads to."""
    return {spelling: vocabulary.resolve(spelling) for spelling in _starters_by_spelling()}


@cache
def _starters_by_spelling() -> dict[str, Topic]:
    return {spelling: starter for starter in starters().values() for spelling in starter.spellings}


def _singular_or_plural(words: str) -> list[str]:
    """An English plural's singular, or the other way round."""
    if len(words) < 4 or not words.isascii():
        return []
    if words.endswith("ies"):
        return [f"{words[:-3]}y"]
    return [words[:-1] if words.endswith("s") else f"{words[:-1]}ies" if words.endswith("y") else f"{words}s"]
