"""Finds the tags that are likely to be spellings of one another. Start at `likely_duplicates`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import permutations
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from library import text
from library.index.snapshot import Snapshot
from library.index.writes import sort_label
from library.journal.copies import ProcessCopy
from library.journal.vocabulary import Kind, Pair, vocabulary_at
from library.models import Entry
from library.text import starters
from library.text.tags import TagCount, identity

# In shorter words one letter makes another word: Iran and Iraq.
SHORTEST_MISSPELT_WORD = 6
MOST_ENTRIES_CHECKED = 500
_SEPARATOR = re.compile(r"[\s_\-‐-―,.:;/()\[\]\"“”!?]+")
_POINT = re.compile(r"[.,](?<=\d.)(?=\d)|^\.(?=\w)")
_BETWEEN_NUMBERS = re.compile(r"[\s\-‐-―/](?<=\d[\s\S])[\s\-‐-―/]*(?=\d)")
_ROMAN_NUMERAL = re.compile("[ivxlcdm]+")
_PLURAL_ENDINGS = (("ies", "y"), ("ie", "y"), ("sses", "ss"), ("ches", "ch"), ("shes", "sh"), ("xes", "x"))
_SOUND_ALIKE = ("aeiouy", "csz", "ck")
_NOT_PLURAL = re.compile(r"(ss|us|is|ics|news)$")


class Duplicate(NamedTuple):
    keep: TagCount  # the more used
    other: TagCount
    reason: str


class _Seen(NamedTuple):
    by_initial: dict[str, set[str]]  # every spelling seen
    candidates: set[str]  # the identities of those that may be like some other


def likely_duplicates(snapshot: Snapshot) -> list[Duplicate]:
    """Pairs of tags that may be one, the surest kind first and then the most used."""
    tags = snapshot.describe(_candidates(snapshot)).values()
    by_use = sorted(tags, key=lambda each: (-each.books, sort_label(identity(each.tag))))
    vocabulary = vocabulary_at(snapshot)
    return _pairs(by_use, [*vocabulary.of_kind(Kind.DIFFERENT_TAGS), *vocabulary.of_kind(Kind.PARENT)], _words)


_seen = ProcessCopy[_Seen]()


def _candidates(snapshot: Snapshot) -> set[str]:
    """The tags that may be like some other. Only a new tag adds to them, and only those that start as it does."""

    def refresh(old: _Seen | None, since: int) -> _Seen:
        if old and snapshot.revision - since <= MOST_ENTRIES_CHECKED:
            spellings = _spelled(since)
        else:
            old, spellings = _Seen({}, set()), (tag.tag for tag in snapshot.all_tags())
        grown, synonyms = defaultdict[str, set[str]](set), {letters for group in _synonyms() for letters in group}
        candidates, words_of = set(old.candidates), cache(_words)
        for spelling in spellings:
            letters = "".join(words_of(spelling))
            if spelling not in old.by_initial.get(letters[:1], ()):
                grown[letters[:1]].add(spelling)
            if letters in synonyms or identity(spelling) in starters.by_identity():
                candidates.add(identity(spelling))
        for initial, group in grown.items():
            group |= old.by_initial.get(initial, set())
            pairs = _pairs([TagCount(spelling, 0) for spelling in group], [], words_of)
            candidates.update(identity(tag.tag) for pair in pairs for tag in (pair.keep, pair.other))
        return _Seen(old.by_initial | grown, candidates)

    return _seen.at(snapshot, refresh).candidates


@cache
def _synonyms() -> list[set[str]]:
    """The letters of each starter's English names."""
    return [{"".join(_words(name)) for name in starter.in_english} for starter in starters.every()]


def _spelled(since: int) -> Iterator[str]:
    """The tags that books were given after a revision, and the new spellings."""
    for tagging in Entry.objects.filter(revision__gt=since).values_list("tagging", flat=True):
        yield from (spelling for action in ("add", "inherit") for spelling, _ in tagging.get(action, ()))
        yield from tagging.get("respell", ())


