"""A book's jacket: a typographic cover, with the book's picture over it if it has one. covers.css draws it."""

import re
import unicodedata
import zlib
from functools import lru_cache
from html import escape

from django import template
from django.utils.safestring import SafeString

from library import text
from library.models import Book
from library.search.results import BookRow
from library.web import addresses

register = template.Library()

COLOURS, DESIGNS = 12, 6
LONGEST_TITLE, LONGEST_AUTHOR = 80, 40
# Each size of type, with the widest word and the widest title that it has room for.
SIZES = (("huge", 7, 16), ("large", 10, 32), ("medium", 12, 52))
_SUBTITLE = re.compile(r"[:;]\s|：|\s[(\[—]|\n")


@register.filter
def jacket(book: Book) -> SafeString:
    """The jacket on a book's own page."""
    picture = _picture(book, f"Cover of {text.shortened(book.title, 80)}")
    return SafeString(f"<div {_lettering_of(book)}>{picture}</div>")


@register.filter
def jacket_link(book: Book | BookRow) -> SafeString:
    """A jacket that leads to its book. The keyboard and screen readers pass it over for the title beside it."""
    link = f'href="{addresses.book(book.id)}" tabindex="-1" aria-hidden="true"'
    return SafeString(f"<a {link} {_lettering_of(book)}>{_picture(book, '')}</a>")


def _picture(book: Book | BookRow, alt: str) -> str:
    if not book.cover:
        return ""
    address = f"/books/{book.id}/cover/{escape(book.cover)}.jpg"
    return f'<img src="{address}" alt="{escape(alt)}" width="200" height="300" loading="lazy" data-cover>'


def _lettering_of(book: Book | BookRow) -> str:
    author = text.shortened(book.authors[0], LONGEST_AUTHOR) if book.authors else ""
    return _lettering(book.title[: 2 * LONGEST_TITLE], author, book.series[:LONGEST_TITLE])


@lru_cache(maxsize=4096)
def _lettering(title: str, author: str, series: str) -> str:
    """A jacket's attributes. The books of a series share a design, and each has a colour of its own."""
    colour = zlib.crc32(f"{title}{author}".encode()) % COLOURS
    design = zlib.crc32(text.caseless(series or title).encode()) // COLOURS % DESIGNS
    shown = text.shortened(_SUBTITLE.split(title)[0] or title, LONGEST_TITLE)
    return (
        f'class="jacket colour-{colour} design-{design} type-{_size(shown)}" '
        f'data-title="{escape(shown)}" data-author="{escape(author)}"'
    )


def _size(title: str) -> str:
    """The largest type in which the title fits with no word broken."""
    # Chinese, Japanese and Korean letters are twice as wide, and a line may end after any of them.
    spaced = "".join("x " if unicodedata.east_asian_width(letter) in "WF" else letter for letter in title)
    widest = max((len(word) * (1.25 if word.isupper() else 1) for word in re.split("[ -]", spaced)), default=0)
    return next((size for size, word, whole in SIZES if widest <= word and len(spaced) <= whole), "small")
