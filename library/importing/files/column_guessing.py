"""Guesses which field each column of someone's own table holds, from its header and its values."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable

from library import text
from library.errors import InvalidInput
from library.fields import parsing, rules
from library.importing.files import cells, headers, values
from library.importing.files.cells import spelled
from library.importing.files.values import DateOrder

SAMPLE_SIZE = 100
EXAMPLES = 3
_TAG_SEPARATORS = ";|,"  # Commas also turn up inside tags, so another wins if it is as common.
_DAY_AND_MONTH = re.compile(r"(?<![\d.])(?<!\d{4}[-/])\d\d?([-/.]) ?\d\d?\1 ?(?:\d{4}|\d\d)(?!\d)")
_YES = "yes, y, x, true, 1, 1.0, ✓, ✔, ✅, ja, oui, sí, sim, tak, ano, да, evet, wahr, vrai, 是, はい, 예"
_NO = "no, n, false, 0, 0.0, ❌, nein, non, não, nee, nej, nie, ne, нет, hayır, falsch, faux, 否, いいえ, 아니오"
YES, NO = (set(map(headers.column_key, words.split(", "))) for words in (_YES, _NO))
_ISBN = re.compile(r"(?:ISBN:? ?)?(?:97[89][- ]?)?(?:\d[- ]?){9}[\dX]", re.IGNORECASE)
_ENOUGH_TO_OVERRULE_A_HEADER = 3
_FITS: dict[str, Callable[[str], object]] = {
    "isbn": lambda cell: _ISBN.fullmatch(cell) and rules.isbn(cell),
    "rating": lambda cell: values.is_score(cell) or parsing.rating(cell),
    "status": lambda cell: any(map(values.status_of, [cell, *cells.split_tags(cell, ",")])),
    "read": lambda cell: any(values.day(day, "dmy") for day in values.days_finished(cell)),
    "year": parsing.year,
    "pages": lambda cell: parsing.integer(values.page_count(cell)),
    "series_number": parsing.decimal,
}


class ColumnStats:
    """Statistics of one column's cells. The fields that it may map to decide what is counted."""

    def __init__(self, header: str, possible_fields: Collection[str]) -> None:
        self.header = header
        self.filled = 0
        self.sample: list[str] = []  # the first filled cells
        self.dates: dict[DateOrder, str] = {}  # one that proves each order
        self.scales = Counter[int]()  # how many numbers need each rating scale
        self._separators = Counter[str]()
        self._has_dates = "added" in possible_fields or "read" in possible_fields
        self._has_ratings = "rating" in possible_fields
        self._has_tags = not {"tags", "status", "subjects"}.isdisjoint(possible_fields)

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
            self.scales[values.smallest_scale(spelled(value))] += 1
        if self._has_tags and isinstance(value, str):
            for separator in _TAG_SEPARATORS:
                if separator in value:
                    self._separators[separator] += 1

    def separator(self) -> str:
        """What most likely stands between the column's tags, or nothing if no cell has several."""
        return max(_TAG_SEPARATORS, key=self._separators.__getitem__) if self._separators else ""

    def examples(self) -> list[str]:
        return [text.shortened(headers.shown(cell), 80) for cell in list(dict.fromkeys(self.sample))[:EXAMPLES]]


def usual_destinations(column_stats: Iterable[ColumnStats], fixed: dict[str, str]) -> dict[str, str]:
    """Gives each header its destination. `fixed` has those that the file's format settles."""
    by_header = {stats.header: stats for stats in column_stats}
    judged = {header: _judged(stats) for header, stats in by_header.items() if header not in fixed}

    def is_filled(destination: str) -> bool:
        return any(found == destination and by_header[header].filled for header, found in (judged | fixed).items())

    def send(destination: str, elsewhere: str) -> None:
        judged.update({header: elsewhere for header, found in judged.items() if found == destination})

    # Beside "Title", "Book" is something else.
    titles = [header for header, found in judged.items() if found == "title"]
    titles.sort(key=lambda header: (not by_header[header].filled, headers.rank(header)))
    judged.update(dict.fromkeys(titles if is_filled("title") and "title" in fixed.values() else titles[1:], "extra"))
    if not titles and "title" not in fixed.values() and any(map(is_filled, ("authors", "isbn"))):
        judged.update(dict.fromkeys([header for header in judged if headers.is_a_name(header)][:1], "title"))
    if is_filled("authors"):
        send("surnames", "extra")
    if "surnames" not in (judged | fixed).values():
        send("first_names", "extra")
    if not is_filled("tags"):
        send("subjects", "subjects_and_tags")
    return judged | fixed


def _judged(stats: ColumnStats) -> str:
    if headers.is_private(stats.header):
        return "private_note"
    meanings = headers.meanings(stats.header)
    sample = [cell for cell in stats.sample if cell.lower() not in parsing.NOTHING and cell != "0"]
    if sample and all(cell.startswith(('{"', '[{"')) for cell in sample):
        return "extra"
    if "title" not in meanings and _share(sample, "isbn") > 0.8:
        return "isbn"
    if not meanings:
        # Catalogues give a book's year under "Date", but whole days there could be those of buying or reading it.
        if headers.column_key(stats.header) == "date" and _share(sample, "year") - _share(sample, "read") > 0.8:
            return "year"
        if sample and all(re.fullmatch("[★⭐][★⭐☆½\ufe0f]*", cell) for cell in sample):
            return "rating"
        # A book that was started may have been finished since.
        if _is_ticked(stats.header, sample) and headers.column_key(stats.header) != "started":
            return "status"
        return "status" if len(set(sample)) > 1 and _share(sample, "status") > 0.8 else "extra"
    for meaning in meanings[:-1]:
        if meaning == "status" and (_share(sample, meaning) or _is_ticked(stats.header, sample)):
            return meaning
        if _share(sample or stats.sample, meaning) > 0.5:
            return meaning
    # A "Rating" of PG-13 and the like is worth more as it is than as a problem in every row.
    is_checked = meanings[-1] in ("rating", "year") and len(sample) >= _ENOUGH_TO_OVERRULE_A_HEADER
    return "extra" if is_checked and not _share(sample, meanings[-1]) else meanings[-1]


def _is_ticked(header: str, sample: list[str]) -> bool:
    """Whether the header is a status, and the cells say yes or no to it."""
    return bool(sample and values.status_of(header)) and set(map(headers.column_key, sample)) <= YES | NO


def _share(sample: list[str], destination: str) -> float:
    def fits(cell: str) -> bool:
        try:
            return bool(_FITS[destination](cell))
        except InvalidInput:
            return False

    return sum(map(fits, sample)) / len(sample) if sample else 0
