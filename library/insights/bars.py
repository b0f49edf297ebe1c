"""The bars of a chart, and their lengths."""

from collections.abc import Iterable
from typing import NamedTuple


class Bar(NamedTuple):
    label: str
    short_label: str
    value: int
    url: str
    percent: str = ""  # of the longest bar
    note: str = ""
    is_many_years: bool = False


def scaled(bars: Iterable[Bar]) -> list[Bar]:
    """Sets each bar's length. A bar that covers many years would flatten the rest, so it is cut off instead."""
    every = list(bars)
    longest = max((bar.value for bar in every if not bar.is_many_years), default=0) or 1
    return [bar._replace(percent=percent(min(bar.value, longest), longest)) for bar in every]


def percent(part: float, whole: int) -> str:
    """The share as text, and never 0% for a part that is more than nothing."""
    return f"{max(round(100 * part / (whole or 1), 1), 0.1 if part else 0):g}%"
