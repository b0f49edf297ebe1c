"""The pages that start a look-up and show its progress. Nothing is sent until the person has seen what will be."""

from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from library.errors import NotFound
from library.jobs import queue
from library.journal.history import Undos
from library.journal.reads import read
from library.lookup import job as looking_up
from library.lookup.filling import Tally, earlier_results
from library.lookup.open_library import endpoints
from library.models import Account, Change, Job, Role
from library.operations.books import selected
from library.query.tree import ChangedBy
from library.search.results import book_rows
from library.web import addresses
from library.web.access import account_of, requires
from library.web.redirects import redirect
from library.web.selection import first_few, selection_of
from library.web.submissions import next_url

MOST_RECENT = 10


@requires(Role.EDITOR)
@never_cache
def start(request: HttpRequest) -> HttpResponse:
    """Shows what a look-up of the selected books would send. A POST starts it."""
    endpoints.check_is_on()
    selection = selection_of(request)
    found = read(lambda snapshot: selected(snapshot, selection))
    books = found.ids.tolist()
    known = earlier_results(books)
    groups = {
        "new": [book for book in books if book not in known],
        "missed": [book for book, is_found in known.items() if not is_found],
        "all": books,
    }
    if chosen := groups.get(request.POST.get("books", "")):
        return redirect("look-up-job", looking_up.start(account_of(request), looking_up.isbns_first(chosen)).pk)
    recent = looking_up.look_ups().defer("arguments").order_by("-started")[:MOST_RECENT]
    context = {name: len(group) for name, group in groups.items()} | {
        "found": sum(known.values()),
        **first_few(found),
        "host": urlsplit(settings.OPENLIBRARY_URL).hostname,
        "what_is_sent": endpoints.WHAT_IS_SENT,
        "contact": settings.CONTACT,
        "times": [
            (len(group), time)
            for name, group in groups.items()
            if (name != "all" or any(known.values())) and (time := looking_up.minimum_duration(group))
        ],
        "recent": [(job, Tally(**job.report)) for job in recent],
        "back": next_url(request, addresses.browse(request.GET.get("q", ""))),
    }
    return TemplateResponse(request, "lookup/start.html", context)


@requires(Role.EDITOR)
@never_cache
def show(request: HttpRequest, job_id: int) -> HttpResponse:
    """Shows a look-up's progress or result. A POST stops or resumes it."""
    if not (job := looking_up.look_ups().filter(pk=job_id).first()):
        raise NotFound("There is no such look-up. Its page is kept for a week, and its change stays in the history.")
    books = job.arguments["books"]
    if request.POST.get("action") == "stop":
        queue.stop(job)
        return redirect("look-up-job", job.pk)
    if request.POST.get("action") == "go-on":
        return redirect("look-up-job", looking_up.resume(account_of(request), job).pk)
    tally = Tally(**job.report)
    context = {"job": job, "tally": tally, "total": len(books)}
    if job.is_working:
        return TemplateResponse(request, "lookup/working.html", context)
    is_undone = bool(tally.change and Undos().undone_by(tally.change))
    if len(books) == 1 and tally.change and not is_undone and job.state == Job.State.DONE and "watching" in request.GET:
        messages.success(request, f"{Change.objects.get(pk=tally.change)}.", extra_tags=str(tally.change))
        return redirect("book", books[0])
    said = dict(tally.first_mismatched)
    context |= {
        "mismatched_books": [(book, said[book.id]) for book in book_rows(list(said))],
        "is_undone": is_undone,
        "books_url": addresses.browse(ChangedBy(tally.change) if tally.change and not is_undone else ""),
        "missed_books": book_rows(tally.first_missed),
    }
    return TemplateResponse(request, "lookup/result.html", context)


def may_look_up(account: Account | None) -> bool:
    return bool(settings.OPENLIBRARY_URL and account and account.is_editor)


def unfinished_look_ups() -> list[Job]:
    """Lists the running look-ups, and the latest if it stopped before its end and has not been undone."""
    jobs = looking_up.look_ups().defer("arguments").order_by("-started")
    stopped = [job for job in jobs[:1] if job.state in (Job.State.STOPPED, Job.State.FAILED)]
    return [*jobs.working(), *(job for job in stopped if not Undos().undone_by(job.report.get("change") or 0))]
