"""What a tag is. Its *spelling* is shown; its *identity* decides whether two spellings are one tag."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from library import text
from library.errors import InvalidInput

LONGEST_TAG = 255
MOST_TAGS_ON_A_BOOK = 1000
# Tags of a reader's own. A book has at most one of them for each reader.
STATUSES = ("to-read", "currently-reading", "read", "did-not-finish", "paused")


class TagCount(NamedTuple):
    tag: str
    books: int


def identity(spelling: str) -> str:
    return _cached_identity(spelling) if len(spelling) <= LONGEST_TAG else text.caseless(spelling)


# Imports and rebuilds meet the same few thousand tags millions of times.
_cached_identity = lru_cache(maxsize=65_536)(text.caseless)
_cached_line = lru_cache(maxsize=65_536)(text.one_line)


def split_status(spellings: list[str]) -> tuple[list[str], str]:
    """Parts a book's tags, as a snapshot spells them, into the shared ones and the reader's status."""
    return [tag for tag in spellings if tag not in STATUSES], next((tag for tag in spellings if tag in STATUSES), "")


def clean(typed: str) -> str:
    one_line = _cached_line if len(typed) <= LONGEST_TAG else text.one_line
    spelling = one_line(typed) if len(typed) <= text.LONGEST_LINE else typed
    if not spelling:
        raise InvalidInput("A tag cannot be empty.")
    if len(spelling) > LONGEST_TAG:
        raise InvalidInput(
            f"The tag “{text.shortened(spelling, 30)}” has {len(spelling):,} characters; the most is {LONGEST_TAG}."
        )
    return spelling


def clean_all(typed: Iterable[str]) -> list[str]:
    """Cleans the tags for one book, after counting them."""
    given = list(islice(typed, MOST_TAGS_ON_A_BOOK + 1))
    if len(given) > MOST_TAGS_ON_A_BOOK:
        raise InvalidInput(f"A book can have at most {MOST_TAGS_ON_A_BOOK:,} tags.")
    return list(map(clean, given))
