"""Works out what a record adds to a known book, and to the importing reader's reading. It never replaces a value."""

from typing import Any

from library import fields, text
from library.errors import InvalidInput
from library.importing.files.records import Record
from library.operations.own_edits import OwnEdits
from library.text import tags
from library.text.untitled import is_untitled

Values = dict[str, Any]
_GROWING = {field.name for field in fields.FIELDS if field.grows}


def new_values(book: int, held: Values, record: Record, edits: OwnEdits) -> Values:
    """What the record adds to `held`, which has a book's fields or a reading's, apart from what was removed here."""
    values: Values = {}
    for name in held.keys() & record.values.keys():
        given = record.values[name]
        if name in _GROWING:
            unwanted = {*held[name], *edits.dropped.get((book, name), ())}
            if new := [item for item in given if item not in unwanted]:
                added = {key: given[key] for key in new} if isinstance(given, dict) else new
                values |= _grown(record, name, held[name], added)
        elif held[name] in (None, "", []) and given not in (None, "", []) and name not in edits.fields.get(book, ()):
            values[name] = given
    if "title" in held and is_untitled(held["title"]) and not is_untitled(record.values["title"]):
        values["title"] = record.values["title"]
    # A number means nothing in another series than its own.
    series = record.values.get("series", "")
    if "series_number" in values and series and text.caseless(series) != text.caseless((held | values)["series"]):
        del values["series_number"]
    return values


def second_review(book: int, held: str, record: Record, edits: OwnEdits) -> Values:
    """The review with a repeated row's below it, as when a log has a row for each time that the book was read."""
    given = record.values.get("review", "")
    if not held or given in held or "review" in edits.fields.get(book, ()):
        return {}
    return _checked(record, "review", f"{held}\n\n{given}")


def new_tags(book: int, held: list[str], given: list[str], record: Record, edits: OwnEdits) -> list[str]:
    """The given tags that the book lacks and has room for. Any beyond that are noted as a problem."""
    add = [tag for tag in given if tag not in held and book not in edits.untagged.get(tag, ())]
    room = max(0, tags.MOST_TAGS_ON_A_BOOK - len(held))
    if len(add) > room:
        record.problems.append(
            f"A book can have at most {tags.MOST_TAGS_ON_A_BOOK:,} tags. {len(add) - room:,} were left out."
        )
    return add[:room]


def with_own_columns(record: Record, name: str) -> Values:
    """The record's values, with its columns about the importing person under that person's name, if one is given."""
    if not record.own_columns:
        return record.values
    named = {f"{header} ({name})" if name else header: cell for header, cell in record.own_columns.items()}
    return record.values | _grown(record, "extra", record.values.get("extra", {}), named)


def _grown(record: Record, name: str, held: Any, new: Any) -> Values:
    return _checked(record, name, held | new if isinstance(held, dict) else [*held, *new])


def _checked(record: Record, name: str, grown: object) -> Values:
    try:
        return {name: fields.BY_NAME[name].rule(grown)}
    except InvalidInput as error:
        record.problems.append(f"{error} The new ones were left out.")
        return {}
