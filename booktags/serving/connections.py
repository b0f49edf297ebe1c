"""Limits on what one client can hold. Uvicorn waits for ever for a request, and for its response to be read."""

import asyncio
import socket
import struct
from contextlib import suppress
from typing import Any, Literal, cast

from uvicorn.protocols.http.h11_impl import H11Protocol

SECONDS_OF_SILENCE = 60.0
MOST_WAITING = 500  # a worker
# A form that was sent just before its tab closed is still saved, unless it waits this long for a thread.
SECONDS_TO_OUTLIVE_A_CLIENT = 3
# A search of 2,000 characters is up to 24 KB in an address, and 40 KB in the sign-in page's `next`.
LONGEST_ADDRESS = 2**17
LARGEST_HEAD = 2 * LONGEST_ADDRESS + 2**15  # the address, the Referer and the rest
TOO_LONG = b"The address or its headers are too long for Booktags. Go back, and shorten the search."

# The connections that wait for their client, the longest silent first.
_waiting: dict["Connection", asyncio.TimerHandle] = {}


async def run_with_limits(application: Any, scope: Any, receive: Any, send: Any) -> None:
    """Runs an ASGI application for one request, under the eye of the connection that it came by."""
    await scope["state"]["connection"].answer(application, scope, receive, send)


class Connection(asyncio.Protocol):
    """Stands between a socket and uvicorn's HTTP protocol, passes everything on, and times the client."""

    def __init__(self, *, app_state: dict[str, Any], **options: Any) -> None:
        # Not httptools, which refuses addresses over 64 KB. `app_state` becomes each request's scope["state"].
        self.http = H11Protocol(app_state=app_state | {"connection": self}, **options)
        self.loop = asyncio.get_running_loop()
        self.stage: Literal["head", "body", "response"] = "head"
        self.head_size = 0
        self.has_unsent_bytes = False
        self.task: asyncio.Task[Any] | None = None

    # What asyncio calls

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.http.connection_made(self.transport)
        # Any unsent byte then pauses writing, so that the end of an unread response is timed too.
        self.transport.set_write_buffer_limits(0)
        self._restart_timer()

    def data_received(self, data: bytes) -> None:
        self.http.data_received(data)
        if self.stage == "head":
            self.head_size += len(data)
            if self.head_size > LARGEST_HEAD:
                # The data may be a head's end and a body's start. If so, `answer` is called before this is.
                self.loop.call_soon(self._refuse_unfinished_head)
        self._restart_timer()

    def pause_writing(self) -> None:
        self.http.pause_writing()
        self.has_unsent_bytes = True
        self._restart_timer()

    def resume_writing(self) -> None:
        self.http.resume_writing()
        self.has_unsent_bytes = False
        self._restart_timer()

    def connection_lost(self, error: Exception | None) -> None:
        self.http.connection_lost(error)
        self.has_unsent_bytes = False
        self._stop_timer()
        if self.task and not self.task.done():
            self.loop.call_later(SECONDS_TO_OUTLIVE_A_CLIENT, self.task.cancel)

    # One request

    async def answer(self, application: Any, scope: Any, receive: Any, send: Any) -> None:
        """Runs the application, and follows its messages to know whose turn it is: the client's or ours."""
        self.stage, self.head_size, self.task = "body", 0, asyncio.current_task()

        async def receive_and_follow() -> Any:
            message = await receive()
            if self.stage == "body" and not message.get("more_body"):
                self.stage = "response"
                self._restart_timer()
            return message

        async def send_and_follow(message: Any) -> None:
            await send(message)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                self.stage = "head"

        try:
            if len(scope["raw_path"]) + len(scope["query_string"]) <= LONGEST_ADDRESS:
                await application(scope, receive_and_follow, send_and_follow)
            else:
                headers = [(b"content-type", b"text/plain"), (b"connection", b"close")]
                await send({"type": "http.response.start", "status": 414, "headers": headers})
                await send({"type": "http.response.body", "body": TOO_LONG})
        except asyncio.CancelledError:
            self._reset()  # The client has gone or the worker is stopping, which is nothing to log.
        except Exception:
            self._reset()
            raise

    def _refuse_unfinished_head(self) -> None:
        if self.stage == "head" and self.head_size > LARGEST_HEAD:
            status = b"HTTP/1.1 431 Request Header Fields Too Large"
            self.transport.write(status + b"\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n" + TOO_LONG)
            self.transport.close()

    # Silent clients

    def _restart_timer(self) -> None:
        """Gives the client its full time again, if we are waiting for it to send or to read."""
        self._stop_timer()
        if self.has_unsent_bytes or self.stage in ("head", "body"):
            if len(_waiting) >= MOST_WAITING:
                next(iter(_waiting))._reset()
            _waiting[self] = self.loop.call_later(SECONDS_OF_SILENCE, self._reset)

    def _stop_timer(self) -> None:
        if timer := _waiting.pop(self, None):
            timer.cancel()

    def _reset(self) -> None:
        """Breaks the connection. Over HTTP/1.0, merely closing it would say that the response is complete."""
        self._stop_timer()
        with suppress(OSError):
            no_lingering = struct.pack("ii", 1, 0)
            self.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_lingering)
        self.transport.abort()
