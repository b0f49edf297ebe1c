"""What a job's function is given, so that it saves only while its worker holds the job's lease."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from django.db import OperationalError
from django.db.models import F

from library.journal.head import write_lock
from library.models import Job
from library.models.jobs import JobQuerySet


class Progress(NamedTuple):
    done: int
    total: int


class Waiting(Progress):
    """Progress from a job that has nothing to do just now, so that any other may go first."""


class LeaseLost(Exception):
    """The job was stopped, or another worker has taken it over."""


class Run:
    """One attempt at a job, under one lease. A command's run has no job, and so no lease to lose."""

    def __init__(self, job: Job | None = None) -> None:
        self.job = job
        self.account = job.account if job else None
        self.checkpoint: dict[str, Any] = job.checkpoint if job else {}
        self.report: dict[str, Any] = job.report if job else {}
        self.is_light = False  # It has taken so little memory that the worker need not start afresh for it.

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Commits the block's writes with the checkpoint and the report, or raises LeaseLost and commits none."""
        with patient_write_lock():
            self.check_lease()  # First too, or the block might stumble over what a restore or a successor has done.
            yield
            self.record(checkpoint=self.checkpoint, report=self.report, retries=0)

    def check_lease(self) -> None:
        if self.job and not _still_leased(self.job).exists():
            raise LeaseLost

    def record(self, **values: Any) -> None:
        """Updates the job's row, which counts as a heartbeat, or raises LeaseLost. Call it under the write lock."""
        if self.job and not _still_leased(self.job).update(heartbeats=F("heartbeats") + 1, **values):
            raise LeaseLost


def _still_leased(job: Job) -> JobQuerySet:
    return Job.objects.working().filter(pk=job.pk, lease=job.lease)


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
