"""What all API routes share: token authentication, base schemas and the shapes of responses."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, Any, Literal

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from ninja import Schema
from ninja.security import HttpBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model, model_validator

from library.errors import InvalidInput
from library.fields import FIELDS
from library.fields.field import Kind
from library.index.snapshot import Snapshot
from library.journal.origins import guesses_on
from library.journal.readers import acting_reader
from library.journal.writes import Outcome
from library.models import Account, Role
from library.search.ordering import SORTS
from library.search.records import Exported, exported
from library.text import tags
from library.web.access import allows
from library.web.tokens import account_with

LARGEST_PAGE = 500
MOST_IDS = 100_000
FIELD_TYPES: dict[Kind, Any] = {
    Kind.INTEGER: int | None,
    Kind.DECIMAL: float | None,
    Kind.ISBN: str | None,
    Kind.LINE: str,
    Kind.LIST: list[str],
    Kind.DATE: date | None,
    Kind.TEXT: str,
    Kind.MAPPING: dict[str, str],
}
Id = Annotated[int, Field(ge=1, lt=2**53)]
Sort = Literal[*SORTS]  # type: ignore[valid-type]
_shown: dict[str, Any] = {field.name: (FIELD_TYPES[field.kind], ...) for field in FIELDS}


class Token(HttpBearer):
    """Admits a token's account if it has the role. No cookie counts, so no other site can make a browser call."""

    def __init__(self, role: Role, *, open_to_the_public: bool = False) -> None:
        super().__init__()
        self.role, self.open_to_the_public = role, open_to_the_public

    def __call__(self, request: HttpRequest) -> object:
        if self.header not in request.headers:
            return self.open_to_the_public and allows(None, self.role)
        return super().__call__(request)

    def authenticate(self, request: HttpRequest, token: str) -> Account | None:
        account = account_with(token)
        if account and not allows(account, self.role):
            raise PermissionDenied(f"Only {self.role.label.lower()}s can do this.")
        if account:
            acting_reader.set(account.reader)  # ReaderMiddleware resets it.
        return account


CAN_READ = Token(Role.READER, open_to_the_public=True)
SIGNED_IN = Token(Role.READER)
CAN_EDIT = Token(Role.EDITOR)


def caller(request: HttpRequest) -> Account:
    """The account whose token came with the request."""
    account: Account = request.auth  # type: ignore[attr-defined]
    return account


def checked_by(rule: Callable[[Any], Any]) -> AfterValidator:
    """Makes a pydantic validator from one of our own rules, which raise InvalidInput."""

    def check(value: Any) -> Any:
        try:
            return rule(value)
        except InvalidInput as error:
            raise ValueError(error) from None

    return AfterValidator(check)


TagName = Annotated[str, checked_by(tags.clean)]
TagNames = Annotated[list[TagName], Field(max_length=tags.MOST_TAGS_ON_A_BOOK, fail_fast=True)]


class Paging(Schema):
    limit: int = Field(50, ge=0, le=LARGEST_PAGE)
    offset: int = Field(0, ge=0, lt=2**31)


class Body(BaseModel):
    """The base of request bodies."""

    model_config = ConfigDict(extra="forbid")  # A misspelt field must not pass for "change nothing".

    @model_validator(mode="before")
    @classmethod
    def _with_one_unknown_field_at_most(cls, given: Any) -> Any:
        """Drops all unknown fields but one: only the first error is reported, and each costs memory."""
        if not isinstance(given, dict):
            return given
        unknown = next((name for name in given if name not in cls.model_fields), None)
        return {name: value for name, value in given.items() if name in cls.model_fields or name == unknown}


class Book(create_model("BookFields", __base__=Schema, id=(int, ...), **_shown)):  # type: ignore[misc]
    source_id: str | None
    tags: list[str]
    guessed: list[str] = Field(description="Those of its tags that are guesses.")


class CountedTag(Schema):
    tag: str
    count: int


class Books(Schema):
    count: int
    items: list[Book]
    facets: list[CountedTag]


class Changed(Schema):
    change: int | None = Field(description="Null when nothing needed changing.")
    books: int


class Error(Schema):
    error: str
    field: str | None = None
    position: int | None = Field(None, description="The place in the query, counting from 0.")


def changed(outcome: Outcome[Any]) -> dict[str, Any]:
    return {"change": outcome.change and outcome.change.pk, "books": outcome.books}


def counted(found: list[tags.TagCount]) -> list[dict[str, Any]]:
    return [{"tag": tag, "count": count} for tag, count in found]


def answers(success: Any, status: int = 200) -> dict[Any, Any]:
    """A route's `response` argument: its schema on success, and `Error` for each status of failure."""
    return {status: success, frozenset({400, 401, 403, 404, 409, 503}): Error}


def shown_books(request: HttpRequest, snapshot: Snapshot, ids: list[int]) -> list[Exported]:
    """Gives books as the caller may see them: only editors get their other columns."""
    books = exported(snapshot, ids, with_extra=isinstance(account := caller(request), Account) and account.is_editor)
    guesses = guesses_on(snapshot, {book["id"]: book["tags"] for book in books})
    return [book | {"guessed": guesses.get(book["id"], [])} for book in books]
