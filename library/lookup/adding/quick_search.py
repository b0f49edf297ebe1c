"""Searches Open Library while a person waits: with short timeouts and, unlike a look-up job, no retries."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from library.errors import InvalidInput
from library.lookup.open_library import endpoints
from library.lookup.open_library.client import LookUpFailed, Refused, TemporaryFailure
from library.lookup.open_library.matching import Question, by_isbn, by_words, needing_another_search
from library.lookup.open_library.works import read_pages, read_reply
from library.lookup.rate_limits import SEARCHES

T = TypeVar("T")
MOST_CHOICES = 10
SECONDS_TO_WAIT_FOR_A_SLOT = 2
SECONDS_FOR_AN_ANSWER = 5
SHORTEST_SEARCH = 3  # Open Library's own limit
# Fewer than a worker has threads for writing, so that a silent Open Library holds up nobody else.
_waiting = threading.BoundedSemaphore(2)


def find_by_isbn(isbns: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The values of those books that Open Library knows, by ISBN. It may raise LookUpFailed."""
    found: dict[str, dict[str, Any]] = {}
    questions = [Question(isbn, "", ()) for isbn in isbns]
    while questions:
        works = _ask(read_reply, endpoints.search, endpoints.isbn_query(questions)).works
        for each in questions:
            if isinstance(values := by_isbn(each, works), dict) and "title" in values:
                found[each.isbn] = values
        again = needing_another_search(questions, works, is_by_isbn=True)
        questions = again if again != questions else []
    with suppress(LookUpFailed):  # The book is worth having without them.
        for isbn, pages in (_ask(read_pages, endpoints.editions, list(found)) if found else {}).items():
            found.get(isbn, {})["pages"] = pages
    return found


def find_by_words(typed: str) -> list[dict[str, Any]]:
    """The values of the best few books with these words in their titles or authors. It may raise LookUpFailed."""
    if len(words := endpoints.plain_words(typed)) < SHORTEST_SEARCH or words == "the":
        raise InvalidInput("Type an ISBN, or more of the title.")
    try:
        works = _ask(read_reply, endpoints.search, words, MOST_CHOICES).works
    except Refused:
        raise Refused("Open Library refused this search (error 403). Try other words, or the ISBN.") from None
    return [values for work in works if "title" in (values := by_words(words, work))]


def _ask(read: Callable[[bytes], T], send: Callable[..., Future[bytes]], *arguments: object) -> T:
    """Sends one request within the rate limit and parses its reply, or fails at once if too many are waiting."""
    busy = TemporaryFailure("Open Library is busy: try again in a moment.")
    if not _waiting.acquire(blocking=False):
        raise busy
    try:
        if not SEARCHES.acquire(SECONDS_TO_WAIT_FOR_A_SLOT):
            raise busy
        return _answer(read, send(*arguments))
    finally:
        _waiting.release()


def _answer(read: Callable[[bytes], T], request: Future[bytes]) -> T:
    try:
        return read(request.result(SECONDS_FOR_AN_ANSWER))
    except TimeoutError:
        raise TemporaryFailure("Open Library took too long to answer.") from None
    except TemporaryFailure as failure:
        SEARCHES.pause(failure.seconds)
        raise
