import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.management import call_command

from booktags import private_redis


@contextmanager
def empty_installation() -> Iterator[Path]:
    """Sets Django up on a throwaway data folder, whatever the environment says. Once a process."""
    for name in list(os.environ):
        if name.startswith("BOOKTAGS_") or name in ("REDIS_URL", "DATABASE_URL"):
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="booktags-benchmark-") as name:
        folder = Path(name).resolve()
        os.environ.update(BOOKTAGS_DATA_DIR=str(folder), DJANGO_SETTINGS_MODULE="benchmarks.settings")
        os.environ.update(BOOKTAGS_OPENLIBRARY_URL="", BOOKTAGS_COVERS_URL="")
        django.setup()
        call_command("migrate", verbosity=0)
        with private_redis.running(folder):
            yield folder
