"""The preview of a merge: the books side by side, with the values in which they differ."""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

from library import sql, text
from library.errors import Stale
from library.fields import BY_NAME, PERSONAL, SHARED
from library.fields.field import Kind
from library.index.snapshot import Snapshot
from library.journal.conditions import Check
from library.journal.draft_readings import UNREAD
from library.journal.readers import reader_names
from library.models import Book, Reading, SourceId
from library.text.tags import split_status
from library.text.untitled import is_untitled
from library.tidying.duplicates import joining

LONGEST_CELL = 300
_IN_THE_HEADING = ("title", "authors")
# Of these a merge keeps one. A second ISBN lives on as a source id.
_SINGLE = [name for name in SHARED if name not in (*joining.WITH_ROOM_FOR_BOTH, "isbn")]


@dataclass
class WholeBook:
    book: Book
    tags: list[str]
    readings: dict[str, dict[str, Any]] = field(default_factory=dict)  # by reader
    source_ids: list[str] = field(default_factory=list)


class Line(NamedTuple):
    label: str
    cells: list[str]


@dataclass(frozen=True)
class SideBySide:
    books: list[Book]
    differing: list[Line]
    same: list[str]  # the labels of what they all have alike
    given_up: list[list[str]]  # for each book, the values that are lost if it is the one to stay
    fingerprint: str


def whole_books(snapshot: Snapshot, ids: Collection[int]) -> dict[int, WholeBook]:
    """Loads those of the books that exist."""
    rows = list(Book.objects.filter(id__in=sql.any_of(ids)))
    tags = snapshot.tags_on([row.id for row in rows])
    books = {row.id: WholeBook(row, sorted(split_status(tags[row.id])[0], key=str.casefold)) for row in rows}
    shown = ("status", *(name for name in PERSONAL if not BY_NAME[name].is_private))
    for reading in Reading.objects.filter(book_id__in=sql.any_of(books)):
        if any((values := {name: getattr(reading, name) for name in shown}).values()):
            books[reading.book_id].readings[reading.reader] = UNREAD | values
    for book, name in SourceId.objects.filter(book_id__in=sql.any_of(books)).values_list("book_id", "name"):
        books[book].source_ids.append(name)
    return books


def fingerprint(books: Collection[WholeBook]) -> str:
    held = {each.book.id: [each.book.as_json(), each.tags, each.readings, sorted(each.source_ids)] for each in books}
    return hashlib.sha256(json.dumps(held, sort_keys=True).encode()).hexdigest()[:32]


def side_by_side(groups: Sequence[Sequence[WholeBook]]) -> list[SideBySide]:
    names = reader_names()
    compared = []
    for books in groups:
        lines = [line for line in _lines(books, names) if any(line.cells)]
        differing = [
            Line(label, [text.shortened(cell, LONGEST_CELL) for cell in cells])
            for label, cells in lines
            if len(set(cells)) > 1
        ]
        same = [label for label, cells in lines if len(set(cells)) == 1]
        given_up = [list(dict.fromkeys(_given_up(kept, books, names))) for kept in books]
        compared.append(SideBySide([each.book for each in books], differing, same, given_up, fingerprint(books)))
    return compared


def _lines(books: Sequence[WholeBook], names: dict[str, str]) -> Iterator[Line]:
    for name in SHARED:
        values = [getattr(each.book, name) for each in books]
        if name == "extra" and any(value != values[0] for value in values):  # Just the columns that differ.
            alike = set(values[0].items()).intersection(*map(dict.items, values))
            values = [dict(value.items() - alike) for value in values]
        if name not in _IN_THE_HEADING:
            yield Line(BY_NAME[name].label, [_spelled(name, value) for value in values])
    yield Line("Tags", [", ".join(each.tags) for each in books])
    for reader, whose in names.items():
        readings = ([item for item in each.readings.get(reader, {}).items() if item[1]] for each in books)
        yield Line(f"{whose}’s reading", [" · ".join(_spelled(*value) for value in values) for values in readings])
    yield Line("Source ids", [", ".join(sorted(each.source_ids)) for each in books])


def _given_up(kept: WholeBook, books: Sequence[WholeBook], names: dict[str, str]) -> Iterator[str]:
    """Names the values that a merge into `kept` would lose."""
    in_order = [kept, *(each for each in books if each is not kept)]
    fields = [each.book.as_json() for each in in_order]
    joined = reduce(joining.joined_fields, fields)
    for each, values in zip(in_order, fields, strict=True):
        for name in _SINGLE:
            if values[name] not in (None, "", joined[name]) and not (name == "title" and is_untitled(values[name])):
                spelled = text.quoted(_spelled(name, getattr(each.book, name)))
                yield f"{BY_NAME[name].label.lower()} {spelled}"
        for author in joining.authors_left_out(values["authors"], joined["authors"]):
            yield f"author {text.quoted(author)}"
        if values["cover"] not in ("", joined["cover"]):
            yield "another cover"
    for reader, whose in names.items():
        readings = [each.readings[reader] for each in in_order if reader in each.readings]
        joined = reduce(joining.joined_reading, readings) if readings else {}
        for name in ("status", "rating"):
            lost = (each[name] for each in readings if each[name] and each[name] != joined[name])
            yield from (f"{whose}’s {name} {text.quoted(_spelled(name, value))}" for value in lost)


def _spelled(name: str, value: Any) -> str:
    if value is None or not (described := BY_NAME.get(name)):
        return value or ""
    if described.kind is Kind.MAPPING:
        return "; ".join(f"{header}: {cell}" for header, cell in sorted(value.items()))
    return "; ".join(value) if described.kind is Kind.LIST else described.show(value)


def same_in_all(books: list[int], shown: str) -> Check:
    """A condition for a write: the books' fields, tags, readings and source ids still have this fingerprint."""

    def check(snapshot: Snapshot) -> None:
        if fingerprint(whole_books(snapshot, books).values()) != shown:
            raise Stale("One of these books has been changed, merged or deleted since you saw it.")

    return check
