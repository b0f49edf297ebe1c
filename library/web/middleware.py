"""What happens around every view: compression, error pages, choosing whose readings to show, and counting visits."""

from collections.abc import Callable
from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.template.response import TemplateResponse
from django.utils import timezone

from library.errors import BooktagsError, Unavailable
from library.index.usage import count_view
from library.journal.catch_up import patience
from library.journal.readers import PUBLIC, acting_as
from library.web import error_pages
from library.web.access import account_of, is_scripted
from library.web.error_pages import as_plain_error
from library.web.paging import PastTheEnd
from library.web.redirects import redirect

SECONDS_OF_PATIENCE = 2.0


class CompressionMiddleware(GZipMiddleware):
    """Compresses pages and JSON. Covers are compressed already, and an export must go out a batch at a time."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        is_text = response.get("Content-Type", "").startswith(("text/", "application/json"))
        return super().process_response(request, response) if is_text and not response.streaming else response


class AvailabilityMiddleware:
    """Keeps a request from waiting out a long rebuild, and turns Booktags' own errors into pages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        token = patience.set(SECONDS_OF_PATIENCE)
        try:
            response = self.get_response(request)
            return error_pages.wrong_method(request, response) if response.status_code == 405 else response
        finally:
            patience.reset(token)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, PastTheEnd):
            return redirect(error.address)
        shown = as_plain_error(error)
        return error_pages.explain(request, shown) if isinstance(shown, BooktagsError) else None


class ReaderMiddleware:
    """Has a request see its own account's readings. In the API no cookie counts, and a token then names the reader."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        account = None if request.path.startswith("/api/") else account_of(request)
        with acting_as(account.reader if account else PUBLIC):
            return self.get_response(request)


class UsageMiddleware:
    """Counts the pages that people open, cached ones too, but none that a browser fetches ahead."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        is_page = "X-Cache" in response or isinstance(response, TemplateResponse)
        is_visit = request.method == "GET" and not is_scripted(request) and "Sec-Purpose" not in request.headers
        if is_page and is_visit and response.status_code in (200, 304):
            with suppress(Unavailable):
                count_view(timezone.localdate(), response.get("X-Cache"), request.user.pk)
        return response
