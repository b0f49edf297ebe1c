"""Fetches Open Library's covers when they are first shown, on one thread in each web worker.

It is no job, since queueing one takes the write lock, which a request for a picture must not wait for.
"""

import logging
import threading
from io import BytesIO

from django.conf import settings
from django.core.cache import cache
from django.db import Error as DatabaseError
from django.db import connection

from library.errors import BooktagsError
from library.fields.images import as_cover
from library.lookup.open_library import endpoints
from library.lookup.open_library.client import Missing, TemporaryFailure, TooLarge
from library.lookup.open_library.works import cover_number
from library.lookup.rate_limits import COVERS
from library.models import Cover

MOST_WANTED = 200
SECONDS_TO_WAIT_FOR_A_SLOT = 5
SECONDS_AFTER_A_FAILURE = 10
SECONDS_BEFORE_ANOTHER_TRY = 600

logger = logging.getLogger(__name__)
_wanted: dict[str, None] = {}  # in order; a thread is at work for as long as there are any
_lock = threading.Lock()


def picture_of(name: str) -> bytes | None:
    """The picture that a book's `cover` names. It is empty if there is none to be had, and None while on its way."""
    if cover := Cover.objects.filter(digest=name).first():
        return bytes(cover.content)
    return None if _want(name) else b""


def _want(name: str) -> bool:
    """Queues a cover for the fetching thread. False if it cannot be fetched, or failed lately."""
    if not (settings.OPENLIBRARY_URL and settings.COVERS_URL and cover_number(name)) or cache.get(f"failed:{name}"):
        return False
    with _lock:
        if not _wanted:
            threading.Thread(target=_fetch_all, name="covers", daemon=True).start()
        if len(_wanted) < MOST_WANTED:
            _wanted[name] = None
    return True


def _fetch_all() -> None:
    with _lock:
        name: str | None = next(iter(_wanted))
    while name:
        try:
            _fetch(name)
        except Exception as error:
            is_expected = isinstance(error, BooktagsError | DatabaseError)
            logger.warning("The cover %s was not fetched: %s", name, error, exc_info=not is_expected)
            cache.set(f"failed:{name}", True, SECONDS_BEFORE_ANOTHER_TRY)
        connection.close()
        with _lock:
            del _wanted[name]
            name = next(iter(_wanted), None)


def _fetch(name: str) -> None:
    """Stores the picture, or an empty one if Open Library has none. If no slot comes, the next request tries again."""
    if not COVERS.acquire(SECONDS_TO_WAIT_FOR_A_SLOT) or Cover.objects.filter(digest=name).exists():
        return
    try:
        content = as_cover(BytesIO(endpoints.cover(cover_number(name)).result()))
    except (Missing, TooLarge):
        content = b""
    except TemporaryFailure as failure:
        COVERS.pause(max(failure.seconds, SECONDS_AFTER_A_FAILURE))
        raise
    Cover.objects.bulk_create([Cover(name, content)], ignore_conflicts=True)
