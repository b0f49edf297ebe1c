"""What a book's page lists besides its tags: its fields, and its neighbours in its series."""

from collections.abc import Iterable
from typing import NamedTuple

from library import sql
from library.fields import FIELDS, PERSONAL
from library.fields.field import Field, Kind
from library.index.snapshot import Snapshot
from library.models import Book
from library.search.field_facets import books_in_series
from library.search.results import BookRow, book_rows
from library.text.tags import split_status

SERIES_BOOKS_SHOWN = 7
# These have places of their own on a book's page.
_PLACED = ("title", "authors", "series", "series_number", "description", "subjects", "extra", *PERSONAL)
_BELOW_THE_HEADING = sorted((field for field in FIELDS if field.name not in _PLACED), key=lambda field: field.kind)


def facts(book: Book, is_signed_in: bool) -> list[tuple[Field, str]]:
    """Lists a book's short fields with their text. Empty ones are left out, but an empty date shows as Unknown."""
    found = []
    for field in _visible(_BELOW_THE_HEADING, is_signed_in):
        if field.kind is not Kind.TEXT and (value := getattr(book, field.name)) != field.empty():
            found.append((field, field.show(value)))
        elif field.kind is Kind.DATE:
            found.append((field, "Unknown"))
    return found


def long_texts(book: Book, is_signed_in: bool) -> list[tuple[Field, str]]:
    """Lists a book's long text fields that are filled in, in order of label."""
    texts = sorted((field for field in _BELOW_THE_HEADING if field.kind is Kind.TEXT), key=lambda field: field.label)
    return [(field, value) for field in _visible(texts, is_signed_in) if (value := getattr(book, field.name))]


def _visible(fields: Iterable[Field], is_signed_in: bool) -> list[Field]:
    return [field for field in fields if is_signed_in or not field.needs_sign_in]


class Series(NamedTuple):
    size: int
    nearby: list[tuple[BookRow, str | None]]  # in order, each with the reader's status


def series_around(snapshot: Snapshot, book: Book) -> Series | None:
    """The whole of a short series, or the part of a long one around this book. None if it has no other book."""
    if not book.series:
        return None
    subquery, parameters = sql.subquery(books_in_series(snapshot, book.series).tolist())
    order = "series_number NULLS LAST, year NULLS LAST, title_key, id"
    ids = [
        row[0] for row in sql.rows(f"SELECT id FROM library_book WHERE id IN ({subquery}) ORDER BY {order}", parameters)
    ]
    if len(ids) < 2 or book.id not in ids:
        return None
    start = max(0, min(ids.index(book.id) - SERIES_BOOKS_SHOWN // 2, len(ids) - SERIES_BOOKS_SHOWN))
    nearby = ids[start : start + SERIES_BOOKS_SHOWN]
    tags = snapshot.tags_on(nearby)
    return Series(len(ids), [(other, split_status(tags[other.id])[1]) for other in book_rows(nearby)])
