"""What a look through a whole file learns about each column, in memory that does not grow with the file."""

import re
from collections import Counter
from collections.abc import Collection

from library import text
from library.formats import headers, rating_scales, values
from library.formats.cells import spelled
from library.formats.values import DateOrder

SAMPLE_SIZE = 100
EXAMPLES = 3
_TAG_SEPARATORS = ";|,"  # Commas also turn up inside tags, so another wins if it is as common.
_DAY_AND_MONTH = re.compile(r"(?<![\d.])(?<!\d{4}[-/])\d\d?([-/.]) ?\d\d?\1 ?(?:\d{4}|\d\d)(?!\d)")


class Tally:
    """One column. `prospects` are the destinations that it may get, which decide what is worth counting."""

    def __init__(self, header: str, prospects: Collection[str]) -> None:
        self.header = header
        self.filled = 0
        self.sample: list[str] = []  # the first filled cells
        self.dates: dict[DateOrder, str] = {}  # one that proves each order
        self.scales = Counter[int]()  # how many numbers need each rating scale
        self._separators = Counter[str]()
        self._has_dates = "added" in prospects or "read" in prospects
        self._has_ratings = "rating" in prospects
        self._has_tags = not {"tags", "status", "subjects"}.isdisjoint(prospects)

    def add(self, value: object) -> None:
        """Counts a filled cell."""
        self.filled += 1
        if self.filled <= SAMPLE_SIZE:
            self.sample.append(spelled(value)[:200])
        if self._has_dates:
            for match in _DAY_AND_MONTH.finditer(spelled(value)):
                if order := values.date_order([match[0]]):
                    self.dates[order] = match[0]
        if self._has_ratings:
            self.scales[rating_scales.smallest_for(spelled(value))] += 1
        if self._has_tags and isinstance(value, str):
            for separator in _TAG_SEPARATORS:
                if separator in value:
                    self._separators[separator] += 1

    def separator(self) -> str:
        """What most likely stands between the column's tags, or nothing if no cell has several."""
        return max(_TAG_SEPARATORS, key=self._separators.__getitem__) if self._separators else ""

    def examples(self) -> list[str]:
        if headers.is_private(self.header):
            return []
        return [text.shortened(headers.shown(cell), 80) for cell in list(dict.fromkeys(self.sample))[:EXAMPLES]]
