"""The API's routes for tags and their groups."""

from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Query, Router, Schema
from pydantic import Field

from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.operations import groups, tags
from library.search.groups import every_group
from library.search.tag_lists import aliases_containing, private_tags_containing
from library.text.tags import is_private, unaccented
from library.web.api import (
    CAN_EDIT,
    CAN_READ,
    SIGNED_IN,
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


class Privacy(Body):
    tag: TagName
    private: bool


class Grouping(Body):
    """What is left out or null stays as it is."""

    name: str
    tags: Annotated[list[TagName], Field(max_length=groups.MOST_SORTED_TAGS, fail_fast=True)] | None = None
    proposed: bool | None = None
    one_per_book: bool | None = None


class Group(Schema):
    name: str
    tags: list[str]
    proposed: bool
    one_per_book: bool


class Groups(Schema):
    count: int
    items: list[Group]


class Alias(Schema):
    alias: str
    tag: str


class Tags(Schema):
    count: int
    items: list[CountedTag]
    aliases: list[Alias]


@router.get("/tags", response=answers(Tags))
def list_tags(request: HttpRequest, page: Query[Paging], q: str = "", sort: Literal["count", "name"] = "count") -> Any:
    """Lists the tags. `q` is any part of a name, and also finds aliases, which `limit` and `offset` page alike.

    A `q` that starts with `my:` lists the caller's private tags instead.
    """

    def look(snapshot: Snapshot) -> dict[str, Any]:
        if is_private(q):
            own = private_tags_containing(snapshot, q)
            own = sorted(own, key=lambda each: unaccented(each.tag)) if sort == "name" else own
            return {"count": len(own), "items": counted(own[page.offset : page.offset + page.limit]), "aliases": []}
        count, found = snapshot.list_tags(sort, q, page.offset, page.limit)
        aliases = aliases_containing(snapshot, q)[page.offset : page.offset + page.limit] if q.strip() else []
        return {
            "count": count,
            "items": counted(found),
            "aliases": [{"alias": pair.source, "tag": pair.target} for pair in aliases],
        }

    return read(look)


@router.post("/tags/rename", response=answers(Changed), auth=SIGNED_IN)
def rename_tag(request: HttpRequest, body: Renaming) -> Any:
    """Renames a tag. Answers 409 if the new name is another tag's."""
    return changed(tags.rename_tag(caller(request), body.tag, body.to))


@router.post("/tags/merge", response=answers(Changed), auth=SIGNED_IN)
def merge_tags(request: HttpRequest, body: Merging) -> Any:
    return changed(tags.merge_tags(caller(request), body.tags, body.into))


@router.post("/tags/privacy", response=answers(Changed), auth=CAN_EDIT)
def set_privacy(request: HttpRequest, body: Privacy) -> Any:
    """Shares one of the caller's private tags, or makes a shared tag private, which takes it from everyone else."""
    return changed(tags.set_privacy(caller(request), body.tag, is_private=body.private))


@router.get("/groups", response=answers(Groups))
def list_groups(request: HttpRequest) -> Any:
    """Lists the groups, each with its tags, the most used first."""
    items = [
        {"name": name, "tags": [tag for tag, _ in members], "proposed": is_proposed, "one_per_book": is_one_per_book}
        for (name, is_proposed, is_one_per_book), members in read(every_group)
    ]
    return {"count": len(items), "items": items}


@router.post("/groups", response=answers(Changed), auth=CAN_EDIT)
def save_group(request: HttpRequest, body: Grouping) -> Any:
    """Makes or changes a group. `tags` replaces its tags.

    A starter such as `fantasy` moves out of its default group. A tag that someone put into another group is refused.
    """
    return changed(
        groups.save_group(
            caller(request), body.name, body.tags, is_proposed=body.proposed, is_one_per_book=body.one_per_book
        )
    )
