from collections.abc import Iterable

from django import template
from django.conf import settings

from library.fields import isbns
from library.journal.history import Undos
from library.lookup.job import look_ups
from library.lookup.open_library.works import cover_number
from library.models import Book, Job
from library.search.results import BookRow

register = template.Library()
register.filter("is_an_isbn", isbns.is_valid)


@register.filter
def may_look_up(user: object) -> bool:
    return bool(settings.OPENLIBRARY_URL and getattr(user, "is_editor", False))


@register.simple_tag
def unfinished_look_ups() -> list[Job]:
    """Those at work, and the latest if it stopped before its end and has not been undone."""
    jobs = look_ups().defer("arguments").order_by("-started")
    stopped = [job for job in jobs[:1] if job.state in (Job.State.STOPPED, Job.State.FAILED)]
    return [*jobs.working(), *(job for job in stopped if not Undos().undone_by(job.report.get("change") or 0))]


@register.filter
def has_open_library_cover(book: Book | BookRow) -> bool:
    return bool(cover_number(book.cover))


@register.filter
def any_open_library_cover(rows: Iterable[tuple[BookRow, object, object]]) -> bool:
    return any(has_open_library_cover(book) for book, _, _ in rows)
