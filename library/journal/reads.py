"""The one way to read the catalogue, such that no page shows half of a change.

A read takes no lock. Each Redis call checks that the index is still at the read's revision, and raises `Moved` if it is
not, upon which `read` starts again.
"""

import itertools
import time
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from django.db import connection, transaction
from django.db.models import Q

from library.errors import Unavailable
from library.index.connection import Moved
from library.index.snapshot import Snapshot
from library.journal import head
from library.journal.catch_up import catch_up, check_server, patience
from library.models import Entry

T = TypeVar("T")
Step = TypeVar("Step")
ATTEMPTS = 4
# A web request gives up once it has used both its attempts and this time. Commands go on until they succeed.
SECONDS_OF_TRYING = 5


@dataclass(frozen=True)
class Attempt:
    """One try of the read that is in progress."""

    snapshot: Snapshot
    began: float  # by time.monotonic(), before the snapshot was taken
    kept: dict[Hashable, Any]  # see kept_between_tries


attempt: ContextVar[Attempt | None] = ContextVar("attempt", default=None)


def read(look: Callable[[Snapshot], T]) -> T:
    """Calls `look` so that all it reads, from Redis and from SQL, belongs to one revision.

    It is called again if a write comes before its last Redis call, so it must have no effects, and should ask Redis
    before it does anything slow.
    """
    if outer := attempt.get():
        return look(outer.snapshot)
    check_server()
    started, last = time.monotonic(), None
    for tries in itertools.count(1):
        with suppress(Moved), _next_attempt(last) as last:
            return look(last.snapshot)
        if patience.get() is not None and tries >= ATTEMPTS and time.monotonic() - started > SECONDS_OF_TRYING:
            break
        catch_up()  # Not before the first try: Redis is nearly always up to date, and each call checks that.
    raise Unavailable("The catalogue is changing too fast to answer this: try again in a moment.")


def read_in_steps(look: Callable[[Snapshot], T], step: Step) -> Generator[Step, None, T]:
    """Like `read`, for a job's long read: it yields `step` between its tries.

    Steady writes may interrupt every try, and the other jobs must not wait for them to end.
    """
    check_server()
    last = None
    while True:
        with suppress(Moved), _next_attempt(last) as last:
            return look(last.snapshot)
        yield step
        catch_up()


def acting_now() -> str:
    """Gives the reader whose readings are being shown. It is empty for a visitor."""
    return (current.snapshot if (current := attempt.get()) else head.latest()).reader


def kept_between_tries(name: Hashable, work: Callable[[], T]) -> T:
    """Calls `work` once for all the tries of one read, unless a write in between changes a book's row.

    Without this, a slow word search would start over whenever someone saved a tag, and might never finish.
    """
    kept = current.kept if (current := attempt.get()) else {}
    if name not in kept:
        kept[name] = work()
    return cast(T, kept[name])


@contextmanager
def _next_attempt(last: Attempt | None) -> Iterator[Attempt]:
    began, in_callers_transaction = time.monotonic(), connection.in_atomic_block
    with nullcontext() if in_callers_transaction else frozen_database():
        snapshot = head.latest()
        kept = last.kept if last and last.kept and not _rows_changed_since(last.snapshot) else {}
        token = attempt.set(current := Attempt(snapshot, began, kept))
        try:
            yield current
        finally:
            attempt.reset(token)
        if in_callers_transaction and head.latest() != snapshot:
            raise Moved


@contextmanager
def frozen_database() -> Iterator[None]:
    """A transaction that sees SQL as it was at its first query, and takes no lock."""
    database: Any = connection
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield
        return
    connection.ensure_connection()  # Connecting sets the mode.
    mode, database.transaction_mode = database.transaction_mode, "DEFERRED"
    try:
        with transaction.atomic():
            yield
    finally:
        database.transaction_mode = mode


def _rows_changed_since(snapshot: Snapshot) -> bool:
    changes_rows = Q(tagging__has_any_keys=["created", "deleted"]) | Q(records__has_key="edited")
    return Entry.objects.filter(changes_rows, revision__gt=snapshot.revision).exists()
