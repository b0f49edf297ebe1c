from collections.abc import Iterable
from functools import lru_cache

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from library import links, text

register = template.Library()

register.filter("counted", text.counted)
register.filter("tag_url", links.tag)
register.filter("author_url", links.author)


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.filter
def year_text(year: int) -> str:
    return f"{-year} BC" if year < 0 else str(year)


@register.filter
def rating_text(rating: float) -> str:
    return f"{rating:g}"


@register.filter
def author_names(authors: list[str]) -> str:
    """Semicolons where the names themselves have commas."""
    return ("; " if any("," in name for name in authors) else ", ").join(authors)


@register.filter
def chips(spellings: Iterable[str]) -> SafeString:
    """A page has hundreds of these, and a template loop would be most of its cost."""
    return SafeString("".join(map(_chip, spellings)))


@lru_cache(maxsize=8192)
def _chip(spelling: str) -> str:
    return format_html('<li class="chip"><a href="{}">{}</a></li>', links.tag(spelling), spelling)
