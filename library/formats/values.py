"""Dates, page counts and series as files spell them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, Literal

from library import text
from library.book_fields.rules import MOST_ITEMS
from library.book_fields.spellings import NOTHING
from library.errors import InvalidInput

DateOrder = Literal["dmy", "mdy"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = r"(?:[T ,].*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})([-/.]?)(\d\d?)\2(\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}")
_DAY_THEN_MONTH = re.compile(rf"(?P<d>\d\d?)(?:st|nd|rd|th)?[-. ]+(?P<m>[a-z]+)[-., ]+(?P<y>\d{{4}}|\d\d){_TIME}")
_MONTH_THEN_DAY = re.compile(rf"(?P<m>[a-z]+)[-. ]+(?P<d>\d\d?)(?:st|nd|rd|th)?[-, ]+(?P<y>\d{{4}}){_TIME}")
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
# Not at the comma of "March 9, 2024".
_BETWEEN_DAYS = re.compile(r"[;|\n]|, ?(?=\d+[-/.]\d)")
_START_OF_A_PERIOD = re.compile(r"^(?=.*/)[\d/]+-(?=[\d/]*$)|^.*\d (?:-|–|to) (?!\d+:)")
_NUMBERED = r"(?P<series>[^#;]+?),?\s#(?P<number>\d{1,5}(?:\.\d+)?)(?!\d)"
_SERIES_IN_A_TITLE = re.compile(rf"\((?=(?:[^()]|\([^()]*\))*\)$){_NUMBERED}")


def day(typed: str, order: DateOrder | None) -> date | None:
    value = typed.strip(" []")
    if value.lower() in NOTHING:
        return None
    with suppress(ValueError):
        if match := _YEAR_FIRST.fullmatch(value):
            if match[2] or len(match[3] + match[4]) == 4:
                return date(int(match[1]), int(match[3]), int(match[4]))
        elif match := _YEAR_LAST.fullmatch(value):
            first, second = int(match[1]), int(match[3])
            if not (order := _order_shown_by(value) or order) and first != second:
                raise InvalidInput(
                    f"The date “{text.shortened(value)}” could be day or month first: choose the date order."
                )
            return date(_full_year(match[4]), *((second, first) if order == "dmy" else (first, second)))
        elif match := _DAY_THEN_MONTH.fullmatch(value.lower()) or _MONTH_THEN_DAY.fullmatch(value.lower()):
            return date(_full_year(match["y"]), _MONTHS.index(match["m"][:3]) + 1, int(match["d"]))
        if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", value):
            return _SPREADSHEET_DAY_ZERO + timedelta(days=int(value[:5]))
    raise InvalidInput(f"“{text.shortened(typed, 30)}” is not a date.")


def date_order(dates: Iterable[str]) -> DateOrder | None:
    """The order that a file's dates prove, if they prove just one."""
    shown = {order for value in dates if (order := _order_shown_by(value.strip(" []")))}
    return shown.pop() if len(shown) == 1 else None


def days_finished(cell: str) -> list[str]:
    """Splits a cell into its dates. Of a period, such as 2024/02/05-2024/02/20, it takes the end."""
    ends = (_START_OF_A_PERIOD.sub("", part.strip()[:200]) for part in _BETWEEN_DAYS.split(cell, 2 * MOST_ITEMS))
    return list(filter(None, ends))


def page_count(typed: str) -> str:
    """Finds the number in "320 pp." or "xiv; 548". Apps write 0 for unknown."""
    if match := re.fullmatch(r"(?:[ivxlc]+[;,+] ?)?(\d[\d,.]*) ?(?:pages?|pp?\.?)?", typed.strip(), re.IGNORECASE):
        return match[1] if match[1].strip("0.,") else ""
    return typed


def series_in_title(title: str) -> dict[str, Any]:
    """Reads the first series and its number from a title such as "Equal Rites (Discworld, #3; Witches, #1)"."""
    return _series(_SERIES_IN_A_TITLE.search(title[-500:]))


def numbered_series(cell: str) -> dict[str, Any]:
    """Reads a series and its number from "Discworld #3" or "Discworld (#3)". Gives nothing for a name alone."""
    return _series(re.fullmatch(_NUMBERED, re.sub(r"\((#[\d.]+)\)$", r"\1", cell)))


def _series(match: re.Match[str] | None) -> dict[str, Any]:
    return {"series": match["series"], "series_number": match["number"]} if match else {}


def _order_shown_by(value: str) -> DateOrder | None:
    if match := _YEAR_LAST.fullmatch(value):
        first, second = int(match[1]), int(match[3])
        if (first > 12) != (second > 12):
            return "dmy" if first > 12 else "mdy"
    return None


def _full_year(digits: str) -> int:
    """Gives a two-digit year its century. A book cannot have been added in the future."""
    if len(digits) == 4:
        return int(digits)
    return 2000 + int(digits) - (100 if 2000 + int(digits) > date.today().year + 1 else 0)
