"""The books that a draft deletes: taking their rows out of SQL, and holding all they had until it is saved."""

import pickle
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.db.models import DateField, JSONField, QuerySet, TextField
from django.db.models.functions import Cast

from library import sql
from library.index.snapshot import Snapshot
from library.journal.draft_readings import UNREAD, OwnChange, flattened, own_changes
from library.models import Book, Reading, SourceId
from library.models.readings import VALUES, journal_name

_FIELDS = list(Book().as_json())


class Deleted(NamedTuple):
    """All that a deleted book had, which the journal keeps so that an undo can bring it back."""

    record: dict[str, Any]  # its fields, its readings under the journal's names, and its source ids
    tags: list[str]  # identities
    own: list[OwnChange]  # what its readers lose


class DraftDeletions(Mapping[int, Deleted]):
    """The books that a draft deletes, compressed since there can be a million. Add and read them lowest id first."""

    def __init__(self) -> None:
        self._books = array("q")
        self._batches: list[tuple[int, bytes]] = []  # each with its last book
        self._open: dict[int, tuple[Any, ...]] = {}

    def add(self, batch: dict[int, Deleted]) -> None:
        if not (books := sorted(batch)):
            return
        if self._books and books[0] <= self._books[-1]:
            raise ValueError("A draft deletes books in the order of their ids.")
        self._books.extend(books)
        self._open = {book: tuple(deleted) for book, deleted in batch.items()}
        self._batches.append((books[-1], zlib.compress(pickle.dumps(self._open), 1)))

    def __getitem__(self, book: int) -> Deleted:
        if book not in self._open and book in self:
            _, packed = self._batches[bisect_left(self._batches, (book,))]
            self._open = pickle.loads(zlib.decompress(packed))
        return Deleted._make(self._open[book])

    def __contains__(self, book: Any) -> bool:
        place = bisect_left(self._books, book)
        return place < len(self._books) and self._books[place] == book

    def __iter__(self) -> Iterator[int]:
        return iter(self._books)

    def __len__(self) -> int:
        return len(self._books)


def delete_rows(snapshot: Snapshot, books: list[int]) -> dict[int, Deleted]:
    """Deletes these books from SQL with their readings and source ids, and returns what each had."""
    tags, ids = snapshot.identities_on(books), sql.any_of(books)
    rows, readings = Book.objects.filter(id__in=ids), Reading.objects.filter(book_id__in=ids)
    source_ids = SourceId.objects.filter(book_id__in=ids)
    found = {book: Deleted(record, tags[book], []) for book, record in _values(rows, "id", _FIELDS)}
    for book, values in _values(readings, "book_id", ["reader", *VALUES, "tags"]):
        reader, values = values.pop("reader"), flattened(values)
        found[book].record.update({journal_name(name, reader): value for name, value in values.items() if value})
        found[book].own.extend(own_changes(reader, values, UNREAD))
    for deleted in found.values():
        deleted.record["source_ids"] = []
    for book, name in source_ids.order_by("id").values_list("book_id", "name"):
        found[book].record["source_ids"].append(name)
    for each in (readings, source_ids, rows):
        each.delete()
    return found


def _values(rows: QuerySet[Any], key: str, names: list[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Gives each row's key, with its values by name in the form that the journal stores."""
    fields = [rows.model._meta.get_field(name) for name in names]
    wanted = (Cast(field.name, TextField()) if isinstance(field, JSONField) else field.name for field in fields)
    if not (found := list(rows.values_list(key, *wanted))):
        return iter(())
    columns: list[Any] = list(zip(*found, strict=True))
    for place, field in enumerate(fields, 1):
        if isinstance(field, JSONField):
            columns[place] = sql.from_json(columns[place])
        elif isinstance(field, DateField):
            columns[place] = [day and day.isoformat() for day in columns[place]]
    return ((book, dict(zip(names, values, strict=True))) for book, *values in zip(*columns, strict=True))
