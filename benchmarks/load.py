"""Several clients at once."""

import itertools
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from benchmarks import timing
from benchmarks.visitor import Refused, Reply, Visitor, unseen

CLIENTS = 8
SECONDS_BETWEEN_PAGES = 0.25


def mixed_load(first: Visitor, searches: list[str], books: int, seconds: float = 15) -> dict[str, float]:
    """5% tag edits, and the rest searches and books' pages alike. A request that gets an error does not count."""
    started, turns, times = time.monotonic(), itertools.count(), list[float]()

    def visit(visitor: Visitor) -> None:
        while time.monotonic() < started + seconds:
            book = random.randint(1, books)
            path = random.choice(searches) if random.random() < 0.5 else f"/books/{book}/"
            with suppress(Refused):
                times.append((visitor.get(path) if next(turns) % 20 else visitor.edit(book)).milliseconds)

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(visit, [first.another() for _ in range(CLIENTS)]))
    return {
        "requests a second": len(times) / (time.monotonic() - started),
        "p99": float(np.percentile(times, 99)),
        "errors": next(turns) - len(times),
    }


class Watched(NamedTuple):
    milliseconds: float
    longest_wait: float
    statuses: Counter[int]


def beside_a_reader(writer: Visitor, change: Callable[[], object]) -> Watched:
    """Times a change until pages show it, while someone else keeps opening the browse page."""
    done, reader = threading.Event(), writer.another()

    def browse() -> list[Reply]:
        replies = [reader.send("GET", unseen("/"))]
        while not done.wait(SECONDS_BETWEEN_PAGES):
            replies.append(reader.send("GET", unseen("/")))
        return replies

    with ThreadPoolExecutor(1) as pool:
        browsing = pool.submit(browse)
        try:
            milliseconds = timing.once(change) + timing.once(lambda: writer.until_answered("/api/tags?limit=1"))
        finally:
            done.set()
    replies = browsing.result()
    return Watched(milliseconds, max(each.milliseconds for each in replies), Counter(each.status for each in replies))
