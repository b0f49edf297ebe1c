"""The shelves above every page. There may be many, so no template loops over them."""

from functools import lru_cache

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from library.search.shelves import Shelf
from library.web import addresses

register = template.Library()


@register.simple_tag
def shelf_links(shelves: list[Shelf], current: Shelf | None) -> SafeString:
    return SafeString("".join(_links(shelf, shelf == current) for shelf in shelves))


@lru_cache(maxsize=1024)
def _links(shelf: Shelf, is_current: bool) -> str:
    return format_html(
        '<span><a href="{books}"{current}>{name} <span class="count">{count}</span></a>'
        '<a href="{pick}" aria-label="Random pick from {name}" title="Random pick">'
        '<img src="{die}" alt="" width="14" height="14"></a></span>',
        books=addresses.shelf(shelf.name, shelf.query),
        current=SafeString(' aria-current="page"' if is_current else ""),
        name=shelf.name,
        count=f"{shelf.books:,}",
        pick=addresses.with_parameters(reverse("random"), q=shelf.query),
        die=static("booktags/die.svg"),
    )
