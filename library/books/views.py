"""A book's page, and adding, editing, tagging and deleting one."""

from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library.books.book_page import series_around
from library.books.forms import BookForm, RetagForm
from library.books.readings import readings_of
from library.books.tag_groups import tag_groups
from library.errors import InvalidInput
from library.index.snapshot import Snapshot
from library.journal.origins import guesses_on
from library.journal.reads import read
from library.models import Book, Role
from library.models.books import get_book
from library.operations.books import delete_books
from library.proposals import store
from library.proposals.model.nearest import latest_embedding
from library.proposals.similar import similar_books
from library.search.readings import mean_ratings
from library.search.results import book_rows
from library.text.tags import split_status
from library.web import addresses
from library.web.access import account_of, allows, is_scripted, requires
from library.web.addresses import whole_number
from library.web.page_cache import cached_page
from library.web.redirects import redirect
from library.web.submissions import acts_once, changed_book_url, confirm

TO_READ = "tag:to-read"


@requires(Role.READER)
@partial(cached_page, also_by=lambda: (latest_embedding(), store.version()))
def show(request: HttpRequest, snapshot: Snapshot, book_id: int) -> HttpResponse:
    context = _tag_editor_context(request, snapshot, book_id)
    context["series"] = series_around(snapshot, context["book"])
    context["similar"] = similar_books(snapshot, context["book"])
    if snapshot.reader:
        context["readings"] = readings_of(book_id, snapshot.reader)
        for _, reading in context["readings"]:
            if reading.reader == snapshot.reader:
                reading.attach_to(context["book"])
    else:
        context["mean_rating"] = mean_ratings([book_id]).get(book_id)
    if "pick" in request.GET:
        context |= _random_pick_context(snapshot, book_id, request.GET["pick"].strip())
    return TemplateResponse(request, "books/show.html", context)


def _random_pick_context(snapshot: Snapshot, book_id: int, picked_from: str) -> dict[str, Any]:
    """What the page adds when its book is a random pick: where it came from, and the ways to pick again."""

    def pick_from(query: str) -> str:
        return addresses.with_parameters(reverse("random"), q=query, **{"not": book_id})

    return {
        "picked_from": picked_from,
        "source_url": addresses.browse(picked_from),
        "another_url": pick_from(picked_from),
        "any_book_url": pick_from(""),
        "is_from_to_read": picked_from == TO_READ,
        "to_read": dict(snapshot.count_statuses()).get("to-read") if snapshot.reader else 0,
        "to_read_url": pick_from(TO_READ),
    }


@requires(Role.EDITOR)
@acts_once(changed_book_url)
def add(request: HttpRequest) -> HttpResponse:
    return _form_page(request, None)


@requires(Role.EDITOR)
@acts_once(changed_book_url)
def edit(request: HttpRequest, book_id: int) -> HttpResponse:
    return _form_page(request, get_book(book_id))


@requires(Role.EDITOR)
@acts_once(lambda request, change: reverse("browse"))
def delete(request: HttpRequest, book_id: int) -> HttpResponse:
    book = get_book(book_id)
    if request.method != "POST":
        return TemplateResponse(request, "books/delete.html", {"book": book})
    confirm(request, delete_books(account_of(request), [book_id]))
    return redirect("browse")


@requires(Role.READER, signed_in=True)
@acts_once(changed_book_url)
@never_cache
def retag(request: HttpRequest, book_id: int) -> HttpResponse:
    """Adds and removes a book's tags. A plain form comes back to the book's page; the script gets just the editor."""
    outcome = RetagForm(book_id, request.POST).submit(account_of(request)) if request.method == "POST" else None
    if not is_scripted(request):
        if outcome:
            confirm(request, outcome)
        return redirect(reverse("book", args=[book_id], fragment="tags"))
    context = read(lambda snapshot: _tag_editor_context(request, snapshot, book_id))
    return TemplateResponse(request, "books/tag_editor.html", {**context, "change": outcome and outcome.change})


def _tag_editor_context(request: HttpRequest, snapshot: Snapshot, book_id: int) -> dict[str, Any]:
    book = get_book(book_id)
    tags, status = split_status(snapshot.tags_on([book_id])[book_id])
    return {
        "book": book,
        "tag_groups": tag_groups(snapshot, book_id, tags),
        "guesses": guesses_on(snapshot, {book_id: tags}).get(book_id, []),
        "status": status,
        "suggested": _proposed(snapshot, book) if allows(account_of(request), Role.EDITOR) else [],
    }


def _proposed(snapshot: Snapshot, book: Book) -> list[str]:
    return store.proposed_for(snapshot, [book.id])[book.id]


def _form_page(request: HttpRequest, book: Book | None) -> HttpResponse:
    title = book and book.title  # Validation writes into the instance.
    initial = {} if book else {"title": request.GET.get("title", "")}
    form = BookForm(request.POST if request.method == "POST" else None, instance=book, initial=initial)
    if form.is_valid():
        try:
            outcome = form.submit(account_of(request))
        except InvalidInput as error:
            form.add_error(None, str(error))
        else:
            confirm(request, outcome)
            return redirect(outcome.result)
    suggested = read(lambda snapshot: _proposed(snapshot, book)) if book else []
    context = {"form": form, "book": book, "title": title, "suggested": suggested}
    return TemplateResponse(request, "books/form.html", context)


@requires(Role.READER)
@never_cache
def deleted_books(request: HttpRequest) -> HttpResponse:
    """Says which of these books no longer exist, for an open list that holds on to some outside its result."""
    ids = set(filter(None, map(whole_number, request.GET.get("among", "").split())))
    return JsonResponse({"deleted": sorted(ids - {book.id for book in book_rows(list(ids))})})
