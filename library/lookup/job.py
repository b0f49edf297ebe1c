"""The job that looks books up in Open Library. Whenever it waits, it yields to the other jobs."""

import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from math import ceil
from typing import TypeVar

from library import sql, text
from library.errors import InvalidInput
from library.jobs import queue
from library.jobs.runs import Progress, Run, Waiting
from library.journal.catch_up import catch_up
from library.journal.head import write_lock
from library.lookup.filling import Answers, Tally, fill, questions_about, remembered, was_ever_undone
from library.lookup.open_library import asking
from library.lookup.open_library.fetching import Fault, LookUpFailed, Missing, Refused, Setback, TooLarge, Unreachable
from library.lookup.open_library.matching import Question, by_isbn, by_name, crowded_out
from library.lookup.open_library.works import read_pages, read_reply
from library.lookup.pacing import LONGEST_PAUSE, SEARCHES, SECONDS_BETWEEN_TRIES
from library.models import Account, Book, Job
from library.models.jobs import JobQuerySet
from library.operations.own_edits import OwnEdits

T = TypeVar("T")
Steps = Generator[Progress, None, T]
KIND = "look-up"
SECONDS_BEFORE_RETRIES = (2, 5, 15, 30, 60, 120)  # one more failure in a row ends the look-up
TRIES_AT_FIRST_CONTACT = 2
MOST_AT_WORK = 4


def start(account: Account | None, books: list[int]) -> Job:
    """Starts a look-up, or gives the one that is at work on these books already."""
    asking.check_is_on()
    with write_lock():
        at_work = list(look_ups().working())
        if same := [job for job in at_work if set(books) <= set(job.arguments["books"])]:
            return same[0]
        _check_there_is_room()
        return queue.start(KIND, account, books=books)


def go_on(account: Account | None, job: Job) -> Job:
    """Has a look-up ask about the books that it skipped or did not reach, so that it stays one change to undo.

    Nothing can be added to a change that was undone, so then another look-up starts.
    """
    asking.check_is_on()
    with write_lock():
        job.refresh_from_db()
        books, tally = job.arguments["books"], Tally(**job.report)
        if job.is_working:
            return job
        if was_ever_undone(tally):
            known = remembered(books)
            return start(account, [book for book in books if book not in known] or books)
        _check_there_is_room()
        skipped = set(tally.skipped_books)
        answered = [book for book in books[: job.done] if book not in skipped]
        job.arguments = {"books": answered + books[job.done :] + tally.skipped_books, "first": len(answered)}
        job.done, job.report = len(answered), asdict(replace(tally, skipped=0, skipped_books=[], waiting=""))
        queue.start_again(job)
        return job


def _check_there_is_room() -> None:
    if look_ups().working().count() >= MOST_AT_WORK:
        raise InvalidInput(f"{MOST_AT_WORK} look-ups are at work already: try again when one is done.")


def start_if_possible(account: Account | None, books: list[int]) -> None:
    """Starts a look-up of books that were just added untitled. If it cannot start, they wait for a later one."""
    if books:
        with suppress(InvalidInput):
            start(account, books)


def look_ups() -> JobQuerySet:
    return queue.jobs_of(KIND)


def in_order(books: list[int]) -> list[int]:
    """The books with an ISBN first, so that each request is full."""
    with_isbn = set(Book.objects.filter(id__in=sql.any_of(books)).exclude(isbn="").values_list("id", flat=True))
    return sorted(books, key=lambda book: book not in with_isbn)


