"""Rules that clean a field's value or refuse it, the same for forms, files and the API."""

import json
import re
from collections.abc import Callable, Iterable
from datetime import date
from itertools import islice
from typing import TypeVar

from stdnum import isbn as isbn_standard
from stdnum.exceptions import ValidationError

from library import text
from library.errors import InvalidInput

Number = TypeVar("Number", int, float)
LONGEST_TITLE = 5_000
MOST_ITEMS = 1_000  # in a list
LONGEST_COLUMNS = 2**20  # as JSON, so that they fit the one cell that an export gives them


def line(what: str, *, longest: int) -> Callable[[str], str]:
    """Makes the rule for one line of text. `what` names it in errors."""
    return lambda typed: _line(longest, typed, what)


def lines(what: str, each: str, *, longest: int) -> Callable[[Iterable[str]], list[str]]:
    """Makes the rule for a list of lines, which drops blanks and repeats."""
    clean = text.cached(line(each, longest=longest))  # Authors and subjects recur throughout an import.

    def rule(typed: Iterable[str]) -> list[str]:
        items = list(islice(filter(str.strip, typed), MOST_ITEMS + 1))
        if len(items) > MOST_ITEMS:
            raise InvalidInput(f"A book can have at most {MOST_ITEMS:,} {what}.")
        return list(dict.fromkeys(filter(None, map(clean, items))))

    return rule


def paragraphs(what: str, *, longest: int) -> Callable[[str], str]:
    """Makes the rule for text that keeps its line breaks."""

    def rule(typed: str) -> str:
        if len(typed) <= 2 * longest:  # A form sends each line break as two characters.
            typed = text.storable(typed).replace("\r\n", "\n").replace("\r", "\n").strip()
        return _within(longest, typed, what)

    return rule


def between(what: str, lowest: int, highest: int) -> Callable[[Number], Number]:
    """Makes the rule for a number, which is kept to two places."""

    def rule(value: Number) -> Number:
        if not lowest <= value <= highest:
            raise InvalidInput(f"The {what} must be from {lowest} to {highest}, not {value}.")
        return round(value, 2)

    return rule


year = between("year", -9999, 9999)


def title(typed: str) -> str:
    if not (cleaned := _line(LONGEST_TITLE, typed, "title")):
        raise InvalidInput("A book needs a title.")
    return cleaned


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


def rating(value: float) -> float | None:
    """Returns 0 to 5 stars, to two places. 0 becomes None: it is how most apps write "not rated"."""
    if not 0 <= value <= 5:
        raise InvalidInput(f"The rating must be from 0 to 5, not {value:g}.")
    return round(float(value), 2) or None


def days(typed: Iterable[str]) -> list[str]:
    """Returns days as YYYY-MM-DD, oldest first and each once."""
    found = set()
    for day in _day_lines(typed):
        try:
            found.add(date.fromisoformat(day).isoformat())
        except ValueError:
            raise InvalidInput(f"“{text.shortened(day, 30)}” is not a date such as 2024-03-09.") from None
    return sorted(found)


def columns(typed: dict[str, str]) -> dict[str, str]:
    """Cleans headers and their text, and drops those with none. They are sorted, as PostgreSQL keeps no order."""
    if len(typed) > MOST_ITEMS:
        raise InvalidInput(f"A book can have at most {MOST_ITEMS:,} other columns.")
    cleaned = ((_header(header), _cell(value)) for header, value in typed.items())
    kept = dict(sorted(filter(all, cleaned)))
    _within(LONGEST_COLUMNS, _as_json(kept), "text of the other columns")
    return kept


_day_lines = lines("days read", "date", longest=100)
_header = text.cached(line("header", longest=1_000))
_cell = text.cached(paragraphs("column", longest=2**20))
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def _line(limit: int, typed: str, what: str) -> str:
    return _within(limit, text.one_line(typed) if len(typed) <= text.LONGEST_LINE else typed, what)


def _within(limit: int, value: str, what: str) -> str:
    if len(value) > limit:
        raise InvalidInput(f"The {what} has {len(value):,} characters; the most is {limit:,}.")
    return value
