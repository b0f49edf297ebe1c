"""The typographic cover that stands in for a book's picture: its colour, design and size of type.

templates/books/covers.html writes it, and covers.css draws it.
"""

import re
import unicodedata
import zlib
from functools import lru_cache
from typing import NamedTuple

from library import text
from library.models import Book
from library.search.results import BookRow

COLOURS, DESIGNS = 12, 6
LONGEST_TITLE, LONGEST_AUTHOR = 80, 40
# Each size of type, with the widest word and the widest title that it has room for.
SIZES = (("huge", 7, 16), ("large", 10, 32), ("medium", 12, 52))
_SUBTITLE = re.compile(r"[:;]\s|：|\s[(\[—]|\n")


class Lettering(NamedTuple):
    classes: str  # its colour, design and size of type
    title: str
    author: str


def lettering(book: Book | BookRow) -> Lettering:
    """Chooses a book's look. The books of a series share a design, and each has a colour of its own."""
    author = text.shortened(book.authors[0], LONGEST_AUTHOR) if book.authors else ""
    return _lettering(book.title[: 2 * LONGEST_TITLE], author, book.series[:LONGEST_TITLE])


@lru_cache(maxsize=4096)
def _lettering(title: str, author: str, series: str) -> Lettering:
    colour = zlib.crc32(f"{title}{author}".encode()) % COLOURS
    design = zlib.crc32(text.caseless(series or title).encode()) // COLOURS % DESIGNS
    shown = text.shortened(_SUBTITLE.split(title)[0] or title, LONGEST_TITLE)
    return Lettering(f"colour-{colour} design-{design} type-{_size(shown)}", shown, author)


def _size(title: str) -> str:
    """The largest type in which the title fits with no word broken."""
    # Chinese, Japanese and Korean letters are twice as wide, and a line may end after any of them.
    spaced = title
    if not title.isascii():
        spaced = "".join("x " if unicodedata.east_asian_width(letter) in "WF" else letter for letter in title)
    widest = max((len(word) * (1.25 if word.isupper() else 1) for word in re.split("[ -]", spaced)), default=0)
    return next((size for size, word, whole in SIZES if widest <= word and len(spaced) <= whole), "small")
