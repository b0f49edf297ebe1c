"""Whole requests over HTTP, against gunicorn on loopback."""

import random
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from urllib.request import Request, urlopen

from benchmarks import timing
from benchmarks.generate import LAST_SORTING_TAG
from benchmarks.load import beside_a_reader
from benchmarks.visitor import Visitor
from library.journal.reads import read
from library.query.tree import Query, Tag
from library.web import addresses

OPEN_TABS = 200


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
        "admin list": partial(visitor.get, "/admin/library/book/"),
        "cached page": partial(visitor.get, addresses.browse(broad)),
        "trivial view": partial(visitor.get, "/trivial/"),
        "a book's page": lambda: visitor.uncached(f"/books/{random.randint(1, books)}/"),
        "tag completion": lambda: visitor.get(f"/tags/complete/?q={random.choice(['his', 'ern+po', 'q'])}"),
        "random pick": partial(visitor.get, addresses.with_parameters("/random/", q=large)),
        "saving one tag": partial(visitor.edit, books // 2),
    }
    if not read(lambda snapshot: snapshot.describe([LAST_SORTING_TAG])):
        del works["matches that sort last"]  # Only a generated library has them.
    return {"a worker's first page": timing.once(works["broad first page"]), **timing.medians(works)}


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
        visitor.edit(1)
        hear()
        return times | {"from saving a tag until every stream has heard": (time.perf_counter() - started) * 1000}


def time_bulk_edit(visitor: Visitor) -> dict[str, float]:
    """Tags the first 100,000 books while someone browses."""
    edit = partial(visitor.api, "POST", "books/retag", ids=list(range(1, 100_001)), add=["bulk"])
    watched = beside_a_reader(visitor, edit)
    return {"edit": watched.milliseconds, "longest page": watched.longest_wait}
