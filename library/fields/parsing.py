"""Parses numbers, years and ratings as people and files write them, and formats values for pages."""

import re
from datetime import date

from django.utils import dateformat

from library import text
from library.errors import InvalidInput
from library.fields import rules

NOTHING = {"", "?", "-", "–", "—", "n/a", "#n/a", "na", "n.d.", "none", "null", "nan", "unknown", "0000-00-00"}


def integer(typed: str) -> int | None:
    """Reads 1200, "1,200", or a spreadsheet's 1200.0."""
    value = text.plain(typed).strip()
    if value in NOTHING:
        return None
    if match := re.fullmatch(r"(-?(?:\d{1,15}|\d{1,3}(?:[,. ']\d{3}){1,4}))(?:[.,]00?)?", value):
        return int(re.sub(r"[^-\d]", "", match[1]))
    raise InvalidInput(f"“{text.shortened(typed, 30)}” is not a whole number.")


def decimal(typed: str) -> float | None:
    """Reads a number with a decimal point or comma."""
    value = text.plain(typed).strip()
    if value in NOTHING:
        return None
    if re.fullmatch(r"-?\d{1,15}(?:[.,]\d+)?", value):
        return float(value.replace(",", "."))
    raise InvalidInput(f"“{text.shortened(typed, 30)}” is not a number.")


def year(typed: str) -> int | None:
    value = re.sub(r"b\. ?c\.?( ?e\.?)?", "bc", text.plain(typed).strip(" []").replace("−", "-"))
    if value in NOTHING:
        return None
    if match := re.fullmatch(
        r"(?:c\.?|ca\.?|©)? ?(-?\d[,. '\xa0\u202f]?\d{3}|-?\d{1,3})(?:[.,]0+)? ?(bce?)?\??", value
    ):
        number = int(re.sub(r"[^-\d]", "", match[1]))
        return rules.year(-number if match[2] else number)
    if match := re.fullmatch(r"(\d{4})\]?,? \[?[c©] ?\d{4}[].]*", value):  # printed, then copyright: "1979, c1969."
        return int(match[1])
    # A whole date, in any order.
    if len(years := re.findall(r"(?<![\d:+])\d{4}(?!\d)", value)) == 1:
        return int(years[0])
    raise InvalidInput(f"“{text.shortened(typed, 30)}” is not a year.")


def rating(typed: str) -> float | None:
    value = "½".join(map(text.plain, text.bounded(typed).split("½"))).strip().replace("\ufe0f", "")
    if value in NOTHING:
        return None
    if re.fullmatch("[★⭐*]*½?☆*", value):
        return rules.rating(len(value.strip("½☆")) + 0.5 * ("½" in value))
    if match := re.fullmatch(r"(-?\d{1,9}(?:[.,]\d+)?(?:e[-+]\d\d?)?) ?(?:stars?|(?:/|out of) ?(5|10|100))?", value):
        return rules.rating(float(match[1].replace(",", ".")) * 5 / int(match[2] or 5))
    raise InvalidInput(f"“{text.shortened(typed, 30)}” is not a rating.")


def plain_text(value: object) -> str:
    """Shows a value of any kind."""
    if isinstance(value, list):
        return "; ".join(value)
    if isinstance(value, date):
        return dateformat.format(value, "j F Y")
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def year_text(year: int) -> str:
    return f"{-year} BC" if year < 0 else str(year)


def stars_text(rating: float) -> str:
    return f"★ {rating:g}"
