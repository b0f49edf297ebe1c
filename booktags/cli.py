"""The `booktags` command: Django's commands, with the database migrated and Redis running first."""

import gc
import os
import signal
import sys
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import DatabaseError, OperationalError

from booktags import private_redis
from library.errors import BooktagsError

FOR_USERS = (
    *("serve", "import_books", "export_books", "backup", "restore", "verify_index", "rebuild_index"),
    *("sync_calibre", "look_up", "prepare_proposals", "ask_llm", "create_token", "createsuperuser", "changepassword"),
)
NEED_NO_DATABASE = {"check", "makemigrations", "showmigrations", "sqlmigrate"}
NEED_NO_REDIS = NEED_NO_DATABASE | {"changepassword", "createsuperuser", "dbshell", "migrate"}
# Django's checks look for faults in the code, which is the tests' job, and import every view to do so.
NEED_NO_CHECKS = set(FOR_USERS) - {"changepassword"}  # It runs none, and so lacks the option.


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "booktags.settings")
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
    gc.freeze()  # Or Python would take a fifth of a short command to collect the code at its exit.
    command = arguments[1] if len(arguments) > 1 else "help"
    if command in ("help", "-h", "--help") and len(arguments) <= 2:
        print(_overview())
        return
    will_run = command in get_commands() and not {"-h", "--help"} & set(arguments)
    with ExitStack() as stack:
        if will_run and command not in NEED_NO_DATABASE:
            from booktags.upgrading import upgrade  # Models cannot be imported until Django is set up.

            upgrade()
        if will_run and command not in NEED_NO_REDIS and settings.PRIVATE_REDIS:
            stack.enter_context(private_redis.running(settings.DATA_DIR))
        options = ["--skip-checks"] if command in NEED_NO_CHECKS else []
        execute_from_command_line(["booktags", command, *options, *arguments[2:]])


def _overview() -> str:
    """Lists the commands for users. Django's own help would bury these among thirty commands for developers."""
    lines = [f"  {name:<18} {load_command_class(get_commands()[name], name).help}" for name in FOR_USERS]
    return "\n".join(["Usage: booktags COMMAND ...", "", *lines, "", "'booktags COMMAND --help' lists its options."])
