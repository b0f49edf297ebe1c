"""Reads ISBNs as people and scanners type them: one, or a list."""

import re
from collections.abc import Iterator

from library import text
from library.errors import InvalidInput
from library.fields import rules

_LONGEST = 60  # characters of one ISBN, however it is spaced
_LABEL = re.compile(r"\bisbn(?:[- ]?1[03]\b)?:?", re.IGNORECASE)
_GAPS = re.compile(r"[\s\-‐-―]")
_NUMBER = re.compile("[0-9]{8,}[Xx]?")
_WITH_A_PRICE = re.compile("(97[89][0-9]{10})(?:[0-9]{2}|[0-9]{5})")  # the small barcode beside the ISBN's


def items_in(typed: str) -> Iterator[str]:
    """Splits a list into what are meant as ISBNs, valid or not. Spaces divide them, unless they are inside one."""
    for cell in re.finditer(r"[^,;|\t\r\n]+", _LABEL.sub(" ", typed)):
        whole = cell[0].strip().strip("=\"'")
        words = [] if is_valid(whole) else whole.split()
        if any(is_valid(with_lost_zeros(word)) for word in words):
            yield from (word for word in words if not re.fullmatch("[0-9]{2}|[0-9]{5}", word))
        elif whole:
            yield whole


def looks_like_one(item: str) -> bool:
    """Whether the text is meant as an ISBN, and not as a title such as 1984."""
    return bool(_NUMBER.fullmatch(_bare(item)))


def is_valid(item: str) -> bool:
    try:
        return bool(checked(item))
    except InvalidInput:
        return False


def checked(item: str) -> str:
    """Gives the ISBN's 13 digits, or raises InvalidInput with what is wrong."""
    digits = _bare(item)
    if priced := _WITH_A_PRICE.fullmatch(digits):
        digits = priced[1]
    if not _NUMBER.fullmatch(digits) or len(digits) not in (10, 13):
        raise InvalidInput(f"{text.quoted(item)} is not an ISBN, which has 10 or 13 digits.")
    if len(digits) == 13 and not digits.startswith(("978", "979")):
        raise InvalidInput(f"{text.quoted(item)} is not an ISBN, which starts with 978 or 979.")
    try:
        return rules.isbn(digits)
    except InvalidInput:
        raise InvalidInput(f"{text.quoted(item)} is not a valid ISBN: one of its digits is wrong.") from None


def with_lost_zeros(item: str) -> str:
    """Puts back the leading zeros that a spreadsheet drops. Only for lists: typed alone, a short ISBN is a typo."""
    return item.zfill(10) if re.fullmatch("[0-9]{7,9}", item) and is_valid(item.zfill(10)) else item


def _bare(item: str) -> str:
    return _GAPS.sub("", _LABEL.sub("", text.plain(item))) if len(item) <= _LONGEST else ""
