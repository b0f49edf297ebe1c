"""Whose readings a read shows and a write changes.

A *reading* is one person's status, rating, review and days read for one book. A *reader* is the token that stands for
that person in SQL and Redis, which outlasts a change of username.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from library import sql
from library.models import Account, Book, Catalogue, Reading
from library.models.journal import new_token

PUBLIC = ""  # a visitor who is not signed in, and has no readings
# None, as on the command line, means the owner. Every request sets it.
acting_reader: ContextVar[str | None] = ContextVar("acting_reader", default=None)
# An account's name comes last, and so replaces that of an owner who has none.
_NAMES = """SELECT owner_reader, 'The owner', 0 FROM library_catalogue
    UNION ALL SELECT reader, username, 1 FROM library_account ORDER BY 3"""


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


def reader_in_force(account: Account | None) -> str:
    """Like `reader_of`, but never None: with nobody acting, it gives the owner's reader."""
    return reader_of(account) or Catalogue.objects.get().owner_reader


def attach_readings(books: Iterable[Book], reader: str) -> None:
    """Gives books the reader's rating, review and dates read."""
    by_id = {book.id: book for book in books}
    for reading in Reading.objects.filter(reader=reader, book_id__in=sql.any_of(by_id)):
        reading.attach_to(by_id[reading.book_id])


def reader_names() -> dict[str, str]:
    """The name of each reader whose readings are shown. That of a deleted account is not among them."""
    return {reader: name for reader, name, _ in sql.rows(_NAMES)}


def expire_cached_pages(update_fields: frozenset[str] | None = None, **_: Any) -> None:
    """Makes all cached pages stale when an account is added, renamed or deleted, which no journal entry records."""
    if update_fields is None or "username" in update_fields:
        Catalogue.objects.update(links_stamp=new_token())
