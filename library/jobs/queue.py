"""Starts and stops jobs. A kind of job is a function that takes a `Run`; see "Jobs" in docs/architecture.md."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from django_tasks import DEFAULT_TASK_QUEUE_NAME as ANY_WORKER

from library.jobs.runs import Progress
from library.jobs.slices import queue_slice
from library.journal.head import write_lock
from library.models import Account, Job
from library.models.jobs import JobQuerySet

KEPT_FOR = timedelta(days=7)


def start(
    kind: Callable[..., Iterator[Progress] | None], account: Account | None, worker: str = ANY_WORKER, **arguments: Any
) -> Job:
    """Has a worker call `kind(run, **arguments)`, once the caller's transaction has committed. Arguments are JSON.

    Any server's worker may take it, unless `worker` names one.
    """
    with transaction.atomic():
        Job.objects.filter(started__lt=timezone.now() - KEPT_FOR).exclude(state=Job.State.WORKING).delete()
        job = Job.objects.create(account=account, kind=_path_of(kind), arguments=arguments)
        queue_slice(job, worker)
    return job


def start_again(job: Job) -> None:
    """Runs an ended job again, with its arguments and report as they are now. Call it under the write lock."""
    job.state, job.error, job.setbacks, job.started = Job.State.WORKING, "", 0, timezone.now()
    job.save()
    queue_slice(job)


def stop(job: Job) -> None:
    """Ends the job if it is still working. It saves nothing after this."""
    with write_lock():
        Job.objects.working().filter(pk=job.pk).update(state=Job.State.STOPPED, bookmark={})


def jobs_of(kind: Callable[..., object]) -> JobQuerySet:
    return Job.objects.filter(kind=_path_of(kind))


def _path_of(kind: Callable[..., object]) -> str:
    return f"{kind.__module__}.{kind.__name__}"
