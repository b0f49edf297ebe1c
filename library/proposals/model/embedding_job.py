"""The job that embeds books, and the check that starts it when books have changed. Writers do nothing for it.

Only the last job is kept. Its arguments say up to which revision all is embedded, so only later books are looked at.
A restore drops the jobs together with the vectors, and everything is then embedded again.
"""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from library import sql
from library.jobs import queue
from library.jobs.runs import Progress, Run
from library.journal import head
from library.models import Book, Embedding, Entry, Job, Upload
from library.proposals.model.embeddings import digest_of, embedding_of
from library.proposals.model.encoder import (
    SentenceModel,
    has_usable_model,
    load_model,
    model_fingerprint,
    sentence_model,
)

KIND = "embed-books"
BOOKS_PER_SAVE = 16  # about a quarter of a second's work
DELETED_PER_SAVE = 5000
# After this many entries a job runs even if no book has changed, so that looking for deletions stays quick.
MOST_ENTRIES_BEHIND = 200
RETRY_AFTER = timedelta(hours=1)


def embed_books(run: Run, since: int = 0, until: int = 0, fingerprint: str = "") -> Iterator[Progress]:
    """Embeds the books saved after revision `since`. Once it is done, that model has embedded all up to `until`."""
    model = load_model()
    if run.job and not (model and model.fingerprint == fingerprint):
        queue.stop(run.job)  # It was taken over from another server. One that has the model will start it again.
        return
    if model:
        yield from _embed_since(run, model, since)


def embed_the_rest(run: Run) -> Iterator[Progress]:
    """Ends once every book is embedded. If the job is at it too, the two share the work."""
    if model := sentence_model():
        yield from _embed_since(run, model, embedded_until(last_embedding_job(), model.fingerprint))


def _embed_since(run: Run, model: SentenceModel, since: int) -> Iterator[Progress]:
    missing = books_to_embed(model.fingerprint, since)
    ids = np.sort(np.fromiter(missing.values_list("id", flat=True).iterator(), np.int64))
    for first in range(0, len(ids), BOOKS_PER_SAVE):
        yield Progress(first, len(ids))
        # Asked again, since a command may be embedding beside the server.
        batch = ids[first : first + BOOKS_PER_SAVE].tolist()
        if books := list(books_to_embed(model.fingerprint).filter(id__in=batch)):
            _embed(run, model, books)
    for gone in sql.batches(_deleted_books(since), DELETED_PER_SAVE):
        with run.saving():
            _without_a_book().filter(book__in=sql.any_of(gone)).delete()
        yield Progress(len(ids), len(ids))
    yield Progress(len(ids), len(ids))


def books_to_embed(fingerprint: str, since: int = 0) -> QuerySet[Book]:
    as_it_is = Embedding.objects.filter(book=OuterRef("id"), revision=OuterRef("revision"), model=fingerprint)
    return (Book.objects.filter(revision__gt=since) if since else Book.objects).exclude(Exists(as_it_is)).order_by()


def deletions(since: int) -> QuerySet[Entry]:
    return Entry.objects.filter(revision__gt=since, tagging__has_key="deleted")


def _embed(run: Run, model: SentenceModel, books: list[Book]) -> None:
    ids = [book.id for book in books]
    digests = dict(Embedding.objects.filter(book__in=ids, model=model.fingerprint).values_list("book", "digest"))
    new = {book.id: embedding_of(model, book) for book in books if digests.get(book.id) != digest_of(book)}
    with run.saving():
        # A book that was changed or deleted meanwhile is left to the next run.
        revisions = dict(Book.objects.filter(id__in=ids).values_list("id", "revision"))
        current = [book for book in books if revisions.get(book.id) == book.revision]
        for book in current:
            if book.id not in new:
                Embedding.objects.filter(book=book.id, digest=digests[book.id]).update(revision=book.revision)
        embeddings = [new[book.id] for book in current if book.id in new]
        Embedding.objects.filter(book__in=[embedding.book for embedding in embeddings]).delete()
        Embedding.objects.bulk_create(embeddings)


def _deleted_books(since: int) -> list[int]:
    if not since:
        return list(_without_a_book().values_list("book", flat=True))
    return [book for tagging in deletions(since).values_list("tagging", flat=True) for book in tagging["deleted"]]


def _without_a_book() -> QuerySet[Embedding]:
    return Embedding.objects.exclude(Exists(Book.objects.filter(id=OuterRef("book"))))


class EmbeddingTrigger:
    """Starts the job. The worker calls `check` once a second."""

    def __init__(self, worker: str) -> None:
        self.worker = worker
        self.seen: object = None

    def check(self) -> None:
        """Starts a job for this worker, if it has the model, there is work, and no server is at it."""
        if not (fingerprint := model_fingerprint()):
            return
        last, now = last_embedding_job(), head.latest()
        state = (fingerprint, now.stamp, last and (last.pk, last.state))
        if state == self.seen or _must_wait(last):
            return
        since = embedded_until(last, fingerprint)
        if _has_work(since, now.revision) and has_usable_model():
            with head.write_lock():
                if last_embedding_job() == last:
                    queue.jobs_of(KIND).delete()
                    until = head.latest().revision
                    queue.start(KIND, None, self.worker, since=since, until=until, fingerprint=fingerprint)
        self.seen = state


def last_embedding_job() -> Job | None:
    return queue.jobs_of(KIND).last()


def embedded_until(last: Job | None, fingerprint: str) -> int:
    """The revision up to which this model is known to have embedded every book."""
    if not last or last.arguments["fingerprint"] != fingerprint:
        return 0
    return int(last.arguments["until" if last.state == Job.State.DONE else "since"])


def retry_embedding() -> None:
    with head.write_lock():
        queue.jobs_of(KIND).filter(state=Job.State.FAILED).update(state=Job.State.STOPPED)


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
