"""Starts the reading job when books have changed, whatever changed them. Writers do nothing for it.

Only the last job is kept. Its arguments say up to which revision all is read, so that only later books are looked at.
A restore drops the jobs together with the vectors, and everything is then read again.
"""

from datetime import timedelta

from django.utils import timezone

from library.analysis.evidence.model_files import model_fingerprint
from library.analysis.evidence.sentences import sentence_model
from library.jobs import queue
from library.jobs.book_reading import deletions, read_books
from library.journal import head
from library.models import Book, Job, Upload

# After this many entries a job runs even if no book has changed, so that looking for deletions stays quick.
MOST_ENTRIES_BEHIND = 200
RETRY_AFTER = timedelta(hours=1)


class ReadingTrigger:
    def __init__(self, worker: str) -> None:
        self.worker = worker
        self.seen: object = None

    def look(self) -> None:
        """Starts a job for this worker, if it has the model, there is work, and no server is at it."""
        if not (fingerprint := model_fingerprint()):
            return
        last, now = last_reading(), head.latest()
        state = (fingerprint, now.stamp, last and (last.pk, last.state))
        if state == self.seen or _must_wait(last):
            return
        since = read_until(last, fingerprint)
        # The model is loaded only now, so an idle worker stays small.
        if _has_work(since, now.revision) and sentence_model():
            with head.write_lock():
                if last_reading() == last:
                    queue.jobs_of(read_books).delete()
                    until = head.latest().revision
                    queue.start(read_books, None, self.worker, since=since, until=until, fingerprint=fingerprint)
        self.seen = state


def last_reading() -> Job | None:
    return queue.jobs_of(read_books).last()


def read_until(last: Job | None, fingerprint: str) -> int:
    """The revision up to which this model is known to have read every book."""
    if not last or last.arguments["fingerprint"] != fingerprint:
        return 0
    return int(last.arguments["until" if last.state == Job.State.DONE else "since"])


def retry_reading() -> None:
    with head.write_lock():
        queue.jobs_of(read_books).filter(state=Job.State.FAILED).update(state=Job.State.STOPPED)


def _must_wait(last: Job | None) -> bool:
    if last and (last.is_working or (last.state == Job.State.FAILED and timezone.now() < last.started + RETRY_AFTER)):
        return True
    # Starting now would make the import take twice as long.
    return Upload.objects.filter(step=Upload.Step.IMPORTING, job__state=Job.State.WORKING).exists()


def _has_work(since: int, revision: int) -> bool:
    return (
        revision - since > MOST_ENTRIES_BEHIND
        or Book.objects.filter(revision__gt=since).exists()
        or deletions(since).exists()
    )
