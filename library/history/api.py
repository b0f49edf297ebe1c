"""The API's routes for listing changes and undoing one."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Path, Query, Router, Schema
from pydantic import Field

from library import text
from library.journal import history
from library.operations.undo import undo
from library.web.api import (
    SIGNED_IN,
    Changed,
    Id,
    Paging,
    answers,
    caller,
    changed,
)

router = Router(tags=["history"], auth=SIGNED_IN)


class Undone(Changed):
    left: str = Field(description="What had to be left as it is, if anything.")


class Change(Schema):
    id: int
    at: datetime
    username: str
    summary: str
    books: int
    undoes: int | None = Field(alias="undoes_id")


class Changes(Schema):
    count: int
    items: list[Change]


@router.get("/changes", response=answers(Changes))
def list_changes(request: HttpRequest, page: Query[Paging], book: int = 0, account: str = "") -> Any:
    """Lists the changes, newest first."""
    found = history.changes(book=book or None, username=text.one_line(account) or None)
    return {"count": found.count(), "items": list(found[page.offset : page.offset + page.limit])}


@router.post("/changes/{int:change}/undo", response=answers(Undone))
def undo_change(request: HttpRequest, change: Path[Id]) -> Any:
    outcome = undo(caller(request), change)
    return {**changed(outcome), "left": outcome.result}
