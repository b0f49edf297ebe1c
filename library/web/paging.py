"""Numbers in addresses, and the pages of a long list."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from library.web import addresses


class PastTheEnd(Exception):
    """The list has fewer pages by now. The middleware leads to its last."""

    def __init__(self, address: str) -> None:
        self.address = address


def whole_number(typed: str | None) -> int | None:
    return int(typed) if typed and typed.isdecimal() and len(typed) <= 15 else None


def page_number(request: HttpRequest) -> int:
    return whole_number(request.GET.get("page")) or 1


def page_of(request: HttpRequest, items: Any, size: int) -> "Page[Any]":
    """The page that the request asks for. Where only that page's items were read, `items` is a range of them all."""
    page = Paginator(items, size).get_page(page_number(request))
    if page.number < page_number(request):
        raise PastTheEnd(page_address(request, page.number))
    return page


def page_address(request: HttpRequest, number: int) -> str:
    return addresses.with_parameters(request.path, **request.GET.dict() | {"page": None if number == 1 else number})
