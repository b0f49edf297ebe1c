"""Builds and starts the requests that Booktags makes of Open Library: searches, editions and covers."""

import re
from collections.abc import Sequence
from concurrent.futures import Future

from django.conf import settings

from library.errors import InvalidInput
from library.lookup.open_library import client
from library.lookup.open_library.matching import Question
from library.lookup.open_library.works import FIELDS, MOST_WORKS
from library.text.untitled import is_untitled

ISBNS_AT_ONCE = 50
NAMES_AT_ONCE = 10
LONGEST_PHRASE = 100
PROBE_QUERY = "isbn:(9780000000002)"  # whose answer shows that the service works
WHAT_IS_SENT = (
    "each book's ISBN, or its title and its first author's surname if it has no ISBN or Open Library does not know it"
)


def check_is_on() -> None:
    if not settings.OPENLIBRARY_URL:
        raise InvalidInput("Look-ups are turned off here: BOOKTAGS_OPENLIBRARY_URL is empty.")


def search(query: str, limit: int = MOST_WORKS) -> Future[bytes]:
    """Starts a search, whose reply is for `works.read_reply`."""
    check_is_on()
    return client.get(f"{settings.OPENLIBRARY_URL}/search.json", q=query, fields=FIELDS, limit=limit)


def editions(isbns: Sequence[str]) -> Future[bytes]:
    """Starts asking for editions, whose pages a search does not give. The reply is for `works.read_pages`."""
    check_is_on()
    keys = ",".join(f"ISBN:{isbn}" for isbn in dict.fromkeys(isbns))
    return client.get(f"{settings.OPENLIBRARY_URL}/api/books.json", bibkeys=keys, jscmd="data")


def cover(number: str) -> Future[bytes]:
    """Starts fetching a cover. Without `default=false`, a missing one would be a placeholder."""
    return client.get(f"{settings.COVERS_URL}/b/id/{number}-M.jpg", default="false")


def isbn_query(questions: Sequence[Question]) -> str:
    """A search for several ISBNs at once."""
    return f"isbn:({' OR '.join(dict.fromkeys(question.isbn for question in questions))})"


def name_query(questions: Sequence[Question]) -> str:
    """Asks for several titles, each with its author. Open Library regroups bare words, but leaves phrases alone."""
    clauses = ('(title:"{}" AND author:"{}")'.format(*_phrases(question)) for question in questions)
    return f"({' OR '.join(dict.fromkeys(clauses))})"


def has_a_name(question: Question) -> bool:
    """Whether the book has both a title and an author to ask by."""
    return all(_phrases(question)) and not is_untitled(question.title)


def plain_words(typed: str) -> str:
    """The text's first words, with nothing that Open Library's query language would act on. To it, # is a letter."""
    words = " ".join(re.sub(r"[^\w'.#\u0300-\u036f\u0900-\u0e7f]", " ", typed.replace("’", "'")).lower().split())
    words = words if len(words) <= LONGEST_PHRASE else words[:LONGEST_PHRASE].rsplit(" ", 1)[0]
    return words if any(map(str.isalnum, words)) else ""


def _phrases(question: Question) -> tuple[str, str]:
    surname = _surname(question.authors[0]) if question.authors else ""
    return plain_words(question.bare_title.partition(":")[0]), plain_words(surname)


def _surname(name: str) -> str:
    """The last word of the surname, as it is written: "Le Guin, Ursula K." gives Guin."""
    family = re.sub(r",? (?:[JS]r|II|III|IV|Ph\.?D)\.?$", "", name).partition(",")[0]
    return "".join(family.replace(".", " ").split()[-1:])
