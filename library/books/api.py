"""The API's routes for books: searching, editing, tagging, comparing and covers."""

from typing import Annotated, Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response
from ninja import Path, Query, Router, Schema, Status
from pydantic import Field, create_model

from library.browsing import comparing
from library.errors import InvalidInput, NotFound, Unavailable
from library.fields import FIELDS, NAMES, PERSONAL, rules
from library.fields.field import Field as BookField
from library.fields.field import Kind
from library.fields.images import FORMATS, as_cover
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.lookup.covers import picture_of
from library.models.books import get_book
from library.operations import books
from library.operations.books import set_cover
from library.proposals import store
from library.proposals.similar import similar_books
from library.search import results
from library.search.matching import understand
from library.search.ordering import default_sort
from library.search.records import Exported
from library.text import tags
from library.web.api import (
    CAN_EDIT,
    CAN_READ,
    FIELD_TYPES,
    MOST_IDS,
    SIGNED_IN,
    Body,
    Book,
    Books,
    Changed,
    Id,
    Paging,
    Sort,
    TagNames,
    answers,
    caller,
    changed,
    checked_by,
    counted,
    shown_books,
)

router = Router(tags=["books"], auth=CAN_READ)
_FILE = {"schema": {"type": "string", "format": "binary"}}
_GIVES_A_JPEG = {"responses": {200: {"content": {"image/jpeg": _FILE}}}}
_TAKES_A_PICTURE = {"requestBody": {"required": True, "content": {f"image/{name.lower()}": _FILE for name in FORMATS}}}


def _request_field(field: BookField, *, is_new: bool) -> tuple[Any, Any]:
    """The pydantic type and default of a book's field in a request body. Null empties the field."""
    limits = [Field(max_length=rules.MOST_ITEMS, fail_fast=True)] if field.kind is Kind.LIST else []
    rule = checked_by(lambda value: field.empty() if value is None else field.rule(value))
    default = ... if is_new and field.is_required else None if field.kind is Kind.ISBN else field.empty()
    return Annotated[FIELD_TYPES[field.kind], *limits, rule], default


class BookBody(Body):
    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(NAMES), exclude_unset=True)


def _with_book_fields(*, is_new: bool) -> Any:
    in_order = sorted(FIELDS, key=lambda field: field.is_required)
    fields: dict[str, Any] = {field.name: _request_field(field, is_new=is_new) for field in in_order}
    return create_model("BookFields", __base__=BookBody, **fields)


class NewBook(_with_book_fields(is_new=True)):  # type: ignore[misc]
    tags: TagNames = []


class BookEdit(_with_book_fields(is_new=False)):  # type: ignore[misc]
    add: TagNames = []
    remove: TagNames = []

    def is_personal(self) -> bool:
        """Whether it changes nothing but the caller's own reading."""
        return all(map(tags.is_own, (*self.add, *self.remove))) and set(self.given()).issubset(PERSONAL)


class Retagging(Body):
    q: str | None = Field(None, description="An empty query means every book.")
    ids: Annotated[list[Id], Field(max_length=MOST_IDS, fail_fast=True)] | None = None
    add: TagNames = []
    remove: TagNames = []


class SimilarBook(Schema):
    book: Book
    shared: list[str]
    reason: str


class Comparison(Schema):
    books: list[Book]
    shared: list[str]
    all: list[str]


@router.get("/books", response=answers(Books))
def search_books(request: HttpRequest, page: Query[Paging], q: str = "", sort: Sort | None = None) -> Any:
    query = understand(q)

    def look(snapshot: Snapshot) -> dict[str, Any]:
        found = results.search(snapshot, query, sort or default_sort(query), page.offset, page.limit)
        items = shown_books(request, snapshot, [book.id for book in found.books])
        return {"count": found.count, "items": items, "facets": counted(found.facets)}

    return read(look)


@router.post("/books", response=answers(Book, 201), auth=CAN_EDIT)
def create_book(request: HttpRequest, book: NewBook) -> Any:
    return Status(201, _book_after_saving(request, books.add_book(caller(request), book.given(), book.tags).result.id))


@router.post("/books/retag", response=answers(Changed), auth=SIGNED_IN)
def retag_books(request: HttpRequest, body: Retagging) -> Any:
    """Adds and removes tags on many books. A reader may change just its own statuses and private tags."""
    if (body.q is None) == (body.ids is None):
        raise InvalidInput("Give either q or ids.", field="q")
    selection = understand(body.q or "") if body.ids is None else body.ids
    return changed(books.retag_books(caller(request), selection, body.add, body.remove))


