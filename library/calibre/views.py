"""The Calibre page."""

from functools import partial
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from library import fields, sql
from library.calibre import choices, outgoing, schedule
from library.calibre.addresses import is_a_server
from library.errors import BooktagsError, InvalidInput, Stale
from library.importing import sources
from library.index.snapshot import Snapshot
from library.jobs import queue
from library.journal.readers import acting_as
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.models import CalibreLibrary, Catalogue, Role, SourceId
from library.search.results import book_rows
from library.web.access import account_of, allows, requires
from library.web.paging import page_of
from library.web.redirects import redirect

BOOKS_PER_PAGE = 20
MOST_GONE_SHOWN = 100
SECONDS_TO_WAIT = 2


@requires(Role.EDITOR)
@never_cache
def show(request: HttpRequest) -> HttpResponse:
    may_choose = allows(account_of(request), Role.ADMINISTRATOR)
    if request.method == "POST" and settings.CALIBRE:
        try:
            _act(request, may_choose)
        except InvalidInput as error:
            messages.error(request, str(error))
        return redirect("calibre")
    library, job = choices.current(), schedule.working()
    context = {
        "address": settings.CALIBRE,
        "user_name": settings.CALIBRE_USER,
        "is_a_server": is_a_server(),
        "library": library,
        "job": job,
        "may_choose": may_choose,
    }
    if library.address == settings.CALIBRE and library.source_id and not job:
        with acting_as(Catalogue.objects.get().owner_reader):  # The source is the owner's.
            context |= read(partial(_state, request, library))
        context |= {"is_followed": True, "incoming": None if library.problem else _count_incoming(library)}
    return TemplateResponse(request, "calibre/show.html", context)


def _act(request: HttpRequest, may_choose: bool) -> None:
    action = request.POST.get("action")
    if action not in ("sync", "stop") and not may_choose:
        raise PermissionDenied("Only administrators can do this. Ask an administrator.")
    if action == "stop" and (job := schedule.working()):
        queue.stop(job)
    elif action == "columns":
        _save_columns(request)
        messages.success(request, "The columns were saved.")
    elif action == "turn-off":
        choices.set_sending(is_on=False)
        messages.success(request, "Sending is off. What was sent stays in Calibre.")
    elif action == "turn-on" and not (library := choices.current()).is_sending:
        found = read(partial(outgoing.differences, library=library))
        _save_columns(request)
        if library.address != settings.CALIBRE or request.POST.get("shown") != outgoing.stamp_of(found):
            raise Stale("What would be sent has changed since this preview.")
        choices.set_sending(is_on=True)
        schedule.start()
    elif action == "follow-another" and choices.current().is_another:
        choices.forget_library()
        schedule.start()
    elif action == "sync":
        schedule.start()


def _save_columns(request: HttpRequest) -> None:
    shown = choices.column_by_group(choices.current(), read(vocabulary_at))
    given = {group: request.POST.get(f"column:{group}", label) for group, label in shown.items()}
    choices.choose_columns({group: label for group, label in given.items() if label != shown[group]})


def _state(request: HttpRequest, library: CalibreLibrary, snapshot: Snapshot) -> dict[str, Any]:
    gone = next((each.missing for each in sources.listed(snapshot) if each.last.source_id == library.source_id), [])
    found, columns = outgoing.differences(snapshot, library), choices.column_by_group(library, vocabulary_at(snapshot))
    page, (added, removed) = page_of(request, found, BOOKS_PER_PAGE), outgoing.by_tag(found)
    names = sql.any_of(name for name, *_ in library.conflicts)
    books = dict(SourceId.objects.filter(name__in=names).values_list("name", "book_id"))
    rows = {row.id: row for row in book_rows(list({*books.values(), *(each.book for each in page)}))}
    labels = {each.name: each.label for each in fields.FIELDS} | {"status": "Status"}
    return {
        "waiting": len(found),
        "page": page,
        "rows": rows,
        "added": added,
        "removed": removed,
        "shown": outgoing.stamp_of(found),
        "groups": [(key, group.name, columns[key]) for key, group in vocabulary_at(snapshot).groups.items()],
        "conflicts": [
            (rows[books[name]], labels.get(field, field), example, day)
            for name, field, example, day in library.conflicts
            if name in books
        ],
        "gone": len(gone),
        "gone_books": book_rows(gone[:MOST_GONE_SHOWN]),
    }


def _count_incoming(library: CalibreLibrary) -> int | None:
    """How many books Calibre has added or changed since the last sync, or None if it does not say at once."""
    from library.calibre import libraries  # httpx is slow to load, and no other page needs it.

    try:
        with libraries.connected(SECONDS_TO_WAIT) as client:
            times = libraries.probe(client).changed.values()
    except BooktagsError:
        return None
    return sum(not library.newest_change or time > library.newest_change for time in times)
