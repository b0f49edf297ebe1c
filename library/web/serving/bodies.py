"""Receiving the whole of a request's body, within the limits of whoever sends it."""

from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.contrib.auth import get_user
from django.db import Error as DatabaseError
from django.http import HttpRequest

from library.errors import DatabaseUnavailable
from library.models import Account, Role
from library.web.access import account_of, allows
from library.web.forms import LARGEST_UPLOAD
from library.web.serving import threads
from library.web.sessions import SessionStore
from library.web.tokens import account_with

# A small body is kept in memory, and taken from anyone. A large one goes to a temporary file.
LARGEST_SMALL_BODY = 2**17
LARGEST_BODY = LARGEST_UPLOAD + 2**16  # with the form around the file
MOST_LARGE_BODIES_FROM_NON_EDITORS = 8
_from_non_editors: set[HttpRequest] = set()


def signed_in(cookies: dict[str, str]) -> Account | None:
    request = HttpRequest()
    request.session = SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    request.user = get_user(request)
    return account_of(request)


class Refused(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def empty_file() -> IO[bytes]:
    return SpooledTemporaryFile(LARGEST_SMALL_BODY)


@asynccontextmanager
async def received(request: HttpRequest, receive: Any, file: IO[bytes]) -> AsyncIterator[None]:
    """Stores the body in `file` and closes that afterwards. Raises Refused unless all of the body arrives."""
    with file, ExitStack() as held:
        # A chunked body states no size, so it is judged as it grows.
        size, limit = int(request.META.get("CONTENT_LENGTH", 0)), LARGEST_SMALL_BODY
        part, more = b"", True
        while True:
            size = max(size, file.tell() + len(part))
            if size > limit == LARGEST_SMALL_BODY:
                limit = await _admit_large(request, size, held)
            _check_size(size, limit)
            _store(part, file)
            if not more:
                break
            message = await receive()
            if message["type"] == "http.disconnect":
                raise Refused(408, "Only part of the request arrived, so nothing was saved. Send it again.")
            part, more = message["body"], message["more_body"]
        file.seek(0)
        request.META["CONTENT_LENGTH"] = str(size)
        yield


async def _admit_large(request: HttpRequest, size: int, held: ExitStack) -> int:
    """Returns the most that this sender may send."""
    if await threads.run(threads.READING, partial(_is_from_an_editor, request)):
        return LARGEST_BODY
    # Someone who was signed out in mid-form may still send it, to be given the text back.
    limit: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    _check_size(size, limit)
    if len(_from_non_editors) >= MOST_LARGE_BODIES_FROM_NON_EDITORS:
        raise Refused(503, "Booktags is busy with other large requests, so nothing was saved. Send it again soon.")
    _from_non_editors.add(request)
    held.callback(_from_non_editors.remove, request)
    return limit


def _is_from_an_editor(request: HttpRequest) -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    try:
        return allows(account_with(token) if scheme.lower() == "bearer" else signed_in(request.COOKIES), Role.EDITOR)
    except DatabaseError:
        if int(request.META.get("CONTENT_LENGTH", 0)) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise Refused(503, str(DatabaseUnavailable())) from None
        return False  # Django's page for the failure gives a form's text back.


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Refused(413, f"Too large: editors can upload files of up to {LARGEST_UPLOAD >> 20:,} MB.")


def _store(part: bytes, file: IO[bytes]) -> None:
    try:
        file.write(part)
        file.flush()
    except OSError as error:
        with suppress(OSError):
            file.close()  # Closing flushes, and so fails once more.
        raise Refused(503, f"The server could not store the request ({error.strerror}). Nothing was saved.") from error
