"""What templates take from the table of fields."""

from collections.abc import Iterable

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import get_text_list

from library.fields import FIELDS, PERSONAL, SEARCHED
from library.fields.field import Field, Kind
from library.models import Book
from library.query.tree import TERM_NAMES

register = template.Library()

# These have places of their own on a book's page.
_PLACED = ("title", "authors", "series", "series_number", "description", "subjects", "extra", *PERSONAL)
_BELOW_THE_HEADING = sorted((field for field in FIELDS if field.name not in _PLACED), key=lambda field: field.kind)


@register.filter
def facts(book: Book, is_signed_in: bool) -> list[tuple[Field, str]]:
    """Lists a book's short fields with their text. Empty ones are left out, but for dates."""
    found = []
    for field in _visible(_BELOW_THE_HEADING, is_signed_in):
        if field.kind is not Kind.TEXT and (value := getattr(book, field.name)) != field.empty():
            found.append((field, field.show(value)))
        elif field.kind is Kind.DATE:
            found.append((field, "Unknown"))
    return found


@register.filter
def long_texts(book: Book, is_signed_in: bool) -> list[tuple[Field, str]]:
    """Lists a book's fields of paragraphs that are filled in, by label."""
    texts = sorted((field for field in _BELOW_THE_HEADING if field.kind is Kind.TEXT), key=lambda field: field.label)
    return [(field, value) for field in _visible(texts, is_signed_in) if (value := getattr(book, field.name))]


@register.filter
def columns(book: Book) -> list[tuple[str, str]]:
    """Lists a book's other columns. In a template, `extra.items` would find a column called "items"."""
    return sorted(book.extra.items())


@register.simple_tag
def terms_other_than_tag() -> str:
    return "|".join(name for name in TERM_NAMES if name != "tag")


@register.simple_tag
def other_text_terms(shown: str, is_signed_in: bool) -> SafeString:
    """Names the terms that take text, but for the one that the help shows."""
    kinds = {field.term: field.kind for field in _visible(SEARCHED.values(), is_signed_in)}
    return _as_code(
        [f"{term}:" for term, kind in kinds.items() if term != shown and (kind.has_words or kind is Kind.ISBN)]
    )


@register.simple_tag
def other_range_terms(shown: str) -> SafeString:
    """Gives an example of each term that takes a number, but for the one that the help shows."""
    fields = [field for term, field in SEARCHED.items() if field.kind.is_number and term != shown]
    return _as_code([field.search.split()[0] for field in fields])


def _visible(fields: Iterable[Field], is_signed_in: bool) -> list[Field]:
    return [field for field in fields if is_signed_in or not field.needs_sign_in]


def _as_code(examples: list[str]) -> SafeString:
    return SafeString(get_text_list([format_html("<code>{}</code>", example) for example in examples], "and"))
