"""Starts and stops jobs. A kind of job is a function that takes a `Run`; see "Jobs" in docs/architecture.md."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from library.jobs.runs import Progress
from library.jobs.slices import queue_slice
from library.journal.head import write_lock
from library.models import Account, Job

KEPT_FOR = timedelta(days=7)


def start(kind: Callable[..., Iterator[Progress] | None], account: Account | None, **arguments: Any) -> Job:
    """Has a worker call `kind(run, **arguments)`, once the caller's transaction has committed. Arguments are JSON."""
    with transaction.atomic():
        Job.objects.filter(started__lt=timezone.now() - KEPT_FOR).exclude(state=Job.State.WORKING).delete()
        job = Job.objects.create(account=account, kind=f"{kind.__module__}.{kind.__name__}", arguments=arguments)
        queue_slice(job)
    return job


def stop(job: Job) -> None:
    """Ends the job if it is still working. It saves nothing after this."""
    with write_lock():
        Job.objects.working().filter(pk=job.pk).update(state=Job.State.STOPPED, bookmark={})
