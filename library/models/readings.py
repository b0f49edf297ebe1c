import re
from typing import Any

from django.db import models

from library import fields
from library.models.books import Book

# What a reading holds, and what the journal records of it.
VALUES = (*fields.PERSONAL, "status", "last_imported")
# The source of an imported status from the first release, which did not note it.
UNKNOWN_SOURCE = "?"


class Reading(models.Model):
    """One reader's status, rating, review and dates for one book. Only library.journal saves it."""

    book = models.ForeignKey(Book, on_delete=models.DO_NOTHING, related_name="readings")
    # An account's `reader`. It is no foreign key, since the owner can have readings before having an account.
    reader = models.CharField(max_length=24)
    status = models.CharField(max_length=20, blank=True)  # Searches ask Redis, which has it too.
    rating = models.FloatField(null=True, blank=True)
    review = models.TextField(blank=True)
    read = models.JSONField(default=list, blank=True)  # the days finished, as YYYY-MM-DD, oldest first
    # What each source last gave, and which rows came here: see sources and row_matches in library.importing.
    last_imported = models.TextField(blank=True)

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
    """What the journal calls one value of a reading, among the book's own fields: "rating@4f2a…"."""
    return f"{name}@{reader}"


def split_name(name: str) -> tuple[str, str]:
    """The value's own name and its reader, who is nobody for a field of the book."""
    own, _, reader = name.partition("@")
    return own, reader


def merged_source(source: str, book: int) -> str:
    """What `last_imported` calls a source when its row is that of a book that was merged away."""
    return f"{source}~{book}"


def before_merging(source: str) -> str:
    return source.partition("~")[0]


def memory_after_merge(kept: str, other: str, other_book: int) -> str:
    """Joins the `last_imported` of two readings. One file may have a row for each book, so each keeps its own lines."""
    lines = kept.splitlines()
    for line in other.splitlines():
        source = re.split("[ :]", line)[0]
        if source != "row":
            lines.append(line if "~" in source else merged_source(source, other_book) + line.removeprefix(source))
    return "\n".join(lines)
