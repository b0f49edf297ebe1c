"""Gives each complete request to Django on a pool's thread, and sends the response from the event loop."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from django.core import signals
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import FileResponse, HttpResponse, JsonResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from library.serving import bodies, threads

HEALTH_PATH = "/healthz"
SECONDS_TO_HEAR_A_REFUSAL = 5


class Handler(ASGIHandler):
    """Django's own would store a body of any size, start a thread a request, and read an export into memory."""

    def __init__(self) -> None:
        self.load_middleware(is_async=False)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        body = bodies.empty_file()
        try:
            request = _request(scope, body)
            async with bodies.received(request, receive, body):
                response = await threads.run(_pool_for(request), partial(self._respond, request))
        except bodies.Refused as refusal:
            await self.send_response(_explain(refusal, scope["path"]), send)
            await _discard_the_rest(receive)
            return
        if isinstance(response, StreamingHttpResponse):
            await self._stream(response, request, receive, send)
        else:
            await self.send_response(response, send)

    def _respond(self, request: ASGIRequest) -> HttpResponseBase:
        signals.request_started.send(sender=type(self), scope=request.scope)
        response = self.get_response(request)
        if not response.streaming:
            response.close()
        return response

    async def _stream(self, response: StreamingHttpResponse, request: ASGIRequest, receive: Any, send: Any) -> None:
        """Makes each part only once the client has taken the one before. A failure is raised, to break the transfer."""
        pool = threads.EXPORTING
        if isinstance(response, FileResponse):
            pool, response.block_size = threads.READING, self.chunk_size
        parts: Iterator[bytes] = iter(() if request.method == "HEAD" else response)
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