@router.get("/books/{int:id}", response=answers(Book))
def read_book(request: HttpRequest, id: Path[Id]) -> Any:
    return _book(request, id)


@router.patch("/books/{int:id}", response=answers(Book), auth=SIGNED_IN)
def update_book(request: HttpRequest, id: Path[Id], edit: BookEdit) -> Any:
    """Changes a book: only the fields that are given. A reader may change just its own reading and tags."""
    if not caller(request).is_editor and not edit.is_personal():
        raise PermissionDenied("Only editors can change more than their own readings and private tags.")
    books.edit_book(caller(request), id, edit.given(), edit.add, edit.remove)
    return _book_after_saving(request, id)


@router.delete("/books/{int:id}", response=answers(Changed), auth=CAN_EDIT)
def delete_book(request: HttpRequest, id: Path[Id]) -> Any:
    return changed(books.delete_books(caller(request), [get_book(id).id]))


@router.get("/books/{int:id}/similar", response=answers(list[SimilarBook]))
def find_similar_books(request: HttpRequest, id: Path[Id]) -> Any:
    def look(snapshot: Snapshot) -> list[dict[str, Any]]:
        found = {each.book.id: each for each in similar_books(snapshot, get_book(id))}
        return [found[book["id"]]._asdict() | {"book": book} for book in shown_books(request, snapshot, list(found))]

    return read(look)


@router.get("/books/{int:id}/suggestions", response=answers(list[str]))
def suggest_book_tags(request: HttpRequest, id: Path[Id]) -> Any:
    """Lists the tags that are proposed for the book."""
    store.wait_for_book(book := get_book(id))
    return read(lambda snapshot: store.proposed_for(snapshot, [book.id])[book.id])


@router.get("/compare", response=answers(Comparison))
def compare_books(request: HttpRequest, book: Query[list[Id]]) -> Any:
    def look(snapshot: Snapshot) -> dict[str, Any]:
        found = comparing.compare(snapshot, book)
        compared = shown_books(request, snapshot, [each.id for each in found.books])
        return {"books": compared, "shared": found.shared, "all": [tag for tag, _ in found.grid]}

    return read(look)


@router.get("/random", response=answers(Book))
def pick_random_book(request: HttpRequest, q: str = "", avoid: int = 0) -> Any:
    query = understand(q)
    if not (book := read(lambda snapshot: results.random_book(snapshot, query, avoid))):
        raise NotFound("No book matches.")
    return _book(request, book)


def _book_after_saving(request: HttpRequest, book_id: int) -> Exported:
    """Reads a book back. If that fails, the error says that it was saved, so that the caller does not send it again."""
    try:
        return _book(request, book_id)
    except Unavailable as error:
        raise Unavailable(f"Book {book_id} was saved, but cannot be read back yet. {error}") from error


def _book(request: HttpRequest, book_id: int) -> Exported:
    if not (found := read(lambda snapshot: shown_books(request, snapshot, [book_id]))):
        raise NotFound("There is no such book.")
    return found[0]


@router.get("/books/{int:id}/cover", response=answers(None), openapi_extra=_GIVES_A_JPEG)
def read_cover(request: HttpRequest, id: Path[Id]) -> Any:
    """Gives the cover as a JPEG. Its ETag changes when the picture does."""
    digest = get_book(id).cover
    if not (picture := picture_of(digest)):
        raise NotFound("The cover is being fetched: ask again soon." if picture is None else "The book has no cover.")
    headers = {"ETag": f'"{digest}"', "Cache-Control": "private, no-cache"}
    response = HttpResponse(picture, "image/jpeg", headers=headers)
    return get_conditional_response(request, headers["ETag"], response=response)


@router.put("/books/{int:id}/cover", response=answers(Changed), auth=CAN_EDIT, openapi_extra=_TAKES_A_PICTURE)
def replace_cover(request: HttpRequest, id: Path[Id]) -> Any:
    """Sets the cover. The body is the picture itself."""
    return changed(set_cover(caller(request), get_book(id).id, as_cover(request)))


@router.delete("/books/{int:id}/cover", response=answers(Changed), auth=CAN_EDIT)
def delete_cover(request: HttpRequest, id: Path[Id]) -> Any:
    return changed(set_cover(caller(request), id, None))
