"""Splitting a long list into numbered pages."""

from collections.abc import Iterable
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from library.web.addresses import whole_number, with_parameters


class PastTheEnd(Exception):
    """The page asked for is past the end of the list. The middleware redirects to the last page."""

    def __init__(self, address: str) -> None:
        self.address = address


def page_number(request: HttpRequest) -> int:
    return whole_number(request.GET.get("page")) or 1


def page_of(request: HttpRequest, items: Any, size: int) -> "Page[Any]":
    """The page that the request asks for. Where only that page's items were read, `items` is a range of them all."""
    page = Paginator(items, size).get_page(page_number(request))
    if page.number < page_number(request):
        raise PastTheEnd(page_address(request, page.number))
    return page


def page_address(request: HttpRequest, number: int) -> str:
    return with_parameters(request.path, **request.GET.dict() | {"page": None if number == 1 else number})


def nearby_pages(page: "Page[Any]") -> Iterable[int | str]:
    return page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)
