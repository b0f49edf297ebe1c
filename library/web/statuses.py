"""The HTTP status of each kind of error, the same for pages and the API."""

import logging

from django.core.exceptions import PermissionDenied
from django.db import OperationalError

from library.errors import DatabaseUnavailable, InvalidInput, NotFound, Unavailable
from library.operations.tags import TagExists

STATUSES = {TagExists: 409, InvalidInput: 400, PermissionDenied: 403, NotFound: 404, Unavailable: 503}
SECONDS_BETWEEN_TRIES = 3

logger = logging.getLogger(__name__)


def fit_to_show(error: BaseException) -> BaseException:
    """Puts a failure of the database into plain words, and logs its own. Other errors stay as they are."""
    if not isinstance(error, OperationalError):
        return error
    logger.error("The database failed: %s", error)
    return DatabaseUnavailable()


def status_of(error: BaseException) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 500)
