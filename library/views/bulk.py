"""Changing many books at once. Nothing changes until the person has seen how many will."""

import hashlib
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import cache_control

from library import links
from library.access import account_of, requires
from library.errors import InvalidInput
from library.forms.bulk import BulkTagsForm
from library.index.bookset import BookSet
from library.index.facets import top_tags
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.models import Role
from library.operations.books import Selection, delete_books, retag_books, selected, to_retag
from library.search.matching import understand
from library.search.results import listed
from library.views.confirming import confirm, next_url
from library.views.paging import whole_number

BOOKS_SHOWN = 5


@requires(Role.EDITOR)
@cache_control(private=True, no_cache=True)  # With no-store, the Back button could not return to a preview.
def bulk_edit(request: HttpRequest) -> HttpResponse:
    selection, action = _selection(request), request.POST.get("action")
    back = next_url(request, links.browse(request.GET.get("q", "")))
    form = BulkTagsForm(request.POST if action == "retag" else None)
    context = read(lambda snapshot: _describe(snapshot, selection)) | {"form": form, "back": back}
    # What is confirmed is what was shown: other tags, or other books, are shown again.
    if action == "delete":
        context["to_delete"], context["shown"] = context["count"], context["fingerprint"]
        if request.POST.get("shown") == context["shown"]:
            confirm(request, delete_books(account_of(request), selection))
            return redirect(back)
    elif form.is_valid():
        add, remove = form.cleaned_data["add"], form.cleaned_data["remove"]
        changing = read(lambda snapshot: to_retag(snapshot, selection, add, remove))
        context["to_change"], context["shown"] = len(changing), repr((_fingerprint(changing), add, remove))
        if request.POST.get("shown") == context["shown"]:
            try:
                confirm(request, retag_books(account_of(request), selection, add, remove))
                return redirect(back)
            except InvalidInput as error:
                form.add_error(None, str(error))
    return TemplateResponse(request, "books/bulk.html", context)


def _selection(request: HttpRequest) -> Selection:
    if "book" in request.GET:
        return [whole_number(book) or 0 for book in request.GET.getlist("book")]
    if "q" not in request.GET:
        raise InvalidInput("Tick some books first.")
    return understand(request.GET["q"])


def _describe(snapshot: Snapshot, selection: Selection) -> dict[str, Any]:
    books = selected(snapshot, selection)
    return {
        "count": len(books),
        "fingerprint": _fingerprint(books),
        "books": listed(books.first(BOOKS_SHOWN).tolist()),
        "more": max(0, len(books) - BOOKS_SHOWN),
        "common_tags": [facet.tag for facet in top_tags(snapshot, books, 10)],
    }


def _fingerprint(books: BookSet) -> str:
    return hashlib.sha256(books.ids.tobytes()).hexdigest()[:16]
