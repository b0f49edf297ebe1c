"""Combines two books' field values for a merge. The preview and the merge itself both use it."""

from typing import Any

from library import fields, text
from library.fields.field import Kind
from library.journal.draft_readings import private_tags
from library.text.matching import Person, Strictness, same_person
from library.text.tags import FURTHEST_FIRST
from library.text.untitled import is_untitled

WITH_ROOM_FOR_BOTH = [field.name for field in fields.FIELDS if field.kind in (Kind.TEXT, Kind.LIST, Kind.MAPPING)]

Values = dict[str, Any]


def joined_fields(kept: Values, other: Values) -> Values:
    """Joins two books' values, as JSON. Those with room for both may have outgrown their field's rule."""
    other = other | {"authors": _further_authors(kept["authors"], other["authors"])}
    values = {name: _joined(name, kept[name], other[name]) for name in fields.SHARED}
    if is_untitled(kept["title"]) and not is_untitled(other["title"]):
        values["title"] = other["title"]
    values["cover"] = kept["cover"] or other["cover"]
    values["added"] = min(filter(None, [kept["added"], other["added"]]), default=None)
    # A number means nothing in another series than its own.
    if other["series"] and text.caseless(other["series"]) != text.caseless(values["series"]):
        values["series_number"] = kept["series_number"]
    elif other["series"] and not kept["series"] and other["series_number"] is not None:
        values["series_number"] = other["series_number"]
    return values


def joined_reading(kept: Values, other: Values) -> Values:
    """Joins one reader's values for the two books. The furthest status wins."""
    values = private_tags(other) | {name: _joined(name, kept[name], other[name]) for name in fields.PERSONAL}
    return values | {"status": min(kept["status"], other["status"], key=(*FURTHEST_FIRST, "").index)}


def authors_left_out(authors: list[str], joined: list[str]) -> list[str]:
    """The names that are not among the joined ones, even in another spelling."""
    people = filter(Person.of, authors)
    return [name for name in people if not any(same_person(name, other, Strictness.POSSIBLE) for other in joined)]


def _further_authors(kept: list[str], other: list[str]) -> list[str]:
    """The co-authors that only the other book names. If it lacks one of ours, it may just spell them otherwise."""
    if authors_left_out(kept, other):
        return []
    return authors_left_out(other, kept) if kept else other


def _joined(name: str, kept: Any, other: Any) -> Any:
    """Both values where the field has room for both, and otherwise the first that is filled in."""
    field = fields.BY_NAME[name]
    if field.empty() in (kept, other):
        return other if kept == field.empty() else kept
    if field.kind is Kind.TEXT:
        return _both(kept, other, "\n\n")
    if field.kind is Kind.MAPPING:
        return kept | {header: _both(kept.get(header, ""), cell, "; ") for header, cell in other.items()}
    return list(dict.fromkeys([*kept, *other])) if field.kind is Kind.LIST else kept


def _both(kept: str, other: str, between: str) -> str:
    """Joins two texts, unless one is a whole part of the other."""
    shorter, longer = sorted([kept, other], key=len)
    is_a_part = not shorter or f"{between}{shorter}{between}" in f"{between}{longer}{between}"
    return longer if is_a_part else f"{kept}{between}{other}"
