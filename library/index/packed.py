"""Reads the tag numbers of many books at once."""

import numpy as np
from numpy.typing import NDArray

from library.index import keys
from library.index.bookset import Ids
from library.index.connection import Meanwhile, Moved, encoded, exchange, plain_errors
from library.index.snapshot import Snapshot

BOOKS_PER_CALL = 5000

# The hash's fields are ids as 4 bytes, so NumPy can write a whole HMGET in Redis's protocol at once.
_ARGUMENT = np.dtype([("length", "S4"), ("book", "<u4"), ("end", "S2")])
_HMGET = encoded("HMGET", keys.LAYOUT["packed"]).removeprefix(b"*2")
_MULTI, _STAMP, _EXEC = encoded("MULTI"), encoded("HGET", keys.STATE, "stamp"), encoded("EXEC")
_EXISTS = encoded("EXISTS", keys.LAYOUT["packed"])


def packed_tags(snapshot: Snapshot, books: Ids, meanwhile: Meanwhile = None) -> list[bytes | None]:
    """For each book, its tag numbers at 4 bytes each. One with no tags gives None."""
    found: list[bytes | None] = []
    for first in range(0, len(books), BOOKS_PER_CALL):
        batch = books[first : first + BOOKS_PER_CALL]
        arguments = np.empty(len(batch), _ARGUMENT)
        arguments["length"], arguments["book"], arguments["end"] = b"$4\r\n", batch, b"\r\n"
        hmget = b"*%d%b%b" % (len(batch) + 2, _HMGET, arguments.tobytes())
        with plain_errors():
            stamp, exists, values = exchange([_MULTI, _STAMP, _EXISTS, hmget, _EXEC], meanwhile)
        # Only a catalogue without tags has no such hash. Counting them starts the rebuild if it was lost.
        if stamp != snapshot.stamp.encode() or (not exists and snapshot.count_tags()[0]):
            raise Moved
        found += values
    return found


def numbers_in(packed: list[bytes | None]) -> NDArray[np.uint32]:
    return np.frombuffer(b"".join(filter(None, packed)), "<u4")
