"""The fields that a book's page lists, taken from the table of fields."""

from collections.abc import Iterable

from library.fields import FIELDS, PERSONAL
from library.fields.field import Field, Kind
from library.models import Book

# These have places of their own on a book's page.
_PLACED = ("title", "authors", "series", "series_number", "description", "subjects", "extra", *PERSONAL)
_BELOW_THE_HEADING = sorted((field for field in FIELDS if field.name not in _PLACED), key=lambda field: field.kind)


def facts(book: Book, is_signed_in: bool) -> list[tuple[Field, str]]:
    """Lists a book's short fields with their text. Empty ones are left out, but for dates."""
    found = []
    for field in _visible(_BELOW_THE_HEADING, is_signed_in):
        if field.kind is not Kind.TEXT and (value := getattr(book, field.name)) != field.empty():
            found.append((field, field.show(value)))
        elif field.kind is Kind.DATE:
            found.append((field, "Unknown"))
    return found


def long_texts(book: Book, is_signed_in: bool) -> list[tuple[Field, str]]:
    """Lists a book's fields of paragraphs that are filled in, by label."""
    texts = sorted((field for field in _BELOW_THE_HEADING if field.kind is Kind.TEXT), key=lambda field: field.label)
    return [(field, value) for field in _visible(texts, is_signed_in) if (value := getattr(book, field.name))]


def _visible(fields: Iterable[Field], is_signed_in: bool) -> list[Field]:
    return [field for field in fields if is_signed_in or not field.needs_sign_in]
