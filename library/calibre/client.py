"""Calibre's Content server, as its srv/cdb.py and srv/ajax.py define it. Every failure becomes a plain message."""

import json
import re
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

import httpx

from library import requesting, text
from library.errors import BooktagsError, InvalidInput

SECONDS_TO_CONNECT = 3
SECONDS_TO_ANSWER = 60
LARGEST_REPLY = 500 * 2**20
LARGEST_COVER = 30 * 2**20
_NOT_CALIBRE = "The address in BOOKTAGS_CALIBRE answers, but not as Calibre's Content server does: check it."
_MAY_NOT_WRITE = (
    "Calibre does not let Booktags write, so the tags wait here. Name a user who may make changes in "
    "BOOKTAGS_CALIBRE, or on the same computer start the server with --enable-local-write."
)
_MAY_NOT_READ = (
    "Calibre refuses this user. Name one in BOOKTAGS_CALIBRE who may see the whole library, "
    "or wait if there were too many wrong passwords."
)


class CalibreProblem(BooktagsError):
    """Calibre cannot be used just now."""


class Refused(CalibreProblem):
    """The server failed at one request, and may well manage the next."""


class Client:
    """A connection to one library."""

    def __init__(self, address: str, user: str, password: str, seconds: float = SECONDS_TO_ANSWER) -> None:
        self._root, _, name = address.partition("#")
        self._wanted, self._login = unquote(name), (user, password)
        self._http = httpx.Client(
            headers=requesting.headers(),
            timeout=httpx.Timeout(seconds, connect=min(seconds, SECONDS_TO_CONNECT)),
            verify=ssl.create_default_context(),
            trust_env=False,  # A proxy for the internet cannot reach a laptop at home.
        )

    def close(self) -> None:
        self._http.close()

    @cached_property
    def library(self) -> str:
        """The library's name in addresses. It is checked, since some routes take an unknown one for the default."""
        with expecting_calibre():
            found = self._json("ajax/library-info")
            names: dict[str, str] = found["library_map"]
            wanted = self._wanted or found["default_library"]
            if name := next((key for key, shown in names.items() if wanted in (key, shown)), ""):
                return name
        raise CalibreProblem(
            f"Calibre has no library {text.quoted(wanted)}. After the # in BOOKTAGS_CALIBRE, "
            f"write one of these: {text.shortened(', '.join(names), 200)}."
        )

    def listing(self, fields: Sequence[str], limit: int = -1) -> dict[str, Any]:
        """What `calibredb list` gets: `book_ids`, and by field its `data` and `metadata`. Any user may ask."""
        reply = self._json("cdb/cmd/list/0", [fields, "id", True, "", limit], library_id=self.library)
        if not isinstance(found := reply.get("result"), dict):
            raise CalibreProblem(f"Calibre could not list its books: {text.shortened(str(found or reply.get('err')))}")
        return found

    def books(self, numbers: Sequence[int]) -> dict[str, Any]:
        """All that these books have now, by their number as text. One that has gone has None."""
        return self._json(self._route("ajax/books"), ids=",".join(map(str, numbers)), category_urls="false")

    def nested_columns(self) -> set[str]:
        """The labels of the columns that Calibre shows nested. Only its tag browser tells."""
        browser = self._json("interface-data/tag-browser", library_id=self.library, partition_method="disable")
        return {item["category"] for item in browser["item_map"].values() if item.get("is_hierarchical")}

    def cover(self, number: int) -> bytes:
        try:
            return self._request(self._route(f"get/cover/{number}"), most_bytes=LARGEST_COVER)
        except Refused as error:
            raise InvalidInput(str(error)) from None

    def set_fields(self, number: int, changes: dict[str, Any]) -> None:
        """Replaces these fields' whole values."""
        self._request(self._route(f"cdb/set-fields/{number}"), {"changes": changes}, if_forbidden=_MAY_NOT_WRITE)

    def _route(self, start: str) -> str:
        return f"{start}/{quote(self.library, safe='')}"

    def _json(self, route: str, body: object = None, **query: str) -> dict[str, Any]:
        with expecting_calibre():
            return dict(json.loads(self._request(route, body, query), object_hook=_unwrapped))

    def _request(
        self,
        route: str,
        body: object = None,
        query: dict[str, str] | None = None,
        most_bytes: int = LARGEST_REPLY,
        if_forbidden: str = _MAY_NOT_READ,
    ) -> bytes:
        content = bytearray()
        try:
            with self._http.stream("POST" if body else "GET", self._root + route, params=query, json=body) as response:
                for piece in response.iter_bytes():
                    content += piece
                    if len(content) > most_bytes:
                        raise Refused(f"Calibre's answer is larger than {most_bytes // 2**20} MB.")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            said = text.shortened(re.sub(r"^\[Errno -?\d+\] ", "", str(error)))
            reason = "no answer in time" if isinstance(error, httpx.TimeoutException) else said
            raise CalibreProblem(f"Calibre cannot be reached ({reason}). It may be closed, or asleep.") from None
        status = response.status_code
        if status == httpx.codes.UNAUTHORIZED and self._login[0] and not self._http.auth:
            is_basic = response.headers.get("WWW-Authenticate", "").lower().startswith("basic")
            self._http.auth = (httpx.BasicAuth if is_basic else httpx.DigestAuth)(*self._login)
            return self._request(route, body, query, most_bytes, if_forbidden)
        if status == httpx.codes.UNAUTHORIZED:
            fault = "did not accept the" if self._login[0] else "asks for a"
            raise CalibreProblem(
                f"Calibre {fault} user name and password. Write them in BOOKTAGS_CALIBRE, "
                "as in http://user:password@host:8080/#Library. In a password, write / ? # % as %2F %3F %23 %25."
            )
        if status == httpx.codes.FORBIDDEN:
            raise CalibreProblem(if_forbidden)
        if status != httpx.codes.OK:
            raise Refused(f"Calibre answered with error {status}." if "library" in vars(self) else _NOT_CALIBRE)
        return bytes(content)


@contextmanager
def expecting_calibre() -> Iterator[None]:
    """Refuses answers that have another shape than the block expects."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CalibreProblem(_NOT_CALIBRE) from error


def _unwrapped(value: dict[str, Any]) -> Any:
    """Calibre wraps a time or a set, which JSON lacks, in an object with this key."""
    return value["v"] if "jPoAv3zOyHvQ5JFNYg4hJ9" in value else value
