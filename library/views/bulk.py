"""Changing many books at once. Nothing changes until the person has seen how many will."""

from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import cache_control

from library.errors import InvalidInput, Stale
from library.forms.bulk import BulkTagsForm
from library.index.snapshot import Snapshot
from library.journal.conditions import only_if
from library.journal.reading import read
from library.models import Role
from library.operations.as_shown import same_books
from library.operations.books import Selection, delete_books, retag_books, selected, to_retag
from library.search.facets import top_tags
from library.search.matching import understand
from library.search.results import book_rows
from library.web import addresses
from library.web.access import account_of, requires
from library.web.confirming import acts_once, confirm, next_url
from library.web.paging import whole_number

BOOKS_SHOWN = 5


def _back(request: HttpRequest, *_: object) -> str:
    return next_url(request, addresses.browse(request.GET.get("q", "")))


@requires(Role.EDITOR)
@acts_once(_back)
@cache_control(private=True, no_cache=True)  # With no-store, the Back button could not return to a preview.
def bulk_edit(request: HttpRequest) -> HttpResponse:
    selection, action = _selection(request), request.POST.get("action")
    form = BulkTagsForm(request.POST if action == "retag" else None)
    context: dict[str, Any] = {"form": form, "back": _back(request), "is_deleting": action == "delete"}
    if action == "delete":
        find, act, wish = partial(selected, selection=selection), partial(delete_books, selection=selection), ""
    elif form.is_valid():
        retagging = {"selection": selection, **form.cleaned_data}
        find, act, wish = partial(to_retag, **retagging), partial(retag_books, **retagging), repr(form.cleaned_data)
    else:
        return TemplateResponse(request, "books/bulk.html", context | read(partial(_describe, selection)))

    # What is confirmed is what was shown: other tags, or other books, are shown again.
    fingerprint, _, shown_wish = request.POST.get("shown", "").partition(" ")
    if fingerprint and shown_wish == wish:
        try:
            with only_if(same_books(find, fingerprint)):
                confirm(request, act(account_of(request)))
            return redirect(_back(request))
        except Stale as error:
            context["stale"] = error
        except InvalidInput as error:
            form.add_error(None, str(error))
    described, changing = read(lambda snapshot: (_describe(selection, snapshot), find(snapshot)))
    context |= {**described, "to_change": len(changing), "shown": f"{changing.fingerprint} {wish}"}
    return TemplateResponse(request, "books/bulk.html", context)


def _selection(request: HttpRequest) -> Selection:
    if "book" in request.GET:
        return [whole_number(book) or 0 for book in request.GET.getlist("book")]
    if "q" not in request.GET:
        raise InvalidInput("Tick some books first.")
    return understand(request.GET["q"])


def _describe(selection: Selection, snapshot: Snapshot) -> dict[str, Any]:
    books = selected(snapshot, selection)
    return {
        "count": len(books),
        "books": book_rows(books.first(BOOKS_SHOWN).tolist()),
        "more": max(0, len(books) - BOOKS_SHOWN),
        "common_tags": [facet.tag for facet in top_tags(snapshot, books, 10)],
    }
