"""The background job that looks books up: starting it, running it a batch at a time, and resuming it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from math import ceil

from library import sql, text
from library.errors import InvalidInput
from library.jobs import queue
from library.jobs.runs import Progress, Run
from library.journal.catch_up import catch_up
from library.journal.head import write_lock
from library.lookup.batch_search import BatchSearch
from library.lookup.filling import Tally, earlier_results, fill, questions_about, was_ever_undone
from library.lookup.open_library import endpoints
from library.lookup.rate_limits import SEARCHES
from library.models import Account, Book, Job
from library.models.jobs import JobQuerySet

KIND = "look-up"
MOST_RUNNING = 4


def start(account: Account | None, books: list[int]) -> Job:
    """Queues a look-up of these books. If a running one covers them already, returns that one instead."""
    endpoints.check_is_on()
    with write_lock():
        running = list(look_ups().working())
        if same := [job for job in running if set(books) <= set(job.arguments["books"])]:
            return same[0]
        _check_there_is_room()
        return queue.start(KIND, account, books=books)


def start_if_possible(account: Account | None, books: list[int]) -> None:
    """Starts a look-up of books that were just added untitled. If it cannot start, they wait for a later one."""
    if books:
        with suppress(InvalidInput):
            start(account, books)


def look_up(run: Run, books: list[int], first: int = 0) -> Iterator[Progress]:
    """The job itself: fills the empty fields of `books[first:]` from Open Library, saving after each batch.

    It yields after each batch and whenever it waits, which lets the worker run other jobs meanwhile.
    """
    search = BatchSearch(run, first, len(books))
    for done in range(run.checkpoint.get("done", first), len(books), endpoints.ISBNS_AT_ONCE):
        batch = books[done : done + endpoints.ISBNS_AT_ONCE]
        asked = questions_about(batch)
        answers = yield from search.answers(list(dict.fromkeys(asked.values())))
        answered = {book: each for book, each in asked.items() if each in answers or each not in search.unanswered}
        catch_up()  # Any long wait comes before the write lock is taken.
        with run.saving():
            tally = Tally(**run.report)
            fill(run.account, answered, answers, tally)
            tally.skipped_books += [book for book in asked if book not in answered]
            tally.skipped = len(tally.skipped_books)
            run.report, run.checkpoint["done"] = asdict(tally), done + len(batch)
            run.record(done=done + len(batch))  # Stopping drops the checkpoint, and `resume` needs the exact place.
        yield Progress(done + len(batch), len(books))


def resume(account: Account | None, job: Job) -> Job:
    """Restarts a look-up on the books that it skipped or did not reach, so that it stays one change to undo.

    Nothing can be added to a change that was undone, so then another look-up starts.
    """
    endpoints.check_is_on()
    with write_lock():
        job.refresh_from_db()
        books, tally = job.arguments["books"], Tally(**job.report)
        if job.is_working:
            return job
        if was_ever_undone(tally):
            known = earlier_results(books)
            return start(account, [book for book in books if book not in known] or books)
        _check_there_is_room()
        skipped = set(tally.skipped_books)
        answered = [book for book in books[: job.done] if book not in skipped]
        job.arguments = {"books": answered + books[job.done :] + tally.skipped_books, "first": len(answered)}
        job.done, job.report = len(answered), asdict(replace(tally, skipped=0, skipped_books=[], waiting=""))
        queue.start_again(job)
        return job


def _check_there_is_room() -> None:
    if look_ups().working().count() >= MOST_RUNNING:
        raise InvalidInput(f"{MOST_RUNNING} look-ups are at work already: try again when one is done.")


def look_ups() -> JobQuerySet:
    """All look-up jobs, running or finished."""
    return queue.jobs_of(KIND)


def isbns_first(books: list[int]) -> list[int]:
    """Sorts the books with an ISBN first, so that each request is full."""
    with_isbn = set(Book.objects.filter(id__in=sql.any_of(books)).exclude(isbn="").values_list("id", flat=True))
    return sorted(books, key=lambda book: book not in with_isbn)


def minimum_duration(books: list[int]) -> str:
    """How long the rate limit makes a look-up of these books take, as in "3 minutes". Empty for a small one."""
    if len(books) <= endpoints.ISBNS_AT_ONCE:
        return ""
    with_isbn = Book.objects.filter(id__in=sql.any_of(books)).exclude(isbn="").count()
    requests = 2 * ceil(with_isbn / endpoints.ISBNS_AT_ONCE) + ceil((len(books) - with_isbn) / endpoints.NAMES_AT_ONCE)
    seconds = requests * SEARCHES.seconds
    unit, length = ("hour", 3600) if seconds >= 7200 else ("minute", 60) if seconds >= 120 else ("second", 1)
    return text.counted(int(seconds // length), unit)
