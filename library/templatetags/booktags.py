from collections.abc import Iterable
from functools import lru_cache
from html import escape
from typing import Any

from django import template
from django.core.paginator import Page
from django.utils.safestring import SafeString

from library import text
from library.browsing.comparing import MOST_COMPARED
from library.fields.spellings import plain_text, year_text
from library.text.tags import TagCount
from library.web import addresses
from library.web.addresses import page_address
from library.web.frame import Frame, frame_of, sign_in_address

register = template.Library()

register.filter("author_names", text.author_names)
register.filter("counted", text.counted)
register.filter("shortened", text.shortened)
register.filter("book_url", addresses.book)
register.filter("year_text", year_text)
register.filter("tag_url", addresses.tag)
register.filter("author_url", addresses.author)
register.filter("search_url", addresses.browse)
register.simple_tag(addresses.exactly, name="exactly_url")
register.filter("page_url", page_address)
register.filter("proposals_url", addresses.proposals)
register.filter("sign_in_url", sign_in_address)
register.filter("tag_page_url", addresses.tag_page)


@register.simple_tag(takes_context=True)
def page_frame(context: template.Context) -> Frame:
    return frame_of(context.get("request"), with_shelves=not context.get("is_problem"))


@register.simple_tag
def most_compared() -> int:
    return MOST_COMPARED


@register.filter
def nearby_pages(page: "Page[Any]") -> Iterable[int | str]:
    return page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.filter
def rating_text(rating: float) -> str:
    return f"{rating:g}"


@register.filter
def chips(spellings: Iterable[str]) -> SafeString:
    """Tags as links. A page has hundreds of these, and a template loop would be most of its cost."""
    return SafeString("".join(map(_chip, spellings)))


@lru_cache(maxsize=8192)
def _chip(spelling: str) -> str:
    return f'<li class="chip"><a href="{escape(addresses.tag(spelling))}">{escape(spelling)}</a></li>'


@register.filter
def tag_row(tag: TagCount) -> SafeString:
    name, books, about = map(escape, (tag.tag, addresses.tag(tag.tag), addresses.tag_page(tag.tag)))
    return SafeString(
        f'<a class="include" href="{books}"><span>{name}</span> <span class="count">{tag.books:,}</span></a>'
        f'<a class="manage" href="{about}" aria-label="About {name}" title="Rename, merge or nest">⋯</a>'
    )


@register.filter
def field_text(value: object) -> str:
    return text.shortened("" if value is None else plain_text(value), 300) or "(empty)"


@register.filter
def compact(number: int) -> str:
    """The number in at most four characters, for a narrow column."""
    if number < 1000:
        return str(number)
    scaled, unit = (number / 1000, "k") if number < 999_500 else (number / 1e6, "M")
    return f"{scaled:.2g}{unit}" if scaled < 10 else f"{scaled:.0f}{unit}"
