"""Server-sent events that tell open pages when the catalogue has changed. An event is just the new revision."""

import asyncio
import logging
import threading
import time
from contextlib import suppress
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection

from booktags.serving import threads
from booktags.serving.bodies import signed_in
from library.index.announcements import announcements
from library.journal import head
from library.models import Role
from library.web.access import allows

PATH = "/events/"
MOST_STREAMS = 900  # a worker
# A stream then ends and the browser opens another, which checks its right to read again and outlasts no proxy.
SECONDS_A_STREAM_LASTS = 50
SECONDS_BETWEEN_EVENTS = 0.2

logger = logging.getLogger(__name__)
_streams: set[asyncio.Queue[str | None]] = set()
_watching = threading.Lock()


async def stream(scope: Any, receive: Any, send: Any) -> None:
    loop = asyncio.get_running_loop()
    if _watching.acquire(blocking=False):
        threading.Thread(target=_watch, args=[loop], daemon=True).start()
    events: asyncio.Queue[str | None] = asyncio.Queue()
    # Listening starts before the first revision is read, so that no change falls between the two.
    _streams.add(events)
    ending = asyncio.create_task(_end_with_the_connection(receive, events))
    try:
        cookies = b"; ".join(value for name, value in scope["headers"] if name == b"cookie").decode("latin-1")
        status, version = await threads.run(threads.READING, lambda: _admit(cookies))
        headers = [
            (b"content-type", b"text/event-stream"),
            (b"cache-control", b"no-store"),
            (b"x-accel-buffering", b"no"),
        ]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        while version:
            body = f"retry: 500\ndata: {version}\n\n".encode()
            await send({"type": "http.response.body", "body": body, "more_body": True})
            version = await events.get()
        await send({"type": "http.response.body"})
    finally:
        _streams.discard(events)
        ending.cancel()


async def _end_with_the_connection(receive: Any, events: asyncio.Queue[str | None]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(SECONDS_A_STREAM_LASTS):
            while (await receive())["type"] != "http.disconnect":
                pass
    events.put_nowait(None)


def _admit(cookies: str) -> tuple[int, str | None]:
    if len(_streams) > MOST_STREAMS:
        return 503, None
    try:
        return (200, head.latest().version) if allows(signed_in(cookies), Role.READER) else (403, None)
    except DatabaseError:
        return 503, None


def _watch(loop: asyncio.AbstractEventLoop) -> None:
    """Tells the streams of each new revision. The journal says what is so, and Redis only when to look."""
    last = None
    for _ in announcements():
        try:
            version = head.latest().version
        except DatabaseError as error:
            logger.warning("Live updates wait for the database: %s", error)
            connection.close()
            continue
        if version != last:
            last = version
            loop.call_soon_threadsafe(_tell_everyone, version)
            time.sleep(SECONDS_BETWEEN_EVENTS)


def _tell_everyone(version: str) -> None:
    for events in _streams:
        if events.empty():  # One waiting event makes a slow browser fetch the latest anyway.
            events.put_nowait(version)
