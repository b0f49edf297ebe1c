"""The threads that run Django. Each kind of work has its own, so writers that wait for the lock hold up no reader."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.db import close_old_connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

T = TypeVar("T")

# SQLite keeps a cache for each connection. Only a large write gains from more: the system caches the file for all.
KILOBYTES_OF_CACHE_TO_READ = 4000

READING = ThreadPoolExecutor(6, "reading")
WRITING = ThreadPoolExecutor(3, "writing")
EXPORTING = ThreadPoolExecutor(1, "exporting")
HEALTH_CHECKS = ThreadPoolExecutor(1, "health")


@receiver(connection_created)
def _limit_cache(connection: BaseDatabaseWrapper, **_: object) -> None:
    if connection.vendor == "sqlite" and threading.current_thread().name.startswith(("reading", "exporting")):
        connection.connection.execute(f"PRAGMA cache_size=-{KILOBYTES_OF_CACHE_TO_READ}")


async def run(pool: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    """Calls `work` on one of the pool's threads.

    Cancelling drops work that is still queued, but waits for work that has begun: it may be using the caller's files.
    """

    def work_and_close() -> T:
        try:
            return work()
        finally:
            close_old_connections()

    job = pool.submit(work_and_close)
    try:
        return await asyncio.wrap_future(job)
    except asyncio.CancelledError:
        if not job.cancel():
            await asyncio.gather(asyncio.wrap_future(job), return_exceptions=True)
        raise
