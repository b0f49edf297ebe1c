"""Changing many books at once. Nothing changes until the person has seen how many will."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import cache_control

from library.analysis.inherited import still_inherited
from library.errors import InvalidInput
from library.forms.bulk import BulkDeleteForm, BulkTagsForm
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.models import Role
from library.operations.books import Selection, selected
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
    selection, action = selection_of(request), request.POST.get("action")
    form = (BulkDeleteForm if action == "delete" else BulkTagsForm)(selection, request.POST if action else None)
    context: dict[str, Any] = {"form": form, "back": _back(request), "is_deleting": action == "delete"}
    is_valid = form.is_valid()
    if form.was_previewed():
        try:
            confirm(request, form.submit(account_of(request)))
            return redirect(_back(request))
        except InvalidInput as error:
            context["refusal"] = error

    def describe(snapshot: Snapshot) -> dict[str, Any]:
        if not is_valid:
            return _describe(selection, snapshot)
        books = form.books(snapshot)
        kept = still_inherited(snapshot, selected(snapshot, selection), form.cleaned_data.get("remove", []))
        return _describe(selection, snapshot) | {"to_change": len(books), "shown": form.shown(books), "inherited": kept}

    return TemplateResponse(request, "books/bulk.html", context | read(describe))


def selection_of(request: HttpRequest) -> Selection:
    if "book" in request.GET:
        return [whole_number(book) or 0 for book in request.GET.getlist("book")]
    if "q" not in request.GET:
        raise InvalidInput("Tick some books first.")
    return understand(request.GET["q"])


def first_few(books: BookSet) -> dict[str, Any]:
    """Gives the books that a preview names, and how many more there are."""
    return {"books": book_rows(books.first(BOOKS_SHOWN).tolist()), "more": max(0, len(books) - BOOKS_SHOWN)}


def _describe(selection: Selection, snapshot: Snapshot) -> dict[str, Any]:
    books = selected(snapshot, selection)
    return {
        "count": len(books),
        **first_few(books),
        "common_tags": [facet.tag for facet in top_tags(snapshot, books, 10)],
    }