def _pairs(tags: list[TagCount], decisions: list[Pair], words_of: Callable[[str], tuple[str, ...]]) -> list[Duplicate]:
    """Pairs up tags, which come with the most used first. They are compared within small groups, never all with all."""
    by_letters: dict[str, list[int]] = defaultdict(list)
    split = [words_of(tag.tag) for tag in tags]
    for place, words in enumerate(split):
        by_letters["".join(words)].append(place)
    by_letters.pop("", None)
    # Each group is then represented by its most used tag, under all of its members' ways to split the words.
    phrases = {split[place]: group[0] for group in by_letters.values() for place in group}

    heads = {place: group[0] for group in by_letters.values() for place in group}
    places = {identity(tags[place].tag): place for place in heads if decisions}
    decided: dict[int, set[int]] = defaultdict(set)
    # What was decided for one spelling holds for its group, whichever of them is the most used by now.
    decided_groups: dict[int, set[int]] = defaultdict(set)
    for pair in decisions:
        for one, other in permutations(places[tag] for tag in pair.key[1:]) if places.keys() >= pair.mentioned else ():
            decided[one].add(other)
            decided_groups[heads[one]].add(heads[other])
    # Other languages' names count only as they are spelled: romans is fiction, but Roman is not.
    translated = defaultdict[str, set[int]](set)
    for place, head in heads.items():
        if starter := starters.by_identity().get(identity(tags[place].tag)):
            translated[starter.name].add(head)
    synonyms = [
        sorted(translated[starter.name].union(by_letters[letters][0] for letters in group if letters in by_letters))
        for starter, group in zip(starters.every(), _synonyms(), strict=True)
    ]
    for group in synonyms:
        for place in group:
            decided_groups[place] |= _joined(place, group, decided_groups)

    found: dict[tuple[int, int], Duplicate] = {}
    for group in (group for group in by_letters.values() if len(group) > 1):
        settled = _joined(group[0], group, decided)
        found |= {(group[0], p): Duplicate(tags[group[0]], tags[p], "Same words") for p in group if p not in settled}
    for reason, pairs in (
        ("Abbreviation", _abbreviations(phrases)),
        ("Same meaning", [(group[0], place) for group in synonyms for place in group[1:]]),
        ("Near spelling", _near_spellings(phrases)),
    ):
        for first, second in sorted({(min(pair), max(pair)) for pair in pairs}):
            if first != second and second not in decided_groups[first]:
                found.setdefault((first, second), Duplicate(tags[first], tags[second], reason))
    return list(found.values())


def _joined(start: int, group: list[int], decided: dict[int, set[int]]) -> set[int]:
    """The members of a group that decisions within it join to one of them, and that one.

    A group is offered as its most used tag beside each other one. Once a and b, and a and c, are dismissed, b and c
    must not come up when b becomes the most used.
    """
    found, pending = {start}, [start]
    while pending:
        new = decided.get(pending.pop(), set()).intersection(group) - found
        found |= new
        pending += new
    return found


@lru_cache(maxsize=8192)
def _words(spelling: str) -> tuple[str, ...]:
    """Splits a tag into words without case, accents or plurals.

    Separators go. Symbols stay, and so does what stands between two digits.
    """
    plain = text.plain(text.normalized("NFC", spelling)).replace("'", "").replace("&", " and ")
    plain = _BETWEEN_NUMBERS.sub("~", _POINT.sub("·", plain))
    return tuple(map(_singular, filter(None, _SEPARATOR.split(plain))))


@lru_cache(maxsize=8192)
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
                if len(words[a]) >= SHORTEST_MISSPELT_WORD and _is_a_typo(words[a], words[b]):
                    yield group[words[a]], group[words[b]]


def _is_a_typo(one: str, other: str) -> bool:
    """Whether two words, one edit apart, look like a typing mistake. Iceland and Ireland do not.

    A typo is a letter dropped, two swapped, or one put for another that sounds like it.
    """
    if one.startswith(other) or other.startswith(one):  # An ending makes another word: India and Indian.
        return False
    differing = [{a, b} for a, b in zip(one, other, strict=False) if a != b]
    return len(one) != len(other) or len(differing) == 2 or any(differing[0] <= set(group) for group in _SOUND_ALIKE)
