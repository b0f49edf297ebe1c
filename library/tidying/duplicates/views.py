"""The list of duplicate books, and merging or dismissing them."""

from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library.errors import InvalidInput, NotFound
from library.index.snapshot import Snapshot
from library.journal.conditions import only_if
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome
from library.models import Account, Role
from library.tidying.duplicates.finding import duplicate_books
from library.tidying.duplicates.merging import check_mergeable, keep_books_apart, merge_books
from library.tidying.duplicates.side_by_side import same_in_all, side_by_side, whole_books
from library.web.access import View, account_of, is_scripted, requires
from library.web.addresses import whole_number
from library.web.forms import ActionForm, Text, Texts
from library.web.page_cache import cached_page
from library.web.paging import page_of
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm, next_url

PAIRS_PER_PAGE = 20
GONE = "One of these books is no longer in the catalogue. It may have been merged or deleted."


def book_ids(typed: list[str]) -> list[int]:
    if None in map(whole_number, typed):
        raise InvalidInput("Those are not numbers of books.")
    books = list(dict.fromkeys(map(int, typed)))
    check_mergeable(len(books))
    return books


class MergeBooksForm(ActionForm):
    book = Texts()
    keep = forms.IntegerField(required=False)
    shown = Text()

    def act(self, account: Account | None, book: list[str], keep: int | None, shown: str) -> Outcome[Any]:
        books = book_ids(book)
        if keep is None or keep not in books:
            raise InvalidInput("Choose which of the books stays.")
        with only_if(same_in_all(books, shown)):
            return merge_books(account, keep, books)


class DismissBooksForm(ActionForm):
    book = Texts()

    def act(self, account: Account | None, book: list[str]) -> Outcome[Any]:
        if len(books := book_ids(book)) != 2:
            raise InvalidInput("Books are dismissed two at a time.")
        return keep_books_apart(account, *books)


@requires(Role.EDITOR)
@cached_page
def list_duplicates(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    found = duplicate_books(snapshot)
    likely, editions = [pair for pair in found if pair.is_likely], [pair for pair in found if not pair.is_likely]
    shows_editions = request.GET.get("view") == "editions"
    page = page_of(request, editions if shows_editions else likely, PAIRS_PER_PAGE)
    books = whole_books(snapshot, {book for pair in page for book in (pair.older, pair.newer)})
    compared = side_by_side([[books[pair.older], books[pair.newer]] for pair in page])
    context = {
        "page": page,
        "pairs": list(zip(page, compared, strict=True)),
        "likely": len(likely),
        "editions": len(editions),
        "shows_editions": shows_editions,
    }
    return TemplateResponse(request, "tidying/duplicate_books.html", context)


def _after(request: HttpRequest, *_: object) -> str:
    """The list that the form was on, or else the page of the book that stays."""
    keep = whole_number(request.POST.get("keep"))
    return next_url(request, reverse("book", args=[keep]) if keep else reverse("duplicate-books"))


@requires(Role.EDITOR)
@acts_once(_after)
@never_cache
def merge(request: HttpRequest) -> HttpResponse:
    """The address names the books. They are shown side by side, in a form that merges or dismisses them."""
    ids = book_ids(request.GET.getlist("book"))
    if request.method == "POST":
        sent = request.POST.copy()
        sent.setlist("book", request.GET.getlist("book"))
        form = DismissBooksForm(sent) if "dismiss" in sent and "keep" not in sent else MergeBooksForm(sent)
        try:
            confirm(request, form.submit(account_of(request)))
        except (InvalidInput, NotFound) as error:
            messages.error(request, GONE if isinstance(error, NotFound) else str(error))
            return redirect(next_url(request, request.get_full_path()))
        return redirect(_after(request))
    books = read(lambda snapshot: whole_books(snapshot, ids))
    if len(books) < len(ids):
        raise NotFound(GONE)
    [compared] = side_by_side([[books[book] for book in ids]])
    return TemplateResponse(request, "tidying/merge_books.html", {"compared": compared})


def following_merges(view: View) -> View:
    """Redirects from the page of a book that was merged away to that of the one that stayed."""

    @wraps(view)
    def follow(request: HttpRequest, book_id: int) -> HttpResponseBase:
        try:
            return view(request, book_id=book_id)
        except NotFound:
            # An open page that refreshes itself must not fill up with another book.
            if is_scripted(request) or (kept := read(vocabulary_at).book_now(book_id)) == book_id:
                raise
            return redirect("book", kept)

    return follow
