"""Is this the same title, or the same person? Imports, look-ups and the page of duplicates all ask here.

Start with `Strictness`, then `same_title` and `same_person`.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

from library import text
from library.text.untitled import is_untitled


class Strictness(IntEnum):
    """How far two spellings may differ. Each degree allows all that those above it do.

                 Ursula K. Le Guin may be    The Dispossessed may be
    EXACT        LE GUIN, Ursula K           the  dispossessed
    SAFE         Ursula Le Guin
    LIKELY       U. Le Guin                  Dispossessed: A Novel (Hainish Cycle, #6)
    POSSIBLE     Guin                        The Dispossessed: Anarres

    At none is Dumas père Dumas fils, or "Works, Vol. 1" "Works, Vol. 2".
    """

    EXACT = auto()
    SAFE = auto()  # enough to merge two books unasked, as an import does
    LIKELY = auto()  # enough to fill a book's empty fields, as a look-up does
    POSSIBLE = auto()  # enough to ask a person, or where an ISBN agrees too


def differ(one: object, other: object) -> bool:
    """Whether both are known, and are not the same."""
    return one != other and all(each or each == 0 for each in (one, other))


# People

_LONGEST_NAME = 1000
_NON_NAMES = "anon, anonymous, n a, unknown, unknown author, unknown authors, various, various author, various authors"
_NOBODY = {frozenset(name.split()) for name in ["", *_NON_NAMES.split(", ")]}
_GENERATION = re.compile(r"(?<=[ ,(])([js]n?r|ii|iii|iv|pere|fils)\.?(?= *(?:[,()\[]|$))")
_RANK_OR_ROLE = re.compile(r"^(?:sir|dr)\b|[ ,](?:sir|dr|ph\.? ?d|et al|ed\.|eds|editor)\.?(?= *(?:[,(\[]|$))")
_BRACKETS_OR_NUMBER = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\d+")
_BETWEEN_NAMES = re.compile(r"[\s./&-]+")


class Person(NamedTuple):
    """A name's parts, folded. "Dumas, Alexandre, père, 1802-1870" is as "Alexandre Dumas père (1802-1870)"."""

    given: tuple[str, ...]
    surname: str  # its last word
    generation: str  # "jr" or "fils"
    born: str  # the first number
    remark: str  # what stands in brackets or after a second comma

    @staticmethod
    @lru_cache(maxsize=16_384)  # Authors recur throughout an import.
    def of(written: str) -> "Person | None":
        """Reads a name in either order. "Anonymous" and the like are no one."""
        name = text.folded(written[:_LONGEST_NAME])
        generation = found[1].replace("nr", "r") if (found := _GENERATION.search(name)) else ""
        name = _RANK_OR_ROLE.sub("", _GENERATION.sub("", name) if generation else name)
        asides = _BRACKETS_OR_NUMBER.findall(name)
        parts = filter(str.strip, (_BRACKETS_OR_NUMBER.sub("", name) if asides else name).split(","))
        family, given, *rest = *parts, "", ""
        words = [word for part in _BETWEEN_NAMES.split(f"{given} {family}") if (word := "".join(text.split(part)))]
        if frozenset(words) in _NOBODY:
            return None
        remarks = text.split(" ".join([*asides, *rest]))
        born = next(filter(str.isdecimal, remarks), "")
        return Person(tuple(words[:-1]), words[-1], generation, born, "".join(filter(str.isalpha, remarks)))

    @property
    def letters(self) -> str:
        return "".join(self.given) + self.surname

    @property
    def words(self) -> set[str]:
        return set(text.split(" ".join([*self.given, self.surname])))

    @property
    def short_name(self) -> list[str]:
        """The name without its middle initials. One that starts with an initial needs them all."""
        names = [*self.given, self.surname]
        if not self.given or _is_initial(self.given[0]):
            return names
        return [*(name for name in self.given if not _is_initial(name)), self.surname]

    def is_same_as(self, other: "Person", strictness: Strictness) -> bool:
        if differ(self.generation, other.generation) or differ(self.born, other.born):
            return False
        if strictness is Strictness.EXACT:
            return self.letters == other.letters and self[2:] == other[2:]
        if strictness is Strictness.SAFE:
            is_alike = self.generation == other.generation and not differ(self.remark, other.remark)
            return is_alike and self._differs_at_most_in_middle_initials(other)
        if self._differs_at_most_in_middle_initials(other):
            return True
        names_agree = self.surname == other.surname and _given_names_agree(self.given, other.given)
        if strictness is Strictness.LIKELY:
            return names_agree and bool(self.given and other.given)
        return names_agree or self.words == other.words

    def _differs_at_most_in_middle_initials(self, other: "Person") -> bool:
        """Whether the names are equal, or one has middle initials and the other none."""
        mine, theirs = self.letters, other.letters
        return mine == theirs or "".join(self.short_name) == theirs or "".join(other.short_name) == mine


def same_person(one: str, other: str, strictness: Strictness) -> bool:
    mine, theirs = Person.of(one), Person.of(other)
    if mine and theirs:
        return mine.is_same_as(theirs, strictness)
    return text.compact(one) == text.compact(other)


def same_people(some: Sequence[str], others: Sequence[str], strictness: Strictness) -> bool:
    """Whether two books have the same authors, in any order."""
    left = list(others)
    for name in some:
        if (match := next((other for other in left if same_person(name, other, strictness)), None)) is None:
            return False
        left.remove(match)
    return not left


def _is_initial(name: str) -> bool:
    return len(name) == 1 and name.islower()  # A Chinese character is a whole name.


def _given_names_agree(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether they agree as far as both go, taking an initial for any name that it starts."""
    while one[1:] and other[1:] and one[-1] == other[-1] and not _is_initial(one[-1]):
        one, other = one[:-1], other[:-1]  # the "Le" of "Le Guin"
    is_run_together = "".join(one) == "".join(other)
    return is_run_together or all(a in (b, b[0]) or b == a[0] for a, b in zip(one, other, strict=False))


# Titles

_BRACKETED = re.compile(r"[(\[（][^()\[\]（）]*[)\]）]")
# Goodreads' "(Discworld, #3)". A range, as in "#1-3", stays: that is a box set.
_SERIES = re.compile(r"\s\((?:[^()#]|\([^()#]*\))*#\d+(?:\.\d+)?(?:;[^()]*)?\)(?=$|: )")
# A subtitle that describes the book, where another might name a volume, as in "Mistborn: Secret History".
_DESCRIPTIVE = re.compile(r"an? (?:novel|novella|memoir|biography|life|history)|(?:an?|how|why|what)(?: \S+){3,}")
_ARTICLES = ("a", "an", "the")
_FILLERS = {*_ARTICLES, "and", "book", "part", "vol", "volume"}
_BETWEEN_PARTS = re.compile(r"[:;,/=—–：，]|[.!?]\s|\s-+\s")
_NUMERALS = {
    word: str(number)
    for words in (
        "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx",
        "one two three four five six seven eight nine ten eleven twelve",
    )
    for number, word in enumerate(words.split(), 1)
}
_BEFORE_A_SUBTITLE = re.compile(r"[:;=—：]|\s[-–/]+\s|--|,\s+or\b")
_OF_HOW_MANY = re.compile(r"[(\[]of \w+[)\]]", re.IGNORECASE)
_EDITION = re.compile(r"\b(?:edition|edn?|édition|auflage|ausgabe|edición)\b", re.IGNORECASE)
_VOLUME = re.compile(r"\b(?:vols?|volumes?|volumen|parts?|partie|parte|tom[eo]|band|teil|deel|osa)\b", re.IGNORECASE)
_ORDINAL = re.compile(r"first|second|third|(?:four|fif|six|seven|eigh|nin|ten)th|\d+(?:st|nd|rd|th)")
_NO_TITLE = re.compile(r"|untitled|unknown|unknowntitle|notitle|title|none|na|tbd|tba|isbn|sanstitre|ohnetitel")


def same_title(one: str, other: str, strictness: Strictness) -> bool:
    if text.compact(one) == text.compact(other):
        return bool(one)
    if strictness <= Strictness.SAFE:
        return False
    if not (_is_reworded(one, other) or (strictness is Strictness.POSSIBLE and _has_only_more_parts(one, other))):
        return False
    numbers, other_numbers = (set(filter(str.isdecimal, _title_words(title))) for title in (one, other))
    return numbers <= other_numbers or other_numbers <= numbers


def without_series(title: str) -> str:
    """Turns "Mort (Discworld, #4)" into "Mort"."""
    return _SERIES.sub("", title)


def _is_reworded(one: str, other: str) -> bool:
    """Whether they differ only in punctuation, an article, a series, or a subtitle that merely describes."""
    (mine, my_main), (theirs, their_main) = _whole_and_main(one), _whole_and_main(other)
    return bool(mine) and (mine in (theirs, their_main) or my_main == theirs)


def _whole_and_main(written: str) -> tuple[str, str]:
    title = without_series(written)
    main, _, subtitle = title.partition(":")
    return _letters(title), _letters(main if _DESCRIPTIVE.fullmatch(" ".join(text.words(subtitle))) else title)


def _letters(title: str) -> str:
    words = text.words(title.replace("&", " and ").replace("+", " plus ").replace("#", " sharp "))
    return "".join(words[1:] if words[1:] and words[0] in _ARTICLES else words)


def _has_only_more_parts(one: str, other: str) -> bool:
    """Whether one title adds a subtitle or something in brackets to the other. "Dune Messiah" adds neither."""
    fewer, more = sorted((_parts(one), _parts(other)), key=len)
    return bool(fewer) and (set(fewer) <= set(more) or "".join(fewer) == "".join(more))


def _parts(title: str) -> list[str]:
    """The main title and each subtitle, without spaces."""
    parts = _BETWEEN_PARTS.split(_BRACKETED.sub(":", title).strip(": ") or title)
    return [joined for part in parts if (joined := "".join(_title_words(part)))]


def _title_words(written: str) -> list[str]:
    """The words that tell titles apart, with numbers as digits."""
    return [_NUMERALS.get(word, word.lstrip("0") or word) for word in text.words(written) if word not in _FILLERS]


class Title(NamedTuple):
    """A title's parts.

    "Dune: A Novel, Part 2 (Dune, #1) (Ace)" is the work "dune 2", in place 1, with a subtitle and a remark.
    """

    work: str  # the main title and the numbers of its volume; empty if this is no real title
    numbers: tuple[str, ...]
    subtitle: str
    remarks: frozenset[str]
    edition: str
    place: str  # in a series

    @classmethod
    def of(cls, written: str) -> "Title":
        written = _OF_HOW_MANY.sub("", written)
        bare = _BRACKETED.sub(" ", written).strip()
        main, *later = _BEFORE_A_SUBTITLE.split(bare or written)
        words = _title_words(main)
        name, numbers = "".join(word for word in words if not word.isdecimal()), [*filter(str.isdecimal, words)]
        subtitle, remarks, edition, place = [], set(), "", ""
        for part in [*later, *(_BRACKETED.findall(written) if bare else ())]:
            words = _title_words(part)
            found = [word for word in words if word.isdecimal() or _ORDINAL.fullmatch(word)]
            if _EDITION.search(part) and not _VOLUME.search(part):
                edition += "".join(words)
            elif part in later:
                numbers += found or ["".join(words)] * bool(_VOLUME.search(part))
                subtitle += [word for word in words if word not in found and word != "or"]
            elif found and ("#" in part or (len(found) < len(words) and not _VOLUME.search(part))):
                place = " ".join(found)
            elif found or _VOLUME.search(part):
                numbers += found or ["".join(words)]
            else:
                remarks.add("".join(words))
        is_real = not _NO_TITLE.fullmatch(name) or (not name and 0 < len("".join(numbers)) < 9)  # "1984", but no ISBN
        work = " ".join([name, *numbers]) if is_real and not is_untitled(written) else ""
        return cls(work, tuple(numbers), "".join(subtitle), frozenset(remarks), edition, place)


# Titles and authors together

MOST_AUTHORS = 5


@dataclass(frozen=True, slots=True)
class Citation:
    """What names a book, whichever edition it is."""

    written_title: str
    title: Title
    people: list[Person]
    series: str
    series_number: float | None

    @classmethod
    def of(cls, title: str, authors: Sequence[str], series: str, series_number: float | None) -> "Citation":
        people = list(filter(None, map(Person.of, authors[:MOST_AUTHORS])))
        return cls(title, Title.of(title), people, text.caseless(series), series_number)

    def is_another_volume_than(self, other: "Citation") -> bool:
        if self.title.numbers != other.title.numbers or differ(self.title.place, other.title.place):
            return True
        return not differ(self.series, other.series) and differ(self.series_number, other.series_number)

    def may_be(self, other: "Citation", *, but_for_a_subtitle: bool) -> bool:
        """Whether the two may be one book. A subtitle may name another, as in "Mistborn: Secret History"."""
        mine, theirs = self.title, other.title
        if mine.work != theirs.work or self.is_another_volume_than(other) or differ(mine.subtitle, theirs.subtitle):
            return False
        if not (self.people and other.people):
            return mine.subtitle == theirs.subtitle
        # Not just any author: two books can share a translator.
        shares_an_author = self._names(other.people[0]) or other._names(self.people[0])
        return shares_an_author and (but_for_a_subtitle or mine.subtitle == theirs.subtitle)

    def _names(self, person: Person) -> bool:
        return any(person.is_same_as(each, Strictness.POSSIBLE) for each in self.people)


def name_key(title: str, authors: Iterable[str]) -> int:
    """A number to look books up by. Those whose titles and authors are the same at SAFE have the same one.

    So do a few others, such as John and Jane Smith's "Poems": ask `same_people` of the books that it finds.
    Changing it takes a new word_index.EDITION.
    """
    joined = "\n".join([text.compact(title), *sorted(map(_ends_of_name, authors))])
    return int.from_bytes(blake2b(joined.encode(), digest_size=8).digest(), signed=True)


@text.cached
def _ends_of_name(name: str) -> str:
    """Letters that no middle initial or space changes: "uuin" for Ursula K. Le Guin and Ursula LeGuin."""
    letters = "".join(person.short_name) if (person := Person.of(name)) else ""
    return letters[:1] + letters[-3:]
