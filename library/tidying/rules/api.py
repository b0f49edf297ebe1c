"""The API's routes for listing, making and removing rules."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Router, Schema

from library.journal.reads import read
from library.models import Account
from library.query.parser import parse
from library.query.tree import needs_sign_in
from library.search.matching import understand
from library.tidying.rules import operations
from library.web.api import CAN_EDIT, CAN_READ, Body, Changed, TagNames, answers, caller, changed

router = Router(tags=["rules"], auth=CAN_READ)


class NewRule(Body):
    q: str
    add: TagNames


class Rule(Schema):
    q: str
    add: list[str]


class Rules(Schema):
    count: int
    items: list[Rule]


class RuleToRemove(Schema):
    q: str
    tag: list[str] = []


@router.get("/rules", response=answers(Rules))
def list_rules(request: HttpRequest) -> Any:
    """Lists the rules. Without a token, those that search a field such as notes are left out."""
    is_signed_in = isinstance(caller(request), Account)
    items = [
        {"q": q, "add": add} for q, add in read(operations.list_rules) if is_signed_in or not needs_sign_in(parse(q))
    ]
    return {"count": len(items), "items": items}


@router.post("/rules", response=answers(Changed), auth=CAN_EDIT)
def make_rule(request: HttpRequest, body: NewRule) -> Any:
    """Gives the tags to the books that match `q`, now and whenever a book is added or changed."""
    return changed(operations.make_rule(caller(request), understand(body.q), body.add))


@router.delete("/rules", response=answers(Changed), auth=CAN_EDIT)
def remove_rule(request: HttpRequest, rule: Query[RuleToRemove]) -> Any:
    """Removes the rule for `q`, or with `tag` just those tags from it. Books keep the tags that it gave."""
    return changed(operations.remove_rule(caller(request), understand(rule.q), rule.tag))
