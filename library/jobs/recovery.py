"""Queues a job again when its worker has died, which django-tasks-db does not do."""

from collections import Counter
from uuid import UUID

from django.db.models import F
from django_tasks import DEFAULT_TASK_QUEUE_NAME as ANY_WORKER
from django_tasks_db.models import DBTaskResult

from library.jobs.slices import queue_slice, under_way
from library.journal.head import write_lock
from library.models import Job

SILENT_ROUNDS = 15
# So that a job that kills its worker, as by using up the memory, does not do so for ever.
MOST_SETBACKS = 5


class Watch:
    """Shows that this process's jobs are alive, and notices when others are not.

    Silence is counted in rounds that got the write lock, not in seconds. A long write, which keeps a live worker from
    beating, therefore stops the count too, and no two machines' clocks need agree.
    """

    def __init__(self) -> None:
        self.silence = Counter[tuple[UUID | None, int]]()

    def make_round(self) -> None:
        unclaimed = DBTaskResult.objects.ready().filter(queue_name=ANY_WORKER)
        claimed = Job.objects.working().exclude(turn__in=unclaimed.values("id")).defer("bookmark")
        if not claimed.exists():  # An idle worker only reads.
            return
        with write_lock():
            claimed.filter(turn__in=list(under_way)).update(beats=F("beats") + 1)
            jobs = {(job.turn, job.beats): job for job in claimed}
            self.silence = Counter({pulse: self.silence[pulse] + 1 for pulse in jobs})
            for pulse, job in jobs.items():
                if self.silence[pulse] > SILENT_ROUNDS:
                    _queue_again(job)


def take_over_from(dead_worker: str) -> None:
    """Queues its jobs again, without waiting for their silence."""
    turns = [task.id for task in DBTaskResult.objects.all() if dead_worker in (task.queue_name, *task.worker_ids)]
    if turns:
        with write_lock():
            for job in Job.objects.working().filter(turn__in=turns):
                _queue_again(job)
            DBTaskResult.objects.filter(id__in=turns).delete()


def _queue_again(job: Job) -> None:
    DBTaskResult.objects.filter(id__in=[job.turn]).delete()
    job.setbacks += 1
    if job.setbacks > MOST_SETBACKS:
        job.state, job.error = Job.State.FAILED, f"It was cut off {job.setbacks} times in a row."
    else:
        queue_slice(job)
    job.save(update_fields=["setbacks", "state", "error"])
