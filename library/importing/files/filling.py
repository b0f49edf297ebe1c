"""Fills a book's raw record from a row's cells, each into the field that its column is mapped to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from library import fields
from library.errors import InvalidInput
from library.fields.field import Kind
from library.fields.parsing import NOTHING
from library.importing.files import cells, people, records, values
from library.importing.files.column_guessing import NO, YES
from library.importing.files.headers import column_key
from library.importing.files.records import GROUP, Raw


class SourceColumn(NamedTuple):
    """A column, and how to read it."""

    header: str
    separator: str
    scale: int


_ANSWERS = YES | NO
Filled = list[tuple[SourceColumn, Any]]  # a row's filled cells for one destination, best first


def fill(raw: Raw, by_destination: dict[str, Filled]) -> None:
    """Adds to what the format has read. Lists, tags and paragraphs join; a single value is the first valid one."""
    surnames, first_names = (by_destination.pop(part, None) for part in ("surnames", "first_names"))
    if surnames or first_names:
        parts = (cells.spelled(part[0][1]) if part else "" for part in (surnames, first_names))
        _extend(raw, "authors", people.with_first_names(*parts))
    for destination, filled in by_destination.items():
        field = fields.BY_NAME.get(destination)
        if field and field.kind is Kind.TEXT:
            paragraphs = [raw.fields.get(destination), *(cells.spelled(value) for _, value in filled)]
            raw.fields[destination] = "\n\n".join(dict.fromkeys(str(each) for each in paragraphs if each))
            continue
        if destination != "title":
            filled = [(column, _unbracketed(value)) for column, value in filled]
        if field and field.kind is not Kind.LIST:
            _set_first_valid(raw, destination, filled)
        else:
            for column, value in filled:
                _add(raw, destination, column, value)
    if raw.fields.get("series_number"):
        return
    if "series" in by_destination:
        if values.has_more_series(series := str(raw.fields["series"])):
            raw.columns[by_destination["series"][0][0].header] = series
        raw.fields |= values.numbered_series(series)
    elif "title" in by_destination and not raw.fields.get("series"):
        raw.fields |= values.series_in_title(raw.title)


def _unbracketed(value: Any) -> Any:
    return value if not isinstance(value, str) or (items := cells.listed(value)) is None else items


def _add(raw: Raw, destination: str, column: SourceColumn, value: Any) -> None:
    if destination == "read" and isinstance(value, str) and value[:1].isalpha() and column_key(value) in _ANSWERS:
        _add_statuses(raw, "read", [value])  # among the dates, for a book whose date is forgotten
        return
    if destination == "status" and isinstance(value, str) and values.status_of(value):
        items = [value]
    elif isinstance(value, list):
        items = list(map(cells.spelled, value))
    elif destination == "read":
        items = values.days_finished(cells.spelled(value))
    elif destination == "authors" and not column.separator:
        items = people.split(cells.spelled(value))
    elif destination == "status" or "tags" in records.parts_of(destination):
        items = cells.split_tags(cells.spelled(value), column.separator or ",")
    else:
        items = cells.split(cells.spelled(value), column.separator or ";")
    if destination == "status":
        _add_statuses(raw, column.header, items)
        return
    if destination.startswith(GROUP):
        raw.groups = dict.fromkeys(items, destination.removeprefix(GROUP)) | raw.groups
    for name in records.parts_of(destination):
        if name == "tags":
            raw.tags = [*raw.tags, *items]
        else:
            _extend(raw, name, items)


def _add_statuses(raw: Raw, header: str, wordings: list[str]) -> None:
    """Takes the first wording that means a status. The others are tags, and "yes" under "Read" means its header."""
    tags = list(raw.tags)
    for wording in wordings:
        if values.status_of(header) and (answer := column_key(wording)) in _ANSWERS:
            wording = header if answer in YES else ""
        if wording.strip().lower() in NOTHING:
            continue
        status = values.status_of(wording)
        if status and not raw.status:
            raw.status = status
        tags.append(status or wording)
    raw.tags = tags


def _extend(raw: Raw, name: str, items: Sequence[str]) -> None:
    raw.fields[name] = [*(raw.fields.get(name) or ()), *items]


def _set_first_valid(raw: Raw, name: str, filled: Filled) -> None:
    """Sets a single value. A column that says something else is kept among the other columns."""
    spelled = [cells.spelled(value) for _, value in filled]
    if name == "rating":
        spelled = [values.out_of_five(cell, each.scale) for cell, (each, _) in zip(spelled, filled, strict=True)]
    if name != "isbn" and (own := raw.title if name == "title" else raw.fields.get(name)):
        spelled.append(str(own))  # what the format's reader found comes last
    best = 0
    if len(spelled) > 1:
        meant = [_meant(name, cell) for cell in spelled]
        best = next((place for place, value in enumerate(meant) if value and not isinstance(value, InvalidInput)), 0)
        for (column, value), its_meaning in zip(filled, meant, strict=False):
            if its_meaning and its_meaning != meant[best]:
                raw.columns[column.header] = cells.spelled(value)
    if name == "title":
        raw.title = spelled[best]
    elif name == "isbn":
        raw.fields[name] = [spelled[best], *(raw.fields.get(name) or ())]
    else:
        raw.fields[name] = spelled[best]


def _meant(name: str, cell: str) -> object:
    """The value that a cell gives a field, or the error."""
    try:
        if fields.BY_NAME[name].kind is Kind.DATE:
            return values.day(cell, "dmy")
        return records.CHECKS[name]([cell] if name == "isbn" else cell) if name in records.CHECKS else cell
    except InvalidInput as error:
        return error
