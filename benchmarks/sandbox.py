import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.management import call_command

from booktags import private_redis


def environment(folder: Path, settings: str) -> dict[str, str]:
    """This process's environment, with Booktags set to use that folder alone, and to look up and back up nothing."""
    ours = ("BOOKTAGS_", "REDIS_URL", "DATABASE_URL")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | {
        "BOOKTAGS_DATA_DIR": str(folder),
        "DJANGO_SETTINGS_MODULE": settings,
        "BOOKTAGS_OPENLIBRARY_URL": "",
        "BOOKTAGS_COVERS_URL": "",
        "BOOKTAGS_DAILY_BACKUPS": "false",
    }


@contextmanager
def empty_installation() -> Iterator[Path]:
    """Sets Django up on a throwaway data folder, whatever the environment says. Once a process."""
    with tempfile.TemporaryDirectory(prefix="booktags-benchmark-") as name:
        folder = Path(name).resolve()
        variables = environment(folder, "benchmarks.settings")
        os.environ.clear()
        os.environ.update(variables)
        django.setup()
        call_command("migrate", verbosity=0)
        with private_redis.running(folder):
            yield folder
