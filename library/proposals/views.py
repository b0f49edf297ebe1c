"""The pages of proposals: adding and confirming guesses, the inbox, and one tag's candidates and rejections."""

from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library import text
from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.conditions import only_if, same_books
from library.journal.origins import guesses_on
from library.journal.reads import read
from library.models import Book, Change, Role
from library.operations.books import selected
from library.operations.sources import imports_in_effect
from library.proposals import guesses, inbox, reviewing, scope, store
from library.proposals.forms import ScreenForm, StackForm, guess_target_of, ticked_books
from library.proposals.model.views import about_model
from library.proposals.operations import take_back_rejections
from library.proposals.reviewing import SCREEN_SIZE
from library.proposals.topics import proposable_topic, topic_for
from library.query.tree import And, ChangedBy, Guessed, joined
from library.search.matching import guessed_books, matching, understand
from library.text.tags import is_own
from library.web import addresses
from library.web.access import account_of, requires
from library.web.paging import page_number, page_of
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm, next_url

_GUESS_ACTIONS = {"confirm": guesses.confirm_guesses, "remove": guesses.remove_guesses}


class Row(NamedTuple):
    book: Book
    tags: dict[str, bool]  # whether each is a guess
    reason: str
    is_likely: bool
    is_ticked: bool


def _same_page(request: HttpRequest, *_: object) -> str:
    return request.get_full_path()


@requires(Role.EDITOR)
@acts_once(_same_page)
@never_cache
def tag_library(request: HttpRequest) -> HttpResponse:
    """The steps of tagging a library, with the one button that adds the proposals as guesses."""
    is_fresh, refusal, target = store.ask_for(), None, None
    try:
        target = guess_target_of(request.GET)
        if request.method == "POST":
            if not is_fresh:
                raise InvalidInput("The proposals are being worked out again, so nothing was added yet.")
            with only_if(same_books(target.books, request.POST.get("shown", ""))):
                confirm(request, guesses.add_guesses(account_of(request), target))
            return redirect(_same_page(request))
    except InvalidInput as error:
        refusal = error

    def look(snapshot: Snapshot) -> dict[str, Any]:
        additions = target.additions(snapshot) if target and is_fresh else {}
        return {
            "books": len(snapshot.all_books()),
            "left": len(scope.without_genre(snapshot)),
            "guessed": len(guessed_books(snapshot)),
            "covered": len(target.covered(snapshot)) if target else 0,
            "additions": additions,
            "gaining": guesses.with_any(snapshot, additions),
        }

    context = read(look)
    last_import = imports_in_effect().filter(change__kind=Change.Kind.IMPORT).values_list("change", flat=True).last()
    context |= {
        "percent": 100 * (context["books"] - context["left"]) // max(context["books"], 1),
        "q": text.storable(request.GET.get("q", "")),
        "is_for_all": bool(request.GET.get("all")),
        "last_import": last_import and str(ChangedBy(last_import)),
        "is_working": target and not is_fresh,
        "failure": store.failure(),
        "is_worth_looking_up": read(reviewing.is_worth_looking_up),
        "refusal": refusal,
    }
    return TemplateResponse(request, "proposals/tags.html", context | about_model(request))


def _after_guesses(request: HttpRequest, *_: object) -> str:
    return next_url(request, reverse("proposals"))


@requires(Role.EDITOR)
@acts_once(_after_guesses)
@never_cache
def settle_guesses(request: HttpRequest) -> HttpResponse:
    """Counts the guesses of a search, and confirms or removes them all."""
    query, refusal = understand(request.GET.get("q", "")), None

    def books(snapshot: Snapshot) -> BookSet:
        return matching(snapshot, query) & guessed_books(snapshot)

    if action := _GUESS_ACTIONS.get(request.POST.get("action", "")):
        try:
            with only_if(same_books(books, request.POST.get("shown", ""))):
                confirm(request, action(account_of(request), query))
            return redirect(_after_guesses(request))
        except InvalidInput as error:
            refusal = error
    found, by_tag = read(lambda snapshot: (books(snapshot), guesses.guesses_among(snapshot, query)))
    context = {"q": str(query), "found": joined(And, [query, Guessed()]), "books": found, "by_tag": by_tag}
    return TemplateResponse(request, "proposals/guesses.html", context | {"refusal": refusal})


