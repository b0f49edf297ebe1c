"""Searches Open Library for a batch of a look-up's books, within the rate limit and with retries.

The methods are generators: they yield the job's progress while they wait, and return their result to `yield from`.
"""

import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from itertools import count
from typing import TypeVar

from library import sql, text
from library.jobs.runs import Progress, Run, Waiting
from library.lookup.filling import Answers
from library.lookup.open_library import endpoints
from library.lookup.open_library.client import (
    LookUpFailed,
    Missing,
    Refused,
    ServerError,
    TemporaryFailure,
    TooLarge,
    Unreachable,
)
from library.lookup.open_library.matching import Question, by_isbn, by_name, needing_another_search
from library.lookup.open_library.works import read_pages, read_reply
from library.lookup.rate_limits import LONGEST_PAUSE, SEARCHES, SECONDS_BETWEEN_TRIES

T = TypeVar("T")
Steps = Generator[Progress, None, T]
SECONDS_BEFORE_RETRIES = (2, 5, 15, 30, 60, 120)  # one more failure in a row ends the look-up
TRIES_AT_FIRST_CONTACT = 2


class Unanswerable(Exception):
    """Open Library fails on this request or refuses it, though it answers others."""


class BatchSearch:
    """One look-up's searches. `unanswered` collects the questions that made Open Library fail, to be skipped."""

    def __init__(self, run: Run, first: int, total: int) -> None:
        self.run, self.first, self.total = run, first, total
        self.unanswered = set[Question]()

    def answers(self, questions: list[Question]) -> Steps[Answers]:
        """Searches by ISBN, then by title and author for the rest. A book that is not found gets no answer."""
        answers = yield from self._match([each for each in questions if each.isbn], is_by_isbn=True)
        yield from self._add_pages(answers)
        rest = [each for each in questions if each not in answers and endpoints.has_a_name(each)]
        for batch in sql.batches(rest, endpoints.NAMES_AT_ONCE):
            answers |= yield from self._match(batch, is_by_isbn=False)
        return answers

    def _add_pages(self, answers: Answers) -> Steps[None]:
        """Gives the books that were found by ISBN their editions' pages, in place of the median of all editions'."""
        if found := [(each.isbn, values) for each, values in answers.items() if isinstance(values, dict)]:
            with suppress(Unanswerable, Missing, TooLarge):
                pages = yield from self._ask(partial(endpoints.editions, [isbn for isbn, _ in found]), read_pages)
                for isbn, values in found:
                    if isbn in pages:
                        values["pages"] = pages[isbn]

    def _match(self, questions: list[Question], *, is_by_isbn: bool) -> Steps[Answers]:
        """Asks about all the books at once, or in halves if the reply is too large or one of them makes it fail."""
        if not questions:
            return {}
        query, match = (endpoints.isbn_query, by_isbn) if is_by_isbn else (endpoints.name_query, by_name)
        try:
            works, is_whole = yield from self._ask(partial(endpoints.search, query(questions)), read_reply)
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
            again = needing_another_search(questions, works, is_by_isbn=is_by_isbn)
            return answers | (yield from self._match(again if again != questions else [], is_by_isbn=is_by_isbn))
        half = len(questions) // 2
        first = yield from self._match(questions[:half], is_by_isbn=is_by_isbn)
        return first | (yield from self._match(questions[half:], is_by_isbn=is_by_isbn))

    def _ask(
        self, send: Callable[[], Future[bytes]], read: Callable[[bytes], T], tries: Iterator[int] | None = None
    ) -> Steps[T]:
        """Sends a request and parses its reply, retrying after temporary failures.

        After error 403 or 500 it sends a probe. If that works, this very request is at fault: it raises Unanswerable.
        """
        tries, service_works = tries or count(1), False
        while True:
            while not SEARCHES.try_acquire():
                time.sleep(SECONDS_BETWEEN_TRIES)
                yield self._waiting()
            request = send()
            while not wait([request], SECONDS_BETWEEN_TRIES).done:
                yield self._waiting()
            try:
                reply = read(request.result())
            except Refused as refusal:
                if send is _probe:
                    raise
                yield from self._ask(_probe, read_reply, tries)
                raise Unanswerable from refusal
            except TemporaryFailure as failure:
                may_be_the_query = isinstance(failure, ServerError) and send is not _probe
                if may_be_the_query and service_works:
                    raise Unanswerable from failure
                self._pause(failure, next(tries))
                yield self._waiting()
                if service_works := may_be_the_query:
                    yield from self._ask(_probe, read_reply, tries)
            else:
                self._say("")
                return reply

    def _pause(self, failure: TemporaryFailure, tries: int) -> None:
        """Pauses all searches before a retry, for longer each time. Raises LookUpFailed after too many."""
        SEARCHES.pause(failure.seconds)
        is_first_contact = isinstance(failure, Unreachable) and not self.run.checkpoint
        if is_first_contact and tries >= TRIES_AT_FIRST_CONTACT:
            raise LookUpFailed(f"{failure} Check its connection to the internet.")
        if tries > len(SECONDS_BEFORE_RETRIES) or failure.seconds > LONGEST_PAUSE:
            raise LookUpFailed(f"{failure} Try again later.")
        SEARCHES.pause(seconds := max(failure.seconds, SECONDS_BEFORE_RETRIES[tries - 1]))
        self._say(f"{failure} Waiting {text.counted(round(seconds), 'second')}, then trying again.")

    def _say(self, why_it_waits: str) -> None:
        """Saves why the job is waiting, for its page to show."""
        if why_it_waits != self.run.report.get("waiting", ""):
            with self.run.saving():
                self.run.report["waiting"] = why_it_waits

    def _waiting(self) -> Waiting:
        return Waiting(self.run.checkpoint.get("done", self.first), self.total)


def _probe() -> Future[bytes]:
    """A search that always succeeds while Open Library works."""
    return endpoints.search(endpoints.PROBE_QUERY)
