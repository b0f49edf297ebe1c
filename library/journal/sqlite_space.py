"""Gives SQLite's free pages back to the disk, such as those that held an upload. SQLite alone would only reuse them."""

from pathlib import Path

from django.db import connection

from library import sql
from library.journal import sqlite_log
from library.journal.head import write_lock

INCREMENTAL = 2  # a value of `auto_vacuum`
BYTES_LEFT_FREE = 2**22  # Everyday writes soon use these again.
BYTES_AT_A_TIME = 2**24


def needs_rewriting() -> bool:
    """Whether the file lacks the map of its pages that shrinking needs."""
    return connection.vendor == "sqlite" and _pragma("auto_vacuum") != INCREMENTAL


def rewrite() -> None:
    """Adds that map. It holds the write lock throughout, so it is for when no server is running."""
    # A failed cursor that stayed open would outlast the connection, and keep a log that has just filled the disk.
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA auto_vacuum={INCREMENTAL}")
        cursor.execute("VACUUM")


def shrink_a_little() -> None:
    """Takes one short step, if there is space to give back. The job worker calls this once a second."""
    if connection.vendor != "sqlite" or needs_rewriting():
        return
    page_size = _pragma("page_size")
    if has_spare_pages := _pragma("freelist_count") * page_size > BYTES_LEFT_FREE:
        with write_lock():
            for _ in range(min(_pragma("freelist_count"), BYTES_AT_A_TIME // page_size)):
                sql.rows("PRAGMA incremental_vacuum(1)")  # Python would stop it after one page anyway.
    # Only a checkpoint cuts the file, and a long read may have kept the last one from doing so.
    if has_spare_pages or Path(connection.settings_dict["NAME"]).stat().st_size > _pragma("page_count") * page_size:
        sqlite_log.empty(connection)


def _pragma(name: str) -> int:
    return int(sql.rows(f"PRAGMA {name}")[0][0])
