from typing import Any, Literal

from django.http import HttpRequest
from ninja import Query, Router

from library.api import schemas
from library.api.access import EDITING, READING, caller
from library.api.schemas import answers
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.operations import tags
from library.search.tag_lists import aliases_containing

router = Router(tags=["tags"], auth=READING)


@router.get("/tags", response=answers(schemas.Tags))
def list_tags(
    request: HttpRequest, page: Query[schemas.Paging], q: str = "", sort: Literal["count", "name"] = "count"
) -> Any:
    """Lists the tags. `q` is any part of a name, and also finds aliases, which `limit` and `offset` page alike."""

    def look(snapshot: Snapshot) -> dict[str, Any]:
        count, found = snapshot.list_tags(sort, q, page.offset, page.limit)
        aliases = aliases_containing(snapshot, q)[page.offset : page.offset + page.limit] if q.strip() else []
        return {
            "count": count,
            "items": schemas.counted(found),
            "aliases": [{"alias": pair.source, "tag": pair.target} for pair in aliases],
        }

    return read(look)


@router.post("/tags/rename", response=answers(schemas.Changed), auth=EDITING)
def rename_tag(request: HttpRequest, body: schemas.Renaming) -> Any:
    """Renames a tag. Answers 409 if the new name is another tag's."""
    return schemas.changed(tags.rename_tag(caller(request), body.tag, body.to))


@router.post("/tags/merge", response=answers(schemas.Changed), auth=EDITING)
def merge_tags(request: HttpRequest, body: schemas.Merging) -> Any:
    return schemas.changed(tags.merge_tags(caller(request), body.tags, body.into))
