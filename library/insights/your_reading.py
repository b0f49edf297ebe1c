"""Counts of your own reading, for the insights page. Each comes with the search term that finds its books."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from library.index import snapshot as packed
from library.index.snapshot import Snapshot
from library.insights.figures import last_years
from library.query.tree import DateRange, Exactly, Query, Range, Tag
from library.search import columns, readings
from library.search.field_facets import top_values
from library.search.matching import matching

FINISHED = Tag("read")
RATED = Range("rating", 0, None)
MOST_BARS = 10
# A tag's mean rating says little until it is of this many books, and of this share of those rated.
FEWEST_RATINGS = 3
SMALLEST_SHARE = 0.01


class Year(NamedTuple):
    period: DateRange
    books: int
    pages: int


class RatedTag(NamedTuple):
    tag: str
    books: int
    mean: float


@dataclass(frozen=True)
class YourReading:
    years: list[Year]
    without_pages: int  # of the books that have a day read
    ratings: list[tuple[Range, int]]
    authors: list[tuple[Exactly, int]]  # among the FINISHED
    tags: list[RatedTag]  # among the RATED


def your_reading(snapshot: Snapshot, query: Query) -> YourReading:
    """Sums up the acting reader's readings of the books that match."""
    books = matching(snapshot, query)
    finished = books & matching(snapshot, FINISHED)
    ratings = readings.ratings(snapshot, snapshot.reader).among(books)
    tags = _best_rated_tags(snapshot, ratings)  # The last to ask Redis, so no write can make the rest start again.
    days, pages = readings.days_read(snapshot, snapshot.reader).among(books), columns.numbers(snapshot, "pages")
    return YourReading(
        years=_by_year(days, pages),
        without_pages=int(np.isnan(pages[np.unique(days.books)]).sum()),
        ratings=_by_stars(ratings),
        authors=[(Exactly("author", name), n) for name, n in top_values(snapshot, finished, MOST_BARS)["author"]],
        tags=tags,
    )


def _by_year(days: readings.Values, pages: columns.Numbers) -> list[Year]:
    """Counts a book and its pages once in each period in which it was finished, however often that was."""
    periods = last_years(days.values // 10_000, "read")
    books = {period: np.unique(days.between(*period.bounds)) for period in periods}
    return [Year(period, len(ids), int(np.nansum(pages[ids]))) for period, ids in books.items()]


def _by_stars(ratings: readings.Values) -> list[tuple[Range, int]]:
    """Counts ratings by their whole stars, from five down. They have two places, so 4..4.99 leaves no gap."""
    if not len(ratings.books):
        return []
    ranges = [Range("rating", stars, min(5, round(stars + 0.99, 2))) for stars in range(5, -1, -1)]
    counts = [(stars, len(ratings.between(stars.low, stars.high))) for stars in ranges]
    return [(stars, books) for stars, books in counts if stars.low or books]


def _best_rated_tags(snapshot: Snapshot, ratings: readings.Values) -> list[RatedTag]:
    held = packed.packed_tags(snapshot, ratings.books)
    numbers = packed.numbers_in(held)
    counts = np.bincount(numbers)
    totals = np.bincount(numbers, np.repeat(ratings.values, [len(tags or b"") // 4 for tags in held]))
    common = np.flatnonzero(counts >= max(FEWEST_RATINGS, SMALLEST_SHARE * len(held)))
    means = np.round(totals[common] / counts[common], 2)
    best = np.lexsort((-counts[common], -means))[:MOST_BARS]
    names = snapshot.spell_numbers(common[best].tolist())
    return list(map(RatedTag, names, counts[common][best].tolist(), means[best].tolist()))
