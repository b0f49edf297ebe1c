"""The `booktags` command: Django's commands, with the database migrated and Redis running first."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command, execute_from_command_line, get_commands, load_command_class
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from booktags import data_folder, garbage, private_redis
from library.errors import BooktagsError

FOR_USERS = (
    *("serve", "import_books", "export_books", "backup", "restore", "verify_index", "rebuild_index"),
    *("look_up", "prepare_proposals", "create_token", "createsuperuser", "changepassword"),
)
NEED_NO_DATABASE = {"check", "makemigrations", "migrate", "showmigrations", "sqlmigrate"}
NEED_NO_REDIS = NEED_NO_DATABASE | {"changepassword", "createsuperuser", "dbshell"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "booktags.settings")
    garbage.collect_rarely()
    # Leaving by an exception lets the private Redis be stopped on the way out.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:  # As under nohup.
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        _run(sys.argv)
    except (ImproperlyConfigured, BooktagsError) as error:
        sys.exit(str(error))
    except DatabaseError as error:
        if type(error) not in (DatabaseError, OperationalError):  # The other kinds are faults in Booktags.
            raise
        reason = str(error).partition("\n")[0]
        sys.exit(f"The database cannot be used ({reason}): check DATABASE_URL and the free disk space.")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


def _run(arguments: list[str]) -> None:
    django.setup()
    command = arguments[1] if len(arguments) > 1 else "help"
    if command in ("help", "-h", "--help") and len(arguments) <= 2:
        print(_overview())
        return
    will_run = command in get_commands() and not {"-h", "--help"} & set(arguments)
    with ExitStack() as stack:
        if will_run and command not in NEED_NO_DATABASE:
            _migrate()
        if will_run and command not in NEED_NO_REDIS and settings.PRIVATE_REDIS:
            stack.enter_context(private_redis.running(settings.DATA_DIR))
        execute_from_command_line(["booktags", *arguments[1:]])


def _overview() -> str:
    """Lists the commands for users. Django's own help would bury these among thirty commands for developers."""
    lines = [f"  {name:<18} {load_command_class(get_commands()[name], name).help}" for name in FOR_USERS]
    return "\n".join(["Usage: booktags COMMAND ...", "", *lines, "", "'booktags COMMAND --help' lists its options."])


def _migrate() -> None:
    from library.search import word_index  # Models cannot be imported until Django is set up.

    with data_folder.setup_lock(settings.DATA_DIR):
        executor = MigrationExecutor(connection)
        # Migrating ends by mending the word index, and may have been killed before that.
        if executor.migration_plan(executor.loader.graph.leaf_nodes()) or not word_index.is_current():
            with _migration_lock():
                call_command("migrate", verbosity=0, interactive=False)
            connection.close()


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
