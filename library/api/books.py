from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from ninja import Path, Query, Router, Status

from library.analysis import comparing
from library.analysis.similar import similar_books
from library.analysis.suggestions import suggest_tags
from library.api import schemas
from library.api.access import EDITING, READING, SIGNED_IN, caller
from library.api.schemas import Id, answers
from library.errors import InvalidInput, NotFound, Unavailable
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.models import Account
from library.models.books import get_book
from library.operations import books
from library.search import results
from library.search.matching import understand
from library.search.ordering import default_sort
from library.transfer.exporting import Exported, exported

router = Router(tags=["books"], auth=READING)


@router.get("/books", response=answers(schemas.Books))
def search_books(
    request: HttpRequest, page: Query[schemas.Paging], q: str = "", sort: schemas.Sort | None = None
) -> Any:
    query = understand(q)

    def look(snapshot: Snapshot) -> dict[str, Any]:
        found = results.search(snapshot, query, sort or default_sort(query), page.offset, page.limit)
        items = shown_books(request, snapshot, [book.id for book in found.books])
        return {"count": found.count, "items": items, "facets": schemas.counted(found.facets)}

    return read(look)


@router.post("/books", response=answers(schemas.Book, 201), auth=EDITING)
def create_book(request: HttpRequest, book: schemas.NewBook) -> Any:
    return Status(201, _saved(request, books.add_book(caller(request), book.given(), book.tags).result.id))


@router.post("/books/retag", response=answers(schemas.Changed), auth=EDITING)
def retag_books(request: HttpRequest, body: schemas.Retagging) -> Any:
    if (body.q is None) == (body.ids is None):
        raise InvalidInput("Give either q or ids.", field="q")
    selection = understand(body.q or "") if body.ids is None else body.ids
    return schemas.changed(books.retag_books(caller(request), selection, body.add, body.remove))


@router.get("/books/{int:id}", response=answers(schemas.Book))
def read_book(request: HttpRequest, id: Path[Id]) -> Any:
    return _book(request, id)


@router.patch("/books/{int:id}", response=answers(schemas.Book), auth=SIGNED_IN)
def update_book(request: HttpRequest, id: Path[Id], edit: schemas.BookEdit) -> Any:
    """Changes a book: only the fields that are given. A reader may change just its own reading and status."""
    if not caller(request).is_editor and not edit.is_personal():
        raise PermissionDenied("Only editors can change more than their own rating, review, days read and status.")
    books.edit_book(caller(request), id, edit.given(), edit.add, edit.remove)
    return _saved(request, id)


@router.delete("/books/{int:id}", response=answers(schemas.Changed), auth=EDITING)
def delete_book(request: HttpRequest, id: Path[Id]) -> Any:
    return schemas.changed(books.delete_books(caller(request), [get_book(id).id]))


@router.get("/books/{int:id}/similar", response=answers(list[schemas.SimilarBook]))
def find_similar_books(request: HttpRequest, id: Path[Id]) -> Any:
    def look(snapshot: Snapshot) -> list[dict[str, Any]]:
        found = {each.book.id: each for each in similar_books(snapshot, get_book(id))}
        return [found[book["id"]]._asdict() | {"book": book} for book in shown_books(request, snapshot, list(found))]

    return read(look)


@router.get("/books/{int:id}/suggestions", response=answers(list[str]))
def suggest_book_tags(request: HttpRequest, id: Path[Id]) -> Any:
    return read(lambda snapshot: suggest_tags(snapshot, get_book(id)))


@router.get("/compare", response=answers(schemas.Comparison))
def compare_books(request: HttpRequest, book: Query[list[Id]]) -> Any:
    def look(snapshot: Snapshot) -> dict[str, Any]:
        found = comparing.compare(snapshot, book)
        compared = shown_books(request, snapshot, [each.id for each in found.books])
        return {"books": compared, "shared": found.shared, "all": [tag for tag, _ in found.grid]}

    return read(look)


@router.get("/random", response=answers(schemas.Book))
def pick_random_book(request: HttpRequest, q: str = "", avoid: int = 0) -> Any:
    query = understand(q)
    if not (book := read(lambda snapshot: results.random_book(snapshot, query, avoid))):
        raise NotFound("No book matches.")
    return _book(request, book)


def _saved(request: HttpRequest, book_id: int) -> Exported:
    try:
        return _book(request, book_id)
    except Unavailable as error:
        raise Unavailable(f"Book {book_id} was saved, but cannot be read back yet. {error}") from error


def shown_books(request: HttpRequest, snapshot: Snapshot, ids: list[int]) -> list[Exported]:
    """Gives books as the caller may see them: only editors get their other columns."""
    return exported(snapshot, ids, with_extra=isinstance(account := caller(request), Account) and account.is_editor)


def _book(request: HttpRequest, book_id: int) -> Exported:
    if not (found := read(lambda snapshot: shown_books(request, snapshot, [book_id]))):
        raise NotFound("There is no such book.")
    return found[0]
