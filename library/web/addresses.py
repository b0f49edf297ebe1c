"""Addresses of books, searches and tags. A page has hundreds, so they are spelled out rather than reversed."""

from functools import lru_cache
from urllib.parse import quote_plus

from library.query.tree import Exactly, Query, Tag

_QUOTED_ASCII = [quote_plus(chr(code), safe=":") for code in range(128)]


def with_parameters(path: str, /, **parameters: object) -> str:
    """The path with a query string, leaving out the parameters that are None or empty."""
    given = {name: text for name, value in parameters.items() if value is not None and (text := str(value))}
    return f"{path}?{'&'.join(f'{_quoted(name)}={_quoted(text)}' for name, text in given.items())}" if given else path


def _quoted(text: str) -> str:
    """Gives what `quote_plus` does, in a third of the time for the usual text."""
    return text.translate(_QUOTED_ASCII) if text.isascii() else quote_plus(text, safe=":")


def browse(query: Query | str, sort: str = "", page: int = 1) -> str:
    return with_parameters("/", q=query, sort=sort, page=None if page == 1 else page)


def book(number: int) -> str:
    return f"/books/{number}/"


@lru_cache(maxsize=8192)
def tag(spelling: str) -> str:
    return browse(Tag(spelling))


def shelf(name: str, query: Query | str) -> str:
    """A shelf's search. The name tells apart shelves that hold the same search."""
    return with_parameters("/", q=query, shelf=name)


def exactly(term: str, value: str) -> str:
    """The books with just this value in a field, such as "series" or "publisher"."""
    return browse(Exactly(term, value))


@lru_cache(maxsize=1024)
def series(name: str) -> str:
    return exactly("series", name)


def author(name: str) -> str:
    return exactly("author", name)


def proposals(spelling: str) -> str:
    return with_parameters("/proposals/tag/", name=spelling)


def tag_page(spelling: str) -> str:
    return with_parameters("/tag/", name=spelling)


def whole_number(typed: str | None) -> int | None:
    return int(typed) if typed and typed.isdecimal() and len(typed) <= 15 else None
