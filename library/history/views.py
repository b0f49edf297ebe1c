"""The list of changes, the page of one change, and the view behind every Undo button."""

from contextlib import suppress
from datetime import date
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import Resolver404, resolve, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from library import text
from library.errors import InvalidInput
from library.journal import history
from library.journal.details import changed_books, details
from library.journal.history import Undos
from library.journal.writes import Outcome
from library.models import Account, Book, Change, Role
from library.operations.undo import ReachesFurther, may_undo, undo
from library.web.access import account_of, requires
from library.web.addresses import whole_number
from library.web.forms import ActionForm
from library.web.paging import page_of
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm, next_url

PAGE_SIZE = 40


class UndoForm(ActionForm):
    change = forms.IntegerField()
    books = forms.IntegerField(required=False)  # as many of the change's as the page showed
    sure = forms.BooleanField(required=False)

    def act(self, account: Account | None, change: int, books: int | None, sure: bool) -> Outcome[str]:
        return undo(account, change, books, is_sure=sure)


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
            (
                change,
                undos.undone_by(change.pk),
                _can_undo(request, change, undos),
                details(change, book) if book else None,
            )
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
    change, undos = history.get_change(change_id), Undos()
    page = page_of(request, history.books_changed_by(change.pk).tolist(), PAGE_SIZE)
    context = {
        "change": change,
        "undone_by": undos.undone_by(change_id),
        "can_undo": _can_undo(request, change, undos),
        "note": history.note_of(change),
        "details": details(change),
        "changed_books": changed_books(change, list(page)),
        "page": page,
    }
    return TemplateResponse(request, "history/show.html", context)


def _can_undo(request: HttpRequest, change: Change, undos: Undos) -> bool:
    if undos.undone_by(change.pk):
        return False
    return may_undo(account_of(request), history.get_change(undos.original(change.pk)) if change.undoes_id else change)


def _back(request: HttpRequest, *_: object) -> str:
    """Where the Undo button was, unless that is the page of a book that has gone with the undo."""
    url = next_url(request, reverse("history"))
    with suppress(Resolver404):
        if (book := resolve(urlsplit(url).path).kwargs.get("book_id")) and not Book.objects.filter(pk=book).exists():
            return reverse("browse")
    return url


@requires(Role.READER, signed_in=True)
@require_POST
@acts_once(_back)
def undo_change(request: HttpRequest, change_id: int) -> HttpResponse:
    """Undoes a change. If that would reach further than the page showed, it asks first."""
    try:
        confirm(request, UndoForm(request.POST.dict() | {"change": change_id}).submit(account_of(request)))
    except ReachesFurther as reach:
        context = {"change": history.get_change(change_id), "reach": reach, "back": _back(request)}
        return TemplateResponse(request, "history/confirm_undo.html", context)
    except InvalidInput as error:
        messages.error(request, str(error))
    return redirect(_back(request))
