import re
from contextlib import suppress
from datetime import date

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from library import text
from library.errors import InvalidInput, Stale
from library.journal import history
from library.journal.conditions import only_if
from library.journal.undos import Undos
from library.models import Book, Role
from library.operations import undo as undoing
from library.operations.as_shown import no_larger
from library.web.access import account_of, requires
from library.web.confirming import acts_once, confirm, next_url
from library.web.paging import Pager, page_number, whole_number

PAGE_SIZE = 40


# Even where reading is public, who did what is for accounts only.
@login_required
@never_cache
def list_changes(request: HttpRequest) -> HttpResponse:
    book, day = whole_number(request.GET.get("book")), None
    username = text.one_line(request.GET["account"]) if "account" in request.GET else None
    with suppress(ValueError):
        day = date.fromisoformat(request.GET.get("day", ""))
    found = history.changes(book=book, username=username, day=day)
    if before := whole_number(request.GET.get("before")):
        found = found.filter(id__lt=before)
    changes, undos = list(found[: PAGE_SIZE + 1]), Undos()
    context = {
        "rows": [
            (change, undos.undone_by(change.pk), history.details(change, book) if book else None)
            for change in changes[:PAGE_SIZE]
        ],
        "older": changes[PAGE_SIZE - 1].pk if len(changes) > PAGE_SIZE else None,
        "book": Book.objects.filter(pk=book).first() if book else None,
        "shows_one_book": bool(book),
        "username": username,
        "day": day,
    }
    return TemplateResponse(request, "history/list.html", context)


@login_required
@never_cache
def show_change(request: HttpRequest, change_id: int) -> HttpResponse:
    change = history.get_change(change_id)
    books = history.books_changed_by(change)
    pager = Pager(page_number(request), len(books), PAGE_SIZE, lambda number: f"{request.path}?page={number}")
    if pager.number > pager.last:
        return redirect(pager.url_of(pager.last))
    context = {
        "change": change,
        "undone_by": Undos().undone_by(change_id),
        "note": history.note_of(change),
        "details": history.details(change),
        "changed_books": history.changed_books(change, books[(pager.number - 1) * PAGE_SIZE :][:PAGE_SIZE]),
        "pager": pager,
    }
    return TemplateResponse(request, "history/show.html", context)


def _back(request: HttpRequest, *_: object) -> str:
    url = next_url(request, "/history/")
    book_page = re.match(r"/books/(\d{1,15})/", url)
    return "/" if book_page and not Book.objects.filter(pk=book_page[1]).exists() else url


@requires(Role.EDITOR)
@require_POST
@acts_once(_back)
def undo(request: HttpRequest, change_id: int) -> HttpResponse:
    try:
        with only_if(no_larger(change_id, whole_number(request.POST.get("books")))):
            confirm(request, undoing.undo(account_of(request), change_id))
    except Stale:
        context = {"change": history.get_change(change_id), "back": _back(request)}
        return TemplateResponse(request, "history/confirm_undo.html", context)
    except InvalidInput as error:
        messages.error(request, str(error))
    return redirect(_back(request))
