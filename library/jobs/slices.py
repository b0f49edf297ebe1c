"""Runs a job a slice at a time. Each slice is one task, which queues the next behind whatever else is waiting."""

import logging
import time
from collections.abc import Generator
from contextlib import suppress
from typing import Any, NamedTuple
from uuid import UUID

from django.db import OperationalError
from django.utils.module_loading import import_string
from django_tasks import DEFAULT_TASK_QUEUE_NAME as ANY_WORKER
from django_tasks import TaskContext, task
from django_tasks_db.models import DBTaskResult

from library.errors import BooktagsError
from library.jobs.runs import Dismissed, Progress, Run, Waiting, patient_write_lock
from library.models import Job

SECONDS_PER_SLICE = 0.25

logger = logging.getLogger(__name__)


class UnderWay(NamedTuple):
    run: Run
    steps: Generator[Progress, None, None]


# This process's jobs, by turn. A generator lives on between slices, so that a file is not read again for each.
under_way: dict[UUID, UnderWay] = {}


def queue_slice(job: Job, worker: str = ANY_WORKER) -> UUID:
    """Gives the job's turn to a new task. Each worker has a queue under its own name, beside the one for all."""
    job.turn = UUID(run_slice.using(queue_name=worker).enqueue(job.pk).id)
    job.save(update_fields=["turn"])
    return job.turn


def is_anything_waiting_for(worker: str) -> bool:
    return DBTaskResult.objects.ready().filter(queue_name__in=[ANY_WORKER, worker]).exists()


@task(takes_context=True)
def run_slice(context: TaskContext, job_id: int) -> None:
    turn, worker = UUID(context.task_result.id), context.task_result.worker_ids[-1]
    try:
        if job := Job.objects.working().filter(pk=job_id, turn=turn).first():
            if turn not in under_way:
                under_way[turn] = UnderWay(run := Run(job), _steps(run, job))
            with suppress(Dismissed):
                _work(under_way[turn], job, worker)
    except OperationalError as error:
        # The job now has no worker, so recovery queues it again.
        logger.warning("Job %s lost the database: %s", job_id, error)
    finally:
        under_way.pop(turn, None)


def _steps(run: Run, job: Job) -> Generator[Progress, None, None]:
    yield from import_string(job.kind)(run, **job.arguments) or ()


def _work(current: UnderWay, job: Job, worker: str) -> None:
    """Goes on until the job ends or another is waiting."""
    while True:
        values = _advance(current.steps, worker)
        with patient_write_lock():
            current.run.record(**values)
            if "state" in values:
                return
            if is_anything_waiting_for(worker):
                under_way[queue_slice(job, worker)] = current
                current.run.job = job
                return


def _advance(steps: Generator[Progress, None, None], worker: str) -> dict[str, Any]:
    """Takes a slice's worth of steps, and returns what the job's row should then say."""
    deadline = time.monotonic() + SECONDS_PER_SLICE
    values: dict[str, Any] = {}
    try:
        for step in steps:
            values["done"], values["total"] = step
            if time.monotonic() >= deadline or (isinstance(step, Waiting) and is_anything_waiting_for(worker)):
                return values
        values["state"] = Job.State.DONE
    except (Dismissed, OperationalError):
        raise
    except BooktagsError as error:
        values |= {"state": Job.State.FAILED, "error": str(error)}
    except Exception:
        logger.exception("A job failed")
        values |= {"state": Job.State.FAILED, "error": "The server's log says why."}
    return values | {"bookmark": {}}
