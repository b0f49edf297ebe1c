"""What the clients of outside services share: a request that can be left waiting, and limits on its reply."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypeVar

from django.utils.http import parse_http_date_safe

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")


def in_the_background(request: Callable[[], Coroutine[Any, Any, T]]) -> Future[T]:
    """Runs a request on a thread that, unlike an executor's, does not keep the process from ending.

    Only httpx's asynchronous client can be cut off at a deadline: the other's timeouts start again with each byte.
    """
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(asyncio.run(request()))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def headers(contact: str = "") -> dict[str, str]:
    """Names Booktags, and asks for no compression, so that the limit on what is received also limits the memory."""
    name = f"Booktags/{version('booktags')} (self-hosted catalogue{contact and f'; {contact}'})"
    return {"User-Agent": name, "Accept-Encoding": "identity"}


async def body_within(response: "httpx.Response", most_bytes: int) -> bytes | None:
    """Reads a streamed reply. Gives None as soon as it is too large."""
    body = bytearray()
    async for piece in response.aiter_raw():
        body += piece
        if len(body) > most_bytes:
            return None
    return bytes(body)


def seconds_to_wait(response: "httpx.Response") -> float:
    """Reads the Retry-After header, which holds seconds or a date."""
    retry_after = response.headers.get("Retry-After", "")
    with suppress(ValueError, OverflowError):
        return max(0, (date - time.time()) if (date := parse_http_date_safe(retry_after)) else float(int(retry_after)))
    return 0
