"""Runs the jobs in the `Job` table, and retries those whose worker has died. Each server has one worker."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.db import Error, OperationalError, connection
from django.db.models import F
from django.utils.module_loading import import_string

from library.errors import BooktagsError
from library.jobs.runs import LeaseLost, Progress, Run, Waiting, is_busy, patient_write_lock
from library.journal.head import write_lock
from library.models import Job
from library.models.jobs import JobQuerySet

SECONDS_BEFORE_SWITCHING = 0.25
SECONDS_BETWEEN_POLLS = 0.1
SECONDS_BETWEEN_CHECKS = 1
SECONDS_BETWEEN_HEARTBEATS = 1
SECONDS_AFTER_AN_ERROR = 2
SECONDS_IDLE_BEFORE_EXIT = 30
MOST_MISSED_HEARTBEATS = 15
# So that a job that kills its worker, as by using up the memory, does not do so for ever.
MOST_RETRIES = 5

logger = logging.getLogger(__name__)


class LeasedJob(NamedTuple):
    lease: UUID
    run: Run
    steps: Iterator[Progress]  # It is kept while other jobs run, so that a file is not read again each time.


class Worker:
    """Leases jobs and switches between them, so that a long look-up does not hold up an import."""

    def __init__(self, name: str, kinds: Mapping[str, str]) -> None:
        self.name = name
        self.kinds = kinds  # the dotted path of each kind's function
        self.jobs = deque[LeasedJob]()  # the first is running, or is next
        self.has_done_heavy_work = False
        self.missed_heartbeats = Counter[tuple[int, UUID | None, int]]()

    def work(self, predecessor: str, *checks: Callable[[], None]) -> None:
        """Runs jobs, and returns once it has had a heavy one and then none for a while: a new process is smaller.

        `predecessor` names a worker that is known to be dead. Between jobs, each check is called once a second.
        """
        with _surviving_database_errors():
            retry_jobs_of(predecessor)
        threading.Thread(target=self._send_heartbeats, daemon=True).start()
        exit_at, next_check = float("inf"), 0.0
        while self.jobs or time.monotonic() < exit_at:
            with _surviving_database_errors():
                if time.monotonic() >= next_check:
                    next_check = time.monotonic() + SECONDS_BETWEEN_CHECKS
                    for check in checks:
                        check()
            with _surviving_database_errors():  # A check that keeps failing, as on a full disk, holds up no job.
                if not self.run_next():
                    time.sleep(SECONDS_BETWEEN_POLLS)
                elif self.has_done_heavy_work:
                    exit_at = time.monotonic() + SECONDS_IDLE_BEFORE_EXIT

    def run_next(self) -> bool:
        """Runs a new job, or else the one paused longest, until it ends or gives way. Returns whether there was one."""
        self._lease_a_new_job()
        if not self.jobs:
            return False
        is_paused = False
        try:
            is_paused = self._run(self.jobs[0])
        except LeaseLost:
            pass
        except OperationalError as error:  # It gets no more heartbeats, and so is retried.
            logger.warning("A job lost the database: %s", error)
        finally:
            job = self.jobs.popleft()
            self.has_done_heavy_work |= not job.run.is_light
            if is_paused:
                self.jobs.append(job)
        return True

    def _queued(self) -> JobQuerySet:
        return Job.objects.working().filter(lease=None, worker__in=["", self.name])

    def _is_another_waiting(self) -> bool:
        return len(self.jobs) > 1 or self._queued().exists()

    def _lease_a_new_job(self) -> None:
        if not self._queued().exists():  # An idle worker only reads.
            return
        with write_lock():
            if not (job := self._queued().first()):
                return
            job.worker, job.lease = self.name, uuid4()
            job.save(update_fields=["worker", "lease"])
            run = Run(job)
        self.jobs.appendleft(LeasedJob(job.lease, run, self._steps(run, job)))

    def _steps(self, run: Run, job: Job) -> Iterator[Progress]:
        yield from import_string(self.kinds[job.kind])(run, **job.arguments) or ()

    def _run(self, job: LeasedJob) -> bool:
        """Goes on until the job ends or another is waiting. Returns whether it has more to do."""
        job.run.check_lease()
        while True:
            values = self._advance(job.steps)
            with patient_write_lock():
                job.run.record(**values)
            if "state" in values:
                return False
            if self._is_another_waiting():
                return True

    def _advance(self, steps: Iterator[Progress]) -> dict[str, Any]:
        """Takes steps for a moment, and returns what the job's row should then say."""
        deadline = time.monotonic() + SECONDS_BEFORE_SWITCHING
        values: dict[str, Any] = {}
        try:
            for step in steps:
                values["done"], values["total"] = step
                if time.monotonic() >= deadline or (isinstance(step, Waiting) and self._is_another_waiting()):
                    return values
            values["state"] = Job.State.DONE
        except (LeaseLost, OperationalError):
            raise
        except BooktagsError as error:
            values |= {"state": Job.State.FAILED, "error": str(error)}
        except Exception:
            logger.exception("A job failed")
            values |= {"state": Job.State.FAILED, "error": "The server's log says why."}
        return values | {"checkpoint": {}}

    def _send_heartbeats(self) -> None:
        while True:
            time.sleep(SECONDS_BETWEEN_HEARTBEATS)
            with _surviving_database_errors():
                self.heartbeat()

    def heartbeat(self) -> None:
        """Shows that this worker's jobs are alive, and retries any job that has missed too many heartbeats.

        Misses are counted in calls that got the write lock, not in seconds. A long write, which holds up a live
        worker's heartbeats, therefore stops the count too, and no two machines' clocks need agree.
        """
        if not _assigned().exists():
            return
        with write_lock():
            leases = [job.lease for job in self.jobs.copy()]
            _assigned().filter(lease__in=leases).update(heartbeats=F("heartbeats") + 1)
            jobs = {(job.pk, job.lease, job.heartbeats): job for job in _assigned()}
            self.missed_heartbeats = Counter({seen: self.missed_heartbeats[seen] + 1 for seen in jobs})
            for seen, job in jobs.items():
                if self.missed_heartbeats[seen] > MOST_MISSED_HEARTBEATS:
                    _retry(job)


def retry_jobs_of(dead_worker: str) -> None:
    """Queues its jobs again at once, without waiting for them to miss their heartbeats."""
    jobs = _assigned().filter(worker=dead_worker)
    if jobs.exists():
        with write_lock():
            for job in jobs:
                _retry(job)


def _assigned() -> JobQuerySet:
    return Job.objects.working().exclude(worker="").defer("arguments", "checkpoint", "report")


def _retry(job: Job) -> None:
    """Ends the job's lease, so that any worker may go on from its checkpoint."""
    job.worker, job.lease, job.retries = "", None, job.retries + 1
    if job.retries > MOST_RETRIES:
        job.state, job.error = Job.State.FAILED, f"It was cut off {job.retries} times in a row."
    job.save(update_fields=["worker", "lease", "retries", "state", "error"])


@contextmanager
def _surviving_database_errors() -> Iterator[None]:
    try:
        yield
    except Error as error:
        if not is_busy(error):
            logger.warning("Jobs are waiting for the database: %s", str(error).partition("\n")[0])
            connection.close()
            time.sleep(SECONDS_AFTER_AN_ERROR)
