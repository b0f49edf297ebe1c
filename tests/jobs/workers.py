"""Workers that run in the test's own process."""

from django_tasks_db.models import DBTaskResult

from library.jobs.worker import run_next_slice


class Killed(BaseException):
    pass


def run_all(name="one"):
    """Returns the number of slices."""
    count = 0
    while run_next_slice(name):
        count += 1
    return count


def die(monkeypatch):
    """Returns a function that ends the worker as a kill does, with its task left running."""

    def killed(*_):
        raise Killed

    monkeypatch.setattr(DBTaskResult, "set_failed", killed)
    return killed
