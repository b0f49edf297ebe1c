"""Books in the JSON shape that the API and exports give."""

from typing import Any

from library import fields, sql
from library.index.snapshot import Snapshot
from library.journal.readers import PUBLIC, attach_readings
from library.models import Book, SourceId
from library.search.readings import mean_ratings

Exported = dict[str, Any]

_PERSONAL = [(field.name, field.empty) for field in fields.FIELDS if field.is_personal]


def exported(snapshot: Snapshot, ids: list[int], *, with_extra: bool = False) -> list[Exported]:
    """Gives books in the public JSON shape, in the order given, with the acting reader's readings.

    The public gets the mean rating and no other reading, and finds the fields that need signing in empty.
    `extra` is for editors, and is empty unless asked for.
    """
    tags = snapshot.tags_on(ids)  # First, since a write can spoil a read only until its last Redis call.
    rows = list(Book.objects.filter(id__in=sql.any_of(ids)))
    if snapshot.reader == PUBLIC:
        means = mean_ratings(ids)
        for row in rows:
            row.rating = means.get(row.id)
            row.assign({field.name: field.empty() for field in fields.HIDDEN_FROM_VISITORS})
    else:
        attach_readings(rows, snapshot.reader)
    books = {row.id: row.as_json() | {name: getattr(row, name) or empty() for name, empty in _PERSONAL} for row in rows}
    source_ids = first_source_ids(ids)
    return [
        {
            "id": book,
            **{name: books[book][name] for name in fields.NAMES},
            "isbn": books[book]["isbn"] or None,
            "extra": books[book]["extra"] if with_extra else {},
            "source_id": source_ids.get(book),
            "tags": tags[book],
        }
        for book in ids
        if book in books
    ]


def first_source_ids(books: list[int]) -> dict[int, str]:
    """The oldest source id of each book that has one, passing over those that stand for an ISBN."""
    ids = SourceId.objects.filter(book_id__in=sql.any_of(books)).exclude(name__startswith=SourceId.of_isbn(""))
    return dict(ids.order_by("-id").values_list("book_id", "name"))
