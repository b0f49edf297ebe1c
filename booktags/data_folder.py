"""The private folder that holds the database, the secret key and Redis's files."""

import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.core.exceptions import ImproperlyConfigured


def prepare(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & stat.S_ISVTX:
            raise ImproperlyConfigured(f"{folder} is shared by all users: set BOOKTAGS_DATA_DIR to a folder inside it.")
        if folder.stat().st_uid == os.getuid():
            folder.chmod(0o700)
        (folder / "setup.lock").touch()
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot use {folder} for data ({error.strerror}): set BOOKTAGS_DATA_DIR to a folder that you can write to."
        ) from error
    return folder.resolve()


@contextmanager
def setup_lock(folder: Path) -> Iterator[None]:
    """Lets one process at a time do first-start work."""
    with (folder / "setup.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def try_lock(file: IO[str]) -> bool:
    """Locks the file until it is closed, unless another process has it."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_locked(path: Path) -> bool:
    with path.open("a") as file:
        return not try_lock(file)


def secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        with setup_lock(folder):
            if not path.exists():
                unfinished = path.with_suffix(".new")
                unfinished.touch(mode=0o600)
                unfinished.write_text(secrets.token_urlsafe(50))
                unfinished.rename(path)
    return path.read_text().strip()
