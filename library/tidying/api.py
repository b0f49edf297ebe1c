"""The API's routes for listing, renaming and merging tags."""

from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Query, Router, Schema
from pydantic import Field

from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.operations import tags
from library.search.tag_lists import aliases_containing
from library.web.api import (
    CAN_EDIT,
    CAN_READ,
    Body,
    Changed,
    CountedTag,
    Paging,
    TagName,
    TagNames,
    answers,
    caller,
    changed,
    counted,
)

router = Router(tags=["tags"], auth=CAN_READ)


class Renaming(Body):
    tag: TagName
    to: TagName


class Merging(Body):
    tags: Annotated[TagNames, Field(min_length=1)]
    into: TagName


class Alias(Schema):
    alias: str
    tag: str


class Tags(Schema):
    count: int
    items: list[CountedTag]
    aliases: list[Alias]


@router.get("/tags", response=answers(Tags))
def list_tags(request: HttpRequest, page: Query[Paging], q: str = "", sort: Literal["count", "name"] = "count") -> Any:
    """Lists the tags. `q` is any part of a name, and also finds aliases, which `limit` and `offset` page alike."""

    def look(snapshot: Snapshot) -> dict[str, Any]:
        count, found = snapshot.list_tags(sort, q, page.offset, page.limit)
        aliases = aliases_containing(snapshot, q)[page.offset : page.offset + page.limit] if q.strip() else []
        return {
            "count": count,
            "items": counted(found),
            "aliases": [{"alias": pair.source, "tag": pair.target} for pair in aliases],
        }

    return read(look)


@router.post("/tags/rename", response=answers(Changed), auth=CAN_EDIT)
def rename_tag(request: HttpRequest, body: Renaming) -> Any:
    """Renames a tag. Answers 409 if the new name is another tag's."""
    return changed(tags.rename_tag(caller(request), body.tag, body.to))


@router.post("/tags/merge", response=answers(Changed), auth=CAN_EDIT)
def merge_tags(request: HttpRequest, body: Merging) -> Any:
    return changed(tags.merge_tags(caller(request), body.tags, body.into))
