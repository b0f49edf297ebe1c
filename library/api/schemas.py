"""What goes in and out. The rules for values are those of library.book_fields and library.tags."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated, Any, Literal

from ninja import Schema
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model, model_validator

from library import book_fields, tags
from library.book_fields import rules
from library.book_fields.field import Field as BookField
from library.book_fields.field import Kind
from library.errors import InvalidInput
from library.journal.writing import Outcome
from library.search.ordering import SORTS

LARGEST_PAGE = 500
MOST_IDS = 100_000
_TYPES: dict[Kind, Any] = {
    Kind.INTEGER: int | None,
    Kind.DECIMAL: float | None,
    Kind.ISBN: str | None,
    Kind.LINE: str,
    Kind.LIST: list[str],
    Kind.DATE: date | None,
    Kind.TEXT: str,
    Kind.MAPPING: dict[str, str],
}


def _by(rule: Callable[[Any], Any]) -> AfterValidator:
    def check(value: Any) -> Any:
        try:
            return rule(value)
        except InvalidInput as error:
            raise ValueError(error) from None

    return AfterValidator(check)


def _taken(field: BookField, *, is_new: bool) -> tuple[Any, Any]:
    """Gives the type and the default with which a request takes one of a book's fields. Null empties it."""
    limits = [Field(max_length=rules.MOST_ITEMS, fail_fast=True)] if field.kind is Kind.LIST else []
    rule = _by(lambda value: field.empty() if value is None else field.rule(value))
    default = ... if is_new and field.is_required else None if field.kind is Kind.ISBN else field.empty()
    return Annotated[_TYPES[field.kind], *limits, rule], default


Id = Annotated[int, Field(ge=1, lt=2**53)]
TagName = Annotated[str, _by(tags.clean)]
TagNames = Annotated[list[TagName], Field(max_length=tags.MOST_TAGS_ON_A_BOOK, fail_fast=True)]
Sort = Literal[*SORTS]  # type: ignore[valid-type]


class Paging(Schema):
    limit: int = Field(50, ge=0, le=LARGEST_PAGE)
    offset: int = Field(0, ge=0, lt=2**31)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt field must not pass for "change nothing".

    @model_validator(mode="before")
    @classmethod
    def _with_one_unknown_field_at_most(cls, given: Any) -> Any:
        """Drops all unknown fields but one: only the first error is reported, and each costs memory."""
        if not isinstance(given, dict):
            return given
        unknown = next((name for name in given if name not in cls.model_fields), None)
        return {name: value for name, value in given.items() if name in cls.model_fields or name == unknown}


class BookBody(Body):
    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(book_fields.NAMES), exclude_unset=True)


def _with_book_fields(*, is_new: bool) -> Any:
    in_order = sorted(book_fields.FIELDS, key=lambda field: field.is_required)
    fields: dict[str, Any] = {field.name: _taken(field, is_new=is_new) for field in in_order}
    return create_model("BookFields", __base__=BookBody, **fields)


class NewBook(_with_book_fields(is_new=True)):  # type: ignore[misc]
    tags: TagNames = []


class BookEdit(_with_book_fields(is_new=False)):  # type: ignore[misc]
    add: TagNames = []
    remove: TagNames = []

    def is_personal(self) -> bool:
        """Whether it changes nothing but the caller's own reading."""
        named = {tags.identity(tag) for tag in (*self.add, *self.remove)}
        return named.issubset(tags.STATUSES) and set(self.given()).issubset(book_fields.PERSONAL)


class Retagging(Body):
    q: str | None = Field(None, description="An empty query means every book.")
    ids: Annotated[list[Id], Field(max_length=MOST_IDS, fail_fast=True)] | None = None
    add: TagNames = []
    remove: TagNames = []


class Renaming(Body):
    tag: TagName
    to: TagName


class Merging(Body):
    tags: Annotated[TagNames, Field(min_length=1)]
    into: TagName


_shown: dict[str, Any] = {field.name: (_TYPES[field.kind], ...) for field in book_fields.FIELDS}


class Book(create_model("BookFields", __base__=Schema, id=(int, ...), **_shown)):  # type: ignore[misc]
    source_id: str | None
    tags: list[str]


class CountedTag(Schema):
    tag: str
    count: int


class Books(Schema):
    count: int
    items: list[Book]
    facets: list[CountedTag]


class Alias(Schema):
    alias: str
    tag: str


class Tags(Schema):
    count: int
    items: list[CountedTag]
    aliases: list[Alias]


class SimilarBook(Schema):
    book: Book
    shared: list[str]
    reason: str


class Comparison(Schema):
    books: list[Book]
    shared: list[str]
    all: list[str]


class Changed(Schema):
    change: int | None = Field(description="Null when nothing needed changing.")
    books: int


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


class Error(Schema):
    error: str
    field: str | None = None
    position: int | None = Field(None, description="The place in the query, counting from 0.")


def changed(outcome: Outcome[Any]) -> dict[str, Any]:
    return {"change": outcome.change and outcome.change.pk, "books": outcome.books}


def counted(found: list[tags.TagCount]) -> list[dict[str, Any]]:
    return [{"tag": tag, "count": count} for tag, count in found]


def answers(success: Any, status: int = 200) -> dict[Any, Any]:
    return {status: success, frozenset({400, 401, 403, 404, 409, 503}): Error}
