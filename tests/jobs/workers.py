"""Workers that run in the test's own process."""

from booktags.job_worker import KINDS
from library.jobs.worker import Worker


class Killed(BaseException):
    pass


def new_worker(name="one"):
    return Worker(name, KINDS)


def run_all(worker=None):
    """Has the worker, or a new one, run every job that it may. Returns how often it started or resumed one."""
    worker, count = worker or new_worker(), 0
    while worker.run_next():
        count += 1
    return count


def die(*_):
    """Ends the worker as a kill does, with its job still leased."""
    raise Killed
