"""Plain SQL for the paths where the ORM would cost more than the query."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import JSONField, Model
from django.db.models.expressions import RawSQL
from django.db.models.fields.json import KeyTransform
from pydantic_core import to_json

T = TypeVar("T")
ROWS_PER_INSERT = 1000
_EMPTY: tuple[object, ...] = (None, "", [], {})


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


def any_of(items: Iterable[int] | Iterable[str]) -> RawSQL | tuple[()]:
    """These items as a value for the ORM's `__in`, with one parameter however many there are."""
    every: list[Any] = list(items)
    # No items are left to the ORM: on PostgreSQL they are NULL, and NOT IN (NULL) would exclude every row.
    return RawSQL(*subquery(every)) if every else ()


def items_of(column: str) -> str:
    """SQL for a FROM clause that gives each text in a JSON list a row, as `item.value`."""
    return f"{'json_each' if connection.vendor == 'sqlite' else 'jsonb_array_elements_text'}({column}) item"


def member(column: str, key: str) -> KeyTransform:
    """One member of a JSON column, for `values_list`.

    Naming it as "column__key" makes Django catch an error whose traceback keeps every caller's variables in memory,
    until the garbage collector next runs.
    """
    return KeyTransform(key, column)


def without_member(column: str, key: str) -> RawSQL:
    """A JSON column less one of its members, for `values_list`."""
    if connection.vendor == "sqlite":
        return RawSQL(f"json_remove({column}, %s)", [f"$.{key}"], JSONField())
    return RawSQL(f"{column} - %s::text", [key], JSONField())


def from_json(cells: Iterable[str]) -> list[Any]:
    """Decodes a JSON column that was read as text, all in one call, which costs a fifth of one call a cell."""
    values: list[Any] = json.loads(f"[{','.join(cells)}]")
    return values


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def insert(model: type[Model], objects: Sequence[Model]) -> None:
    """Inserts the objects at a fifth of bulk_create's cost. Only for models of plain, date and JSON fields."""
    names = [field.attname for field in model._meta.fields]
    insert_rows(model, names, map(attrgetter(*names), objects))


def insert_rows(model: type[Model], names: Sequence[str], values: Iterable[Sequence[Any]]) -> None:
    """Inserts rows of values for the named columns, as `insert` does, where no objects are needed."""
    json_names = {field.attname for field in model._meta.fields if isinstance(field, JSONField)}
    for batch in batches(values, ROWS_PER_INSERT):
        # Many columns are empty throughout, and passing each value would cost more than storing it.
        places, passed = {}, []
        for name, column in zip(names, zip(*batch, strict=True), strict=True):
            if column[0] not in _EMPTY or column.count(column[0]) < len(column):
                places[name] = "%s"
                passed.append(tuple(map(_as_json, column)) if name in json_names else column)
            elif column[0] is not None:  # Without a value, the database also numbers the ids.
                places[name] = f"'{column[0]}'"
        row = f"({','.join(places.values())})"
        statement = f"INSERT INTO {model._meta.db_table} ({', '.join(places)}) VALUES {','.join([row] * len(batch))}"
        with connection.cursor() as cursor:
            cursor.execute(statement, list(chain.from_iterable(zip(*passed, strict=True))))


def _as_json(value: object) -> object:
    return to_json(value).decode() if type(value) in (list, dict) else value