def least_time(books: list[int]) -> str:
    """How long the pace makes a look-up of these books take, as in "3 minutes". It is empty for a small one."""
    if len(books) <= asking.ISBNS_AT_ONCE:
        return ""
    with_isbn = Book.objects.filter(id__in=sql.any_of(books)).exclude(isbn="").count()
    requests = 2 * ceil(with_isbn / asking.ISBNS_AT_ONCE) + ceil((len(books) - with_isbn) / asking.NAMES_AT_ONCE)
    seconds = requests * SEARCHES.seconds
    unit, length = ("hour", 3600) if seconds >= 7200 else ("minute", 60) if seconds >= 120 else ("second", 1)
    return text.counted(int(seconds // length), unit)


def look_up(run: Run, books: list[int], first: int = 0) -> Iterator[Progress]:
    """Fills the empty fields of `books[first:]` from Open Library, saving after each batch."""
    edits, asker = OwnEdits(), Asker(run, first, len(books))
    for done in range(run.checkpoint.get("done", first), len(books), asking.ISBNS_AT_ONCE):
        batch = books[done : done + asking.ISBNS_AT_ONCE]
        asked = questions_about(batch)
        answers = yield from asker.answers(list(dict.fromkeys(asked.values())))
        answered = {book: each for book, each in asked.items() if each in answers or each not in asker.unanswered}
        edits.catch_up(catch_up())  # Most of this work is then done before the write lock is taken.
        with run.saving():
            tally = Tally(**run.report)
            fill(run.account, answered, answers, tally, edits)
            tally.skipped_books += [book for book in asked if book not in answered]
            tally.skipped = len(tally.skipped_books)
            run.report, run.checkpoint["done"] = asdict(tally), done + len(batch)
            run.record(done=done + len(batch))  # Stopping drops the checkpoint, and `go_on` needs the exact place.
        yield Progress(done + len(batch), len(books))


class Unanswerable(Exception):
    """Open Library fails on this request or refuses it, though it answers others."""


class Asker:
    """Asks Open Library at the installation's pace, and retries after a failure that may pass."""

    def __init__(self, run: Run, first: int, total: int) -> None:
        self.run, self.first, self.total = run, first, total
        self.unanswered = set[Question]()

    def answers(self, questions: list[Question]) -> Steps[Answers]:
        answers = yield from self._match([each for each in questions if each.isbn], is_by_isbn=True)
        yield from self._add_pages(answers)
        rest = [each for each in questions if each not in answers and asking.has_a_name(each)]
        for batch in sql.batches(rest, asking.NAMES_AT_ONCE):
            answers |= yield from self._match(batch, is_by_isbn=False)
        return answers

    def _add_pages(self, answers: Answers) -> Steps[None]:
        """Gives the books that were found by ISBN their editions' pages, in place of the median of all editions'."""
        if found := [(each.isbn, values) for each, values in answers.items() if isinstance(values, dict)]:
            with suppress(Unanswerable, Missing, TooLarge):
                pages = yield from self._ask(partial(asking.editions, [isbn for isbn, _ in found]), read_pages)
                for isbn, values in found:
                    if isbn in pages:
                        values["pages"] = pages[isbn]

    def _match(self, questions: list[Question], *, is_by_isbn: bool) -> Steps[Answers]:
        """Asks about all the books at once, or in halves if the reply is too large or one of them makes it fail."""
        if not questions:
            return {}
        query, match = (asking.isbn_query, by_isbn) if is_by_isbn else (asking.name_query, by_name)
        try:
            works, is_whole = yield from self._ask(partial(asking.search, query(questions)), read_reply)
        except TooLarge:
            if len(questions) == 1:
                raise
            works, is_whole = [], False
        except Unanswerable:
            if len(questions) == 1:
                self.unanswered.add(questions[0])
            works, is_whole = [], False
        if is_whole or len(questions) == 1:
            answers = {each: answer for each in questions if (answer := match(each, works)) is not None}
            again = crowded_out(questions, works, is_by_isbn=is_by_isbn)
            return answers | (yield from self._match(again if again != questions else [], is_by_isbn=is_by_isbn))
        half = len(questions) // 2
        first = yield from self._match(questions[:half], is_by_isbn=is_by_isbn)
        return first | (yield from self._match(questions[half:], is_by_isbn=is_by_isbn))

    def _ask(
        self, send: Callable[[], Future[bytes]], read: Callable[[bytes], T], tries: Iterator[int] | None = None
    ) -> Steps[T]:
        """Sends a request until it is answered. A harmless search tells whether the fault is the request's own."""
        tries, service_works = tries or count(1), False
        while True:
            while not SEARCHES.take_turn():
                time.sleep(SECONDS_BETWEEN_TRIES)
                yield self._waiting()
            request = send()
            while not wait([request], SECONDS_BETWEEN_TRIES).done:
                yield self._waiting()
            try:
                reply = read(request.result())
            except Refused as refusal:
                if send is _harmless_search:
                    raise
                yield from self._ask(_harmless_search, read_reply, tries)
                raise Unanswerable from refusal
            except Setback as setback:
                may_be_the_query = isinstance(setback, Fault) and send is not _harmless_search
                if may_be_the_query and service_works:
                    raise Unanswerable from setback
                self._pause(setback, next(tries))
                yield self._waiting()
                if service_works := may_be_the_query:
                    yield from self._ask(_harmless_search, read_reply, tries)
            else:
                self._say("")
                return reply

    def _pause(self, setback: Setback, tries: int) -> None:
        """Holds back all look-ups for a while, or gives up."""
        SEARCHES.pause(setback.seconds)
        is_first_contact = isinstance(setback, Unreachable) and not self.run.checkpoint
        if is_first_contact and tries >= TRIES_AT_FIRST_CONTACT:
            raise LookUpFailed(f"{setback} Check its connection to the internet.")
        if tries > len(SECONDS_BEFORE_RETRIES) or setback.seconds > LONGEST_PAUSE:
            raise LookUpFailed(f"{setback} Try again later.")
        SEARCHES.pause(seconds := max(setback.seconds, SECONDS_BEFORE_RETRIES[tries - 1]))
        self._say(f"{setback} Waiting {text.counted(round(seconds), 'second')}, then trying again.")

    def _say(self, why_it_waits: str) -> None:
        if why_it_waits != self.run.report.get("waiting", ""):
            with self.run.saving():
                self.run.report["waiting"] = why_it_waits

    def _waiting(self) -> Waiting:
        return Waiting(self.run.checkpoint.get("done", self.first), self.total)


def _harmless_search() -> Future[bytes]:
    return asking.search(asking.HARMLESS_QUERY)
