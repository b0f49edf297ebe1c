"""The warning on every page that asks before books are deleted."""

from typing import Any

from django import template

from library.admin.book_list import chosen_books
from library.books.views import others_readings
from library.journal.reading import read
from library.models import Book
from library.operations.books import Selection, selected

register = template.Library()

register.filter("chosen_in_admin", chosen_books)


@register.inclusion_tag("books/readings_lost.html")
def readings_lost(books: Book | Selection) -> dict[str, Any]:
    selection = [books.id] if isinstance(books, Book) else books
    return {"lost": read(lambda snapshot: others_readings(selected(snapshot, selection), snapshot.reader))}
