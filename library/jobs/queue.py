"""Starts and stops jobs. Each kind of job has a name, and `KINDS` in booktags/job_worker.py gives its function."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from library.journal.head import write_lock
from library.models import Account, Job
from library.models.jobs import JobQuerySet

KEPT_FOR = timedelta(days=7)


def start(kind: str, account: Account | None, worker: str = "", **arguments: Any) -> Job:
    """Has a worker call the kind's function with these JSON arguments, once the caller's transaction has committed.

    Any server's worker may take it, unless `worker` names one.
    """
    with transaction.atomic():
        Job.objects.filter(started__lt=timezone.now() - KEPT_FOR).exclude(state=Job.State.WORKING).delete()
        return Job.objects.create(account=account, kind=kind, arguments=arguments, worker=worker)


def start_again(job: Job) -> None:
    """Runs an ended job again, with its arguments and report as they are now. Call it under the write lock."""
    job.state, job.error, job.retries, job.started = Job.State.WORKING, "", 0, timezone.now()
    job.worker, job.lease, job.checkpoint = "", None, {}
    job.save()


def stop(job: Job) -> None:
    """Ends the job if it is still working. It saves nothing after this."""
    with write_lock():
        Job.objects.working().filter(pk=job.pk).update(state=Job.State.STOPPED, checkpoint={})


def jobs_of(kind: str) -> JobQuerySet:
    return Job.objects.filter(kind=kind)
