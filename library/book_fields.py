"""The rules for a book's fields, the same for forms, files and the API."""

import re
from collections.abc import Iterable
from itertools import islice

from stdnum import isbn as isbn_standard
from stdnum.exceptions import ValidationError

from library import text
from library.errors import InvalidInput

NAMES = ("title", "authors", "isbn", "year", "rating", "notes", "added")
LONGEST_TITLE = 5_000
LONGEST_AUTHOR = 1_000
MOST_AUTHORS = 1_000
LONGEST_NOTES = 2**20
YEARS = range(-9999, 10_000)


def title(typed: str) -> str:
    if not (cleaned := _line(LONGEST_TITLE, typed, "title")):
        raise InvalidInput("A book needs a title.")
    return cleaned


def authors(typed: Iterable[str]) -> list[str]:
    names = list(islice(filter(str.strip, typed), MOST_AUTHORS + 1))
    if len(names) > MOST_AUTHORS:
        raise InvalidInput(f"A book can have at most {MOST_AUTHORS:,} authors.")
    return list(dict.fromkeys(filter(None, (_line(LONGEST_AUTHOR, name, "author's name") for name in names))))


def isbn(typed: str) -> str:
    """Returns 13 digits, or nothing for no ISBN."""
    digits = re.sub(r"^isbn(-?1[03]\b)?:?|[.,]0$|[\s\-‐-―]|[,.'](?=\d{3}(\D|$))", "", text.plain(typed).strip())
    if not digits:
        return ""
    # Spreadsheets drop leading zeros; the check digit confirms that they belong there.
    restored = digits.zfill(10) if len(digits) >= 7 else digits
    try:
        return str(isbn_standard.validate(restored, convert=True))
    except ValidationError:
        raise InvalidInput(f"“{text.shortened(typed, 30)}” is not a valid ISBN.") from None


def year(value: int) -> int:
    if value not in YEARS:
        raise InvalidInput(f"The year must be from {YEARS[0]} to {YEARS[-1]}, not {value}.")
    return value


def rating(value: float) -> float | None:
    """0 is how most apps write "not rated"."""
    if not 0 <= value <= 5:
        raise InvalidInput(f"The rating must be from 0 to 5, not {value:g}.")
    return round(float(value), 2) or None


def notes(typed: str) -> str:
    if len(typed) <= 2 * LONGEST_NOTES:  # A form sends each line break as two characters.
        typed = text.storable(typed).replace("\r\n", "\n").replace("\r", "\n").strip()
    return _within(LONGEST_NOTES, typed, "note")


def _line(limit: int, typed: str, what: str) -> str:
    return _within(limit, text.one_line(typed) if len(typed) <= text.LONGEST_LINE else typed, what)


def _within(limit: int, value: str, what: str) -> str:
    if len(value) > limit:
        raise InvalidInput(f"The {what} has {len(value):,} characters; the most is {limit:,}.")
    return value
