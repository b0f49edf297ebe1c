"""Writes a file whole or not at all, and names it apart from other installations' files."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db import connection

from library import sql
from library.errors import InvalidInput


def installation_id() -> str:
    """Eight characters for the names of this installation's files. A copy of its database gets other ones."""
    known_by = sql.rows("SELECT token FROM library_catalogue"), connection.settings_dict["NAME"]
    return hashlib.sha256(repr(known_by).encode()).hexdigest()[:8]


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Gives a file to fill, which only its owner can read. It takes the place of `path` once it is whole."""
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.unfinished-", dir=path.parent) as folder:
        unfinished = Path(folder) / "unfinished"
        unfinished.touch(mode=0o600)
        yield unfinished
        _flush(unfinished)  # Or a power cut could leave an empty file in place of the last good one.
        unfinished.replace(path)
    with suppress(OSError):  # Some network disks cannot do this for a folder.
        _flush(path.parent)


def prepare_folder(folder: Path, pattern: str) -> None:
    """Makes the folder if need be, and deletes what a killed process left of files whose names fit the pattern."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for left in folder.glob(f".{pattern}.unfinished-*"):
        shutil.rmtree(left, ignore_errors=True)


@contextmanager
def reporting_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"The backup cannot be written to {path}: {error.strerror}.") from error


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
