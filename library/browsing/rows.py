"""Template filters for the rows of a list of books and for its column headings."""

from bisect import bisect
from itertools import accumulate

from library.models import Book
from library.search.results import BookRow

# About how many letters of tags a row shows before its fold, and how many letters a chip's padding is worth.
ROOM = {"narrow": 36, "wide": 90}
PADDING = 3


def split_at_folds(tags: list[str]) -> list[tuple[list[str], str, int]]:
    """Splits a book's tags at the folds, where the rest are hidden: one for narrow screens, and one for wide.

    Each part is (tags, the screen that folds after them, how many tags that hides). The last part has no fold.
    """
    ends = list(accumulate(len(tag) + PADDING for tag in tags))
    parts, start = [], 0
    for screen, room in ROOM.items():
        shown = max(1, bisect(ends, room))
        if (hidden := len(tags) - shown) > 1:
            parts.append((tags[start:shown], screen, hidden))
            start = shown
    return [*parts, (tags[start:], "", 0)]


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
