"""Saved searches, shared by everyone like the rest of the catalogue."""

from library import tags, text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.vocabulary import Kind, Pair
from library.journal.writing import Outcome, write
from library.models import Account, Change
from library.operations.links import add_link
from library.query.parser import parse
from library.query.tree import Query

LONGEST_NAME = 60


def save_shelf(account: Account | None, typed_name: str, query: Query) -> Outcome[None]:
    name = tags.visible(typed_name)
    if not 0 < len(name) <= LONGEST_NAME:
        raise InvalidInput(f"A shelf's name must have 1 to {LONGEST_NAME} characters.")
    parse(str(query))  # Spelled out in full, it must still be within the limits.

    def plan(draft: Draft) -> None:
        add_link(draft, Pair(Kind.SHELF, name, str(query)))
        draft.summary = f"Saved the shelf {text.quoted(name)}"

    return write(account, plan, kind=Change.Kind.ORGANISING)


def remove_shelf(account: Account | None, name: str) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        if shelf := draft.vocabulary.shelves.get(tags.identity(name)):
            draft.relink(remove=[shelf])
            draft.summary = f"Removed the shelf {text.quoted(shelf.source)}"

    return write(account, plan, kind=Change.Kind.ORGANISING)
