from typing import Any

from django.http import HttpRequest
from ninja import Path, Query, Router

from library import text
from library.api import schemas
from library.api.access import SIGNED_IN, caller
from library.api.schemas import Id, answers
from library.journal import history
from library.operations.undo import undo

router = Router(tags=["history"], auth=SIGNED_IN)


@router.get("/changes", response=answers(schemas.Changes))
def list_changes(request: HttpRequest, page: Query[schemas.Paging], book: int = 0, account: str = "") -> Any:
    """Lists the changes, newest first."""
    found = history.changes(book=book or None, username=text.one_line(account) or None)
    return {"count": found.count(), "items": list(found[page.offset : page.offset + page.limit])}


@router.post("/changes/{int:change}/undo", response=answers(schemas.Undone))
def undo_change(request: HttpRequest, change: Path[Id]) -> Any:
    outcome = undo(caller(request), change)
    return {**schemas.changed(outcome), "left": outcome.result}
