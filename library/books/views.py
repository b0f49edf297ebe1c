"""A book's page, and adding, editing, tagging and deleting one."""

from functools import partial
from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library import sql, text
from library.books.bulk import RetagForm
from library.books.forms import BookForm
from library.books.series import series_around
from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.history import books_changed_by
from library.journal.readers import reader_names
from library.journal.reading import read
from library.models import Book, Change, Reading, Role
from library.models.books import get_book
from library.operations.books import Selection, delete_books, selected
from library.proposals.model.nearest import latest_embedding
from library.proposals.similar import similar_books
from library.proposals.suggestions import suggest_tags
from library.search.readings import mean_ratings
from library.search.results import book_rows
from library.text.tags import split_status
from library.web import addresses
from library.web.access import account_of, allows, is_scripted, requires
from library.web.addresses import whole_number
from library.web.page_cache import cached_page
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm

# What a reading can hold, in the singular and plural.
_HOLDINGS = {
    ("review", "reviews"): ~Q(review=""),
    ("rating", "ratings"): Q(rating__isnull=False),
    ("status", "statuses"): ~Q(status=""),
    ("book’s dates read", "books’ dates read"): ~Q(read=[]),
}
TO_READ = "tag:to-read"


def readings_of(book_id: int, reader: str) -> list[tuple[str, Reading]]:
    """A book's readings with their readers' names: this reader's first, and the rest by name."""
    names = reader_names()
    shown = [
        (names[reading.reader], reading)
        for reading in Reading.objects.raw("SELECT * FROM library_reading WHERE book_id = %s", [book_id])
        if reading.reader in names and (reading.status or reading.rating or reading.review or reading.read)
    ]
    return sorted(shown, key=lambda pair: (pair[1].reader != reader, text.plain(pair[0])))


def readings_lost(books: Book | Selection) -> list[tuple[str, str]]:
    """What other accounts would lose with these books, for the pages that ask before deleting."""
    selection = [books.id] if isinstance(books, Book) else books
    return read(lambda snapshot: others_readings(selected(snapshot, selection), snapshot.reader))


def others_readings(books: BookSet, reader: str) -> list[tuple[str, str]]:
    """What every other account has of these books, by name: ("ann", "1 review, 2 ratings")."""
    names = {other: name for other, name in reader_names().items() if other != reader}
    if not names:
        return []
    readings = Reading.objects.filter(reader__in=sql.any_of(names), book_id__in=sql.any_of(books.ids.tolist()))
    counts = {f"count_{place}": Count("pk", filter=has_it) for place, has_it in enumerate(_HOLDINGS.values())}
    found = []
    for other, *numbers in readings.values("reader").annotate(**counts).values_list("reader", *counts):
        if held := [text.counted(number, *nouns) for number, nouns in zip(numbers, _HOLDINGS, strict=True) if number]:
            found.append((names[other], ", ".join(held)))
    return sorted(found, key=lambda pair: text.plain(pair[0]))


@requires(Role.READER)
@partial(cached_page, also_by=latest_embedding)
def show(request: HttpRequest, snapshot: Snapshot, book_id: int) -> HttpResponse:
    context = _with_tags(request, snapshot, book_id)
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
        context |= _as_a_pick(snapshot, book_id, request.GET["pick"].strip())
    return TemplateResponse(request, "books/show.html", context)


def _as_a_pick(snapshot: Snapshot, book_id: int, picked_from: str) -> dict[str, Any]:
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


def page_of_its_book(request: HttpRequest, change: Change) -> str:
    return reverse("book", args=books_changed_by(change.pk).tolist())


@requires(Role.EDITOR)
@acts_once(page_of_its_book)
def add(request: HttpRequest) -> HttpResponse:
    return _form_page(request, None)


@requires(Role.EDITOR)
@acts_once(page_of_its_book)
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


@requires(Role.EDITOR)
@acts_once(page_of_its_book)
@never_cache
def retag(request: HttpRequest, book_id: int) -> HttpResponse:
    """Adds and removes a book's tags. A plain form comes back to the book's page; the script gets just the editor."""
    outcome = RetagForm(book_id, request.POST).submit(account_of(request)) if request.method == "POST" else None
    if not is_scripted(request):
        if outcome:
            confirm(request, outcome)
        return redirect(reverse("book", args=[book_id], fragment="tags"))
    context = read(lambda snapshot: _with_tags(request, snapshot, book_id))
    return TemplateResponse(request, "books/tag_editor.html", {**context, "change": outcome and outcome.change})


def _with_tags(request: HttpRequest, snapshot: Snapshot, book_id: int) -> dict[str, Any]:
    book = get_book(book_id)
    suggested = suggest_tags(snapshot, book) if allows(account_of(request), Role.EDITOR) else []
    tags, status = split_status(snapshot.tags_on([book_id])[book_id])
    return {"book": book, "tags": tags, "status": status, "suggested": suggested}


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
    suggested = read(lambda snapshot: suggest_tags(snapshot, book)) if book else []
    context = {"form": form, "book": book, "title": title, "suggested": suggested}
    return TemplateResponse(request, "books/form.html", context)


@requires(Role.READER)
@never_cache
def deleted_books(request: HttpRequest) -> HttpResponse:
    """Says which of these books no longer exist, for an open list that holds on to some outside its result."""
    ids = set(filter(None, map(whole_number, request.GET.get("among", "").split())))
    return JsonResponse({"deleted": sorted(ids - {book.id for book in book_rows(list(ids))})})
