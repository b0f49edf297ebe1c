"""Tells a person's name from a stand-in such as "Anonymous", which joins no two books."""

from collections.abc import Iterable

_STAND_INS = "anon, anonymous, n a, unknown, unknown author, unknown authors, various, various author, various authors"
_NOBODY = {frozenset(name.split()) for name in ["", *_STAND_INS.split(", ")]}


def is_nobody(words: Iterable[str]) -> bool:
    """Takes the words of a name, as `text.words` gives them, in any order."""
    return frozenset(words) in _NOBODY