def _next_stack(request: HttpRequest, *_: object) -> str:
    """Stays in place, where an undo shows the books again, unless they are still in the inbox."""
    form, query = StackForm(request.POST), understand(request.GET.get("q", ""))
    waiting = read(lambda snapshot: inbox.waiting(snapshot, query) & selected(snapshot, form.books))
    before = max(form.shown, default=0) + (not waiting)
    return addresses.with_parameters(request.path, q=request.GET.get("q"), before=before)


@requires(Role.EDITOR)
@acts_once(_next_stack)
@never_cache
def show_inbox(request: HttpRequest) -> HttpResponse:
    form, query, refusal = StackForm(request.POST), understand(request.GET.get("q", "")), None
    if request.method == "POST":
        try:
            confirm(request, form.submit(account_of(request)))
            return redirect(_next_stack(request))
        except InvalidInput as error:
            refusal = error
    before = max(form.shown) + 1 if form.shown else addresses.whole_number(request.GET.get("before"))

    def look(snapshot: Snapshot) -> tuple[int, inbox.Stack | None]:
        waiting = inbox.waiting(snapshot, query)
        return len(waiting), inbox.next_stack(snapshot, waiting, before)

    store.ask_for()
    count, stack = read(look)
    books = _with_shared_tags(stack.books if stack else [])
    in_order = sorted(books.values(), key=lambda each: (each[0].series_number or 0, each[0].id))
    # A refused form keeps its ticks.
    is_same = stack and set(stack.books) == set(form.shown)
    context = {
        "q": request.GET.get("q", ""),
        "count": count,
        "stack": stack,
        "rows": [Row(book, tags, "", False, not is_same or book.id in form.books) for book, tags in in_order],
        "ticked": form.ticked if is_same else [each.tag for each in stack.choices if each.is_ticked] if stack else [],
        "form": form,
        "refusal": refusal,
    }
    return TemplateResponse(request, "proposals/inbox.html", context)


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
    only = guess_target_of(request.GET) if request.GET.get("only") else None
    offset = (page_number(request) - 1) * SCREEN_SIZE if only else 0
    try:
        tag = read(lambda snapshot: proposable_topic(snapshot, typed)).tag
    except InvalidInput as error:
        context: dict[str, Any] = {"refusal": error, "typed": text.storable(typed)}
        return TemplateResponse(request, "proposals/refused.html", context, status=400)
    is_fresh = store.ask_for(tag)
    own_name = read(lambda snapshot: reviewing.own_name_for(snapshot, tag))
    screen = read(lambda snapshot: reviewing.screen_for(snapshot, tag, form.passed, only, offset))
    shown = [candidate.book for candidate in screen.candidates]
    books = _with_shared_tags(shown)
    # A refused form keeps its ticks.
    chosen = dict.fromkeys(form.shown, False) | dict.fromkeys(form.ticked, True)
    context = {
        "tag": tag,
        "is_working": not is_fresh and not shown,
        "failure": store.failure(),
        "screen": screen,
        "rows": [
            Row(*books[book], reason, is_likely, chosen.get(book, is_likely))
            for book, is_likely, reason in screen.candidates
            if book in books
        ],
        "shown": ".".join(map(str, shown)),
        "only": only,
        "page": page_of(request, range(len(screen.likely)), SCREEN_SIZE) if only else None,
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
    messages.info(request, "No other tag is proposed.")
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


def _with_shared_tags(ids: list[int]) -> dict[int, tuple[Book, dict[str, bool]]]:
    """Loads those of the books that exist, each with its tags but not the reader's own, and which are guesses."""

    def look(snapshot: Snapshot) -> dict[int, tuple[Book, dict[str, bool]]]:
        guessed = guesses_on(snapshot, tags := snapshot.tags_on(ids))
        return {
            number: (book, {tag: tag in guessed.get(number, ()) for tag in tags[number] if not is_own(tag)})
            for number, book in Book.objects.in_bulk(ids).items()
        }

    return read(look)
