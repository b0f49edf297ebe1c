"""Sends one question to an OpenAI-compatible service, and says plainly how it failed.

No message quotes the service or an exception, since either may repeat the key.
"""

import asyncio
import json
from concurrent.futures import Future
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from library import requesting, text
from library.errors import BooktagsError, InvalidInput

if TYPE_CHECKING:
    import httpx

SECONDS_FOR_A_REQUEST = 300  # A model on a CPU writes a few words a second.
LARGEST_REPLY = 2**20


class AskingFailed(BooktagsError):
    """The service gave no usable answer."""


class TemporaryFailure(AskingFailed):
    """A failure that is worth a retry. `seconds` is how long the service asked us to wait."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class Completion(NamedTuple):
    text: str
    is_cut_off: bool


def is_set_up() -> bool:
    return bool(settings.LLM_URL and settings.LLM_MODEL)


def check_is_set_up() -> None:
    if not is_set_up():
        raise InvalidInput("Set BOOKTAGS_LLM_URL and BOOKTAGS_LLM_MODEL, or copy the question into a chat yourself.")


def host() -> str:
    """The service's host and port, without any password that its address has."""
    return str(urlsplit(settings.LLM_URL).netloc.rpartition("@")[2])


def complete(question: str) -> Future[Completion]:
    """Starts a request on a thread of its own. Its result is the model's text, or raises AskingFailed."""
    return requesting.in_the_background(lambda: _complete(question))


async def _complete(question: str) -> Completion:
    import httpx

    headers = requesting.headers() | ({"Authorization": f"Bearer {settings.LLM_KEY}"} if settings.LLM_KEY else {})
    # No temperature, length or format: some models refuse each of those.
    request = {"model": settings.LLM_MODEL, "messages": [{"role": "user", "content": question}], "stream": False}
    try:
        async with (
            asyncio.timeout(SECONDS_FOR_A_REQUEST),
            httpx.AsyncClient(headers=headers, timeout=None, follow_redirects=False) as client,
            client.stream("POST", f"{settings.LLM_URL}/chat/completions", json=request) as response,
        ):
            body = await requesting.body_within(response, LARGEST_REPLY)
    except TimeoutError:
        raise TemporaryFailure(f"{host()} took too long to answer.") from None
    except (httpx.ConnectError, httpx.ProxyError):
        raise AskingFailed(f"{host()} cannot be reached from this server: check that it is running.") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError):
        raise TemporaryFailure(f"The answer from {host()} was cut off or garbled.") from None
    if body is None:
        raise AskingFailed(f"The answer from {host()} is too large.")
    _check_status(response, body.lower())
    return _completion(body)


def _check_status(response: "httpx.Response", body: bytes) -> None:
    if (status := response.status_code) == 200:
        return
    if status == 429:
        message = f"{host()} asked for fewer requests, or the account is out of credit (error 429)."
        raise TemporaryFailure(message, requesting.seconds_to_wait(response))
    if status >= 500 or status == 408:
        raise TemporaryFailure(f"{host()} has a fault (error {status}).", requesting.seconds_to_wait(response))
    if status in (401, 403) or (status == 400 and b"api key" in body):
        fault, advice = "refused the key" if settings.LLM_KEY else "wants a key", "check BOOKTAGS_LLM_KEY"
    elif status == 402:
        fault, advice = "wants payment", "check the account's credit"
    elif status == 413 or (status == 400 and b"context" in body):
        fault, advice = "found the question too long", "give the model a context of 4,096 tokens or more"
    elif status in (400, 404, 422) and b"model" in body:
        fault, advice = f"has no model {text.quoted(settings.LLM_MODEL)}", "check BOOKTAGS_LLM_MODEL"
    elif 300 <= status < 400:
        fault, advice = "redirected the request", "set BOOKTAGS_LLM_URL to the address that it leads to"
    else:
        fault, advice = "did not accept the request", "check BOOKTAGS_LLM_URL, which usually ends in /v1"
    raise AskingFailed(f"{host()} {fault} (error {status}): {advice}.")


def _completion(body: bytes) -> Completion:
    try:
        choice = json.loads(body)["choices"][0]
        # It is null if the model refused, or used up its room on thinking.
        return Completion(text.storable(choice["message"]["content"] or ""), choice.get("finish_reason") == "length")
    except (ValueError, LookupError, TypeError, RecursionError):
        raise AskingFailed(
            f"{host()} did not answer as an OpenAI-compatible service: check BOOKTAGS_LLM_URL."
        ) from None
