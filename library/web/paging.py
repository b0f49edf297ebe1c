from collections.abc import Callable
from dataclasses import dataclass

from django.http import HttpRequest


def whole_number(typed: str | None) -> int | None:
    return int(typed) if typed and typed.isdecimal() and len(typed) <= 15 else None


def page_number(request: HttpRequest) -> int:
    return whole_number(request.GET.get("page")) or 1


@dataclass(frozen=True)
class Pager:
    number: int
    items: int
    size: int
    url_of: Callable[[int], str]

    @property
    def last(self) -> int:
        return max(1, -(-self.items // self.size))

    @property
    def previous_url(self) -> str | None:
        return self.url_of(self.number - 1) if self.number > 1 else None

    @property
    def next_url(self) -> str | None:
        return self.url_of(self.number + 1) if self.number < self.last else None

    @property
    def links(self) -> list[tuple[int | None, str]]:
        """The first, the last and the neighbouring pages, with None for a gap."""
        shown = sorted({1, self.last, *range(max(1, self.number - 1), min(self.last, self.number + 1) + 1)})
        links: list[tuple[int | None, str]] = []
        for previous, number in zip([0, *shown], shown, strict=False):
            if number > previous + 1:
                links.append((None, ""))
            links.append((number, self.url_of(number)))
        return links
