"""Limits on what a silent client can hold. Gunicorn waits for ever for first headers, and for a response to be read."""

import asyncio
import socket
import struct
from contextlib import suppress
from typing import Any

from gunicorn.asgi.protocol import ASGIProtocol

SECONDS_OF_SILENCE = 60.0
MOST_WAITING = 500  # a worker
# A search of 2,000 characters is up to 24 KB in an address, and 40 KB in the sign-in page's `next`.
LONGEST_ADDRESS = 2**17
LARGEST_HEAD = 2 * LONGEST_ADDRESS + 2**15  # the address, the Referer and the rest

# The connections that wait for their client, the longest silent first.
_waiting: dict["Connection", asyncio.TimerHandle] = {}


class Connection(ASGIProtocol):  # type: ignore[misc]
    def __init__(self, worker: Any) -> None:
        super().__init__(worker)
        self.app = self._answer
        self.head_size = 0
        self.has_unsent_bytes = False

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        # Any unsent byte then pauses writing, so that the end of an unread response is timed too.
        transport.set_write_buffer_limits(0)
        self._start_waiting()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self.head_size = 0 if self._current_request else self.head_size + len(data)
        if self.head_size > LARGEST_HEAD:
            self._send_error_response(431, "")
            self._close_transport()
        self._note_progress()

    def pause_writing(self) -> None:
        super().pause_writing()
        self.has_unsent_bytes = True
        self._note_progress()

    def resume_writing(self) -> None:
        super().resume_writing()
        self.has_unsent_bytes = False
        self._note_progress()

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        super().resume_writing()  # Wakes a response that waits to be read, so that it ends at once.
        self._stop_waiting()

    def _send_error_response(self, status: int, message: str, *headers: Any) -> None:
        if status in (414, 431):
            message = "The address or its headers are too long for Booktags. Go back, and shorten the search."
        super()._send_error_response(status, message, *headers)

    async def _answer(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await self.worker.asgi(scope, receive, send)
        except Exception:
            self._reset()
            raise

    def _note_progress(self) -> None:
        self._stop_waiting()
        if self.has_unsent_bytes or (self._callback_parser and not self._callback_parser.is_complete):
            self._start_waiting()

    def _start_waiting(self) -> None:
        if len(_waiting) >= MOST_WAITING:
            next(iter(_waiting))._reset()
        _waiting[self] = self.worker.loop.call_later(SECONDS_OF_SILENCE, self._reset)

    def _stop_waiting(self) -> None:
        if timer := _waiting.pop(self, None):
            timer.cancel()

    def _reset(self) -> None:
        """Breaks the connection. Over HTTP/1.0, merely closing it would say that the response is complete."""
        self._stop_waiting()
        with suppress(OSError):
            no_lingering = struct.pack("ii", 1, 0)
            self.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_lingering)
        self.transport.abort()
