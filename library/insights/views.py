"""The insights page: turns counts into bars, each linked to the books or changes that it counts."""

import math
from collections.abc import Iterable
from datetime import date, timedelta
from functools import partial
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from library import text
from library.browsing.views import malformed
from library.index.usage import usage
from library.insights import figures
from library.insights.your_reading import FINISHED, RATED, YourReading, your_reading
from library.journal.reads import read
from library.models import Role
from library.query.parser import QueryError
from library.query.tree import Added, And, Query, Tag, Untagged, joined
from library.search.matching import understand
from library.web import addresses
from library.web.access import account_of, allows, requires

SHADES = 5
WEEKS = 12


class Bar(NamedTuple):
    label: str
    short_label: str
    value: int
    url: str
    percent: str = ""  # of the longest bar
    note: str = ""
    is_many_years: bool = False


@requires(Role.READER)
@never_cache
def show_insights(request: HttpRequest) -> HttpResponse:
    typed, account = request.GET.get("q", ""), account_of(request)
    try:
        query = understand(typed)
    except QueryError as error:
        return malformed(request, typed, error)
    context = {"q": typed, **_about_books(query, read(lambda snapshot: figures.book_insights(snapshot, query)))}
    if account:
        context |= _about_edits()
        context["reading"] = _about_reading(query, read(lambda snapshot: your_reading(snapshot, query)))
    if allows(account, Role.ADMINISTRATOR):
        context |= _about_visits()
    return TemplateResponse(request, "insights/page.html", context)


def _about_books(query: Query, found: figures.BookInsights) -> dict[str, Any]:
    narrowed = partial(_narrowed, query)
    tags = [Tag(tag) for tag, _ in found.top_tags[: len(found.together)]]
    most = max((n for i, row in enumerate(found.together) for j, n in enumerate(row) if i != j), default=0) or 1
    heat_map = [
        (
            one.name,
            [
                (other.name, n, math.ceil(SHADES * n / most), narrowed(one, other))
                for other, n in zip(tags, row, strict=True)
            ],
        )
        for one, row in zip(tags, found.together, strict=True)
    ]
    return {
        "books": found.books,
        "books_url": narrowed(),
        "untagged": Bar("", "", found.untagged, narrowed(Untagged()), _percent(found.untagged, found.books)),
        "top_tags": _scaled(Bar(tag, tag, count, narrowed(Tag(tag))) for tag, count in found.top_tags),
        "heat_map": heat_map,
        "added": _scaled(_period_bar(period, count, narrowed(period)) for period, count in found.added),
    }


def _about_reading(query: Query, found: YourReading) -> dict[str, Any] | None:
    if not (found.years or found.ratings or found.authors):
        return None
    narrowed = partial(_narrowed, query)
    years = [(_period_bar(year.period, year.books, narrowed(year.period)), year.pages) for year in found.years]
    return {
        "books": _scaled(bar for bar, _ in years),
        "pages": _scaled(
            bar._replace(label=f"{bar.label}, {text.counted(bar.value, 'book')}", value=pages) for bar, pages in years
        ),
        "without_pages": found.without_pages,
        "ratings": _scaled(
            Bar(text.counted(int(stars.low), "star") if stars.low else "Under 1 star", "", books, narrowed(stars))
            for stars, books in found.ratings
        ),
        "authors": _scaled(Bar(name.value, "", books, narrowed(FINISHED, name)) for name, books in found.authors),
        "tags": [
            Bar(tag, "", books, narrowed(Tag(tag), RATED), _percent(mean, 5), note=f"★ {mean:.2f}")
            for tag, books, mean in found.tags
        ],
    }


def _narrowed(query: Query, *parts: Query) -> str:
    return addresses.browse(joined(And, [query, *parts]))


def _about_edits() -> dict[str, Any]:
    days, accounts = figures.edits_by_day(), figures.edits_by_account()
    bars = _scaled(
        Bar(name or "Command line", "", edits, reverse("history", query={"account": name}))
        for name, edits, _ in accounts
    )
    return {
        "edits": _scaled(
            Bar(f"{day:%B} {day.day}", str(day.day), count, reverse("history", query={"day": day}))
            for day, count in days
        ),
        "accounts": [(bar, activity.recent) for bar, activity in zip(bars, accounts, strict=True)],
    }


def _about_visits() -> dict[str, Any]:
    today = timezone.localdate()
    monday = today - timedelta(today.weekday())
    days = [(day, usage(day, 1)) for day in (today - timedelta(back) for back in reversed(range(14)))]
    weeks = [(day, usage(day, 7)) for day in (monday - timedelta(weeks=back) for back in reversed(range(WEEKS)))]
    hits, misses = sum(used.hits for _, used in days), sum(used.misses for _, used in days)
    by_day = [(f"{day:%B} {day.day}", str(day.day), used) for day, used in days]
    by_week = [(f"Week of {day:%B} {day.day}", str(day.isocalendar().week), used) for day, used in weeks]
    return {
        "hit_rate": _percent(hits, hits + misses),
        "visits": [
            (
                f"{title} {period}",
                noun,
                _scaled(Bar(long, short, getattr(used, figure), "") for long, short, used in rows),
            )
            for title, noun, figure in (("Page views", "view", "views"), ("Signed-in readers", "reader", "readers"))
            for period, rows in (("by day", by_day), ("by week number", by_week))
        ],
    }


def _period_bar(period: Added, books: int, url: str) -> Bar:
    name = period.first or period.last
    month = date.fromisoformat(f"{name}-01") if "-" in name else None
    label = f"{month:%B %Y}" if month else name
    if not period.last:
        return Bar(f"{label} and after", "→", books, url, is_many_years=True)
    if not period.first:
        return Bar(f"{label} and before", "←" if month else f"≤{name[2:]}", books, url, is_many_years=True)
    return Bar(label, f"{month:%b}" if month else f"’{name[2:]}", books, url)


def _scaled(bars: Iterable[Bar]) -> list[Bar]:
    """Sets each bar's length. A bar that covers many years would flatten the rest, so it is cut off instead."""
    every = list(bars)
    longest = max((bar.value for bar in every if not bar.is_many_years), default=0) or 1
    return [bar._replace(percent=_percent(min(bar.value, longest), longest)) for bar in every]


def _percent(part: float, whole: int) -> str:
    """The share as text, and never 0% for a part that is more than nothing."""
    return f"{max(round(100 * part / (whole or 1), 1), 0.1 if part else 0):g}%"
