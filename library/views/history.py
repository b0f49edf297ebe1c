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
from library.access import account_of, requires
from library.errors import InvalidInput
from library.models import Book, Role
from library.operations import undo as undoing
from library.search import history
from library.views.confirming import confirm, next_url
from library.views.paging import whole_number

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
    changes = list(found[: PAGE_SIZE + 1])
    context = {
        "rows": [(change, history.details(change, book) if book else None) for change in changes[:PAGE_SIZE]],
        "older": changes[PAGE_SIZE - 1].pk if len(changes) > PAGE_SIZE else None,
        "book": Book.objects.filter(pk=book).first() if book else None,
        "username": username,
        "day": day,
    }
    return TemplateResponse(request, "history/list.html", context)


@login_required
@never_cache
def show_change(request: HttpRequest, change_id: int) -> HttpResponse:
    change = history.get_change(change_id)
    return TemplateResponse(request, "history/show.html", {"change": change, "details": history.details(change)})


@requires(Role.EDITOR)
@require_POST
def undo(request: HttpRequest, change_id: int) -> HttpResponse:
    try:
        outcome = undoing.undo(account_of(request), change_id)
        confirm(request, outcome, outcome.result)
    except InvalidInput as error:
        messages.error(request, str(error))
    url = next_url(request, "/history/")
    book_page = re.match(r"/books/(\d{1,15})/", url)
    return redirect("/" if book_page and not Book.objects.filter(pk=book_page[1]).exists() else url)
