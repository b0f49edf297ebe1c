from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response
from ninja import Path, Router

from library.api import schemas
from library.api.access import EDITING, READING, caller
from library.api.schemas import Id, answers
from library.errors import NotFound
from library.formats.images import FORMATS, as_cover
from library.jobs.cover_fetching import picture_of
from library.models.books import get_book
from library.operations.covers import set_cover

router = Router(tags=["books"], auth=READING)

_FILE = {"schema": {"type": "string", "format": "binary"}}
_GIVES_A_JPEG = {"responses": {200: {"content": {"image/jpeg": _FILE}}}}
_TAKES_A_PICTURE = {"requestBody": {"required": True, "content": {f"image/{name.lower()}": _FILE for name in FORMATS}}}


@router.get("/books/{int:id}/cover", response=answers(None), openapi_extra=_GIVES_A_JPEG)
def read_cover(request: HttpRequest, id: Path[Id]) -> Any:
    """Gives the cover as a JPEG. Its ETag changes when the picture does."""
    digest = get_book(id).cover
    if not (picture := picture_of(digest)):
        raise NotFound("The cover is being fetched: ask again soon." if picture is None else "The book has no cover.")
    headers = {"ETag": f'"{digest}"', "Cache-Control": "private, no-cache"}
    response = HttpResponse(picture, "image/jpeg", headers=headers)
    return get_conditional_response(request, headers["ETag"], response=response)


@router.put("/books/{int:id}/cover", response=answers(schemas.Changed), auth=EDITING, openapi_extra=_TAKES_A_PICTURE)
def replace_cover(request: HttpRequest, id: Path[Id]) -> Any:
    """Sets the cover. The body is the picture itself."""
    return schemas.changed(set_cover(caller(request), get_book(id).id, as_cover(request)))


@router.delete("/books/{int:id}/cover", response=answers(schemas.Changed), auth=EDITING)
def delete_cover(request: HttpRequest, id: Path[Id]) -> Any:
    return schemas.changed(set_cover(caller(request), id, None))
