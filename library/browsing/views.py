"""The pages that list, compare and randomly pick books, and the choice of list, grid or table."""

from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library import text
from library.accounts.operations import set_layout
from library.browsing import comparing
from library.browsing.nearest import nearest
from library.browsing.sidebar import sidebar
from library.browsing.strips import strips
from library.browsing.typos import what_was_meant
from library.errors import InvalidInput
from library.importing.demo import demo_books
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.origins import guessed, guesses_on
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.models import Change, Role
from library.models.accounts import Layout
from library.query import tree
from library.query.parser import QueryError
from library.query.tree import ChangedBy, Query, Untagged
from library.search import ordering, results
from library.search.matching import guessed_books, understand
from library.search.ordering import PUBLIC_SORTS, SORTS, default_sort
from library.search.results import book_rows
from library.search.shelves import shelves_of
from library.text.tags import LONGEST_TAG, STATUSES, identity, is_private, split_status
from library.web import addresses
from library.web.access import account_of, allows, requires
from library.web.addresses import whole_number
from library.web.page_cache import LAYOUT_COOKIE, cached_page, layout_of
from library.web.paging import page_number, page_of
from library.web.redirects import redirect
from library.web.submissions import back_or_browse


@requires(Role.READER)
@cached_page
def browse(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    """The main page: the books that match `q`, with the sidebar. If none do, it lists the nearest."""
    typed, page = request.GET.get("q", ""), page_number(request)
    try:
        query = understand(typed)
    except QueryError as error:
        return malformed(request, typed, error)

    query = vocabulary_at(snapshot).respelled(query)  # So that an old link shows the tag that it leads to.
    sort = _asked_sort(request) or default_sort(query)
    chosen_sort = "" if sort == default_sort(query) else sort  # Only a choice is carried on to the next search.
    tag_text = text.one_line(request.GET.get("tags", "")[:LONGEST_TAG])
    found = results.search(snapshot, query, sort, (page - 1) * results.PAGE_SIZE, facets=0)
    this_page = page_of(request, range(found.count), results.PAGE_SIZE)
    everything = query == tree.EVERYTHING
    if everything and not found.count:
        return TemplateResponse(request, "browsing/welcome.html")

    meant = what_was_meant(snapshot, typed, query, found.count)
    near = nearest(snapshot, query, found.matches, meant.query)
    if not found.count:  # Only the list shows them. All that counts or acts goes by the search itself.
        sort, books = _asked_sort(request), BookSet.from_ids(near.books, snapshot.highest_book)
        ids = ordering.page_of(snapshot, books, sort, 0, results.PAGE_SIZE) if sort else near.books
        found = replace(found, books=book_rows(ids))
    tags = snapshot.tags_on(book.id for book in found.books)
    is_home = everything and page == 1 and snapshot.reader
    same_shelves = shelves_of(snapshot, query, request.GET.get("shelf", ""))
    context = {
        "q": typed,
        "current_shelf": same_shelves[0] if len(same_shelves) == 1 else None,
        "same_shelves": same_shelves,
        "only_tag": query.name if isinstance(query, tree.Tag) else None,
        "is_status": isinstance(query, tree.Tag) and identity(query.name) in STATUSES,
        "is_private": isinstance(query, tree.Tag) and is_private(query.name),
        "sort": sort,
        "chosen_sort": chosen_sort,
        "sorts": SORTS if snapshot.reader else PUBLIC_SORTS,
        "count": found.count,
        "rows": [(book, *split_status(tags[book.id])) for book in found.books],
        "guesses": guesses_on(snapshot, tags),
        "page": this_page,
        "layout": layout_of(request),
        "sidebar": sidebar(snapshot, query, chosen_sort, found, tag_text, request.GET.get("more", "")),
        "strips": strips(snapshot, may_tag=allows(account_of(request), Role.EDITOR)) if is_home else [],
        "random_url": addresses.with_parameters(reverse("random"), q=typed),
        "has_demo": everything and page == 1 and bool(demo_books()),
        "has_guesses": bool(guessed(snapshot) and guessed_books(snapshot) & found.matches),
        "asks_for_guesses": tree.Guessed() in tree.terms(query),
        "wants_tags": _wants_tags(query),
        "meant": meant,
        "nearest": near,
        "near_books": book_rows(near.books[:5]) if found.count and near.books else [],
    }
    return TemplateResponse(request, "browsing/results.html", context)


def _asked_sort(request: HttpRequest) -> str:
    return request.GET["sort"] if request.GET.get("sort") in SORTS else ""


def _wants_tags(query: Query) -> bool:
    """Whether these are the untagged books or those of an import, where proposals are offered."""
    if isinstance(query, ChangedBy):
        return Change.objects.filter(pk=query.change, kind=Change.Kind.IMPORT).exists()
    return isinstance(query, Untagged)


@requires(Role.READER)
@cached_page
def compare(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    ids = [whole_number(book) or 0 for book in request.GET.getlist("book")]
    return TemplateResponse(request, "browsing/compare.html", {"comparison": comparing.compare(snapshot, ids)})


@requires(Role.READER)
@never_cache
def random_pick(request: HttpRequest) -> HttpResponse:
    """Redirects to a random book that matches `q`, avoiding the one picked last."""
    typed = request.GET.get("q", "")
    try:
        query = understand(typed)
    except QueryError as error:
        return malformed(request, typed, error)
    last = whole_number(request.GET.get("not"))
    if book := read(lambda snapshot: results.random_book(snapshot, query, last)):
        # A space stands for "everything", so that the book's page still offers another pick.
        again = 1 if book == last else None
        return redirect(addresses.with_parameters(reverse("book", args=[book]), pick=typed or " ", only=again))
    meant = read(lambda snapshot: what_was_meant(snapshot, typed, query))
    return TemplateResponse(request, "browsing/nothing_to_pick.html", {"q": typed, "meant": meant})


def malformed(request: HttpRequest, typed: str, error: QueryError) -> HttpResponse:
    """The page for a query that does not parse, with the faulty part marked."""
    shown = text.storable(typed)
    place = (shown[: error.position], shown[error.position : error.end], shown[error.end :])
    context = {"q": typed, "error": error, "place": place, "chosen_sort": _asked_sort(request)}
    return TemplateResponse(request, "browsing/malformed.html", context, status=400)


@requires(Role.READER)
@never_cache
def choose_layout(request: HttpRequest) -> HttpResponse:
    """Remembers a layout and goes back. Visitors share cached pages, which hold no CSRF token, so theirs is a GET."""
    layout = (request.POST or request.GET).get("layout", "")
    if layout not in Layout.values:
        raise InvalidInput(f"A layout is one of {', '.join(Layout.values)}.")
    response = redirect(back_or_browse(request))
    if not (account := account_of(request)):
        secure = settings.SESSION_COOKIE_SECURE
        response.set_cookie(LAYOUT_COOKIE, layout, timedelta(days=365), secure=secure, httponly=True, samesite="Lax")
    elif request.method == "POST":
        set_layout(account, layout)
    return response


@requires(Role.READER)
@never_cache
def list_selected(request: HttpRequest) -> HttpResponse:
    """Names the selected books, of which the browser keeps only the ids."""
    numbers = map(whole_number, request.GET.get("books", "").split())
    ids = dict.fromkeys(filter(None, numbers))
    return render(request, "browsing/picked_books.html", {"books": book_rows(list(ids))})
