"""The buttons that set a status or stars, and the words for a reading."""

from datetime import date
from functools import lru_cache
from math import ceil

from django import template
from django.utils.safestring import SafeString

from library.fields.spellings import plain_text
from library.models import Book
from library.search.results import BookRow

register = template.Library()

LABELS = {
    "to-read": "To read",
    "currently-reading": "Reading",
    "read": "Read",
    "did-not-finish": "Gave up",
    "paused": "Paused",
}


@register.filter
def marks(book: Book | BookRow, status: str | None) -> SafeString:
    """A book's buttons, which send the page's one form, books/marks_form.html. A list has 500, so no template loops."""
    return SafeString(_marks(status, book.rating).replace("#", str(book.id)))


@lru_cache(maxsize=256)
def _marks(status: str | None, rating: float | None) -> str:
    """The buttons, with # for the book's id."""
    statuses = "".join(_button(name, "true" if name == status else "false", label) for name, label in LABELS.items())
    stars = "".join(_star(number, rating or 0) for number in range(1, 6))
    exact = f"<span>{rating:g}</span>" if rating and rating % 1 else ""
    return (
        f'<div class="marks"><div class="statuses" id="status-#" role="group" aria-label="Your status">{statuses}</div>'
        f'<div class="stars" id="stars-#" role="group" aria-label="Your rating">{stars}{exact}</div></div>'
    )


def _star(number: int, rating: float) -> str:
    pressed = "true" if number == rating else "mixed" if number == ceil(rating) else "false"
    return _button(str(number), pressed, "★", f' aria-label="{number} star{"s" * (number > 1)}"')


def _button(mark: str, pressed: str, label: str, more: str = "") -> str:
    action = "clear" if pressed == "true" else "set"
    return f'<button form="marks" name="{action}" value="#:{mark}" aria-pressed="{pressed}"{more}>{label}</button>'


@register.filter
def status_label(status: str) -> str:
    return LABELS[status]


@register.filter
def days_text(days: list[str]) -> str:
    return ", ".join(plain_text(date.fromisoformat(day)) for day in days)
