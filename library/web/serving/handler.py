"""Gives each complete request to Django on a pool's thread, and sends the response from the event loop."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from django.core import signals
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import FileResponse, HttpResponse, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from library.web.serving import bodies, threads

HEALTH_PATH = "/healthz"
SECONDS_TO_HEAR_A_REFUSAL = 5
MOST_EXPORTS = 32  # a worker; each holds its list of books and one batch of them


class Handler(ASGIHandler):
    """Django's own would store a body of any size, start a thread a request, and read an export into memory."""

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self.exports = 0

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = bodies.empty_file()
            request = _request(scope, body)
            async with bodies.received(request, receive, body):
                response = await threads.run(_pool_for(request), partial(self._respond, request))
            if isinstance(response, FileResponse):
                response.block_size = self.chunk_size
                await self._stream(response, threads.READING, receive, send)
            elif isinstance(response, StreamingHttpResponse):
                await self._export(response, receive, send)
            else:
                await self.send_response(response, send)
        except bodies.Refused as refusal:
            await self.send_response(_explain(refusal, scope["path"]), send)
            await _discard_the_rest(receive)

    def _respond(self, request: ASGIRequest) -> HttpResponseBase:
        signals.request_started.send(sender=type(self), scope=request.scope)
        response = self.get_response(request)
        if not isinstance(response, StreamingHttpResponse):
            response.close()
        elif request.method == "HEAD":
            response.streaming_content = ()
        return response

    async def _export(self, response: StreamingHttpResponse, receive: Any, send: Any) -> None:
        if self.exports >= MOST_EXPORTS:
            await threads.run(threads.READING, response.close)
            busy = HttpResponse("Booktags is busy with other exports. Try again in a minute.", "text/plain", status=503)
            await self.send_response(busy, send)
            return
        self.exports += 1
        try:
            await self._stream(response, threads.EXPORTING, receive, send)
        finally:
            self.exports -= 1

    async def _stream(self, response: StreamingHttpResponse, pool: ThreadPoolExecutor, receive: Any, send: Any) -> None:
        """Makes each part only once the client has taken the one before. A failure is raised, to break the transfer."""
        parts = iter(response)
        disconnect = asyncio.create_task(receive())

        async def pulled() -> AsyncIterator[bytes]:
            while not disconnect.done() and (part := await threads.run(pool, lambda: next(parts, None))) is not None:
                yield part

        response.streaming_content = pulled()
        try:
            await self.send_response(response, send)
        finally:
            disconnect.cancel()
            await threads.run(pool, response.close)


def _request(scope: Any, body: Any) -> ASGIRequest:
    try:
        return ASGIRequest(scope, body)
    except (ValueError, LookupError) as error:  # such as an unknown encoding in Content-Type
        raise bodies.Refused(400, "The request was not understood.") from error


def _pool_for(request: ASGIRequest) -> ThreadPoolExecutor:
    if request.method not in ("GET", "HEAD"):
        return threads.WRITING
    return threads.PROBING if request.path == HEALTH_PATH else threads.READING


def _explain(refusal: bodies.Refused, path: str) -> HttpResponse:
    headers = {"Connection": "close"}
    if path.startswith("/api/"):
        return JsonResponse({"error": str(refusal)}, status=refusal.status, headers=headers)
    return HttpResponse(str(refusal), "text/plain; charset=utf-8", status=refusal.status, headers=headers)


async def _discard_the_rest(receive: Any) -> None:
    """Lets a client finish sending. Closing on it would reset the connection, and hide the answer."""
    with suppress(TimeoutError):
        async with asyncio.timeout(SECONDS_TO_HEAR_A_REFUSAL):
            while (await receive()).get("more_body"):
                pass
