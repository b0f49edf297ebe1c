"""Saves a large library's sort orders and facets in the data folder, so that a new process need not read every book.

A file names the journal entry that it is from, and is patched from there like a copy in memory. One from another
history or release, or a damaged one, is passed over and replaced. So none ever has to be deleted, and any may be.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from library.index.snapshot import Snapshot
from library.journal import head
from library.journal.copies import ProcessCopy

Arrays = Sequence[NDArray[Any]]

FEWEST_BOOKS = 20_000  # A smaller library is read in no time.
MOST_ENTRIES_BEHIND = 20  # A file that is older than this is saved again.

_copies: dict[str, ProcessCopy[Arrays]] = defaultdict(ProcessCopy)
_saved_at: dict[str, int] = {}  # each file's revision, as far as this process knows


def at(name: str, snapshot: Snapshot, refresh: Callable[[Arrays | None, int], Arrays]) -> Arrays:
    """Gives the arrays of this name as of the snapshot: from memory, or else from their file, or else from SQL.

    They must depend only on the books' rows. `refresh` is as for `ProcessCopy.at`, and returns `old` itself if no row
    has changed, which spares saving it again.
    """

    def with_file(old: Arrays | None, since: int) -> Arrays:
        if snapshot.highest_book < FEWEST_BOOKS:
            return refresh(old, since)
        path = settings.DATA_DIR / "copies" / f"{name}.npz"
        if old is None:
            old, since = _load(path, snapshot)
            _saved_at[name] = since
        new = refresh(old, since)
        if old is None or (new is not old and snapshot.revision - _saved_at.get(name, 0) > MOST_ENTRIES_BEHIND):
            _save(path, snapshot, new)
            _saved_at[name] = snapshot.revision
        return new

    return _copies[name].at(snapshot, with_file)


@cache
def code_hash() -> str:
    """A hash of the app's Python files. Another release may sort or fold the same rows differently."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _load(path: Path, snapshot: Snapshot) -> tuple[Arrays | None, int]:
    """Gives the file's arrays and their revision, if the journal leads from there to the snapshot."""
    try:
        with np.load(path) as saved:
            (code, revision, stamp), *arrays = saved.values()
    except Exception:  # Missing, or damaged, which zipfile and NumPy report in many ways.
        return None, 0
    is_ours = code == code_hash() and head.is_on_this_history(int(revision), str(stamp), snapshot)
    return (arrays, int(revision)) if is_ours and int(revision) <= snapshot.revision else (None, 0)


def _save(path: Path, snapshot: Snapshot, arrays: Arrays) -> None:
    """Replaces the file in one step. A full disk costs only the next process's time."""
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as folder:
            unfinished = Path(folder, path.name)
            np.savez(unfinished, [code_hash(), str(snapshot.revision), snapshot.stamp], *arrays)
            unfinished.replace(path)
