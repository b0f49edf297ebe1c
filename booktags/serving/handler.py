"""Calls Django on a thread, through WSGI, once a request is complete, and sends the response from the event loop.

Django's own ASGI handler would store a body of any size, start a thread a request, and read an export into memory.
"""

import asyncio
import json
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes
from wsgiref.util import FileWrapper

from django.core.handlers.wsgi import WSGIRequest
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse

from booktags.serving import bodies, threads
from booktags.serving.bodies import Environ, Refused

HEALTH_PATH = "/healthz"
SECONDS_TO_HEAR_A_REFUSAL = 5
MOST_EXPORTS = 32  # a worker; each holds its list of books and one batch of them
BYTES_AT_A_TIME = 2**16


class Response(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: Any  # bytes, or for a file or an export, parts to iterate over and then close


class Handler:
    """The ASGI application for everything but event streams."""

    def __init__(self) -> None:
        self.django = get_wsgi_application()
        self.exports = 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        environ = _environ(scope)
        try:
            async with bodies.received(environ, receive):
                response = await threads.run(_pool_for(scope), partial(self._call_django, environ))
        except Refused as refusal:
            await _refuse(refusal, scope["path"], receive, send)
            return
        if isinstance(response.body, bytes):
            await _send_whole(response, send)
        elif isinstance(response.body, FileWrapper):
            await _send_in_parts(response, threads.READING, receive, send)
        else:
            await self._send_export(response, receive, send)

    def _call_django(self, environ: Environ) -> Response:
        if "CONTENT_TYPE" in environ:
            _check_content_type(environ)
        started: list[Any] = []
        body: Any = self.django(environ, lambda *arguments: started.extend(arguments))  # type: ignore[arg-type]
        status, headers = int(started[0][:3]), started[1]
        if isinstance(body, HttpResponse) or status == 304 or environ["REQUEST_METHOD"] == "HEAD":
            content = getattr(body, "content", b"")
            body.close()
            return Response(status, headers, content)
        return Response(status, headers, body)

    async def _send_export(self, response: Response, receive: Any, send: Any) -> None:
        if self.exports >= MOST_EXPORTS:
            await threads.run(threads.READING, response.body.close)
            busy = b"Booktags is busy with other exports. Try again in a minute."
            await _send_whole(Response(503, [("Content-Type", "text/plain")], busy), send)
            return
        self.exports += 1
        try:
            await _send_in_parts(response, threads.EXPORTING, receive, send)
        finally:
            self.exports -= 1


def _environ(scope: Any) -> Environ:
    """Describes an ASGI request as WSGI does, all but its body."""
    environ: Environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.errors": sys.stderr,
        "wsgi.file_wrapper": lambda file, _size: FileWrapper(file, BYTES_AT_A_TIME),
    }
    for name, value in scope["headers"]:
        if b"_" in name:  # X_Forwarded_For must not pass for X-Forwarded-For.
            continue
        key, text = name.decode().upper().replace("-", "_"), value.decode("latin-1")
        key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
        separator = "; " if key == "HTTP_COOKIE" else ","
        environ[key] = environ[key] + separator + text if key in environ else text
    if environ["REMOTE_ADDR"] in ("127.0.0.1", "::1") and environ.get("HTTP_X_FORWARDED_PROTO") == "https":
        environ["wsgi.url_scheme"] = "https"  # A proxy on this machine is believed without any setting.
    return environ


def _check_content_type(environ: Environ) -> None:
    """Django reads it before it is ready to catch errors, and raises on one with an unknown encoding."""
    try:
        WSGIRequest(environ.copy())
    except (ValueError, LookupError) as error:
        raise Refused(400, "The request was not understood.") from error


def _pool_for(scope: Any) -> ThreadPoolExecutor:
    if scope["method"] not in ("GET", "HEAD"):
        return threads.WRITING
    return threads.HEALTH_CHECKS if scope["path"] == HEALTH_PATH else threads.READING


async def _send_whole(response: Response, send: Any) -> None:
    await _send_head(response.status, response.headers, send)
    await _send_body(response.body, send, is_last=True)


async def _send_in_parts(response: Response, pool: ThreadPoolExecutor, receive: Any, send: Any) -> None:
    """Makes each part only once the client has taken the one before. A failure is raised, to break the transfer."""
    parts = iter(response.body)
    disconnect = asyncio.create_task(receive())
    try:
        await _send_head(response.status, response.headers, send)
        while not disconnect.done() and (part := await threads.run(pool, lambda: next(parts, None))) is not None:
            await _send_body(part, send, is_last=False)
        await _send_body(b"", send, is_last=True)
    finally:
        disconnect.cancel()
        await threads.run(pool, response.body.close)


async def _refuse(refusal: Refused, path: str, receive: Any, send: Any) -> None:
    is_api = path.startswith("/api/")
    body = (json.dumps({"error": str(refusal)}) if is_api else str(refusal)).encode()
    kind = "application/json" if is_api else "text/plain; charset=utf-8"
    headers = [("Content-Type", kind), ("Content-Length", str(len(body))), ("Connection", "close")]
    await _send_head(refusal.status, headers, send)
    await _send_body(body, send, is_last=False)
    # Closing on a client that is still sending would reset the connection, and hide the answer.
    with suppress(TimeoutError):
        async with asyncio.timeout(SECONDS_TO_HEAR_A_REFUSAL):
            while (await receive()).get("more_body"):
                pass
    await _send_body(b"", send, is_last=True)


async def _send_head(status: int, headers: Iterable[tuple[str, str]], send: Any) -> None:
    encoded = [(name.encode(), value.strip().encode("latin-1")) for name, value in headers]
    await send({"type": "http.response.start", "status": status, "headers": encoded})


async def _send_body(body: bytes, send: Any, *, is_last: bool) -> None:
    """Sends a little at a time, so that a client that reads slowly is not taken for a silent one."""
    for start in range(0, len(body) or 1, BYTES_AT_A_TIME):
        end = start + BYTES_AT_A_TIME
        await send({"type": "http.response.body", "body": body[start:end], "more_body": end < len(body) or not is_last})
