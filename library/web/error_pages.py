"""The error pages. Each shows what was typed into the form that failed, so that nothing is lost."""

import logging
import sys
from contextlib import suppress
from typing import Any, NamedTuple

from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import DisallowedHost, PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.db import Error as DatabaseError
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.cache import add_never_cache_headers

from library.errors import BooktagsError, DatabaseUnavailable, InvalidInput, NotFound, Rebuilding, Unavailable
from library.operations.tags import TagExists
from library.web.access import account_of, is_scripted
from library.web.frame import NO_VIEWER
from library.web.redirects import redirect
from library.web.submissions import next_url

STATUSES = {TagExists: 409, InvalidInput: 400, PermissionDenied: 403, NotFound: 404, Unavailable: 503}
SECONDS_BETWEEN_TRIES = 3
logger = logging.getLogger(__name__)
_NOT_TYPED = ("initial-", "_", "next", "shown", "books", "sure", "post", "index", "select_across")


def as_plain_error(error: BaseException) -> BaseException:
    """Logs a database failure and replaces it with a plain error. Other errors stay as they are."""
    if not isinstance(error, OperationalError):
        return error
    logger.error("The database failed: %s", error)
    return DatabaseUnavailable()


def status_of(error: BaseException) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 500)


class SentField(NamedTuple):
    """One value of a form that was not saved."""

    name: str
    value: str
    was_typed: bool

    @property
    def rows(self) -> int:
        return min(10, sum(1 + len(line) // 60 for line in self.value.splitlines()))


def unsent_form(request: HttpRequest) -> QueryDict:
    """What was posted, unless it holds a password."""
    with suppress(SuspiciousOperation, MultiPartParserError):
        if "unsent" in request.POST:  # It is being carried through signing in.
            return QueryDict(request.POST["unsent"])
        if not any("password" in name for name in request.POST):
            form = request.POST.copy()
            form.pop("csrfmiddlewaretoken", None)
            return form
    return QueryDict()


def fields_of(form: QueryDict) -> list[SentField]:
    return [
        SentField(name, value, bool(value) and not name.startswith(_NOT_TYPED))
        for name, values in form.lists()
        for value in values
    ]


def explain(request: HttpRequest, error: BooktagsError) -> HttpResponse:
    """The page for one of our own errors. While Booktags is unavailable, it reloads itself."""
    if not isinstance(error, Unavailable):
        title = "Not found" if isinstance(error, NotFound) else "That cannot be done"
        return _page(request, status_of(error), title, str(error))
    title, extra = "Booktags is unavailable", {}
    if isinstance(error, Rebuilding):
        title, extra = "Back in a moment", {"rebuilding": error}
    response = _page(request, status_of(error), title, str(error), can_resend=True, **extra)
    response["Retry-After"] = SECONDS_BETWEEN_TRIES
    if request.method == "GET":
        response["Refresh"] = SECONDS_BETWEEN_TRIES
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        advice = "Booktags does not answer to this host name: add it to BOOKTAGS_ALLOWED_HOSTS."
        return HttpResponse(advice, "text/plain", status=400)
    too_big = isinstance(exception, RequestDataTooBig)
    reason = "The form was too large. Go back, and shorten it." if too_big else "The request was not understood."
    return _page(request, 400, "That cannot be done", reason)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The 403 page. Someone who sent a form while signed out gets the sign-in page, which keeps the form."""
    if not is_scripted(request) and not account_of(request) and (form := unsent_form(request)):
        context = {"form": AuthenticationForm(), "unsent": form.urlencode(), "sent": fields_of(form)}
        response = render(request, "accounts/login.html", {**context, "next": request.get_full_path()}, status=403)
        add_never_cache_headers(response)
        return response
    response = _page(request, 403, "Not allowed", str(exception) or "Your account may not do this.")
    if not account_of(request):
        response["X-Signed-Out"] = "1"  # A page's script then offers to sign in.
    return response


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _page(request, 404, "Not found", "There is no page at this address.")


def wrong_method(request: HttpRequest, refusal: HttpResponse) -> HttpResponse:
    response = _page(request, 405, "That cannot be done", f"This address takes only {refusal['Allow']} requests.")
    response["Allow"] = refusal["Allow"]
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    """The page for an error that no one caught, also in a middleware or a template."""
    if isinstance(sys.exception(), OperationalError):
        return explain(request, DatabaseUnavailable())
    advice = "This is a fault in Booktags. The server's log has the details."
    return _page(request, 500, "Something went wrong", advice, may_be_saved=True)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """The page for a form with a wrong CSRF token, as after signing in again. Only our own may be sent again."""
    if request.path == reverse("login") and account_of(request) and not unsent_form(request):
        return redirect(next_url(request, reverse("browse")))  # Another tab has signed in meanwhile.
    if request.headers.get("Origin") == f"{request.scheme}://{request.get_host()}":
        if account_of(request) and "unsent" in request.POST:
            return ask_to_resend(request, next_url(request, reverse("browse")))
        return _page(request, 403, "Not sent", "You have signed in or out since this form opened.", can_resend=True)
    return _page(request, 403, "Not sent", "The form was too old, or came from another site: open the page again.")


def ask_to_resend(request: HttpRequest, address: str) -> HttpResponse:
    """After signing in, shows the form that was kept, with a button to send it."""
    return _page(request, 200, "Not sent yet", "You are signed in again.", can_resend=True, address=address)


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    return _page(request, 429, "Too many attempts", "Wait 15 minutes, then sign in again.")


def _page(request: HttpRequest, status: int, title: str, message: str, **extra: Any) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"error": message}, status=status)
    if is_scripted(request):
        return HttpResponse(message, "text/plain; charset=utf-8", status=status)
    context = {"title": title, "message": message, "is_problem": True, "sent": fields_of(unsent_form(request)), **extra}
    context |= {"path": request.path, "method": request.method}
    try:
        response = render(request, "web/problem.html", context, status=status)
    except DatabaseError:  # Even the account's name is out of reach.
        response = HttpResponse(render_to_string("web/problem.html", context | NO_VIEWER), status=status)
    response["Cache-Control"] = "no-store"
    return response
