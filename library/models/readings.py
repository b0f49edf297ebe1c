from typing import Any

from django.db import models

from library import fields
from library.models.books import Book
from library.text.tags import PRIVATE

# What a reading holds, and what the journal records of it.
VALUES = (*fields.PERSONAL, "status")


class Reading(models.Model):
    """One reader's status, rating, review, dates, and private note and tags for a book. Only the journal saves it."""

    book = models.ForeignKey(Book, on_delete=models.DO_NOTHING, related_name="readings")
    # An account's `reader`. It is no foreign key, since the owner can have readings before having an account.
    reader = models.CharField(max_length=24)
    status = models.CharField(max_length=20, blank=True)  # Searches ask Redis, which has it too.
    rating = models.FloatField(null=True, blank=True)
    review = models.TextField(blank=True)
    read = models.JSONField(default=list, blank=True)  # the days finished, as YYYY-MM-DD, oldest first
    private_note = models.TextField(blank=True)
    tags = models.JSONField(default=list, blank=True)  # the private ones, as spelled. Reads ask Redis.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reader", "book"], name="one_reading_a_reader_and_book")]

    def __str__(self) -> str:
        return f"a reading of book {self.book_id}"

    def attach_to(self, book: Book) -> None:
        """Gives the book this rating, review and dates read, as if they were fields of its own."""
        book.assign({name: getattr(self, name) for name in fields.PERSONAL})

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in VALUES}


def journal_name(name: str, reader: str) -> str:
    """What the journal calls one value of a reading, among the book's own fields: "rating@4f2a…".

    Each private tag is a value of its own, named by its identity, so that undoing one leaves the others.
    """
    return f"{name}@{reader}"


def split_name(name: str) -> tuple[str, str]:
    """The value's own name and its reader, who is nobody for a field of the book."""
    own, at, reader = name.rpartition("@")  # A private tag may have an @ too.
    return (own, reader) if at else (name, "")


def is_private(name: str) -> bool:
    """Whether only its reader may know of the value that has this own name."""
    return name.startswith(PRIVATE) or (name in fields.BY_NAME and fields.BY_NAME[name].is_private)
