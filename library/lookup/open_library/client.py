"""Sends one HTTP request to Open Library, with limits on time, size and redirects, and names the ways it can fail."""

import asyncio
import string
from concurrent.futures import Future
from typing import TYPE_CHECKING
from urllib.parse import quote

from django.conf import settings

from library import requesting
from library.errors import BooktagsError

if TYPE_CHECKING:
    import httpx

SECONDS_FOR_A_REQUEST = 30  # in all, so that a reply that drips ends too
LARGEST_REPLY = 8 * 2**20
MOST_REDIRECTS = 3


class LookUpFailed(BooktagsError):
    """Open Library gave no usable answer. Only a TemporaryFailure is worth retrying."""


class Missing(LookUpFailed):
    """Error 404."""


class TooLarge(LookUpFailed):
    """The reply is larger than LARGEST_REPLY."""


class Refused(LookUpFailed):
    """Error 403. Open Library's firewall gives it for some titles too, such as those with "Select" or "Union"."""


class TemporaryFailure(LookUpFailed):
    """A failure that is worth a retry. `seconds` is how long Open Library asked us to wait."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class Unreachable(TemporaryFailure):
    """No connection could be made."""


class ServerError(TemporaryFailure):
    """Error 500, which may be that of one query and not of the whole service."""


def get(url: str, **parameters: str | int) -> Future[bytes]:
    """Starts a request on a thread of its own. Its result is the body, or raises LookUpFailed."""
    return requesting.in_the_background(lambda: _get(url, parameters))


def may_follow(start: "httpx.URL", target: "httpx.URL") -> bool:
    """Whether a redirect stays on the same server, or goes from Open Library to the Internet Archive's covers."""
    if (target.scheme, target.netloc) == (start.scheme, start.netloc):
        return True
    is_the_archive = target.scheme == "https" and not target.port and f".{target.host}".endswith(".archive.org")
    return is_the_archive and f".{start.host}".endswith(".openlibrary.org")


async def _get(url: str, parameters: dict[str, str | int]) -> bytes:
    import httpx

    contact = quote(settings.CONTACT, safe=f"{string.punctuation} ", errors="replace")  # A header is one line of ASCII.
    headers = requesting.headers(contact)
    try:
        async with asyncio.timeout(SECONDS_FOR_A_REQUEST), httpx.AsyncClient(headers=headers, timeout=None) as client:
            request = client.build_request("GET", url, params=parameters)
            for _ in range(MOST_REDIRECTS + 1):
                response = await client.send(request, stream=True)
                if not response.next_request:
                    return await _body(response)
                await response.aclose()
                if not may_follow(httpx.URL(url), (request := response.next_request).url):
                    break
    except TimeoutError:
        raise TemporaryFailure("Open Library took too long to answer.") from None
    except (httpx.ConnectError, httpx.ProxyError) as error:
        raise Unreachable("Open Library cannot be reached from this server.") from error
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise TemporaryFailure("Open Library's answer was cut off or garbled.") from error
    raise LookUpFailed("Open Library redirected the request elsewhere, or too often.")


async def _body(response: "httpx.Response") -> bytes:
    _check_status(response.status_code, requesting.seconds_to_wait(response))
    if (body := await requesting.body_within(response, LARGEST_REPLY)) is None:
        raise TooLarge("Open Library's answer is too large.")
    return body


def _check_status(status: int, retry_after: float) -> None:
    if status == 429:
        raise TemporaryFailure("Open Library asked for fewer requests.", retry_after)
    if status >= 500 or status == 408:
        kind = ServerError if status == 500 else TemporaryFailure
        raise kind(f"Open Library has a fault (error {status}).", retry_after)
    if status == 404:
        raise Missing("Open Library is not at that address (error 404): check BOOKTAGS_OPENLIBRARY_URL.")
    if status == 403:
        raise Refused("Open Library refuses requests from this server (error 403).")
    if status != 200:
        raise LookUpFailed(f"Open Library did not accept the request (error {status}).")
