"""The administrators' page of edits and visits."""

from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Max
from django.db.models.functions import TruncDate
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache

from library.index.usage import usage
from library.insights.bars import Bar, percent, scaled
from library.journal.history import changes
from library.models import Change, Role
from library.web.access import requires

DAYS_OF_EDITS = 14
DAYS_OF_ACCOUNTS = 90
MOST_ACCOUNTS = 12
WEEKS = 12


class Activity(NamedTuple):
    username: str
    edits: int
    recent: list[Change]


@requires(Role.ADMINISTRATOR)
@never_cache
def show_activity(request: HttpRequest) -> HttpResponse:
    return TemplateResponse(request, "insights/activity.html", _about_edits() | _about_visits())


def edits_by_day() -> list[tuple[date, int]]:
    today = timezone.localdate()
    recent = changes().order_by().filter(at__gte=timezone.now() - timedelta(DAYS_OF_EDITS))
    counts = dict(recent.annotate(day=TruncDate("at")).values_list("day").annotate(Count("id")))
    return [(day, counts.get(day, 0)) for day in (today - timedelta(back) for back in reversed(range(DAYS_OF_EDITS)))]


def edits_by_account() -> list[Activity]:
    recent = changes().order_by().filter(at__gte=timezone.now() - timedelta(DAYS_OF_ACCOUNTS))
    busiest = recent.values_list("username").annotate(edits=Count("id"), last=Max("id")).order_by("-edits", "-last")
    return [
        Activity(username, edits, list(changes(username=username)[:3]))
        for username, edits, _ in busiest[:MOST_ACCOUNTS]
    ]


def _about_edits() -> dict[str, Any]:
    days, accounts = edits_by_day(), edits_by_account()
    bars = scaled(
        Bar(name or "Command line", "", edits, reverse("history", query={"account": name}))
        for name, edits, _ in accounts
    )
    return {
        "edits": scaled(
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
        "hit_rate": percent(hits, hits + misses),
        "visits": [
            (
                f"{title} {period}",
                noun,
                scaled(Bar(long, short, getattr(used, figure), "") for long, short, used in rows),
            )
            for title, noun, figure in (("Page views", "view", "views"), ("Signed-in readers", "reader", "readers"))
            for period, rows in (("by day", by_day), ("by week number", by_week))
        ],
    }
