"""Serving a book's cover, and changing it."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_safe

from library.errors import InvalidInput, NotFound
from library.fields.images import as_cover
from library.journal.writes import Outcome
from library.lookup.covers import picture_of
from library.models import Account, Role
from library.models.books import get_book
from library.operations.books import set_cover
from library.web.access import account_of, requires
from library.web.forms import ActionForm
from library.web.redirects import redirect
from library.web.submissions import acts_once, changed_book_url, confirm

A_YEAR = 365 * 24 * 3600
# Stands in for a cover that has not come, and lets the typographic one show through. covers.js knows it by its width.
BLANK = '<svg xmlns="http://www.w3.org/2000/svg" width="2" height="3" viewBox="0 0 2 3"/>'


class CoverForm(ActionForm):
    """Sets a book's cover, or removes it."""

    picture = forms.FileField(required=False)
    remove = forms.BooleanField(required=False)

    def __init__(self, book_id: int, *args: Any) -> None:
        super().__init__(*args)
        self.book_id = book_id

    def act(self, account: Account | None, picture: Any, remove: bool) -> Outcome[None]:
        if not (picture or remove):
            raise InvalidInput("Choose a picture first.")
        return set_cover(account, self.book_id, None if remove else as_cover(picture))


@requires(Role.READER)
@require_safe
def show(request: HttpRequest, book_id: int, digest: str) -> HttpResponse:
    """Serves a cover while its book has it. The address names the picture itself, so a copy never goes stale."""
    if get_book(book_id).cover != digest:
        raise NotFound("The book has no such cover.")
    if not (picture := picture_of(digest)):
        status = 202 if picture is None else 200
        return HttpResponse(BLANK, "image/svg+xml", status, headers={"Cache-Control": "no-store"})
    caching = f"{'public' if settings.PUBLIC_READING else 'private'}, max-age={A_YEAR}, immutable"
    return HttpResponse(picture, "image/jpeg", headers={"Cache-Control": caching})


@requires(Role.EDITOR)
@acts_once(changed_book_url)
def edit(request: HttpRequest, book_id: int) -> HttpResponse:
    book = get_book(book_id)
    if request.method != "POST":
        return TemplateResponse(request, "books/edit_cover.html", {"book": book})
    try:
        confirm(request, CoverForm(book_id, request.POST, request.FILES).submit(account_of(request)))
    except InvalidInput as error:
        return TemplateResponse(request, "books/edit_cover.html", {"book": book, "error": error}, status=400)
    return redirect(book)
