"""Reads a file's next batch while Redis applies the last one, which costs no time where Redis has its own core."""

from collections.abc import Iterator
from contextlib import contextmanager

from library.importing.files.records import Record
from library.index.connection import spare_work

RECORDS_PER_STEP = 10


class ReadAhead(Iterator[list[Record]]):
    """Gives the batches of `reading`, which also yields None for each record on the way to one."""

    def __init__(self, reading: Iterator[list[Record] | None]) -> None:
        self._reading = reading
        self._next: list[Record] | Exception | None = None

    def __next__(self) -> list[Record]:
        found, self._next = self._next, None
        if isinstance(found, Exception):
            raise found
        return found or next(filter(None, self._reading))

    @contextmanager
    def while_redis_works(self) -> Iterator[None]:
        token = spare_work.set(self._step)
        try:
            yield
        finally:
            spare_work.reset(token)

    def _step(self) -> bool:
        """Reads a little, and says whether the next batch needs more. An error waits for that batch's turn."""
        try:
            for _ in range(RECORDS_PER_STEP):
                self._next = self._next or next(self._reading)
        except Exception as error:  # The end of the file is one too.
            self._next = error
        return not self._next
