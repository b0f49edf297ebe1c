"""What a tag is. Its *spelling* is shown; its *identity* decides whether two spellings are one tag."""

from functools import lru_cache
from typing import NamedTuple

from library import text
from library.errors import InvalidInput

LONGEST_TAG = 255
MOST_TAGS_ON_A_BOOK = 1000


class TagCount(NamedTuple):
    tag: str
    books: int


def identity(spelling: str) -> str:
    return _cached_identity(spelling) if len(spelling) <= LONGEST_TAG else text.caseless(spelling)


# Imports and rebuilds meet the same few thousand tags millions of times.
_cached_identity = lru_cache(maxsize=65_536)(text.caseless)


def clean(typed: str) -> str:
    spelling = text.one_line(typed)
    if not spelling:
        raise InvalidInput("A tag cannot be empty.")
    if len(spelling) > LONGEST_TAG:
        raise InvalidInput(
            f"The tag “{text.shortened(spelling, 30)}” has {len(spelling):,} characters; the most is {LONGEST_TAG}."
        )
    return spelling
