from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from library.errors import Unavailable
from library.index.connection import Moved
from library.index.snapshot import Snapshot
from library.journal import head
from library.journal.catch_up import catch_up, check_server

T = TypeVar("T")
ATTEMPTS = 4


def read(look: Callable[[Snapshot], T]) -> T:
    """Calls `look` so that all it reads, from Redis and from SQL, belongs to one revision.

    It is called again if a write comes in between, so it must have no effects.
    """
    check_server()
    for attempt in range(ATTEMPTS):
        # Redis is nearly always up to date, and each read checks that for itself.
        snapshot = catch_up() if attempt else head.latest()
        with suppress(Moved):
            result = look(snapshot)
            if head.latest() == snapshot:
                return result
    return exclusively(look)


def exclusively(work: Callable[[Snapshot], T]) -> T:
    """Calls `work` in a transaction that holds the write lock, with Redis at the journal's end."""
    for _ in range(ATTEMPTS):
        catch_up()  # Any long wait is better spent without the lock.
        with suppress(Moved), head.write_lock():
            return work(catch_up())
    raise Unavailable("Redis keeps losing its data: check that nothing else empties it.")
