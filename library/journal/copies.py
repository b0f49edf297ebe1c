"""Data that each process keeps in memory, such as the books' order by title, and how it stays up to date."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from library.index.connection import Moved
from library.index.snapshot import Snapshot
from library.journal import head
from library.journal.reads import attempt

T = TypeVar("T")


class ProcessCopy(Generic[T]):
    """One value that is slow to work out from SQL, loaded on first use and shared by the process's threads.

    No write has to tell the copies: each finds out that it is behind when it is next asked for.

        _titles = ProcessCopy[dict[int, str]]()

        def titles(snapshot):
            def refresh(old, since):
                return (old or {}) | dict(Book.objects.filter(revision__gt=since).values_list("id", "title"))

            return _titles.at(snapshot, refresh)

    One thread refreshes at a time. Others may still be reading the old value, so build a new one rather than change it.
    """

    _value: T

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.clear()

    def clear(self) -> None:
        """Makes the next use load the value from nothing."""
        with self._lock:
            self._is_loaded = False
            self._depends_on: Hashable = None
            self._snapshot: Snapshot | None = None  # the point in the journal that the value is from
            self._refreshed_at = 0.0

    def at(self, snapshot: Snapshot, refresh: Callable[[T | None, int], T], depends_on: Hashable = None) -> T:
        """Gives the value as of the snapshot, calling `refresh` only if the journal has moved.

        `refresh(old, since)` patches `old` with what changed after revision `since`. It gets `(None, 0)`, and loads
        everything, on first use, after a backup was restored, and when `depends_on` differs from last time.
        """
        with self._lock:
            known = self._snapshot if self._depends_on == depends_on else None
            if known and known.stamp == snapshot.stamp:
                return self._value
            if known and known.revision > snapshot.revision and self._was_refreshed_during_this_read():
                raise Moved  # Starting the read again is far cheaper than loading an older value.
            since = known.revision if known and _comes_before(known, snapshot) else None
            value = self.refreshed(lambda old: refresh(None, 0) if since is None else refresh(old, since), depends_on)
            self._snapshot, self._refreshed_at = snapshot, time.monotonic()
            return value

    def refreshed(self, refresh: Callable[[T | None], T], depends_on: Hashable) -> T:
        """Gives the value after `refresh(old)`, for data that revisions do not track, such as the embeddings.

        `old` is None on first use, and when `depends_on` differs from last time.
        """
        with self._lock:
            self._value = refresh(self._value if self._is_loaded and self._depends_on == depends_on else None)
            self._is_loaded, self._depends_on = True, depends_on
            return self._value

    def _was_refreshed_during_this_read(self) -> bool:
        return (read := attempt.get()) is not None and read.began < self._refreshed_at


def _comes_before(earlier: Snapshot, later: Snapshot) -> bool:
    """Whether entries lead from one to the other. A restore can replace them, under the same revision numbers."""
    return earlier.revision < later.revision and head.is_on_this_history(earlier.revision, earlier.stamp, later)
