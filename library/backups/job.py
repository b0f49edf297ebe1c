"""The job that adds a backup to the folder, once a day and when an administrator asks."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.utils import timezone

from library.backups import folder
from library.backups.backup import is_in_use
from library.errors import InvalidInput
from library.jobs import queue
from library.jobs.runs import Progress, Run, Waiting
from library.journal.head import write_lock
from library.models import Job, Upload

KIND = "back-up"
SECONDS_BETWEEN_CHECKS = 60
SECONDS_OF_WAITING = 0.05
RETRY_AFTER = timedelta(hours=1)

logger = logging.getLogger(__name__)


def make_backup(run: Run) -> Iterator[Progress]:
    """A backup is one long transaction, so it gets a thread and a connection of its own, and other jobs go on."""
    try:
        with ThreadPoolExecutor(1) as thread:
            adding = thread.submit(folder.add)
            thread.submit(lambda: connection.close())
            while wait([adding], SECONDS_OF_WAITING).not_done:
                yield Waiting(0, 0)
        adding.result()
        run.check_lease()  # A restore ends it.
        folder.delete_old()
    except InvalidInput as error:
        logger.warning("A backup failed. %s", error)
        raise


def start(worker: str = "") -> None:
    """Starts the job unless it is working. It takes the place of the last, so that they do not pile up."""
    with write_lock():
        if not queue.jobs_of(KIND).working().exists():
            queue.jobs_of(KIND).delete()
            queue.start(KIND, None, worker)


def last_job() -> Job | None:
    return queue.jobs_of(KIND).last()


def is_due() -> bool:
    """Whether the last try failed, or there is no backup of today and something has changed since the newest."""
    last = last_job()
    if last and (last.is_working or abs(timezone.now() - last.started) < RETRY_AFTER):
        return False
    if Upload.objects.filter(step=Upload.Step.IMPORTING, job__state=Job.State.WORKING).exists():
        return False  # Today's backup would hold half of the import.
    if last and last.state == Job.State.FAILED:
        return True
    if not (backups := folder.in_rotation()):
        return is_in_use()
    return backups[0].made.date() != timezone.localdate() and backups[0].fingerprint != folder.fingerprint()


class BackupTrigger:
    """Starts the job when it is due. The worker calls `check` once a second."""

    def __init__(self, worker: str) -> None:
        self.worker = worker  # The job is kept for it, since another server may have another folder.
        self.next_check = 0.0

    def check(self) -> None:
        if settings.DAILY_BACKUPS and time.monotonic() >= self.next_check:
            self.next_check = time.monotonic() + SECONDS_BETWEEN_CHECKS
            if is_due():
                start(self.worker)
