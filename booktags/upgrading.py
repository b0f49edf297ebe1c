"""Converts the database to this release's format before a command uses it, leaving a way back."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from booktags import data_folder
from library import sql
from library.backups.files import installation_id, prepare_folder, written_whole
from library.errors import BooktagsError
from library.journal import sqlite_space
from library.search import word_index

SECONDS_FOR_A_SERVER_TO_STOP = 4
# One is held by every process that uses the private Redis, and the other by a server's job worker.
LOCKS_OF_A_SERVER = ("redis.users", "jobs.lock")


def upgrade() -> None:
    """Creates the tables, or converts those of an older release. It does nothing if they are up to date."""
    with data_folder.setup_lock(settings.DATA_DIR):
        if not _is_up_to_date():
            _migrate()
        if sqlite_space.needs_rewriting() and not _is_used_here():
            try:
                sqlite_space.rewrite()
            except OperationalError as error:  # All else works without it, and the next command tries again.
                print(f"The database cannot give unused space back until it is rewritten: {error}.", file=sys.stderr)
            connection.close()


def _migrate() -> None:
    with _migration_lock():
        if _is_up_to_date():  # Another machine was quicker.
            return
        if version := _stored_version():
            _wait_for_servers_to_stop()
            print(f"Converting the database for this release. {_keep_a_copy(version)}", file=sys.stderr)
        call_command("migrate", verbosity=0, interactive=False)
    connection.close()


def _is_up_to_date() -> bool:
    executor = MigrationExecutor(connection)
    # Migrating ends by mending the word index, and may have been killed before that.
    return not executor.migration_plan(executor.loader.graph.leaf_nodes()) and word_index.is_current()


def _stored_version() -> int:
    """The number of the database's last migration, or 0 for a new one."""
    applied = MigrationRecorder(connection).applied_migrations()
    return max((int(name[:4]) for app, name in applied if app == "library"), default=0)


def _wait_for_servers_to_stop() -> None:
    """Refuses to go on while an older release is running, which would write rows in the old format."""
    deadline = time.monotonic() + SECONDS_FOR_A_SERVER_TO_STOP
    while _is_used_here() or _is_used_remotely():
        if time.monotonic() > deadline:
            raise BooktagsError(
                "The database must be converted for this release, but Booktags is still running: "
                "stop every server, then try again. Nothing was changed."
            )
        time.sleep(0.1)


def _is_used_here() -> bool:
    return any(data_folder.is_locked(settings.DATA_DIR / name) for name in LOCKS_OF_A_SERVER)


def _is_used_remotely() -> bool:
    """Whether another PostgreSQL connection has just been used. A server's job worker never pauses for long."""
    return connection.vendor == "postgresql" and bool(
        sql.rows(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user "
            "AND state_change > now() - interval '2 seconds' AND query !~ %s",
            ["pg_stat_activity"],
        )
    )


def _keep_a_copy(version: int) -> str:
    """Copies an SQLite database to the backups' folder, and gives a sentence that says where it is."""
    if connection.vendor != "sqlite":
        return "No copy of a PostgreSQL database is kept: only a backup that you made before leads back."
    copy: Path = settings.BACKUP_DIR / f"before-upgrade.v{version}-{installation_id()}.sqlite3"
    try:
        prepare_folder(copy.parent, copy.name)
        with written_whole(copy) as unfinished:
            sql.rows("VACUUM INTO %s", [str(unfinished)])
    except OSError as error:
        raise BooktagsError(
            f"The database must be converted, but no copy of it can be kept in {copy.parent} ({error.strerror}): "
            "set BOOKTAGS_BACKUP_DIR to a folder that you can write to. Nothing was changed."
        ) from error
    return f"A copy of it as it was is in {copy}."


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Keeps out servers on other machines, which may be starting too.

    The lock belongs to a transaction on a connection of its own: PgBouncer would keep a session's lock for ever.
    """
    if connection.vendor != "postgresql":
        yield
        return
    with closing(connection.copy()) as holder, holder.cursor() as cursor:
        cursor.execute("BEGIN; SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('booktags'))")
        yield
        cursor.execute("COMMIT")
