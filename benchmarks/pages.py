"""Whole requests over HTTP, against gunicorn on loopback."""

import itertools
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import numpy as np
from django.db import connection
from django.test import Client

from benchmarks import timing
from benchmarks.generate import LAST_SORTING_TAG
from library.journal.reading import read
from library.models import Account
from library.operations.books import retag_books
from library.query.tree import Query, Tag
from library.web import addresses

CLIENTS = 4
OPEN_TABS = 200
SECONDS_OF_LOAD = 15
LONGEST_IDLE = 1  # gunicorn closes a connection that has been idle for 2 seconds.
CSRF_SECRET = "b" * 32
_unique = itertools.count()


class Visitor:
    def __init__(self, port: int, session: str) -> None:
        self.port, self.session = port, session
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.last_used = time.monotonic()

    def request(self, path: str, form: dict[str, str] | None = None) -> str | None:
        """Returns the X-Cache header."""
        headers = {"Cookie": f"sessionid={self.session}; csrftoken={CSRF_SECRET}"}
        if form:
            headers |= {"X-CSRFToken": CSRF_SECRET, "X-Requested-With": "fetch"}
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        if time.monotonic() - self.last_used > LONGEST_IDLE:
            self.connection.close()  # The request opens it again.
        self.connection.request("POST" if form else "GET", path, urlencode(form) if form else None, headers)
        response = self.connection.getresponse()
        response.read()
        self.last_used = time.monotonic()
        assert response.status == (302 if path.startswith("/random/") else 200), (path, response.status)
        return response.getheader("X-Cache")

    def uncached(self, path: str) -> None:
        assert self.request(f"{path}{'&' if '?' in path else '?'}run={next(_unique)}") == "miss"

    def toggle_tag(self, book: int, tag: str) -> None:
        self.request(f"/books/{book}/tags/", {"remove" if next(_unique) % 2 else "add": tag})


@contextmanager
def serving() -> Iterator[Visitor]:
    client = Client()
    client.force_login(Account.objects.create_superuser("benchmark"), "django.contrib.auth.backends.ModelBackend")
    command = [sys.executable, "manage.py", "serve", "--bind=127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            port = re.findall(r":(\d+)/", server.stdout.readline())[0]
            yield Visitor(int(port), client.cookies["sessionid"].value)
        finally:
            server.terminate()


def time_pages(visitor: Visitor, shapes: dict[str, Query], matches: int, books: int) -> dict[str, float]:
    """`matches` is the number of books in "large OR large"."""
    broad, large = shapes["large OR large"], shapes["one large tag"]
    last_page = -(-matches // 50)
    works: dict[str, Callable[[], object]] = {
        "broad first page": partial(visitor.uncached, addresses.browse(broad)),
        "middle page": partial(visitor.uncached, addresses.browse(broad, page=last_page // 2)),
        "last page": partial(visitor.uncached, addresses.browse(broad, page=last_page)),
        "sorted by year": partial(visitor.uncached, addresses.browse(broad, "-year")),
        "matches that sort last": partial(visitor.uncached, addresses.browse(Tag(LAST_SORTING_TAG))),
        "/tags/": partial(visitor.uncached, "/tags/"),
        "admin list": partial(visitor.request, "/admin/library/book/"),
        "cached page": partial(visitor.request, addresses.browse(broad)),
        "trivial view": partial(visitor.request, "/trivial/"),
        "a book's page": lambda: visitor.uncached(f"/books/{random.randint(1, books)}/"),
        "tag completion": lambda: visitor.request(f"/tags/complete/?q={random.choice(['his', 'ern+po', 'q'])}"),
        "random pick": partial(visitor.request, addresses.with_parameters("/random/", q=large)),
        "saving one tag": partial(visitor.toggle_tag, books // 2, "benchmark"),
    }
    if not read(lambda snapshot: snapshot.describe([LAST_SORTING_TAG])):
        del works["matches that sort last"]  # Only a generated library has them.
    return {"first page after a start": timing.once(works["broad first page"]), **timing.medians(works)}


def time_with_open_tabs(visitor: Visitor, shapes: dict[str, Query]) -> dict[str, float]:
    page = partial(visitor.uncached, addresses.browse(shapes["large OR large"]))
    request = Request(f"http://127.0.0.1:{visitor.port}/events/", headers={"Cookie": f"sessionid={visitor.session}"})
    with ExitStack() as stack:
        streams = [stack.enter_context(urlopen(request, timeout=10)) for _ in range(OPEN_TABS)]

        def hear() -> None:
            for stream in streams:
                next(line for line in stream if line.startswith(b"data:"))

        hear()
        times = {f"broad first page with {OPEN_TABS} event streams open": timing.median(page, seconds=1.5)}
        started = time.perf_counter()
        visitor.request("/books/1/tags/", {"add": "live"})
        hear()
        return times | {"from saving a tag until every stream has heard": (time.perf_counter() - started) * 1000}


def time_bulk_edit(visitor: Visitor) -> dict[str, float]:
    """Tags the first 100,000 books while someone browses."""

    def edit() -> None:
        retag_books(None, range(1, 100_001), add=["bulk"])
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        editing, waits = pool.submit(timing.once, edit), []
        while not editing.done():
            waits.append(timing.once(partial(visitor.uncached, "/")))
            time.sleep(0.1)
    return {"edit": editing.result(), "longest page": max(waits)}


def mixed_load(first: Visitor, shapes: dict[str, Query], books: int) -> dict[str, float]:
    """95% reads, half of them searches and half book pages, and 5% writes."""
    searches = [addresses.browse(query) for query in shapes.values()]
    deadline = time.monotonic() + SECONDS_OF_LOAD

    def visit(seed: int) -> list[float]:
        visitor, choices, times = Visitor(first.port, first.session), random.Random(seed), []
        while time.monotonic() < deadline:
            roll, book = choices.random(), choices.randint(1, books)
            path = choices.choice(searches) if roll < 0.525 else f"/books/{book}/"
            form = {"add": "under load"} if roll < 0.05 else None
            times.append(timing.once(partial(visitor.request, f"/books/{book}/tags/" if form else path, form)))
        return times

    with ThreadPoolExecutor(CLIENTS) as pool:
        times = list(itertools.chain(*pool.map(visit, range(CLIENTS))))
    return {"requests a second": len(times) / SECONDS_OF_LOAD, "p99": float(np.percentile(times, 99))}
