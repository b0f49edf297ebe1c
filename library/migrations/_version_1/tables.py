"""Reads the journal's table a few rows at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")
Json = dict[str, Any]
ENTRIES_PER_QUERY = 50


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def each_entry(Entry: Any, order: str) -> Iterator[Any]:
    """Reads the entries with no cursor left open, so that they can be saved meanwhile."""
    for revisions in batches(Entry.objects.order_by(order).values_list("pk", flat=True), ENTRIES_PER_QUERY):
        yield from Entry.objects.filter(pk__in=revisions).order_by(order)
