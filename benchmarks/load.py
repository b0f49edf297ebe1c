"""Several clients at once."""

import itertools
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from benchmarks import timing
from benchmarks.visitor import Reply, Visitor, unseen

CLIENTS = 8
SECONDS_BETWEEN_PAGES = 0.25


def mixed_load(first: Visitor, searches: list[str], books: int, seconds: float = 15) -> dict[str, float]:
    """5% tag edits, and the rest searches and books' pages alike. Any error fails it."""
    started = time.monotonic()

    def visit(client: int) -> list[float]:
        visitor, choices, times = first.another(), random.Random(), list[float]()
        while time.monotonic() < started + seconds:
            book, turn = choices.randint(1, books), len(times) + 2 * client
            path = choices.choice(searches) if choices.random() < 0.5 else f"/books/{book}/"
            times.append((visitor.get(path) if turn % 20 else visitor.edit(book)).milliseconds)
        return times

    with ThreadPoolExecutor(CLIENTS) as pool:
        times = list(itertools.chain(*pool.map(visit, range(CLIENTS))))
    return {"requests a second": len(times) / (time.monotonic() - started), "p99": float(np.percentile(times, 99))}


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
