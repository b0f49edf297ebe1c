"""The books that a draft deletes."""

import pickle
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from library import book_fields, sql
from library.book_fields.field import Kind
from library.index.snapshot import Snapshot
from library.models import Book, Reading, SourceId
from library.models.readings import VALUES, journal_name

_FIELDS = list(Book().as_json())
_DATES = [field.name for field in book_fields.FIELDS if field.kind is Kind.DATE and field.name in _FIELDS]


class Deleted(NamedTuple):
    """All that a book had."""

    record: dict[str, Any]  # its fields, its readings under the journal's names, and its source ids
    tags: list[str]  # identities
    readers: list[str]  # those who had given it a status


class DraftDeletions(Mapping[int, Deleted]):
    """Keeps each batch compressed, since there can be a million books. Look them up in the order of deleting."""

    def __init__(self) -> None:
        self._packed: dict[int, bytes] = {}  # each book's batch
        self._open: dict[int, tuple[Any, ...]] = {}

    def delete(self, snapshot: Snapshot, books: list[int]) -> list[list[str]]:
        """Deletes the rows of one batch of books, and returns the tags that each had."""
        tags, ids = snapshot.identities_on(books), sql.any_of(books)
        rows, readings = Book.objects.filter(id__in=ids), Reading.objects.filter(book_id__in=ids)
        source_ids = SourceId.objects.filter(book_id__in=ids)
        records = {record.pop("id"): record for record in rows.values("id", *_FIELDS)}
        readers: dict[int, list[str]] = {book: [] for book in records}
        for book, reader, *values in readings.values_list("book_id", "reader", *VALUES):
            records[book] |= {journal_name(name, reader): v for name, v in zip(VALUES, values, strict=True) if v}
            if journal_name("status", reader) in records[book]:
                readers[book].append(reader)
        for record in records.values():
            record["source_ids"] = []
            for name in _DATES:
                record[name] = record[name] and record[name].isoformat()
        for book, name in source_ids.order_by("id").values_list("book_id", "name"):
            records[book]["source_ids"].append(name)
        for each in (readings, source_ids, rows):
            each.delete()
        self._open = {book: (record, tags[book], readers[book]) for book, record in records.items()}
        self._packed |= dict.fromkeys(filter(records.__contains__, books), zlib.compress(pickle.dumps(self._open), 1))
        return [tags[book] for book in records]

    def __getitem__(self, book: int) -> Deleted:
        if book not in self._open:
            self._open = pickle.loads(zlib.decompress(self._packed[book]))
        return Deleted._make(self._open[book])

    def __contains__(self, book: object) -> bool:
        return book in self._packed

    def __iter__(self) -> Iterator[int]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)
