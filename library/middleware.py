import logging
from collections.abc import Callable

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse

from library.errors import BooktagsError, Unavailable
from library.journal.catch_up import patience
from library.views import problems

SECONDS_OF_PATIENCE = 2.0

logger = logging.getLogger(__name__)


class AvailabilityMiddleware:
    """Keeps a request from waiting out a long rebuild, and turns Booktags' own errors into pages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        token = patience.set(SECONDS_OF_PATIENCE)
        try:
            return self.get_response(request)
        finally:
            patience.reset(token)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError):
            logger.error("The database failed: %s", error)
            error = Unavailable("The database is busy, out of space or not answering.")
        return problems.explain(request, error) if isinstance(error, BooktagsError) else None
