"""Looks up one typed ISBN or title while someone waits. Never call it under the write lock."""

from contextlib import suppress
from typing import Any

from library.book_fields import rules
from library.errors import InvalidInput
from library.lookup import asking
from library.lookup.fetching import Setback
from library.lookup.matching import Question, by_isbn
from library.lookup.works import Work, read_reply
from library.operations.pacing import SEARCHES

MOST_CHOICES = 10
SECONDS_FOR_A_TURN = 5
SHORTEST_SEARCH = 3  # Open Library's own limit


def find_books(typed: str) -> list[dict[str, Any]]:
    """The values of the book with this ISBN, or of the best few with these words. It may raise LookUpFailed."""
    isbn = ""
    with suppress(InvalidInput):
        isbn = rules.isbn(typed)
    if isbn:
        question = Question(isbn, "", ())
        works = _search(asking.isbn_query([question]))
        found = (_named(work) | values for work in works if (values := by_isbn(question, [work])) is not None)
        return [values | {"isbn": isbn} for values in found]
    if len(words := asking.plain_words(typed)) < SHORTEST_SEARCH or words == "the":
        raise InvalidInput("Type an ISBN, or more of the title.")
    return [_named(work) | work.values for work in _search(words)]


def _search(query: str) -> list[Work]:
    if not SEARCHES.wait_for_turn(SECONDS_FOR_A_TURN):
        raise Setback("Open Library is busy: try again in a moment.")
    try:
        return [work for work in read_reply(asking.search(query, MOST_CHOICES).result()).works if work.title]
    except Setback as setback:
        SEARCHES.pause(setback.seconds)
        raise


def _named(work: Work) -> dict[str, Any]:
    return {"title": ": ".join(filter(None, (work.title, work.subtitle)))}
