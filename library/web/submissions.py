"""Handling a form that changes something: acting only once, saying what was done, and where to go next."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.http.response import HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from library.errors import BooktagsError
from library.journal.history import books_changed_by, note_of
from library.journal.idempotency import IdempotencyKey, first_result, only_once
from library.journal.writes import Outcome
from library.models import Change
from library.web.access import View, is_scripted
from library.web.redirects import redirect


def confirm(request: HttpRequest, outcome: Outcome[Any]) -> None:
    """Says on the next page what was done, with an Undo button."""
    if outcome.change:
        _announce(request, outcome.change)
    else:
        messages.info(request, "Nothing needed changing.")


def next_url(request: HttpRequest, default: str) -> str:
    """Where the form came from, if that is on this site."""
    url = request.POST.get("next") or request.GET.get("next", "")
    path = url.partition("?")[0]  # Django's check refuses anything over 2 KB, which a search can be.
    return url if path.startswith("/") and url_has_allowed_host_and_scheme(path, None) else default


def back_or_browse(request: HttpRequest, *_: object) -> str:
    return next_url(request, reverse("browse"))


def changed_book_url(request: HttpRequest, change: Change) -> str:
    """The page of the one book that a change was about."""
    return reverse("book", args=books_changed_by(change.pk).tolist())


def idempotency_key_of(request: HttpRequest) -> str:
    """Gives text that is equal only when the same form is sent again. It is empty if the request is not a form's.

    Django masks the CSRF token anew for each page, so the same words typed into a fresh page give another key.
    """
    if request.method != "POST" or is_scripted(request) or "csrfmiddlewaretoken" not in request.POST:
        return ""
    files = [_digest(file) for _, files in request.FILES.lists() for file in files]
    return repr((request.user.pk, request.get_full_path(), sorted(request.POST.lists()), *files))


def acts_once(landing: Callable[[HttpRequest, Change], str]) -> Callable[[View], View]:
    """Makes a view idempotent. A form that is sent twice acts once, and the repeat redirects to `landing`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def once(request: HttpRequest, *arguments: Any, **named: Any) -> HttpResponseBase:
            if not (key := idempotency_key_of(request)):
                return view(request, *arguments, **named)
            page = repr((request.user.pk, request.path, request.POST["csrfmiddlewaretoken"]))

            def repeated() -> HttpResponseBase | None:
                if not (change := first_result()):
                    return None
                _announce(request, change)
                return redirect(landing(request, change))

            with only_once(IdempotencyKey(*(hashlib.sha256(part.encode()).hexdigest() for part in (page, key)))):
                # The first request may be saved while this one runs, which then finds its book gone or its name taken.
                try:
                    response = repeated() or view(request, *arguments, **named)
                except BooktagsError:
                    if not (first := repeated()):
                        raise
                    return first
                return response if isinstance(response, HttpResponseRedirect) else repeated() or response

        return once

    return decorate


def _digest(file: Any) -> str:
    """Hashes an uploaded file, and leaves it ready to read. Its name says nothing: a phone gives all photos one."""
    digest = hashlib.file_digest(file.file, "sha256").hexdigest()
    file.seek(0)
    return digest


def _announce(request: HttpRequest, change: Change) -> None:
    """Adds the change's message. Its extra tag is the change that its Undo button undoes."""
    messages.success(request, f"{change.summary}. {note_of(change)}".strip(), extra_tags=str(change.pk))
