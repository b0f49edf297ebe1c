"""The loop that runs jobs: django-tasks-db's worker, called only when there is a task for it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error, connection
from django.utils import timezone
from django_tasks import DEFAULT_TASK_BACKEND_ALIAS
from django_tasks import DEFAULT_TASK_QUEUE_NAME as ANY_WORKER
from django_tasks_db.management.commands.db_worker import Worker
from django_tasks_db.models import DBTaskResult

from library.jobs import recovery, slices
from library.jobs.queue import KEPT_FOR
from library.jobs.runs import is_busy
from library.models import Job
from library.proposals.model.embedding_job import ReadingTrigger

SECONDS_BETWEEN_LOOKS = 0.1
SECONDS_BETWEEN_ROUNDS = 1
SECONDS_AFTER_AN_ERROR = 2
SECONDS_BEFORE_RETIRING = 60

logger = logging.getLogger(__name__)


def work(name: str, predecessor: str) -> None:
    """Runs jobs, and returns once it has had some and then none for a while: a new process needs less memory."""
    with _surviving_the_database():
        recovery.take_over_from(predecessor)
    threading.Thread(target=_keep_watch, daemon=True).start()
    retirement, next_round, reading = float("inf"), 0.0, ReadingTrigger(name)
    while slices.under_way or time.monotonic() < retirement:
        with _surviving_the_database():
            if time.monotonic() >= next_round:
                next_round = time.monotonic() + SECONDS_BETWEEN_ROUNDS
                reading.look()
            if run_next_slice(name):
                retirement = time.monotonic() + SECONDS_BEFORE_RETIRING
            else:
                time.sleep(SECONDS_BETWEEN_LOOKS)


def run_next_slice(name: str) -> bool:
    """Returns whether one was waiting. It looks first, since the library's own look takes SQLite's write lock."""
    _drop_jobs_that_left()
    if not slices.is_anything_waiting_for(name):
        return False
    Worker(
        worker_id=name,
        queue_names=[ANY_WORKER, name],
        excluded_queue_names=[],
        backend_name=DEFAULT_TASK_BACKEND_ALIAS,
        batch=True,
        max_tasks=1,
        interval=0,
        startup_delay=False,
    ).run()
    # The library keeps every row. An old unfinished one is that of a job that was stopped after its worker died.
    old = DBTaskResult.objects.filter(enqueued_at__lt=timezone.now() - KEPT_FOR)
    (DBTaskResult.objects.finished() | old.exclude(id__in=Job.objects.working().values("turn"))).delete()
    return True


def _drop_jobs_that_left() -> None:
    """Frees the files and memory of paused jobs whose next slice is gone, as after a restore or a takeover."""
    for turn in list(slices.under_way):
        if not DBTaskResult.objects.ready().filter(id=turn).exists():
            del slices.under_way[turn]


def _keep_watch() -> None:
    watch = recovery.Watch()
    while True:
        time.sleep(SECONDS_BETWEEN_ROUNDS)
        with _surviving_the_database():
            watch.make_round()


@contextmanager
def _surviving_the_database() -> Iterator[None]:
    try:
        yield
    except Error as error:
        if not is_busy(error):
            logger.warning("Jobs are waiting for the database: %s", str(error).partition("\n")[0])
            connection.close()
            time.sleep(SECONDS_AFTER_AN_ERROR)
