"""The parts of a book's row that a template would be slow to make 50 times."""

from bisect import bisect
from functools import lru_cache
from itertools import accumulate

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from library.search.results import BookRow
from library.templatetags.booktags import chips
from library.web import addresses

register = template.Library()

# About how many letters of tags a row shows before its fold, and how many letters a chip's padding is worth.
ROOM = {"narrow": 36, "wide": 90}
PADDING = 3


@register.filter
def folded_chips(tags: list[str], book_id: int) -> SafeString:
    """Tags as links, with a fold for narrow screens and one for wide. The stylesheet hides what follows a shut fold."""
    ends = list(accumulate(len(tag) + PADDING for tag in tags))
    parts, start = [], 0
    for screen, room in ROOM.items():
        shown = max(1, bisect(ends, room))
        if (hidden := len(tags) - shown) > 1:
            parts += [
                chips(tags[start:shown]),
                f'<li class="fold on-{screen}"><details id="fold-{screen}-{book_id}">'
                f"<summary><span>{hidden:,} more</span><span>Fewer</span></summary></details></li>",
            ]
            start = shown
    return SafeString("".join([*parts, chips(tags[start:])]))


@register.filter
def series_link(book: BookRow) -> SafeString:
    """The book's series, as a link to it, and its number there."""
    number = "" if book.series_number is None else f"<b>#{book.series_number:g}</b>"
    return SafeString(f"{_series_link(book.series)} {number}")


@register.filter
def without_series(book: BookRow) -> str:
    """The title, less an ending such as " (Discworld, #4)" that only repeats the series and number shown beside it."""
    if not book.series or book.series_number is None:
        return book.title
    return book.title.removesuffix(f" ({book.series}, #{book.series_number:g})") or book.title


@lru_cache(maxsize=1024)
def _series_link(series: str) -> str:
    return format_html('<a href="{}">{}</a>', addresses.exactly("series", series), series)


@register.filter
def sort_after(current: str, usual: str) -> str:
    """The sort that a column's head leads to: its usual one, or the reverse if the books are in that order already."""
    reverse = usual[1:] if usual.startswith("-") else f"-{usual}"
    return reverse if current == usual else usual


@register.filter
def order_of(current: str, field: str) -> str:
    """The arrow for a column's head, if the books are sorted by it."""
    return {field: "↑", f"-{field}": "↓"}.get(current, "")
