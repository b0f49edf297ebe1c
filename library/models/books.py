import hashlib
from collections.abc import Iterable
from datetime import date
from typing import Any

from django.db import models

from library import book_fields, text
from library.errors import NotFound

LAST = b"\xff"  # Sorts after any UTF-8.


def name_key(title: str, authors: Iterable[str]) -> int:
    """Equal for the same title and authors, ignoring case and spacing."""
    title_part, *author_parts = (text.caseless(name).replace(" ", "") for name in (title, *authors))
    joined = "\n".join([title_part, *sorted(author_parts)])
    return int.from_bytes(hashlib.blake2b(joined.encode(), digest_size=8).digest(), signed=True)


class Book(models.Model):
    """A book's record. Its tags are in Redis, and only library.journal saves it."""

    title = models.TextField()
    authors = models.JSONField(default=list, blank=True)
    isbn = models.CharField("ISBN", max_length=13, blank=True)
    year = models.SmallIntegerField(null=True, blank=True)
    rating = models.FloatField(null=True, blank=True)
    notes = models.TextField(blank=True)
    added = models.DateField("date added", null=True, blank=True, default=date.today)
    # The reading status that an import last gave, as a tag's identity, so that a newer one can replace it.
    status = models.TextField(blank=True, editable=False)

    # Derived from the fields above. Bytes sort alike in every database and locale.
    title_key = models.BinaryField()
    author_key = models.BinaryField()
    name_key = models.BigIntegerField(editable=False, db_index=True)
    title_words = models.TextField(editable=False)
    author_words = models.TextField(editable=False)
    # The catalogue's revision when this row was last saved.
    revision = models.BigIntegerField(editable=False, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["title_key", "id"], name="book_by_title"),
            models.Index(fields=["author_key", "title_key", "id"], name="book_by_author"),
            models.Index(fields=["isbn"], name="book_by_isbn"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/books/{self.pk}/"

    def derive_keys(self) -> None:
        self.title_key = text.sort_key(self.title)
        self.author_key = text.sort_key(text.surname_first(self.authors[0])) if self.authors else LAST
        self.name_key = name_key(self.title, self.authors)
        self.title_words = " ".join(text.words(self.title))
        self.author_words = " ".join(filter(None, (" ".join(text.words(name)) for name in self.authors)))

    def values(self) -> dict[str, Any]:
        """The fields that are not derived, as JSON values."""
        values = {name: getattr(self, name) for name in (*book_fields.NAMES, "status")}
        return values | {"added": self.added and self.added.isoformat()}

    def assign(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            setattr(self, name, date.fromisoformat(str(value)) if name == "added" and value else value)


class SourceId(models.Model):
    """What another app calls a book, such as gutenberg:84. A book has at most one from each source."""

    # Our own sources: see library.transfer.demo and library.transfer.importing.twins.
    DEMO = "demo"
    TWIN = "booktags"

    name = models.CharField(max_length=255, unique=True)
    book = models.ForeignKey(Book, on_delete=models.DO_NOTHING, related_name="source_ids")

    def __str__(self) -> str:
        return self.name


def get_book(book_id: int) -> Book:
    try:
        return Book.objects.get(pk=book_id)
    except Book.DoesNotExist:
        raise NotFound("There is no such book. It may have been deleted.") from None
