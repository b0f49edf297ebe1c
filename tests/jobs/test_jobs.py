"""Switching, stopping and retrying, on a kind of job that adds numbered books."""

import threading
from contextlib import closing, contextmanager

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from booktags.job_worker import KINDS
from library.backups import backup
from library.errors import InvalidInput
from library.jobs import queue, runs, worker
from library.jobs.runs import Progress, Run
from library.journal import head
from library.management.progress import run_visibly
from library.models import Book, Job
from tests.jobs.workers import Killed, die, new_worker, run_all
from tests.support.catalogue import add

pytestmark = pytest.mark.usefixtures("catalogue")
# What happens just before the book with this title is saved, once.
before = {}


@pytest.fixture(autouse=True)
def switching_after_each_step(monkeypatch):
    monkeypatch.setattr(worker, "SECONDS_BEFORE_SWITCHING", 0)
    monkeypatch.setitem(KINDS, "add-books", f"{__name__}.add_books")
    monkeypatch.setitem(KINDS, "refuse", f"{__name__}.refuse")
    yield
    before.clear()


def add_books(run, name, count):
    for done in range(run.checkpoint.get("done", 0), count):
        before.pop(f"{name}{done}", lambda: None)()
        with run.saving():
            add(f"{name}{done}")
            run.checkpoint["done"] = done + 1
        yield Progress(done + 1, count)


def refuse(run):
    raise InvalidInput("That cannot be done.")


def start(name, count):
    return queue.start("add-books", None, name=name, count=count)


def saved():
    return " ".join(Book.objects.order_by("id").values_list("title", flat=True))


def miss_every_heartbeat():
    other = new_worker("two")
    for _ in range(worker.MOST_MISSED_HEARTBEATS + 1):
        other.heartbeat()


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


def test_a_long_job_gives_way_to_a_short_one():
    long, _, one = start("a", 4), start("b", 1), new_worker()
    one.run_next()
    long.refresh_from_db()
    assert (long.state, long.done, long.total) == ("working", 1, 4)
    run_all(one)
    long.refresh_from_db()
    assert (saved(), long.state, long.done, len(one.jobs)) == ("a0 b0 a1 a2 a3", "done", 4, 0)


def test_a_paused_job_stays_with_its_worker():
    start("a", 2), start("b", 2)
    new_worker().run_next()
    run_all(new_worker("two"))
    assert saved() == "a0 b0 b1"


def test_a_command_runs_the_same_function_with_no_job():
    run_visibly("Adding", add_books(Run(), "a", 2))
    assert (saved(), Job.objects.count()) == ("a0 a1", 0)


def test_a_failure_ends_the_job_with_its_reason():
    queue.start("refuse", None), start("a", "a fault")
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


def test_a_job_that_is_stopped_while_paused_takes_no_further_step():
    job, _, one = start("a", 2), start("b", 1), new_worker()
    one.run_next()
    queue.stop(job)
    before["a1"] = die
    run_all(one)
    assert saved() == "a0 b0"


def test_a_job_that_is_stopped_and_started_again_runs_once_with_its_new_arguments():
    job, _, one = start("a", 3), start("b", 1), new_worker()
    one.run_next()
    queue.stop(job)
    job.refresh_from_db()
    job.arguments["name"] = "c"
    queue.start_again(job)
    run_all(one)
    assert sorted(saved().split()) == ["a0", "b0", "c0", "c1", "c2"]


def test_a_worker_that_was_given_up_for_dead_commits_nothing():
    start("a", 3)
    before["a1"] = miss_every_heartbeat
    new_worker().run_next()
    assert saved() == "a0"
    run_all(new_worker("two"))
    assert (saved(), Job.objects.get().state) == ("a0 a1 a2", "done")


def test_a_job_kept_for_a_lost_worker_goes_to_another():
    queue.start("add-books", None, "lost", name="a", count=1)
    assert run_all() == 0
    miss_every_heartbeat()
    assert (run_all(), saved()) == (1, "a0")


def test_neither_a_slow_step_nor_a_paused_job_is_taken_over_while_its_worker_sends_heartbeats():
    one, two = new_worker(), new_worker("two")

    def slow_step():
        for _ in range(2 * worker.MOST_MISSED_HEARTBEATS):
            one.heartbeat(), two.heartbeat()
        assert run_all(two) == 0

    start("a", 2), start("b", 1)
    before["b0"] = slow_step
    run_all(one)
    assert saved() == "a0 b0 a1"


def test_a_long_write_is_not_a_missed_heartbeat(monkeypatch):
    start("a", 2), start("b", 1)
    new_worker().run_next()
    other = new_worker("two")
    with someone_elses_long_write(monkeypatch):
        for _ in range(2 * worker.MOST_MISSED_HEARTBEATS):
            with worker._surviving_database_errors():
                other.heartbeat()
    other.heartbeat()
    assert not Job.objects.filter(retries__gt=0).exists()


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
    miss_every_heartbeat()
    run_all()
    assert saved() == "a0 a1"


def kill_until_given_up(step):
    for _ in range(worker.MOST_RETRIES + 1):
        before[step] = die
        with pytest.raises(Killed):
            run_all()
        worker.retry_jobs_of("one")


def test_a_job_that_keeps_killing_its_worker_is_given_up():
    start("a", 1)
    kill_until_given_up("a0")
    assert (run_all(), Job.objects.get().error) == (0, "It was cut off 6 times in a row.")


def test_a_job_that_was_given_up_starts_again_without_its_checkpoint():
    start("a", 2)
    kill_until_given_up("a1")
    job = Job.objects.get()
    job.arguments["name"] = "b"
    queue.start_again(job)
    run_all()
    assert saved() == "a0 b0 b1"


def test_an_idle_worker_only_reads():
    with CaptureQueriesContext(connection) as queries:
        run_all()
        new_worker().heartbeat()
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_two_workers_run_each_job_once():
    def work(name):
        run_all(new_worker(name))
        connection.close()

    for name in "abcd":
        start(name, 3)
    threads = [threading.Thread(target=work, args=[name]) for name in ("one", "two")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(saved().split()) == [f"{name}{number}" for name in "abcd" for number in range(3)]


def test_a_restore_drops_jobs_even_those_that_are_paused(tmp_path):
    backup.back_up(tmp_path / "backup")
    start("a", 2), start("b", 2)
    (one := new_worker()).run_next()
    backup.restore(tmp_path / "backup", overwrite=True)
    run_all(one)
    assert (saved(), Job.objects.count(), len(one.jobs)) == ("", 0, 0)


def test_a_worker_goes_on_with_its_predecessors_job_makes_its_check_and_exits_once_all_is_done(monkeypatch):
    monkeypatch.setattr(worker, "SECONDS_IDLE_BEFORE_EXIT", 0)
    monkeypatch.setattr(worker.Worker, "_send_heartbeats", lambda _: None)
    start("a", 3), start("b", 2)
    new_worker("dead").run_next()
    checks = [lambda: start("c", 1)]
    new_worker().work("dead", lambda: checks and checks.pop()())
    assert saved() == "a0 a1 b0 c0 a2 b1"
