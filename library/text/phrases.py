"""What a search's words match. The word index, rules and reviews all go by this.

People leave out apostrophes, hyphens and the dots of initials. So a text is stored in each form that it may be typed
in, and a search matches if one of its own forms is found within one of those:

    Spider-Man & Me   is stored as   spider man me | spider man and me | spiderman and me

After changing what is stored, raise `EDITION` in library.search.word_index.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from library import text

# Stands between stored forms, and between the items of a list. The index takes it for a word, so no phrase spans it.
BREAK = " | "
# A longer text is stored once, and in its other forms only for this many words around each place where they differ.
LONGEST_REPEATED = 500
WORDS_AROUND = 3

Phrase = tuple[str, ...]  # words, of which the last may end in "*"

_LETTER = f"[^\\W\\d_{text.UNSPACED}]"
# Each applies to the result of the one before, and gives another form if it changes anything.
# They start with the mark and then look behind, since `re` finds a first character quickly.
_RESPELLINGS = [
    (re.compile("&"), " and "),
    (re.compile(rf"\.(?<=(?<![\w']){_LETTER}\.) ?(?={_LETTER}(?![\w']))"), ""),  # J. R. R.
    (re.compile(r"'(?<=\w')(?=\w)(?!s\b)"), ""),  # O'Brien, even in O'Brien's
    (re.compile(r"[-.](?:(?<=[^\W\d].)(?=\w)|(?<=\d.)(?=[^\W\d]))"), ""),  # Catch-22 and Node.js, but not 1914-18
    (re.compile(r"'(?<=\w')(?=s\b)"), ""),
]
_MAY_BE_RESPELLED = re.compile(r"[-'.&](?:\w|(?<=&)|(?<=\b\w\.) \w\b)")
_BARE_INITIAL = re.compile(r" (?<=\b[A-Z] )(?=[A-Z]\b)")  # J R R Tolkien
_HANGUL = re.compile(f"[{text.HANGUL}]")
_PARTICLE = re.compile(r"(\w*?[가-힣])(에서는|에서|에게|부터|까지|처럼|으로|[이은을과가는를와로의에도])\b")
_AFTER_A_CONSONANT, _AFTER_A_VOWEL = ("이", "은", "을", "과", "으로"), ("가", "는", "를", "와")
# Long text, in pieces that `text.folded` accepts, cut between words where it has any.
_PIECE = re.compile(rf".{{1,{text.LONGEST_LINE}}}(?!\S)|.{{{text.LONGEST_LINE}}}", re.DOTALL)
_ENDS_IN_A_STAR = re.compile(r"[^\s*]\*$")


def index_forms(value: str | list[str]) -> str:
    """Gives a field's words in all their forms, as the word index reads them."""
    if not value:
        return ""
    if isinstance(value, list):
        return BREAK.join(filter(None, map(_item_forms, value)))
    if len(value) <= LONGEST_REPEATED:
        return BREAK.join(_forms(text.folded(value)))
    folded = "".join(map(text.folded, _PIECE.findall(value)))
    others = (form for excerpt in _excerpts(folded) for form in _forms(excerpt)[1:])
    return BREAK.join(filter(None, dict.fromkeys([" ".join(text.split(folded)), *others])))


def as_written(stored_words: str) -> str:
    """Gives the first form of a stored line or text, which has each of its words once and in order."""
    return stored_words.partition(BREAK)[0]


def query_forms(typed: str) -> tuple[Phrase, ...]:
    """Gives the forms of a search's text, or none if it has no words."""
    folded = text.folded(typed)
    if not text.split(folded):
        return ()
    star = "*" if _ENDS_IN_A_STAR.search(folded) else ""
    # One syllable is too little to go by: 정의 is a word, more often than it is 정 and a particle.
    return tuple(tuple(f"{form}{star}".split()) for form in _forms(folded, shortest_stem=2))


def required_substrings(phrase: Phrase, in_a_row: bool) -> list[str]:
    """Gives the strings that one stored form, with a space at each end, has if it matches."""
    parts = [" ".join(phrase)] if in_a_row else dict.fromkeys(phrase)
    return [f" {part[:-1]}" if part.endswith("*") else f" {part} " for part in parts]


def matches(stored_words: str, wanted: list[str]) -> bool:
    """Whether one of the stored forms has all these substrings."""
    padded = f" {stored_words} "
    return wanted[0] in padded and (
        len(wanted) == 1 or any(all(part in form for part in wanted) for form in padded.split(BREAK.strip()))
    )


@lru_cache(maxsize=4096)  # Authors and subjects recur throughout an import.
def _item_forms(item: str) -> str:
    return index_forms(_BARE_INITIAL.sub(". ", item))


def _forms(folded: str, shortest_stem: int = 1) -> list[str]:
    spellings = [folded]
    if _MAY_BE_RESPELLED.search(folded):
        for pattern, replacement in _RESPELLINGS:
            if (respelled := pattern.sub(replacement, spellings[-1])) != spellings[-1]:
                spellings.append(respelled)
    forms = [" ".join(text.split(spelling)) for spelling in spellings]
    if not folded.isascii() and _HANGUL.search(folded):
        forms.append(" ".join(_without_particle(word, shortest_stem) for word in forms[0].split()))
    return list(dict.fromkeys(forms)) if forms[0] else []


def _without_particle(word: str, shortest_stem: int) -> str:
    """Takes the ending off a Korean noun: 소년이 is 소년. 나이 stays, since that particle never follows a vowel."""
    if not (match := _PARTICLE.fullmatch(word)) or len(match[1]) < shortest_stem:
        return word
    ends_in_a_vowel = (ord(match[1][-1]) - ord("가")) % 28 == 0
    return word if match[2] in (_AFTER_A_CONSONANT if ends_in_a_vowel else _AFTER_A_VOWEL) else match[1]


def _excerpts(folded: str) -> Iterator[str]:
    """Gives the parts of a long text that may have other forms."""
    if not folded.isascii() and _HANGUL.search(folded):
        yield folded
        return
    spaced = " ".join(folded.split())
    words = spaced.split(" ")
    start = end = place = counted = 0
    for mark in _MAY_BE_RESPELLED.finditer(spaced):
        place += spaced.count(" ", counted, mark.end())
        counted = mark.end()
        if place - WORDS_AROUND > end:
            yield " ".join(words[start:end])
            start = place - WORDS_AROUND - 1
        end = place + WORDS_AROUND + 1
    yield " ".join(words[start:end])
