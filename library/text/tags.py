"""What a tag is. Its *spelling* is shown; its *identity* decides whether two spellings are one tag."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from library import text
from library.errors import InvalidInput
from library.text import invisible, punctuation

LONGEST_TAG = 255
LONGEST_GROUP = 60
MOST_TAGS_ON_A_BOOK = 1000
# Tags of a reader's own. A book has at most one of them for each reader.
STATUS_LABELS = {
    "to-read": "To read",
    "currently-reading": "Reading",
    "read": "Read",
    "did-not-finish": "Gave up",
    "paused": "Paused",
}
STATUSES = tuple(STATUS_LABELS)
# Where a reader has several statuses for one book, as in a merge or a file's row, the first here counts.
FURTHEST_FIRST = ("read", "did-not-finish", "currently-reading", "paused", "to-read")

# What the name of a private tag starts with. Like a status, it is a tag of one reader's own.
PRIVATE = "my:"

_PLAIN_PUNCTUATION = str.maketrans(punctuation.TYPESET)
# What case folding makes of İ. Dotless ı stays: as I is i, joining it to I would make one tag of sınır and sinir.
_DOTTED_I = re.compile("i\N{COMBINING DOT ABOVE}+")


class TagCount(NamedTuple):
    tag: str
    books: int


def identity(spelling: str) -> str:
    """Folds a tag's spelling into its key: "Children’s  Books" is "children's books". A change needs a migration."""
    return _cached_identity(spelling) if len(spelling) <= LONGEST_TAG else _identity(spelling)


def is_private(name: str) -> bool:
    return identity(name).startswith(PRIVATE)


def is_own(name: str) -> bool:
    """Whether each reader has this tag for themselves, as a status or a private tag."""
    return (tag := identity(name)) in STATUSES or tag.startswith(PRIVATE)


def as_own(name: str) -> str:
    """Makes a tag private unless it is a status, for someone who cannot change shared tags: "sf" is "my:sf"."""
    return name if is_own(name) else PRIVATE + name


def unaccented(spelling: str) -> str:
    """The identity without accents, by which a bare word in a search finds a tag: "Poésie" is "poesie"."""
    return text.plain(identity(spelling))


def visible(typed: str) -> str:
    """The spelling that typed text gives a tag, which is empty if nothing of it would show."""
    return _cached_visible(typed) if len(typed) <= LONGEST_TAG else _visible(typed)


def _identity(spelling: str) -> str:
    folded = text.caseless(_visible(spelling))
    if folded.isascii():
        return folded
    bare = _visible(invisible.without_selectors(folded))
    return _visible(_DOTTED_I.sub("i", bare)).translate(_PLAIN_PUNCTUATION)


def _visible(typed: str) -> str:
    line = text.one_line(typed)
    # Marks that a dropped character kept apart are then composed, which can leave a joiner with nothing to join.
    for _ in range(2):
        if (shown := invisible.dropped(line)) == line:
            break
        line = text.one_line(shown)
    return PRIVATE + line[len(PRIVATE) :].lstrip() if line[: len(PRIVATE)].lower() == PRIVATE else line


# Imports and rebuilds meet the same few thousand tags millions of times.
_cached_identity = lru_cache(maxsize=65_536)(_identity)
_cached_visible = lru_cache(maxsize=65_536)(_visible)


def split_status(spellings: list[str]) -> tuple[list[str], str]:
    """Parts a book's tags, as a snapshot spells them, into the reader's status and all the others."""
    return [tag for tag in spellings if tag not in STATUSES], next((tag for tag in spellings if tag in STATUSES), "")


def clean(typed: str) -> str:
    """Gives the spelling to store for typed text, or raises InvalidInput."""
    spelling = visible(typed) if len(typed) <= text.LONGEST_LINE else typed
    if not spelling:
        raise InvalidInput("A tag cannot be only invisible characters." if typed.strip() else "A tag cannot be empty.")
    if spelling == PRIVATE:
        raise InvalidInput(f"A private tag needs a name, as in {PRIVATE}favourites.")
    if len(spelling) > LONGEST_TAG:
        raise InvalidInput(
            f"The tag “{text.shortened(spelling, 30)}” has {len(spelling):,} characters; the most is {LONGEST_TAG}."
        )
    return spelling


def clean_group(typed: str) -> str:
    """Gives the name to store for a group, or raises InvalidInput."""
    if not 0 < len(name := visible(typed[: text.LONGEST_LINE])) <= LONGEST_GROUP:
        raise InvalidInput(f"A group's name must have 1 to {LONGEST_GROUP} characters.", field="name")
    return name


def clean_all(typed: Iterable[str]) -> list[str]:
    """Cleans the tags for one book, after counting them."""
    given = list(islice(typed, MOST_TAGS_ON_A_BOOK + 1))
    if len(given) > MOST_TAGS_ON_A_BOOK:
        raise InvalidInput(f"A book can have at most {MOST_TAGS_ON_A_BOOK:,} tags.")
    return list(map(clean, given))
