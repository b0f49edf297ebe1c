"""Asks Open Library while someone waits, and so only once and briefly. Never call it under the write lock."""

import threading
from collections.abc import Sequence
from typing import Any

from library.errors import InvalidInput
from library.lookup import asking
from library.lookup.fetching import Setback
from library.lookup.matching import Question, by_isbn
from library.lookup.works import MOST_WORKS, Work, read_reply
from library.operations.pacing import SEARCHES

MOST_CHOICES = 10
SECONDS_FOR_A_TURN = 2
SECONDS_FOR_AN_ANSWER = 5
SHORTEST_SEARCH = 3  # Open Library's own limit

# Fewer than a worker has threads for writing, so that a silent Open Library holds up nobody else.
_waiting = threading.BoundedSemaphore(2)


def find_by_isbn(isbns: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The values of those books that Open Library knows, by ISBN. It may raise LookUpFailed."""
    questions = [Question(isbn, "", ()) for isbn in isbns]
    works = _search(asking.isbn_query(questions), MOST_WORKS)
    return {each.isbn: values for each in questions if (values := by_isbn(each, works))}


def find_by_words(typed: str) -> list[dict[str, Any]]:
    """The values of the best few books with these words in their titles or authors. It may raise LookUpFailed."""
    if len(words := asking.plain_words(typed)) < SHORTEST_SEARCH or words == "the":
        raise InvalidInput("Type an ISBN, or more of the title.")
    return [work.values for work in _search(words, MOST_CHOICES)]


def _search(query: str, limit: int) -> list[Work]:
    busy = Setback("Open Library is busy: try again in a moment.")
    if not _waiting.acquire(blocking=False):
        raise busy
    try:
        if not SEARCHES.wait_for_turn(SECONDS_FOR_A_TURN):
            raise busy
        return [work for work in _answer(query, limit) if work.title]
    finally:
        _waiting.release()


def _answer(query: str, limit: int) -> list[Work]:
    try:
        return read_reply(asking.search(query, limit).result(SECONDS_FOR_AN_ANSWER)).works
    except TimeoutError:
        raise Setback("Open Library took too long to answer.") from None
    except Setback as setback:
        SEARCHES.pause(setback.seconds)
        raise
