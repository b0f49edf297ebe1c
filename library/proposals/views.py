"""Reviewing proposed tags: all the tags worth adding, one tag's candidates, and its rejections."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library import text
from library.errors import InvalidInput
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.models import Book, Role
from library.proposals import reviewing
from library.proposals.forms import ScreenForm, SureForm, ticked_books
from library.proposals.model.views import about_model
from library.proposals.operations import take_back_rejections
from library.proposals.reviewing import SCREEN_SIZE
from library.proposals.topics import topic_for
from library.text.tags import is_own
from library.web import addresses
from library.web.access import account_of, requires
from library.web.paging import page_number, page_of
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm


class Row(NamedTuple):
    book: Book
    tags: list[str]
    reason: str
    is_likely: bool
    is_ticked: bool


def _same_page(request: HttpRequest, *_: object) -> str:
    return request.get_full_path()


@requires(Role.EDITOR)
@acts_once(_same_page)
@never_cache
def list_tags(request: HttpRequest) -> HttpResponse:
    form, refusal = SureForm(request.POST), None
    # Or a tag that someone left out would come back ticked, and go in with their next click.
    unticked = form.unticked_after(request.session.get("unticked_tags", []))
    if request.method == "POST":
        try:
            confirm(request, form.submit(account_of(request)))
            request.session["unticked_tags"] = unticked
            return redirect(_same_page(request))
        except InvalidInput as error:
            refusal = error
    books, untagged, reaches = read(
        lambda snapshot: (len(snapshot.all_books()), len(snapshot.untagged_books()), reviewing.reaches(snapshot))
    )
    context = {
        "books": books,
        "untagged": untagged,
        "percent": 100 * (books - untagged) // max(books, 1),
        "offered": [(reach, reach.tag not in unticked) for reach in reaches if len(reach.likely)],
        "has_sure": any(len(reach.sure) for reach in reaches),
        "others": [reach.tag for reach in reaches if not len(reach.likely)],
        "is_worth_looking_up": reviewing.is_worth_looking_up(books),
        "refusal": refusal,
    }
    return TemplateResponse(request, "proposals/tags.html", context | about_model(request))


def _next_screen(request: HttpRequest, *_: object) -> str:
    passed = ".".join(map(str, ScreenForm(request.GET, request.POST).passed_afterwards))
    return addresses.with_parameters(request.path, **request.GET.dict() | {"passed": passed})


@requires(Role.EDITOR)
@acts_once(_next_screen)
@never_cache
def review_tag(request: HttpRequest) -> HttpResponse:
    form, refusal = ScreenForm(request.GET, request.POST), None
    if request.method == "POST":
        try:
            outcome = form.submit(account_of(request))
            if outcome.change or form.ticked or form.action != "pass":
                confirm(request, outcome)
            return redirect(_next_screen(request))
        except InvalidInput as error:
            refusal = error
    typed = request.GET.get("name", "")
    only = request.GET["only"] if request.GET.get("only") in ("likely", "sure") else ""
    offset = (page_number(request) - 1) * SCREEN_SIZE if only else 0
    try:
        own_name = read(lambda snapshot: reviewing.own_name_for(snapshot, typed))
        screen = read(lambda snapshot: reviewing.screen_for(snapshot, typed, form.passed, only, offset))
    except InvalidInput as error:
        context: dict[str, Any] = {"refusal": error, "typed": text.storable(typed)}
        return TemplateResponse(request, "proposals/refused.html", context, status=400)
    shown = [candidate.book for candidate in screen.candidates]
    # Not in the read above: Redis would be asked after its slow part.
    books = _with_shared_tags(shown)
    # A refused form keeps its ticks.
    chosen = dict.fromkeys(form.shown, False) | dict.fromkeys(form.ticked, True)
    context = {
        "tag": screen.reach.tag,
        "screen": screen,
        "rows": [
            Row(*books[book], reason, is_likely, chosen.get(book, is_likely))
            for book, is_likely, reason in screen.candidates
            if book in books
        ],
        "shown": ".".join(map(str, shown)),
        "only": only,
        "page": page_of(request, range(len(getattr(screen.reach, only))), SCREEN_SIZE) if only else None,
        "passed": form.passed,
        "own_name": own_name,
        "refusal": refusal,
    }
    return TemplateResponse(request, "proposals/candidates.html", context)


@requires(Role.EDITOR)
@never_cache
def next_tag(request: HttpRequest) -> HttpResponse:
    if tag := read(lambda snapshot: reviewing.tag_after(snapshot, request.GET.get("after", ""))):
        return redirect(addresses.proposals(tag))
    messages.info(request, "No other tag has likely books.")
    return redirect(reverse("proposals"))


@requires(Role.EDITOR)
@acts_once(_same_page)
@never_cache
def list_rejections(request: HttpRequest) -> HttpResponse:
    typed = request.GET.get("name", "")

    def look(snapshot: Snapshot) -> tuple[str, list[int]]:
        return topic_for(snapshot, typed).tag, reviewing.rejected_for(snapshot, typed)

    tag, rejected = read(look)
    if request.method == "POST":
        if ticked := ticked_books(request.POST):
            confirm(request, take_back_rejections(account_of(request), tag, ticked))
        else:
            messages.error(request, "Tick some books first.")
        return redirect(_same_page(request))
    page = page_of(request, rejected, SCREEN_SIZE)
    books = _with_shared_tags(list(page))
    rows = [Row(*books[book], "", False, False) for book in page if book in books]
    return TemplateResponse(request, "proposals/rejections.html", {"tag": tag, "page": page, "rows": rows})


def _with_shared_tags(ids: list[int]) -> dict[int, tuple[Book, list[str]]]:
    """Loads those of the books that exist, each with its tags but not the reader's own."""
    books, tags = read(lambda snapshot: (Book.objects.in_bulk(ids), snapshot.tags_on(ids)))
    return {book.id: (book, [tag for tag in tags[book.id] if not is_own(tag)]) for book in books.values()}
