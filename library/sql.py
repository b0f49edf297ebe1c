"""Plain SQL for the paths where the ORM would cost more than the query."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model
from django.db.models.expressions import RawSQL

T = TypeVar("T")
ROWS_PER_INSERT = 1000


def rows(statement: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    """Runs a statement and returns all its rows.

    It skips Django's wrapper around the cursor, which costs more than a small query, unless queries are being logged.
    """
    database = connections[DEFAULT_DB_ALIAS]
    database.close_if_health_check_failed()
    database.ensure_connection()
    with database.wrap_database_errors:
        cursor = database.cursor() if database.queries_logged else database.create_cursor()
        cursor.execute(statement, parameters)
        found: list[tuple[Any, ...]] = cursor.fetchall()
    return found


def subquery(items: Iterable[int] | Iterable[str]) -> tuple[str, list[Any]]:
    """SQL and parameters for the right side of an IN, with one parameter however many items there are."""
    every = list(items)
    if connection.vendor == "sqlite":
        return "SELECT value FROM json_each(%s)", [json.dumps(every)]
    if not every:
        return "NULL", []
    return f"SELECT unnest(%s::{'text' if isinstance(every[0], str) else 'bigint'}[])", [every]


def any_of(items: Iterable[int] | Iterable[str]) -> RawSQL:
    """These items as a value for the ORM's `__in`, with one parameter however many there are."""
    return RawSQL(*subquery(items))


def items_of(column: str) -> str:
    """SQL for a FROM clause that gives each text in a JSON list a row, as `item.value`."""
    return f"{'json_each' if connection.vendor == 'sqlite' else 'jsonb_array_elements_text'}({column}) item"


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def insert(model: type[Model], objects: Sequence[Model]) -> None:
    """Inserts the objects at a fifth of bulk_create's cost. Only for models of plain, date and JSON fields."""
    if not objects:
        return
    fields = [field for field in model._meta.fields if not field.primary_key or objects[0].pk is not None]
    start = f"INSERT INTO {model._meta.db_table} ({', '.join(str(field.column) for field in fields)}) VALUES "
    values_of = attrgetter(*(field.attname for field in fields))
    with connection.cursor() as cursor:
        for batch in batches(objects, ROWS_PER_INSERT):
            row_values = [json.dumps(v) if type(v) in (list, dict) else v for row in map(values_of, batch) for v in row]
            cursor.execute(start + ",".join([f"({','.join(['%s'] * len(fields))})"] * len(batch)), row_values)
