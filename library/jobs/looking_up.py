"""The job that looks books up in Open Library. Whenever it waits, it yields to the other jobs."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import asdict
from itertools import count
from typing import Any, TypeVar

from library import sql, text
from library.errors import InvalidInput
from library.jobs import queue
from library.jobs.runs import Progress, Run, Waiting
from library.journal.catch_up import catch_up
from library.journal.head import write_lock
from library.lookup import asking
from library.lookup.fetching import Fault, LookUpFailed, Setback, TooLarge, Unreachable
from library.lookup.matching import Question, by_isbn, by_name
from library.lookup.works import Reply, Work, read_reply
from library.models import Account, Book, Job
from library.models.jobs import JobQuerySet
from library.operations.pacing import LONGEST_PAUSE, SEARCHES, SECONDS_BETWEEN_TRIES
from library.transfer.filling import Answers, Tally, fill, questions_about
from library.transfer.importing.own_edits import OwnEdits

T = TypeVar("T")
Steps = Generator[Progress, None, T]
SECONDS_AFTER_SETBACKS = (2, 5, 15, 30, 60, 120)  # in a row; one more ends the look-up
TRIES_AT_FIRST_CONTACT = 2
MOST_AT_WORK = 4


def start(account: Account | None, books: list[int]) -> Job:
    """Starts a look-up, or gives the one that is at work on these books already."""
    asking.check_is_on()
    with write_lock():
        at_work = list(look_ups().working())
        if same := [job for job in at_work if set(books) <= set(job.arguments["books"])]:
            return same[0]
        if len(at_work) >= MOST_AT_WORK:
            raise InvalidInput(f"{MOST_AT_WORK} look-ups are at work already: try again when one is done.")
        return queue.start(look_up, account, books=books)


def start_if_possible(account: Account | None, books: list[int]) -> None:
    """Starts a look-up of books that were just added untitled. If it cannot start, they wait for a later one."""
    if books:
        with suppress(InvalidInput):
            start(account, books)


def look_ups() -> JobQuerySet:
    return queue.jobs_of(look_up)


def in_order(books: list[int]) -> list[int]:
    """The books with an ISBN first, so that each request is full."""
    with_isbn = set(Book.objects.filter(id__in=sql.any_of(books)).exclude(isbn="").values_list("id", flat=True))
    return sorted(books, key=lambda book: book not in with_isbn)


def look_up(run: Run, books: list[int]) -> Iterator[Progress]:
    """Fills the books' empty fields from Open Library, saving after each batch."""
    edits, asker = OwnEdits(), Asker(run, len(books))
    for done in range(run.bookmark.get("done", 0), len(books), asking.ISBNS_AT_ONCE):
        batch = books[done : done + asking.ISBNS_AT_ONCE]
        asked = questions_about(batch)
        answers = yield from asker.answers(list(dict.fromkeys(asked.values())))
        answered = {book: each for book, each in asked.items() if each in answers or each not in asker.unanswered}
        edits.catch_up(catch_up())  # Most of this work is then done before the write lock is taken.
        with run.saving():
            tally = Tally(**run.report)
            fill(run.account, answered, answers, tally, edits)
            tally.skipped += len(asked) - len(answered)
            run.report, run.bookmark["done"] = asdict(tally), done + len(batch)
        yield Progress(done + len(batch), len(books))


class Unanswerable(Exception):
    """Open Library fails on this query, though it answers others."""


class Asker:
    """Asks Open Library at the installation's pace, and again after a setback."""

    def __init__(self, run: Run, total: int) -> None:
        self.run, self.total = run, total
        self.unanswered = set[Question]()

    def answers(self, questions: list[Question]) -> Steps[Answers]:
        answers = yield from self._match([each for each in questions if each.isbn], asking.isbn_query, by_isbn)
        rest = [each for each in questions if each not in answers and asking.has_a_name(each)]
        for batch in sql.batches(rest, asking.NAMES_AT_ONCE):
            answers |= yield from self._match(batch, asking.name_query, by_name)
        return answers

    def _match(
        self,
        questions: list[Question],
        query: Callable[[Sequence[Question]], str],
        match: Callable[[Question, list[Work]], dict[str, Any] | None],
    ) -> Steps[Answers]:
        """Asks about all the books at once, or in halves if the reply is too large or one of them makes it fail."""
        if not questions:
            return {}
        try:
            works, is_whole = yield from self._search(query(questions))
        except TooLarge:
            if len(questions) == 1:
                raise
            works, is_whole = [], False
        except Unanswerable:
            if len(questions) == 1:
                self.unanswered.add(questions[0])
            works, is_whole = [], False
        if is_whole or len(questions) == 1:
            return {each: values for each in questions if (values := match(each, works)) is not None}
        half = len(questions) // 2
        first = yield from self._match(questions[:half], query, match)
        return first | (yield from self._match(questions[half:], query, match))

    def _search(self, query: str, tries: Iterator[int] | None = None) -> Steps[Reply]:
        tries, service_works = tries or count(1), False
        while True:
            while not SEARCHES.take_turn():
                time.sleep(SECONDS_BETWEEN_TRIES)
                yield self._waiting()
            request = asking.search(query)
            while not wait([request], SECONDS_BETWEEN_TRIES).done:
                yield self._waiting()
            try:
                reply = read_reply(request.result())
            except Setback as setback:
                may_be_the_query = isinstance(setback, Fault) and query != asking.HARMLESS_QUERY
                if may_be_the_query and service_works:
                    raise Unanswerable from setback
                self._pause(setback, next(tries))
                yield self._waiting()
                if service_works := may_be_the_query:
                    yield from self._search(asking.HARMLESS_QUERY, tries)
            else:
                self._say("")
                return reply

    def _pause(self, setback: Setback, tries: int) -> None:
        """Holds back all look-ups for a while, or gives up."""
        SEARCHES.pause(setback.seconds)
        is_first_contact = isinstance(setback, Unreachable) and not self.run.bookmark
        if is_first_contact and tries >= TRIES_AT_FIRST_CONTACT:
            raise LookUpFailed(f"{setback} Check its connection to the internet.")
        if tries > len(SECONDS_AFTER_SETBACKS) or setback.seconds > LONGEST_PAUSE:
            raise LookUpFailed(f"{setback} Try again later.")
        SEARCHES.pause(seconds := max(setback.seconds, SECONDS_AFTER_SETBACKS[tries - 1]))
        self._say(f"{setback} Waiting {text.counted(round(seconds), 'second')}, then trying again.")

    def _say(self, why_it_waits: str) -> None:
        if why_it_waits != self.run.report.get("waiting", ""):
            with self.run.saving():
                self.run.report["waiting"] = why_it_waits

    def _waiting(self) -> Waiting:
        return Waiting(self.run.bookmark.get("done", 0), self.total)
