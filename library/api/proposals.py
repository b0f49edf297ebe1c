from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Router, Schema
from pydantic import Field

from library.analysis.reviewing import screen_for
from library.api import schemas
from library.api.access import EDITING, READING, caller
from library.api.books import shown_books
from library.api.schemas import Id, TagName, answers
from library.journal.reading import read
from library.operations.proposals import MOST_REJECTED_AT_ONCE, answer_proposals

router = Router(tags=["proposals"], auth=READING)


class Wanted(Schema):
    tag: TagName
    limit: int = Field(50, ge=0, le=schemas.LARGEST_PAGE)


class Proposal(Schema):
    book: schemas.Book
    likely: bool
    reason: str


class Proposals(Schema):
    items: list[Proposal]


class Answers(schemas.Body):
    tag: TagName
    accept: Annotated[list[Id], Field(max_length=schemas.MOST_IDS, fail_fast=True)] = []
    reject: Annotated[list[Id], Field(max_length=MOST_REJECTED_AT_ONCE, fail_fast=True)] = []


@router.get("/proposals", response=answers(Proposals))
def list_proposals(request: HttpRequest, wanted: Query[Wanted]) -> Any:
    """Lists the books that a tag may be missing from, best first. The tag need not exist yet."""
    found = read(lambda snapshot: screen_for(snapshot, wanted.tag, limit=wanted.limit)).candidates
    books = {
        book["id"]: book
        for book in read(lambda snapshot: shown_books(request, snapshot, [each.book for each in found]))
    }
    items = [{"book": books[book], "likely": likely, "reason": why} for book, likely, why in found if book in books]
    return {"items": items}


@router.post("/proposals", response=answers(schemas.Changed), auth=EDITING)
def answer(request: HttpRequest, body: Answers) -> Any:
    """Tags the accepted books and remembers the rejected ones, as one change."""
    return schemas.changed(answer_proposals(caller(request), body.tag, body.accept, body.reject))
