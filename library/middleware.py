import logging
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone

from library.access import account_of, allows, is_scripted
from library.errors import BooktagsError, DatabaseUnavailable, Unavailable
from library.importing.files import LARGEST_FILE
from library.index.usage import count_view
from library.journal.catch_up import patience
from library.models import Role
from library.views import problems
from library.views.paging import whole_number

SECONDS_OF_PATIENCE = 2.0

logger = logging.getLogger(__name__)


class AvailabilityMiddleware:
    """Keeps a request from waiting out a long rebuild, and turns Booktags' own errors into pages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        token = patience.set(SECONDS_OF_PATIENCE)
        try:
            response = self.get_response(request)
            return problems.wrong_method(request, response) if response.status_code == 405 else response
        finally:
            patience.reset(token)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError):
            logger.error("The database failed: %s", error)
            error = DatabaseUnavailable()
        return problems.explain(request, error) if isinstance(error, BooktagsError) else None


class UploadLimitMiddleware:
    """Refuses a request by its stated size, before Django has stored any of it."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        size = whole_number(request.META.get("CONTENT_LENGTH")) or 0
        if size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and (
            size > LARGEST_FILE + 2**16 or not allows(account_of(request), Role.EDITOR)
        ):
            refusal = f"Too large: editors can upload files of up to {LARGEST_FILE >> 20:,} MB."
            return HttpResponse(refusal, "text/plain", status=413)
        return self.get_response(request)


class UsageMiddleware:
    """Counts the pages that people open, cached ones too."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        is_page = "X-Cache" in response or isinstance(response, TemplateResponse)
        if is_page and request.method == "GET" and response.status_code in (200, 304) and not is_scripted(request):
            with suppress(Unavailable):
                count_view(timezone.localdate(), response.get("X-Cache"), request.user.pk)
        return response
