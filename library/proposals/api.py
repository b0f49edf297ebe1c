"""The API's routes for listing a tag's proposals, answering them, and adding all proposals as guesses."""

from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Router, Schema
from pydantic import Field

from library.journal.reads import read
from library.proposals import store
from library.proposals.guesses import GuessTarget, add_guesses
from library.proposals.operations import MOST_REJECTED_AT_ONCE, answer_proposals
from library.proposals.topics import proposable_topic
from library.search.matching import understand
from library.web.api import (
    CAN_EDIT,
    CAN_READ,
    LARGEST_PAGE,
    MOST_IDS,
    Body,
    Book,
    Changed,
    Id,
    TagName,
    answers,
    caller,
    changed,
    shown_books,
)

router = Router(tags=["proposals"], auth=CAN_READ)


class Wanted(Schema):
    tag: TagName
    limit: int = Field(50, ge=0, le=LARGEST_PAGE)


class Proposal(Schema):
    book: Book
    likely: bool
    reason: str


class Proposals(Schema):
    items: list[Proposal]


class Answers(Body):
    tag: TagName
    accept: Annotated[list[Id], Field(max_length=MOST_IDS, fail_fast=True)] = []
    reject: Annotated[list[Id], Field(max_length=MOST_REJECTED_AT_ONCE, fail_fast=True)] = []


class Covered(Body):
    q: str = Field("", description="An empty query means every book.")
    all: bool = Field(False, description="Also the books that have a genre or a topic.")


@router.get("/proposals", response=answers(Proposals))
def list_proposals(request: HttpRequest, wanted: Query[Wanted]) -> Any:
    """Lists the books that a tag may be missing from, best first. The tag need not exist yet."""
    tag = read(lambda snapshot: proposable_topic(snapshot, wanted.tag)).tag
    store.wait_for(tag)
    found = (read(lambda snapshot: store.candidates(snapshot, tag)) or [])[: wanted.limit]
    books = {
        book["id"]: book
        for book in read(lambda snapshot: shown_books(request, snapshot, [each.book for each in found]))
    }
    items = [{"book": books[book], "likely": likely, "reason": why} for book, likely, why in found if book in books]
    return {"items": items}


@router.post("/proposals", response=answers(Changed), auth=CAN_EDIT)
def answer(request: HttpRequest, body: Answers) -> Any:
    """Tags the accepted books and remembers the rejected ones, as one change."""
    return changed(answer_proposals(caller(request), body.tag, body.accept, body.reject))


@router.post("/proposals/accept", response=answers(Changed), auth=CAN_EDIT)
def accept(request: HttpRequest, body: Covered) -> Any:
    """Adds the proposed tags as guesses, to the books that have no genre or topic, as one change."""
    target = GuessTarget(understand(body.q), body.all)
    store.wait_for()
    return changed(add_guesses(caller(request), target))
