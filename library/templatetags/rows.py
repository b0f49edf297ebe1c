"""The rows of a list of books. A template would take longer over 50 of them than all the rest of the page."""

from bisect import bisect
from functools import lru_cache
from html import escape
from itertools import accumulate

from django import template
from django.contrib.auth.models import AnonymousUser
from django.utils.safestring import SafeString

from library import text
from library.fields.spellings import year_text
from library.models import Account
from library.models.accounts import Layout
from library.search.results import BookRow
from library.templatetags.booktags import chips, rating_text
from library.templatetags.covers import jacket_link
from library.templatetags.readings import marks
from library.web import addresses

register = template.Library()

# About how many letters of tags a row shows before its fold, and how many letters a chip's padding is worth.
ROOM = {"narrow": 36, "wide": 90}
PADDING = 3


@register.simple_tag
def book_rows(
    rows: list[tuple[BookRow, list[str], str | None]], layout: str, user: Account | AnonymousUser
) -> SafeString:
    """Books with their tags and status. Every layout has these rows, so the scripts need not tell them apart."""
    may_mark, may_edit = user.is_authenticated, isinstance(user, Account) and user.is_editor
    has_jacket, may_be_cut = layout != Layout.TABLE, layout != Layout.LIST

    def row(book: BookRow, tags: list[str], status: str | None) -> str:
        title, address = escape(book.title), addresses.book(book.id)
        whole_title = f' title="{title}"' if may_be_cut else ""
        edit = f'<li><a class="edit-tags" href="{address}tags/">Edit tags</a></li>' if may_edit else ""
        return f"""
<li id="book-{book.id}">
  <input type="checkbox" name="book" value="{book.id}" form="picked" aria-label="Select {title}">
  {jacket_link(book) if has_jacket else ""}
  <div>
    <a class="title" href="{address}"{whole_title}>{escape(without_series(book))}</a>
    <p class="byline">{_byline(book)}</p>
    <ul class="chips">{folded_chips(tags, book.id)}{edit}</ul>
    {marks(book, status) if may_mark else ""}
  </div>
</li>"""

    return SafeString("".join(row(*each) for each in rows))


def _byline(book: BookRow) -> str:
    parts = []
    if book.authors:
        parts.append(f'<span class="by">{escape(text.author_names(book.authors))}</span>')
    if book.series:
        number = "" if book.series_number is None else f"<b>#{book.series_number:g}</b>"
        parts.append(f'<span class="in-series">{_series_link(book.series)} {number}</span>')
    if book.year is not None:
        parts.append(f'<span class="year">{year_text(book.year)}</span>')
    if book.rating:
        parts.append(f'<span class="rating">★ {rating_text(book.rating)}</span>')
    return " ".join(parts)


@lru_cache(maxsize=1024)
def _series_link(series: str) -> str:
    return f'<a href="{escape(addresses.exactly("series", series))}">{escape(series)}</a>'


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
def without_series(book: BookRow) -> str:
    """The title, less an ending such as " (Discworld, #4)" that only repeats the series and number shown beside it."""
    if not book.series or book.series_number is None:
        return book.title
    return book.title.removesuffix(f" ({book.series}, #{book.series_number:g})") or book.title


@register.filter
def sort_after(current: str, usual: str) -> str:
    """The sort that a column's head leads to: its usual one, or the reverse if the books are in that order already."""
    reverse = usual[1:] if usual.startswith("-") else f"-{usual}"
    return reverse if current == usual else usual


@register.filter
def order_of(current: str, field: str) -> str:
    """The arrow for a column's head, if the books are sorted by it."""
    return {field: "↑", f"-{field}": "↓"}.get(current, "")
