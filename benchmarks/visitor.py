"""Clients of a server on loopback."""

import gzip
import html
import itertools
import json
import re
import time
from http.client import HTTPConnection, HTTPMessage
from typing import Any, NamedTuple
from urllib.parse import urlencode

LONGEST_IDLE = 1  # gunicorn closes a connection that has been idle for 2 seconds.
LONGEST_WAIT = 1200
CSRF_SECRET = "b" * 32
_unique = itertools.count()


class Refused(Exception):
    """The server answered with an error."""


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    body: bytes
    milliseconds: float

    @property
    def text(self) -> str:
        return (gzip.decompress(self.body) if self.headers["Content-Encoding"] == "gzip" else self.body).decode()

    @property
    def json(self) -> Any:
        return json.loads(self.text)

    def field(self, name: str) -> str:
        """The value of a form's field on this page."""
        return html.unescape(re.findall(rf'name="{name}"\s+value="([^"]*)"', self.text)[0])


class Client:
    """Sends these headers with every request."""

    def __init__(self, port: int, headers: dict[str, str]) -> None:
        self.port, self.headers = port, {"Accept-Encoding": "gzip"} | headers
        self.connection = HTTPConnection("127.0.0.1", port, timeout=LONGEST_WAIT)
        self.last_used = time.monotonic()

    def send(self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> Reply:
        """Gives the reply, whatever its status."""
        if time.monotonic() - self.last_used > LONGEST_IDLE:
            self.connection.close()  # The request opens it again.
        started = time.perf_counter()
        self.connection.request(method, path, body, self.headers | (headers or {}))
        response = self.connection.getresponse()
        reply = Reply(response.status, response.headers, response.read(), (time.perf_counter() - started) * 1000)
        self.last_used = time.monotonic()
        return reply

    def ask(self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> Reply:
        """Gives the reply, unless it is an error."""
        reply = self.send(method, path, body, headers)
        if reply.status >= 400:
            raise Refused(f"{method} {path[:80]} answered {reply.status}")
        return reply

    def get(self, path: str) -> Reply:
        return self.ask("GET", path)

    def post(self, path: str, form: dict[str, Any], *, scripted: bool = False) -> Reply:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        if scripted:
            headers["X-Requested-With"] = "fetch"
        return self.ask("POST", path, urlencode(form, doseq=True).encode(), headers)


class Visitor(Client):
    """Someone signed in to Booktags."""

    def __init__(self, port: int, session: str, token: str, encoding: str = "gzip") -> None:
        headers = {
            "Cookie": f"sessionid={session}; csrftoken={CSRF_SECRET}",
            "X-CSRFToken": CSRF_SECRET,
            "Authorization": f"Bearer {token}",
            "Accept-Encoding": encoding,
        }
        super().__init__(port, headers)
        self.session, self.token, self.edits = session, token, 0

    def another(self, encoding: str = "gzip") -> "Visitor":
        return Visitor(self.port, self.session, self.token, encoding)

    def uncached(self, path: str) -> Reply:
        reply = self.get(unseen(path))
        assert (reply.status, reply.headers["X-Cache"]) == (200, "miss"), path
        return reply

    def confirm(self, path: str, form: dict[str, Any]) -> Reply:
        """Sends a form for its preview, and then to act."""
        reply = self.post(path, form | {"shown": self.post(path, form).field("shown")})
        assert reply.status == 302, f"{path} was refused"
        return reply

    def api(self, method: str, path: str, **body: Any) -> Reply:
        return self.ask(method, f"/api/{path}", json.dumps(body).encode(), {"Content-Type": "application/json"})

    def until_answered(self, path: str) -> None:
        """Waits for as long as the server says that it is busy."""
        deadline = time.monotonic() + LONGEST_WAIT
        while (status := self.send("GET", path).status) != 200:
            assert status == 503 and time.monotonic() < deadline, f"{path} answered {status}"
            time.sleep(0.1)

    def last_change(self) -> int:
        return int(self.get("/api/changes?limit=1").json["items"][0]["id"])

    def edit(self, book: int) -> Reply:
        """Swaps one tag of a book for another, as its tag editor does."""
        self.edits += 1
        form = {"add": f"edit {self.edits % 2}", "remove": f"edit {1 - self.edits % 2}"}
        return self.post(f"/books/{book}/tags/", form, scripted=True)


def address(path: str, **parameters: object) -> str:
    return f"{path}{'&' if '?' in path else '?'}{urlencode(parameters, doseq=True)}"


def unseen(path: str) -> str:
    """An address of the same page that is not in the page cache."""
    return address(path, run=next(_unique))
