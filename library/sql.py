"""Plain SQL for the paths where the ORM would cost more than the query."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from django.db import connection
from django.db.models.expressions import RawSQL

T = TypeVar("T")


def rows(statement: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


def listed(values: Iterable[int] | Iterable[str]) -> RawSQL:
    """The right side of an IN, as one parameter however many values there are."""
    items = list(values)
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(items)])
    if not items:
        return RawSQL("NULL", [])
    return RawSQL(f"SELECT unnest(%s::{'text' if isinstance(items[0], str) else 'bigint'}[])", [items])


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
