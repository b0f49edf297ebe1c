"""The figures behind the insights page."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from django.db.models import Count, Max
from django.db.models.functions import TruncDate
from django.utils import timezone

from library.index.snapshot import Snapshot
from library.models import Change
from library.query.tree import Added, Query
from library.search import columns
from library.search.facets import top_tags
from library.search.matching import matching
from library.tags import TagCount, identity

TOP_TAGS = 12
HEAT_MAP_TAGS = 8
PERIODS = 12
DAYS_OF_EDITS = 14
DAYS_OF_ACCOUNTS = 90
MOST_ACCOUNTS = 12


@dataclass(frozen=True)
class BookInsights:
    books: int
    untagged: int
    top_tags: list[TagCount]
    together: list[list[int]]  # books that have both of two top tags
    added: list[tuple[Added, int]]


class Activity(NamedTuple):
    username: str
    edits: int
    recent: list[Change]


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


def edits_by_day() -> list[tuple[date, int]]:
    today = timezone.localdate()
    recent = Change.objects.filter(at__gte=timezone.now() - timedelta(DAYS_OF_EDITS))
    counts = dict(recent.annotate(day=TruncDate("at")).values_list("day").annotate(Count("id")))
    return [(day, counts.get(day, 0)) for day in (today - timedelta(back) for back in reversed(range(DAYS_OF_EDITS)))]


def edits_by_account() -> list[Activity]:
    recent = Change.objects.filter(at__gte=timezone.now() - timedelta(DAYS_OF_ACCOUNTS))
    busiest = recent.values_list("username").annotate(edits=Count("id"), last=Max("id")).order_by("-edits", "-last")
    return [
        Activity(username, edits, list(Change.objects.filter(username=username).order_by("-id")[:3]))
        for username, edits, _ in busiest[:MOST_ACCOUNTS]
    ]


def _by_period(months: np.ndarray) -> list[tuple[Added, int]]:
    """Counts books by when they were added, given each one's month as YYYYMM.

    Gives the last twelve months if all fit in them; else years, the oldest ones together.
    """
    if not len(months):
        return []
    found, counts = np.unique(months, return_counts=True)
    by_month = Counter({m // 100 * 12 + m % 100 - 1: n for m, n in zip(found.tolist(), counts.tolist(), strict=True)})
    first, last = min(by_month), max(by_month)
    if last - first < PERIODS and last >= 2 * PERIODS:
        names = {month: f"{month // 12:04}-{month % 12 + 1:02}" for month in range(last - PERIODS + 1, last + 1)}
        return [(Added(name, name), by_month[month]) for month, name in names.items()]
    years = last_years(first // 12, last // 12, "added")
    by_year = Counter[int]()
    for month, count in by_month.items():
        by_year[max(month // 12, int(years[0].last))] += count
    return [(year, by_year[int(year.last)]) for year in years]


def last_years(first: int, last: int, field: str) -> list[Added]:
    """A period for each of these years. If there are too many for a chart, the oldest ones share the first."""
    oldest = max(first, last - PERIODS + 1)
    return [
        Added("" if year == oldest > first else f"{year:04}", f"{year:04}", field) for year in range(oldest, last + 1)
    ]
