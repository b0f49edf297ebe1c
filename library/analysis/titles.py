"""Tells two spellings of one title from the titles of two volumes that share an ISBN."""

import re

from library import text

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
