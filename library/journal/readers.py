"""Whose readings a read shows and a write changes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from library import sql
from library.models import Account, Book, Reading

PUBLIC = ""  # a visitor who is not signed in, and has no readings

# None, as on the command line, means the owner. Every request sets it.
acting_reader: ContextVar[str | None] = ContextVar("acting_reader", default=None)


@contextmanager
def acting_as(reader: str | None) -> Iterator[None]:
    token = acting_reader.set(reader)
    try:
        yield
    finally:
        acting_reader.reset(token)


def reader_of(account: Account | None) -> str | None:
    """The account's reader, or with no account whoever is acting already."""
    return account.reader if account else acting_reader.get()


def attach_readings(books: Iterable[Book], reader: str) -> None:
    """Gives books the reader's rating, review and dates read."""
    by_id = {book.id: book for book in books}
    for reading in Reading.objects.filter(reader=reader, book_id__in=sql.any_of(by_id)):
        reading.attach_to(by_id[reading.book_id])
