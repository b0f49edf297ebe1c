"""The insights page: turns counts into bars, each linked to the books that it counts."""

import math
from datetime import date
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from library import text
from library.browsing.views import malformed
from library.insights import figures
from library.insights.bars import Bar, percent, scaled
from library.insights.your_reading import FINISHED, RATED, YourReading, your_reading
from library.journal.reads import read
from library.models import Role
from library.query.parser import QueryError
from library.query.tree import And, DateRange, Query, Tag, Untagged, joined
from library.search.matching import understand
from library.web import addresses
from library.web.access import account_of, requires

SHADES = 5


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
        context["reading"] = _about_reading(query, read(lambda snapshot: your_reading(snapshot, query)))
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
        "untagged": Bar("", "", found.untagged, narrowed(Untagged()), percent(found.untagged, found.books)),
        "top_tags": scaled(Bar(tag, tag, count, narrowed(Tag(tag))) for tag, count in found.top_tags),
        "heat_map": heat_map,
        "added": scaled(_period_bar(period, count, narrowed(period)) for period, count in found.added),
    }


def _about_reading(query: Query, found: YourReading) -> dict[str, Any] | None:
    if not (found.years or found.ratings or found.authors):
        return None
    narrowed = partial(_narrowed, query)
    years = [(_period_bar(year.period, year.books, narrowed(year.period)), year.pages) for year in found.years]
    return {
        "books": scaled(bar for bar, _ in years),
        "pages": scaled(
            bar._replace(label=f"{bar.label}, {text.counted(bar.value, 'book')}", value=pages) for bar, pages in years
        ),
        "without_pages": found.without_pages,
        "ratings": scaled(
            Bar(text.counted(int(stars.low), "star") if stars.low else "Under 1 star", "", books, narrowed(stars))
            for stars, books in found.ratings
        ),
        "authors": scaled(Bar(name.value, "", books, narrowed(FINISHED, name)) for name, books in found.authors),
        "tags": [
            Bar(tag, "", books, narrowed(Tag(tag), RATED), percent(mean, 5), note=f"★ {mean:.2f}")
            for tag, books, mean in found.tags
        ],
    }


def _narrowed(query: Query, *parts: Query) -> str:
    return addresses.browse(joined(And, [query, *parts]))


def _period_bar(period: DateRange, books: int, url: str) -> Bar:
    name = period.first or period.last
    month = date.fromisoformat(f"{name}-01") if "-" in name else None
    label = f"{month:%B %Y}" if month else name
    if not period.last:
        return Bar(f"{label} and after", "→", books, url, is_many_years=True)
    if not period.first:
        return Bar(f"{label} and before", "←" if month else f"≤{name[2:]}", books, url, is_many_years=True)
    return Bar(label, f"{month:%b}" if month else f"’{name[2:]}", books, url)
