"""Applies to Redis the journal entries that it lacks.

That is one entry after a small write, and all of them if Redis is empty, damaged or from before a restore.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import Min

from library.errors import Applying, Rebuilding, Unavailable
from library.index import state, writes
from library.index.connection import Damaged
from library.index.snapshot import Snapshot
from library.journal import head
from library.journal.joining import joined_after
from library.models import Change, Entry

FEWEST_ENTRIES_PER_STEP = 10
LONGEST_STEP = 0.5  # seconds
SECONDS_BETWEEN_CHECKS = 2

# Seconds that a web request may spend catching up. Commands and background work wait as long as it takes.
patience: ContextVar[float | None] = ContextVar("patience", default=None)

logger = logging.getLogger(__name__)
_in_background = threading.Lock()
_next_check = 0.0


def catch_up(report: Callable[[int, int], None] = lambda done, total: None, *, is_writer: bool = False) -> Snapshot:
    """Returns once Redis has the journal's last entry. Any number of processes may do this at once.

    If a web request runs out of `patience`, the work goes on in a thread, and this raises `Rebuilding` for a progress
    page. A writer waits for its own change however large, so that it can answer with what it saved.
    """
    check_server()
    started, entries = time.monotonic(), FEWEST_ENTRIES_PER_STEP
    while True:
        # In this order, Redis can only seem ahead of the journal if it really is.
        index, latest = state.current(), head.latest()
        if index.stamp == latest.stamp and not index.is_outdated:
            return latest
        report(index.revision, latest.revision)
        if _waited_long_enough(time.monotonic() - started, index, latest):
            progress = _progress(index, latest)
            if not (is_writer and isinstance(progress, Applying)):
                _continue_in_background()
                raise progress
        if index.is_outdated:
            _restart(index, latest)
        elif index.stamp == state.CLEARING and index.catalogue == latest.catalogue:
            state.clear_some()
        elif index.catalogue != latest.catalogue or not head.is_on_this_history(index.revision, index.stamp, latest):
            _restart(index, latest)
        else:
            entries = _apply_entries(index, latest, entries)


def check_server() -> None:
    """Refuses a Redis that may drop keys. Its settings can change at any time, so this looks every few seconds."""
    global _next_check
    if time.monotonic() < _next_check:
        return
    try:
        state.check_server()
    except state.HasEvicted:
        if (index := state.current()).catalogue == head.latest().catalogue:
            state.restart(index, index.catalogue)
        raise
    _next_check = time.monotonic() + SECONDS_BETWEEN_CHECKS


def start_again() -> None:
    """Throws the index away, so that the next catch-up rebuilds it."""
    _restart(state.current(), head.latest())


def _waited_long_enough(seconds: float, index: state.State, latest: Snapshot) -> bool:
    limit = patience.get()
    if limit is None:
        return False
    is_rebuilding_in_background = _in_background.locked() and latest.revision - index.revision > FEWEST_ENTRIES_PER_STEP
    return is_rebuilding_in_background or seconds + LONGEST_STEP > limit


def _progress(index: state.State, latest: Snapshot) -> Rebuilding:
    """How far Redis has come: through the last change if that is all it lacks, or else through the journal."""
    # An import is applied batch by batch as it is saved, so only a rebuild is ever far behind one.
    last = Change.objects.filter(entries__revision=latest.revision).exclude(kind=Change.Kind.IMPORT)
    first = Entry.objects.filter(change__in=last).aggregate(first=Min("revision"))["first"]
    if first and index.revision > 0 and first - 1 <= index.revision < latest.revision:
        return Applying(index.revision - first + 1, latest.revision - first + 1)
    return Rebuilding(index.revision, latest.revision)


def _apply_entries(index: state.State, latest: Snapshot, count: int) -> int:
    """Applies the next entries, and returns how many to take next time: more while they prove small."""
    started, previous = time.monotonic(), index.stamp
    for row in joined_after(index.revision, count):
        entry = writes.encode(row.tagging, latest.highest_book)
        try:
            is_applied = writes.apply(previous, row.stamp, row.revision, entry)
        except Damaged as damage:
            state.mark_damaged(previous, latest.catalogue, damage)
            return FEWEST_ENTRIES_PER_STEP
        if not is_applied:
            # Someone else is at it too, and racing them through many entries would only slow both.
            time.sleep(0.05 if latest.revision > row.revision + FEWEST_ENTRIES_PER_STEP else 0)
            return FEWEST_ENTRIES_PER_STEP
        if time.monotonic() - started > LONGEST_STEP:
            return FEWEST_ENTRIES_PER_STEP
        previous = row.stamp
    return 2 * count if time.monotonic() - started < LONGEST_STEP / 5 else count


def _restart(index: state.State, latest: Snapshot) -> None:
    """Marks the index for clearing and rebuilding, unless this Redis database holds someone else's data."""
    state.check_server()
    # Whatever the private Redis holds is ours, even if it is left from a database that is gone.
    if index.catalogue != latest.catalogue and not settings.PRIVATE_REDIS:
        advice = "point REDIS_URL at an empty database, such as another number after the last slash."
        if index.catalogue:
            raise Unavailable(f"This Redis database holds another Booktags catalogue: {advice}")
        # The second look tells a stranger's keys from those of a process that has just begun the rebuild.
        if (key := state.any_index_key()) and not state.current().catalogue:
            raise Unavailable(f"This Redis database holds someone else's keys, such as {key!r}: {advice}")
    state.restart(index, latest.catalogue)


def _continue_in_background() -> None:
    def work() -> None:
        try:
            catch_up()
        except (Unavailable, DatabaseError) as error:
            logger.warning("The rebuild paused: %s", error)
        finally:
            connection.close()
            _in_background.release()

    if _in_background.acquire(blocking=False):
        threading.Thread(target=work, daemon=True).start()
