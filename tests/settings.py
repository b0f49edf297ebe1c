"""The real settings, on a data folder of this process's own, whatever the environment says."""

import atexit
import os
import sys
import tempfile
from contextlib import ExitStack

from benchmarks.postgres import running_postgres

for name in list(os.environ):
    if name.startswith("BOOKTAGS_") or name in ("REDIS_URL", "DATABASE_URL"):
        del os.environ[name]

# Containers often turn the bytecode cache off, and then every command that a test runs compiles Booktags again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

_cleanup = ExitStack()
_folder = _cleanup.enter_context(tempfile.TemporaryDirectory(prefix="booktags-test-"))
os.environ["BOOKTAGS_DATA_DIR"] = _folder
# Off, here and in every installation that a test starts, unless it is pointed at tests/support/open_library.py.
os.environ.update(BOOKTAGS_OPENLIBRARY_URL="", BOOKTAGS_COVERS_URL="")
os.environ.update(BOOKTAGS_LLM_URL="", BOOKTAGS_LLM_MODEL="", BOOKTAGS_LLM_KEY="")
# Their jobs would come in the middle of tests that count jobs, or share a server.
os.environ["BOOKTAGS_DAILY_BACKUPS"] = "false"
# Playwright keeps an event loop in the test's thread, which Django mistakes for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

POSTGRES = None
if os.environ.get("TEST_DATABASE") == "postgresql":
    POSTGRES = _cleanup.enter_context(running_postgres("fsync=off"))
    os.environ["DATABASE_URL"] = POSTGRES.url("postgres")
# Registered last so that it runs first: tempfile's own hook would delete the folder under a running server.
atexit.register(_cleanup.close)

from booktags.settings import *  # noqa: E402, F403
from booktags.settings import DATABASES  # noqa: E402

if not POSTGRES:
    # A file, like the real one, so that threads share it.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
# Finds a static file when it is asked for. Else each test's client lists them all first.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
