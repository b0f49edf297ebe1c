"""Copies SQLite's write-ahead log into the database, in a way that no write can overlap.

Before 3.51.3, a checkpoint that starts just as another connection's write resets the log can mark pages as copied
that never were, which corrupts the database (sqlite.org/wal.html, "The WAL-Reset Bug"). SQLite's automatic checkpoints
take no write lock, so they are off, and these take their place. The last connection to close makes one too, but alone.
"""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

# An import touches pages all over the indexes; a long log keeps it from copying each one again and again.
LONGEST_LOG = 128_000_000


def use_safe_checkpoints(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """Has a new SQLite connection checkpoint before it writes, whenever the log has grown too long."""
    if connection.vendor != "sqlite":
        return
    # SQLite cuts the file back to this size when it resets the log, so a larger file means that a checkpoint is due.
    connection.connection.execute(f"PRAGMA journal_size_limit={LONGEST_LOG}")
    connection.connection.execute("PRAGMA wal_autocheckpoint=0")
    if _checkpoint_if_due not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _checkpoint_if_due)  # Django pops its temporary ones off the end.


def empty(database: BaseDatabaseWrapper) -> None:
    """Checkpoints now, and cuts the log's file to nothing unless someone is still reading from it."""
    _checkpoint(database)
    with database.cursor() as cursor:
        cursor.execute("PRAGMA journal_size_limit=0")
        try:
            cursor.execute("PRAGMA user_version=0")  # The first write after a checkpoint resets the log.
        finally:
            cursor.execute(f"PRAGMA journal_size_limit={LONGEST_LOG}")


def _checkpoint_if_due(execute: Callable[..., Any], statement: str, parameters: Any, many: bool, context: Any) -> Any:
    database = context["connection"]
    starts_a_write = statement.startswith(("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE"))
    if starts_a_write and not database.connection.in_transaction and _log_size(database) > LONGEST_LOG:
        _checkpoint(database)
    return execute(statement, parameters, many, context)


def _log_size(database: BaseDatabaseWrapper) -> int:
    try:
        return Path(f"{database.settings_dict['NAME']}-wal").stat().st_size
    except FileNotFoundError:
        return 0


def _checkpoint(database: BaseDatabaseWrapper) -> None:
    """Holds the write lock on one connection and checkpoints on another, since SQLite lets no transaction do both.

    A FULL checkpoint would not do: it waits for readers, and goes on without the lock if it cannot get it.
    """
    with database.wrap_database_errors, closing(database.get_new_connection(database.get_connection_params())) as other:
        database.connection.execute("BEGIN IMMEDIATE")
        try:
            other.execute("PRAGMA wal_checkpoint(PASSIVE)")
        finally:
            database.connection.rollback()
