"""What a record changes on a book that the catalogue already has."""

from typing import Any, NamedTuple

from library import tags
from library.formats.records import READING_STATUSES, Record
from library.journal.draft import Draft
from library.models import Book
from library.transfer.importing.own_edits import OwnEdits


class Update(NamedTuple):
    values: dict[str, Any]
    add: list[str]
    remove: list[str]


def update_for(draft: Draft, book: Book, record: Record, edits: OwnEdits, *, may_set_status: bool) -> Update:
    """Adds tags and fills empty fields. Only the reading status replaces anything."""
    values = {
        name: value
        for name, value in record.values.items()
        if _is_empty(getattr(book, name)) and not _is_empty(value) and name not in edits.fields.get(book.id, ())
    }
    held = {*draft.tags_of(book.id), draft.status_of(book.id)} - {""}
    status = draft.register_tags([record.status])[0] if record.status else ""
    add = [
        identity
        for identity in draft.register_tags(record.tags)
        if identity not in held and identity != status and book.id not in edits.untagged.get(identity, ())
    ]
    remove: list[str] = []
    last_status = draft.vocabulary.resolve(draft.readings.of(book.id, draft.snapshot.reader)["imported_status"])
    # A status that the source gave last time too is no news, and may have been changed here since.
    is_news = record.status is not None and status != last_status and may_set_status
    # Nor is one that is only a tag in its file, such as our own export, if the book has it or has had it.
    is_known = record.status_is_guessed and (status in held or book.id in edits.untagged.get(status, ()))
    if is_news and not is_known:
        values["imported_status"] = status
        others = map(draft.vocabulary.resolve, READING_STATUSES) if status else ()
        add += {status} - held - {""}
        remove += held & {*others, last_status} - set(draft.register_tags(record.tags))
    return Update(values, add, remove)


def within_tag_limit(record: Record, held: int, add: list[str]) -> list[str]:
    """Cuts the tags to add to those that the book has room for, and notes the rest as a problem."""
    room = max(0, tags.MOST_TAGS_ON_A_BOOK - held)
    if len(add) > room:
        record.problems.append(
            f"A book can have at most {tags.MOST_TAGS_ON_A_BOOK:,} tags. {len(add) - room:,} were left out."
        )
    return add[:room]


def _is_empty(value: object) -> bool:
    return value in (None, "", [], (), {})
