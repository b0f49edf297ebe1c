from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import lru_cache
from typing import Any

from django.db import models
from django.db.models.base import ModelState

from library import fields, text
from library.errors import NotFound
from library.fields.field import Field, Kind
from library.text import phrases
from library.text.matching import name_key

LAST = b"\xff"  # Sorts after any UTF-8.
_STORED = (*fields.SHARED, "cover")
_DATES = [field.name for field in fields.FIELDS if field.kind is Kind.DATE]
# The columns that each sort by words goes by.
ORDERS = {
    term: tuple(dict.fromkeys([field.key_column, "title_key", "id"])) for term, field in fields.SORTED_BY_WORDS.items()
}


class Book(models.Model):
    """A book's record. Its tags are in Redis, and only library.journal saves it."""

    # One column for each row of library.fields that is not personal.
    title = models.TextField()
    authors = models.JSONField(default=list, blank=True)
    isbn = models.CharField("ISBN", max_length=13, blank=True)
    year = models.SmallIntegerField(null=True, blank=True)
    notes = models.TextField(blank=True)
    added = models.DateField("date added", null=True, blank=True, default=date.today)
    series = models.TextField(blank=True)
    series_number = models.FloatField(null=True, blank=True)
    publisher = models.TextField(blank=True)
    language = models.TextField(blank=True)
    pages = models.IntegerField(null=True, blank=True)
    description = models.TextField(blank=True)
    subjects = models.JSONField(default=list, blank=True)
    extra = models.JSONField(default=dict, blank=True)
    cover = models.CharField(max_length=64, blank=True, editable=False)  # a Cover's digest, which may be yet to fetch

    # No columns: one reader's values, once library.journal.readers has attached them.
    rating: float | None = None
    review = ""
    private_note = ""
    read: Sequence[str] = ()

    # Derived from the fields above, as are the columns added below the class. Bytes sort alike in every locale.
    title_key = models.BinaryField()
    author_key = models.BinaryField()
    name_key = models.BigIntegerField(editable=False, db_index=True)
    title_words = models.TextField(editable=False)
    author_words = models.TextField(editable=False)
    # The catalogue's revision when this row was last saved.
    revision = models.BigIntegerField(editable=False, db_index=True)

    class Meta:
        indexes = [
            *(models.Index(fields=list(columns), name=f"book_by_{term}") for term, columns in ORDERS.items()),
            models.Index(fields=["isbn"], name="book_by_isbn"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/books/{self.pk}/"

    @classmethod
    def of(cls, values: dict[str, Any]) -> "Book":
        """Makes a book from its fields' own values or JSON's, in a third of the time that `Book(**values)` takes."""
        book = cls.__new__(cls)  # As unpickling does.
        vars(book).update(_BLANK, _state=ModelState())
        for name, default in _FRESH_DEFAULTS.items():
            if name not in values:
                setattr(book, name, default())
        book.assign(values)
        return book

    def derive_keys(self) -> None:
        """Fills the columns that books are matched, sorted and searched by."""
        self.name_key = name_key(self.title, self.authors)
        for field in fields.SORTED_BY_WORDS.values():
            setattr(self, field.key_column, _sort_key(field, getattr(self, field.name), self.language))
        for field in fields.SEARCHED_BY_WORDS.values():
            value = getattr(self, field.name)
            setattr(self, field.words_column, phrases.index_forms(value) if value else "")

    def as_json(self) -> dict[str, Any]:
        """Gives the fields that are not derived, as JSON values."""
        values = {name: getattr(self, name) for name in _STORED}
        for name in _DATES:
            values[name] = values[name] and values[name].isoformat()
        return values

    def assign(self, values: dict[str, Any]) -> None:
        """Sets the fields that are given, from their own values or JSON's. The others stay as they are."""
        for name, value in values.items():
            setattr(self, name, date.fromisoformat(str(value)) if name in _DATES and value else value)


def _add_derived_columns() -> list[str]:
    """Gives Book the word and sort columns that the table of fields calls for, and returns their names.

    They are NULL in the rows that a migration finds, until library.search.word_index fills them.
    """
    wanted: dict[str, Any] = {field.words_column: models.TextField for field in fields.SEARCHED_BY_WORDS.values()}
    wanted |= {field.key_column: models.BinaryField for field in fields.SORTED_BY_WORDS.values()}
    missing = [name for name in wanted if not hasattr(Book, name)]
    for name in missing:
        wanted[name](null=True, editable=False).contribute_to_class(Book, name)
    return missing


ADDED_COLUMNS = _add_derived_columns()
_BLANK = {column.attname: column.get_default() for column in Book._meta.fields}
_FRESH_DEFAULTS = {
    column.attname: column.default for column in Book._meta.fields if column.has_default() and callable(column.default)
}


def _sort_key(field: Field, value: str | list[str], language: str) -> bytes:
    if not value:
        return LAST
    if isinstance(value, list):
        return _filed_item(field.sort_as, value[0][: text.LONGEST_LINE], language)
    return _filed(field.sort_as, value[: text.LONGEST_LINE], language)


def _filed(sort_as: Callable[[str, str], str], line: str, language: str) -> bytes:
    return text.sort_key(sort_as(line, language))


_filed_item = lru_cache(maxsize=16_384)(_filed)  # Authors recur throughout an import.


class SourceId(models.Model):
    """What another app calls a book, such as gutenberg:84. A book has one from a source, or one for each copy."""

    # Our own sources: see library.importing.demo and library.backups.made_up_ids.
    DEMO = "demo"
    OWN_EXPORT = "booktags"
    # Not a source: the ISBN of a book that was merged into this one.
    ISBN = "isbn"
    # These number each person's copy, where others number the book.
    PER_COPY = frozenset({"librarything", "calibre"})

    name = models.CharField(max_length=255, unique=True)
    book = models.ForeignKey(Book, on_delete=models.DO_NOTHING, related_name="source_ids")

    def __str__(self) -> str:
        return self.name

    @classmethod
    def of_isbn(cls, isbn: str) -> str:
        return f"{cls.ISBN}:{isbn}"

    @classmethod
    def lasting(cls, names: Iterable[str]) -> list[str]:
        """The ids that outlast a merge. Removing the demo must not take a book of your own with it."""
        return [name for name in names if not name.startswith(f"{cls.DEMO}:")]


def with_isbn(isbn: str) -> models.QuerySet[Book]:
    """The books that have the ISBN, or that a book with it was merged into."""
    merged = SourceId.objects.filter(name=SourceId.of_isbn(isbn)).values("book_id")
    return Book.objects.filter(id__in=Book.objects.filter(isbn=isbn).values("id").union(merged))


def get_book(book_id: int) -> Book:
    # The ORM takes longer to list this many columns than SQL takes to read them.
    found = Book.objects.raw("SELECT * FROM library_book WHERE id = %s", [book_id]) if abs(book_id) < 2**63 else ()
    if not found:
        raise NotFound("There is no such book. It may have been deleted.")
    return found[0]


class Cover(models.Model):
    """A small image, named by its content. Books refer to it by that name, and so do old journal entries.

    One from Open Library is named by its number there. It has no row until it is first shown, and an empty one if
    Open Library turned out not to have it.
    """

    digest = models.CharField(max_length=64, primary_key=True)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.digest
