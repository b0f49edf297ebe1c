"""Counts for the insights page: top tags, and books added over time."""

from dataclasses import dataclass

import numpy as np
from django.utils import timezone

from library.index.snapshot import Snapshot
from library.query.tree import DateRange, Query
from library.search import columns
from library.search.facets import top_tags
from library.search.matching import matching
from library.text.tags import TagCount, identity

TOP_TAGS = 12
HEAT_MAP_TAGS = 8
PERIODS = 12
OUTLIER_SHARE = 0.01  # of the books, that may be older than a chart of months


@dataclass(frozen=True)
class BookInsights:
    books: int
    untagged: int
    top_tags: list[TagCount]
    together: list[list[int]]  # books that have both of two top tags
    added: list[tuple[DateRange, int]]


def book_insights(snapshot: Snapshot, query: Query) -> BookInsights:
    books = matching(snapshot, query)
    top = top_tags(snapshot, books, TOP_TAGS)
    sets = [books & snapshot.books_including_nested([identity(tag)]) for tag, _ in top[:HEAT_MAP_TAGS]]
    days = columns.numbers(snapshot, "added")[books.ids]
    return BookInsights(
        books=len(books),
        untagged=len(books & snapshot.untagged_books()),
        top_tags=top,
        together=[[len(one & other) for other in sets] for one in sets],
        added=_by_period(days[~np.isnan(days)].astype(np.int64) // 100),
    )


def _by_period(months: np.ndarray) -> list[tuple[DateRange, int]]:
    """Counts books by when they were added, given each one's month as YYYYMM."""
    periods = _last_months(months) or last_years(months // 100, "added")
    days = np.sort(months) * 100 + 1
    return [(period, int(np.ptp(np.searchsorted(days, period.bounds, "right")))) for period in periods]


def _last_months(months: np.ndarray) -> list[DateRange]:
    """A period for each of the last twelve months in use, if all books but a few outliers fit in them."""
    today, numbers = timezone.localdate(), months // 100 * 12 + months % 100 - 1
    is_past = numbers < today.year * 12 + today.month
    past, future = numbers[is_past], numbers[~is_past]
    if not len(past) or (first := int(past.max()) - PERIODS + 1) < 2 * PERIODS:
        return []
    outliers = int((past < first).sum())
    if outliers > max(1, OUTLIER_SHARE * len(past)) or 2 * outliers >= len(past):
        return []
    return [
        *([DateRange("", _month(first - 1))] if outliers else []),
        *(DateRange(_month(number), _month(number)) for number in range(first, first + PERIODS)),
        *([DateRange(_month(int(future.min())), "")] if len(future) else []),
    ]


def _month(number: int) -> str:
    return f"{number // 12:04}-{number % 12 + 1:02}"


def last_years(years: np.ndarray, field: str) -> list[DateRange]:
    """Periods that cover these years, one for each. If there are too many for a chart, the oldest share the first.

    Years to come share the last, or a mistyped 2991 would squeeze out all the real ones.
    """
    is_past = years <= timezone.localdate().year
    past, future = years[is_past], years[~is_past]
    later = [DateRange(f"{int(future.min()):04}", "", field)] if len(future) else []
    if not len(past):
        return later
    first, last = int(past.min()), int(past.max())
    oldest = max(first, last - PERIODS + 1)
    return [
        DateRange("" if year == oldest > first else f"{year:04}", f"{year:04}", field)
        for year in range(oldest, last + 1)
    ] + later
