"""What a job's function is given, so that it saves only while the job is its own."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from django.db import OperationalError
from django.db.models import F

from library.journal.head import write_lock
from library.models import Job


class Progress(NamedTuple):
    done: int
    total: int


class Waiting(Progress):
    """Progress from a job that has nothing to do just now, so that any other may go first."""


class Dismissed(Exception):
    """The job was stopped, or another worker has taken it over."""


class Run:
    """One process's go at a job. A command's run has no job, so nothing can dismiss it."""

    def __init__(self, job: Job | None = None) -> None:
        self.job = job
        self.account = job.account if job else None
        self.bookmark: dict[str, Any] = job.bookmark if job else {}
        self.report: dict[str, Any] = job.report if job else {}

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Commits the block's writes with the bookmark and the report, or raises Dismissed and commits none."""
        with patient_write_lock():
            self.record()  # First too, or the block might stumble over what a restore or a successor has done.
            yield
            self.record(bookmark=self.bookmark, report=self.report, setbacks=0)

    def record(self, **values: Any) -> None:
        """Updates the job's row, provided that it is still this run's turn."""
        if self.job:
            own = Job.objects.working().filter(pk=self.job.pk, turn=self.job.turn)
            if not own.update(beats=F("beats") + 1, **values):
                raise Dismissed


@contextmanager
def patient_write_lock() -> Iterator[None]:
    """Takes the write lock, however long someone else holds it."""
    with ExitStack() as stack:
        while True:
            try:
                stack.enter_context(write_lock())
                break
            except OperationalError as error:
                if not is_busy(error):
                    raise
        yield


def is_busy(error: Exception) -> bool:
    """Whether the error says only that the wait for a lock ran out, in SQLite's words or by PostgreSQL's code."""
    return "database is locked" in str(error) or getattr(error.__cause__, "sqlstate", None) == "55P03"
