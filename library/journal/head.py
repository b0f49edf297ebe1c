"""Where the journal ends, and the lock that lets one writer at a time move that end."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from library import sql
from library.index.snapshot import Snapshot
from library.journal.readers import acting_reader
from library.models.journal import DEFAULT_NAME

LONGEST_WAIT = "30s"
_HEAD = "SELECT token, revision, stamp, highest_book, links_stamp, owner_reader, name FROM library_catalogue"


def latest() -> Snapshot:
    """Gives the snapshot at the journal's last entry, for the acting reader."""
    [(token, revision, stamp, highest_book, links_stamp, owner, name)] = sql.rows(_HEAD)
    reader = owner if (acting := acting_reader.get()) is None else acting
    return Snapshot(token, revision, stamp or token, highest_book, links_stamp, reader, name or DEFAULT_NAME)


@contextmanager
def write_lock() -> Iterator[None]:
    """Opens a transaction that no other writer, in any process, can overlap."""
    with transaction.atomic():
        # SQLite's transactions take its one write lock as they begin.
        if connection.features.has_select_for_update:
            # Set in each transaction, since PgBouncer neither takes nor keeps a setting for a whole connection.
            sql.rows("SELECT set_config('lock_timeout', %s, true)", [LONGEST_WAIT])
            sql.rows(f"{_HEAD} FOR UPDATE")
        yield


def is_on_this_history(revision: int, stamp: str, head: Snapshot) -> bool:
    """Whether the journal has that very entry. After a backup is restored, its revision may belong to another."""
    if revision == 0:
        return stamp == head.catalogue
    return sql.rows("SELECT stamp FROM library_entry WHERE revision = %s", [revision]) == [(stamp,)]
