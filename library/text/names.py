"""Takes titles and people's names apart, so that two spellings of one can be compared."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from library import text
from library.text.untitled import is_untitled

_STAND_INS = "anon, anonymous, n a, unknown, unknown author, unknown authors, various, various author, various authors"
_NOBODY = {frozenset(name.split()) for name in ["", *_STAND_INS.split(", ")]}
BRACKETED = re.compile(r"[(\[（][^()\[\]（）]*[)\]）]")
_BETWEEN_PARTS = re.compile(r"[:;,/=—–：，]|[.!?]\s|\s-+\s")
_FILLERS = {"a", "an", "and", "the", "book", "part", "vol", "volume"}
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
_NOT_OF_A_NAME = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\b(?:[JS]r|Ph\.? ?D|Sir|Dr|et al|eds?|editor)\b|\d+")


def is_nobody(words: Iterable[str]) -> bool:
    """Takes the words of a name, as `text.words` gives them, in any order."""
    return frozenset(words) in _NOBODY


def are_one_title(one: str, other: str) -> bool:
    """Whether one title only adds to the other: a subtitle, a series or something in brackets.

    "Dune" is "Dune (Dune, #1)" and "Dune: A Novel", but not "Dune Messiah". "Works (1)" is not "Works (2)".
    """
    numbers, other_numbers = ({word for word in title_words(title) if word.isdecimal()} for title in (one, other))
    if numbers - other_numbers and other_numbers - numbers:
        return False
    fewer, more = sorted((_parts(one), _parts(other)), key=len)
    if not fewer:
        return one == other
    return set(fewer) <= set(more) or "".join(fewer) == "".join(more)


def _parts(title: str) -> list[str]:
    """The main title and each subtitle, without spaces."""
    parts = _BETWEEN_PARTS.split(BRACKETED.sub(":", title).strip(": ") or title)
    return [joined for part in parts if (joined := "".join(title_words(part)))]


def title_words(written: str) -> list[str]:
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
        bare = BRACKETED.sub(" ", written).strip()
        main, *later = _BEFORE_A_SUBTITLE.split(bare or written)
        words = title_words(main)
        name, numbers = "".join(word for word in words if not word.isdecimal()), [*filter(str.isdecimal, words)]
        subtitle, remarks, edition, place = [], set(), "", ""
        for part in [*later, *(BRACKETED.findall(written) if bare else ())]:
            words = title_words(part)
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


class Person(NamedTuple):
    given: tuple[str, ...]
    surname: str  # its last word

    @classmethod
    def of(cls, written: str) -> "Person | None":
        """Reads a name in either order. "Anonymous" and the like are no one."""
        before, _, after = _NOT_OF_A_NAME.sub("", written).partition(",")
        words = [*text.words(after.partition(",")[0]), *text.words(before)]
        return None if is_nobody(words) else cls(tuple(words[:-1]), words[-1])

    @property
    def words(self) -> set[str]:
        return {*self.given, self.surname}

    def may_be(self, other: "Person") -> bool:
        """Whether the names differ only in their order, or in given names that are left out or cut to initials."""
        if self.words == other.words:
            return True
        return self.surname == other.surname and (
            "".join(self.given) == "".join(other.given) or all(map(_may_be_one_name, self.given, other.given))
        )


def _may_be_one_name(one: str, other: str) -> bool:
    return one in (other, other[0]) or other == one[0]
