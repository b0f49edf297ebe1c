"""Works out from the journal alone what Redis should hold, and compares. Writes go on meanwhile."""

from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np

from library.index.audit import Audit
from library.index.bookset import Ids
from library.index.connection import Moved
from library.index.expected import Expected
from library.index.snapshot import Snapshot
from library.journal import head
from library.journal.catch_up import catch_up
from library.journal.reads import read
from library.models import Book, Entry

MOST_REPORTED = 50


def verify() -> list[str]:
    """The differences, as sentences. Being behind the journal is not one: Redis catches up first."""
    while True:
        with suppress(Moved):
            return _differences()


def _differences() -> list[str]:
    snapshot, stored = read(lambda snapshot: (snapshot, _stored_books()))
    expected = Expected()
    advance = partial(_advance, expected, snapshot)
    advance(snapshot.revision, snapshot.stamp)
    found = [] if sorted(expected.books) == stored.tolist() else ["The database's books are not those of the journal"]
    catch_up()
    return found + list(islice(Audit(expected, advance).differences(), MOST_REPORTED))


def _stored_books() -> Ids:
    return np.fromiter(Book.objects.order_by("id").values_list("id", flat=True).iterator(), np.int64)


def _advance(expected: Expected, start: Snapshot, revision: int, stamp: str) -> None:
    """Replays the entries up to Redis's revision. Raises Moved if Redis has gone back, as in a rebuild."""
    if revision < expected.revision or not head.is_on_this_history(revision, stamp, start):
        raise Moved
    if revision > expected.revision:
        entries = Entry.objects.filter(revision__gt=expected.revision, revision__lte=revision).order_by("revision")
        for tagging in entries.values_list("tagging", flat=True).iterator(chunk_size=50):
            expected.apply(tagging)
