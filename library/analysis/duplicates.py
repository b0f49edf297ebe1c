"""Tags that are likely to be spellings of one another."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from library import text
from library.index.snapshot import Snapshot
from library.journal.vocabulary import Kind, vocabulary_at
from library.tags import TagCount, identity

# In shorter words one letter makes another word: Iran and Iraq.
SHORTEST_MISSPELT_WORD = 6
_SEPARATOR = re.compile(r"[\s_\-‐-―,.:;/()\[\]\"“”!?]+")
_ROMAN_NUMERAL = re.compile("[ivxlcdm]+")
_PLURAL_ENDINGS = (("ies", "y"), ("ie", "y"), ("sses", "ss"), ("ches", "ch"), ("shes", "sh"), ("xes", "x"))
_SOUND_ALIKE = ("aeiouy", "csz", "ck")
_NOT_PLURAL = re.compile(r"(ss|us|is|ics|news)$")


class Duplicate(NamedTuple):
    keep: TagCount  # the more used
    other: TagCount
    reason: str


def likely_duplicates(snapshot: Snapshot) -> list[Duplicate]:
    """Pairs of tags that may be one, the surest kind first and then the most used.

    Tags are compared only within small groups, never all with all.
    """
    tags = snapshot.all_tags()
    vocabulary = vocabulary_at(snapshot)
    decided = {frozenset(p.key[1:]) for kind in (Kind.DISTINCT, Kind.PARENT) for p in vocabulary.of_kind(kind)}
    by_letters: dict[str, list[int]] = defaultdict(list)
    for place, tag in enumerate(tags):
        by_letters["".join(_words(tag.tag))].append(place)
    by_letters.pop("", None)
    # Each group is then represented by its most used tag, under all of its members' ways to split the words.
    phrases = {_words(tags[place].tag): group[0] for group in by_letters.values() for place in group}

    found = []
    for reason, pairs in (
        ("Same words", [(group[0], place) for group in by_letters.values() for place in group[1:]]),
        ("Abbreviation", _abbreviations(phrases)),
        ("Near spelling", _near_spellings(phrases)),
    ):
        for first, second in sorted({(min(pair), max(pair)) for pair in pairs}):
            if first != second and frozenset(identity(tags[place].tag) for place in (first, second)) not in decided:
                found.append(Duplicate(tags[first], tags[second], reason))
    return found


@lru_cache(maxsize=100_000)
def _words(spelling: str) -> tuple[str, ...]:
    """Splits a tag into words without case, accents or plurals.

    Separators go. Symbols stay, and so does what stands between two digits.
    """
    plain = text.plain(text.normalized("NFC", spelling)).replace("'", "").replace("&", " and ")
    plain = re.sub(r"(?<=\d)[\s\-‐-―/]+(?=\d)", "~", re.sub(r"(?<=\d)[.,](?=\d)|^\.(?=\w)", "·", plain))
    return tuple(_singular(word) for word in _SEPARATOR.split(plain) if word)


def _singular(word: str) -> str:
    if len(word) < 4 or not word.isalpha() or _NOT_PLURAL.search(word):
        return word
    for ending, singular in _PLURAL_ENDINGS:
        if word.endswith(ending):
            return word.removesuffix(ending) + singular
    return word.removesuffix("s")


def _abbreviations(phrases: dict[tuple[str, ...], int]) -> Iterator[tuple[int, int]]:
    """Pairs of two-word tags in which one cuts both words short, as sci-fi does science fiction."""
    by_start = defaultdict(list)
    for phrase in phrases:
        if len(phrase) == 2 and all(word.isalpha() and len(word) > 1 for word in phrase):
            by_start[phrase[0][:3], phrase[1][:2]].append(phrase)
    for group in by_start.values():
        for short in (phrase for phrase in group if max(map(len, phrase)) <= 4):
            for full in group:
                if all(b.startswith(a) and len(b) > len(a) + 1 for a, b in zip(short, full, strict=True)):
                    yield phrases[short], phrases[full]


def _near_spellings(phrases: dict[tuple[str, ...], int]) -> Iterator[tuple[int, int]]:
    """Pairs of tags that differ by one letter in one word, which is not its first letter or part of a number."""
    groups: dict[tuple[object, ...], dict[str, int]] = defaultdict(dict)
    for phrase, place in phrases.items():
        for i, word in enumerate(phrase):
            if len(word) >= SHORTEST_MISSPELT_WORD - 1 and word.isalpha() and not _ROMAN_NUMERAL.fullmatch(word):
                groups[phrase[:i], word[0], phrase[i + 1 :]][word] = place
    for group in groups.values():
        if len(group) > 1:
            words = list(group)
            distances = process.cdist(words, words, scorer=OSA.distance, score_cutoff=1, dtype="uint8")
            for a, b in zip(*(distances == 1).nonzero(), strict=True):
                if len(words[a]) >= SHORTEST_MISSPELT_WORD and _is_a_slip(words[a], words[b]):
                    yield group[words[a]], group[words[b]]


def _is_a_slip(one: str, other: str) -> bool:
    """Whether two words, one edit apart, look like a typing mistake. Iceland and Ireland do not.

    A slip is a letter dropped, two swapped, or one put for another that sounds like it.
    """
    if one.startswith(other) or other.startswith(one):  # An ending makes another word: India and Indian.
        return False
    differing = [{a, b} for a, b in zip(one, other, strict=False) if a != b]
    return len(one) != len(other) or len(differing) == 2 or any(differing[0] <= set(group) for group in _SOUND_ALIKE)
