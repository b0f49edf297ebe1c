"""Slicing, stopping and recovery, on a kind of job that adds numbered books."""

import threading
from contextlib import closing, contextmanager

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django_tasks_db.models import DBTaskResult

from library.backups import backup
from library.errors import InvalidInput
from library.jobs import queue, recovery, runs, slices, worker
from library.jobs.runs import Progress, Run
from library.journal import head
from library.management.progress import run_visibly
from library.models import Book, Job
from tests.jobs.workers import Killed, die, run_all
from tests.support.catalogue import add

pytestmark = pytest.mark.usefixtures("catalogue")
# What happens just before the book with this title is saved, once.
before = {}


@pytest.fixture(autouse=True)
def one_step_a_slice(monkeypatch):
    monkeypatch.setattr(slices, "SECONDS_PER_SLICE", 0)
    yield
    before.clear()
    slices.under_way.clear()


def add_books(run, name, count):
    for done in range(run.bookmark.get("done", 0), count):
        before.pop(f"{name}{done}", lambda: None)()
        with run.saving():
            add(f"{name}{done}")
            run.bookmark["done"] = done + 1
        yield Progress(done + 1, count)


def refuse(run):
    raise InvalidInput("That cannot be done.")


def start(name, count):
    return queue.start(add_books, None, name=name, count=count)


def saved():
    return " ".join(Book.objects.order_by("id").values_list("title", flat=True))


def watch_from_another_process(rounds):
    watch = recovery.Watch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recovery, "under_way", {})
        for _ in range(rounds):
            watch.make_round()


@contextmanager
def someone_elses_long_write(monkeypatch):
    """Holds the write lock for longer than this thread waits for it. Yields a function that lets go."""
    monkeypatch.setattr(head, "LONGEST_WAIT", "5ms")
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA busy_timeout=5")
    with closing(connection.copy()) as holder:
        holder.cursor().execute("BEGIN")
        holder.cursor().execute("UPDATE library_catalogue SET revision = revision")
        yield holder.close
    connection.close()


def test_a_long_job_gives_way_to_a_short_one_and_no_task_rows_are_left():
    long, _ = start("a", 4), start("b", 1)
    worker.run_next_slice("one")
    long.refresh_from_db()
    assert (long.state, long.done, long.total) == ("working", 1, 4)
    run_all()
    long.refresh_from_db()
    assert (saved(), long.state, long.done) == ("a0 b0 a1 a2 a3", "done", 4)
    assert (DBTaskResult.objects.count(), slices.under_way) == (0, {})


def test_a_paused_job_stays_with_its_worker():
    start("a", 2), start("b", 2)
    worker.run_next_slice("one")
    run_all("two")
    assert saved() == "a0 b0 b1"


def test_a_command_runs_the_same_function_with_no_job():
    run_visibly("Adding", add_books(Run(), "a", 2))
    assert (saved(), Job.objects.count()) == ("a0 a1", 0)


def test_a_failure_ends_the_job_with_its_reason():
    queue.start(refuse, None), start("a", "a fault")
    run_all()
    assert list(Job.objects.order_by("id").values_list("state", "error")) == [
        ("failed", "That cannot be done."),
        ("failed", "The server's log says why."),
    ]


def test_a_stopped_job_saves_no_more():
    job = start("a", 3)
    before["a1"] = lambda: queue.stop(job)
    run_all()
    assert (saved(), Job.objects.get().state) == ("a0", "stopped")


def test_a_worker_that_was_given_up_for_dead_commits_nothing():
    start("a", 3)
    before["a1"] = lambda: watch_from_another_process(recovery.SILENT_ROUNDS + 1)
    with pytest.raises(Exception, match="did not affect any rows"):  # Its task is gone, which the worker survives.
        run_all()
    assert saved() == "a0"
    run_all("two")
    assert (saved(), Job.objects.get().state) == ("a0 a1 a2", "done")


def test_a_slow_step_is_not_taken_over_while_its_worker_beats():
    def slow_step():
        other = recovery.Watch()
        for _ in range(2 * recovery.SILENT_ROUNDS):
            recovery.Watch().make_round()
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(recovery, "under_way", {})
                other.make_round()

    start("a", 2)
    before["a1"] = slow_step
    assert (run_all(), saved()) == (1, "a0 a1")


def test_a_long_write_is_not_silence(monkeypatch):
    start("a", 2), start("b", 1)
    worker.run_next_slice("one")
    watch = recovery.Watch()
    monkeypatch.setattr(recovery, "under_way", {})
    with someone_elses_long_write(monkeypatch):
        for _ in range(2 * recovery.SILENT_ROUNDS):
            with worker._surviving_the_database():
                watch.make_round()
    watch.make_round()
    assert not Job.objects.filter(setbacks__gt=0).exists()


def test_a_job_outwaits_a_long_write(monkeypatch):
    waits, is_busy, long_write = [], runs.is_busy, someone_elses_long_write(monkeypatch)

    def give_way_at_last(error):
        waits.append(error)
        if len(waits) == 3:
            let_go[0]()
        return is_busy(error)

    let_go = []
    monkeypatch.setattr(runs, "is_busy", give_way_at_last)
    start("a", 2)
    before["a1"] = lambda: let_go.append(long_write.__enter__())
    assert (run_all(), saved(), len(waits)) == (1, "a0 a1", 3)
    long_write.__exit__(None, None, None)


def test_a_job_that_lost_the_database_goes_on():
    def lose():
        raise OperationalError("server closed the connection unexpectedly")

    start("a", 2)
    before["a1"] = lose
    run_all()
    watch_from_another_process(recovery.SILENT_ROUNDS + 1)
    run_all()
    assert saved() == "a0 a1"


def test_a_job_that_keeps_killing_its_worker_is_given_up(monkeypatch):
    start("a", 1)
    for _ in range(recovery.MOST_SETBACKS + 1):
        before["a0"] = die(monkeypatch)
        with pytest.raises(Killed):
            run_all()
        recovery.take_over_from("one")
    assert (run_all(), Job.objects.get().error) == (0, "It was cut off 6 times in a row.")


def test_an_idle_worker_only_reads():
    with CaptureQueriesContext(connection) as queries:
        run_all()
        recovery.Watch().make_round()
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_two_workers_run_each_job_once():
    def work(name):
        run_all(name)
        connection.close()

    for name in "abcd":
        start(name, 3)
    threads = [threading.Thread(target=work, args=[name]) for name in ("one", "two")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(worker, "_drop_jobs_that_left", lambda: None)  # Real workers do not share their paused jobs.
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert sorted(saved().split()) == [f"{name}{number}" for name in "abcd" for number in range(3)]


def test_a_restore_drops_jobs_and_their_tasks(tmp_path):
    backup.back_up(tmp_path / "backup")
    start("a", 2), start("b", 2)
    worker.run_next_slice("one")
    backup.restore(tmp_path / "backup", overwrite=True)
    assert (run_all(), Job.objects.count(), DBTaskResult.objects.count(), slices.under_way) == (0, 0, 0, {})


def test_the_admin_does_not_show_the_queue(owner):
    assert "Task" not in owner.get("/admin/").text


def test_a_worker_retires_only_once_its_work_is_done(monkeypatch):
    monkeypatch.setattr(worker, "SECONDS_BEFORE_RETIRING", 0)
    monkeypatch.setattr(worker, "_keep_watch", lambda: None)
    start("a", 2), start("b", 2)
    worker.work("one", predecessor="")
    assert saved() == "a0 b0 a1 b1"
