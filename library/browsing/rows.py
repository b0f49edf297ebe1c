"""Template helpers for the rows of a list of books and for its column headings."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

from library.models import Book
from library.search.results import BookRow

# About how many letters of tags a row shows, and how many letters a chip's padding is worth.
ROOM, PADDING = 64, 3
ROWS_CACHED = 4096  # in each process, at about 2 KB each


def cached_row(macro: Callable[..., str], book: BookRow, tags: list[str], guesses: list[str], *rest: Hashable) -> str:
    """Calls the macro of a row, unless it has had these very values before. The same books turn up in many lists."""
    return _rendered(macro, book._replace(authors=tuple(book.authors)), tuple(tags), tuple(guesses), *rest)


@lru_cache(maxsize=ROWS_CACHED)
def _rendered(macro: Callable[..., str], *values: Hashable) -> str:
    return macro(*values)


def split_at_fold(tags: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Splits a book's tags into those that fit on a line, and the rest. A "+1" would save nothing."""
    used = 0
    for place, tag in enumerate(tags[:-1]):
        used += len(tag) + PADDING
        if place and used > ROOM:
            return tags[:place], tags[place:]
    return tags, []


def without_series(book: Book | BookRow) -> str:
    """The title, less an ending such as " (Discworld, #4)" that only repeats the series and number shown beside it."""
    if not book.series or not book.title.endswith(")"):
        return book.title
    title, _, ending = book.title.rpartition(f" ({book.series}")
    number = "" if book.series_number is None else f"{book.series_number:g}"
    is_repeat = ending.removeprefix(",") in (")", f" #{number})", f" Book {number})")
    return title if title and is_repeat else book.title


def sort_after(current: str, usual: str) -> str:
    """The sort that a column's head leads to: its usual one, or the reverse if the books are in that order already."""
    reverse = usual[1:] if usual.startswith("-") else f"-{usual}"
    return reverse if current == usual else usual


def order_of(current: str, field: str) -> str:
    """The arrow for a column's head, if the books are sorted by it."""
    return {field: "↑", f"-{field}": "↓"}.get(current, "")
