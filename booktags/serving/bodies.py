"""Receiving the whole of a request's body, within the limits of whoever sends it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.contrib.auth import get_user
from django.db import Error as DatabaseError
from django.http import HttpRequest
from django.http.cookie import parse_cookie

from booktags.serving import threads
from library.errors import DatabaseUnavailable
from library.models import Account, Role
from library.web.access import account_of, allows
from library.web.forms import LARGEST_UPLOAD
from library.web.sessions import SessionStore
from library.web.tokens import account_with

# A small body is kept in memory, and taken from anyone. A large one goes to a temporary file.
LARGEST_SMALL_BODY = 2**17
LARGEST_BODY = LARGEST_UPLOAD + 2**16  # with the form around the file
MOST_LARGE_BODIES_FROM_NON_EDITORS = 8
SECONDS_FOR_THE_NEXT_PART = 30
_from_non_editors = asyncio.Semaphore(MOST_LARGE_BODIES_FROM_NON_EDITORS)

Environ = dict[str, Any]  # a request, as WSGI describes it


def signed_in(cookie_header: str) -> Account | None:
    """The account that these cookies belong to, for requests that have not been through Django's middleware."""
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(cookie_header).get(settings.SESSION_COOKIE_NAME))
    request.user = get_user(request)
    return account_of(request)


class Refused(Exception):
    """The request gets this status and message, and Django never sees it."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@asynccontextmanager
async def received(environ: Environ, receive: Any) -> AsyncIterator[None]:
    """Adds the body to `environ`, as a file that is open within the block. Raises Refused unless all of it arrives."""
    with SpooledTemporaryFile(LARGEST_SMALL_BODY) as file, ExitStack() as held:
        # A chunked body states no size, so it is judged as it grows.
        size, limit = int(environ.get("CONTENT_LENGTH", 0)), LARGEST_SMALL_BODY
        part, more = b"", True
        while True:
            size = max(size, file.tell() + len(part))
            if size > limit == LARGEST_SMALL_BODY:
                limit = await _admit_large(environ, size, held)
            _check_size(size, limit)
            _store(part, file)
            if not more:
                break
            part, more = await _next_part(receive)
        environ |= {"wsgi.input": file, "CONTENT_LENGTH": str(file.tell())}
        file.seek(0)
        yield


async def _next_part(receive: Any) -> tuple[bytes, bool]:
    """Returns some more of the body, and whether any is left."""
    with suppress(TimeoutError):
        async with asyncio.timeout(SECONDS_FOR_THE_NEXT_PART):
            message = await receive()
        if message["type"] == "http.request":
            return message["body"], message["more_body"]
    raise Refused(408, "Only part of the request arrived, so nothing was saved. Send it again.")


async def _admit_large(environ: Environ, size: int, held: ExitStack) -> int:
    """Returns the most that this sender may send."""
    if await threads.run(threads.READING, partial(_is_from_an_editor, environ)):
        return LARGEST_BODY
    # Someone who was signed out in mid-form may still send it, to be given the text back.
    limit: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    _check_size(size, limit)
    if _from_non_editors.locked():
        raise Refused(503, "Booktags is busy with other large requests, so nothing was saved. Send it again soon.")
    await _from_non_editors.acquire()
    held.callback(_from_non_editors.release)
    return limit


def _is_from_an_editor(environ: Environ) -> bool:
    scheme, _, token = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    try:
        account = account_with(token) if scheme.lower() == "bearer" else signed_in(environ.get("HTTP_COOKIE", ""))
        return allows(account, Role.EDITOR)
    except DatabaseError:
        if int(environ.get("CONTENT_LENGTH", 0)) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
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
