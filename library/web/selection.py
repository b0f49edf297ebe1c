"""The books that someone ticked or searched for, to act on together."""

from typing import Any

from django.http import HttpRequest

from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.operations.books import Selection
from library.search.matching import understand
from library.search.results import book_rows
from library.web.addresses import whole_number

BOOKS_SHOWN = 5


def selection_of(request: HttpRequest) -> Selection:
    if "book" in request.GET:
        return [whole_number(book) or 0 for book in request.GET.getlist("book")]
    if "q" not in request.GET:
        raise InvalidInput("Tick some books first.")
    return understand(request.GET["q"])


def first_few(books: BookSet) -> dict[str, Any]:
    """Gives the books that a preview names, and how many more there are."""
    return {"books": book_rows(books.first(BOOKS_SHOWN).tolist()), "more": max(0, len(books) - BOOKS_SHOWN)}
