"""Getting books out, a batch at a time, so that memory does not grow with the catalogue."""

import csv
import io
import json
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from library import book_fields, sql
from library.formats.sources import booktags_csv
from library.index.snapshot import Snapshot
from library.journal.readers import PUBLIC, acting_as, attach_readings
from library.journal.reading import read
from library.models import Book, Cover, SourceId
from library.query.tree import Query
from library.search.matching import matching
from library.search.readings import mean_ratings
from library.transfer.importing.twins import first_source_ids, twin_ids

BOOKS_PER_BATCH = 500
Exported = dict[str, Any]


def export(query: Query, file_format: str, *, with_extra: bool = True) -> Iterator[str]:
    """Writes the matching books in pieces. The query is answered at once, so a failure comes before the first byte."""
    reader, ids = read(lambda snapshot: (snapshot.reader, matching(snapshot, query).ids))

    def load(batch: list[int]) -> list[Exported]:
        with acting_as(reader):  # A download goes on after its request has been answered.
            return read(partial(_with_all_source_ids, ids=batch, with_extra=with_extra))

    batches = (ids[i : i + BOOKS_PER_BATCH].tolist() for i in range(0, len(ids), BOOKS_PER_BATCH))
    return FORMATS[file_format](map(load, batches))


def exported(snapshot: Snapshot, ids: list[int], *, with_extra: bool = False) -> list[Exported]:
    """Gives books in the public JSON shape, in the order given, with the acting reader's readings.

    The public gets the mean rating and no other reading, and finds the fields that need signing in empty.
    `extra` is for editors, and is empty unless asked for.
    """
    tags = snapshot.tags_on(ids)  # First, since a write can spoil a read only until its last Redis call.
    rows = list(Book.objects.filter(id__in=sql.any_of(ids)))
    if snapshot.reader == PUBLIC:
        means = mean_ratings(ids)
        for row in rows:
            row.rating = means.get(row.id)
            row.assign({field.name: field.empty() for field in book_fields.HIDDEN_FROM_VISITORS})
    else:
        attach_readings(rows, snapshot.reader)
    books = {
        row.id: row.as_json() | {"rating": row.rating, "review": row.review, "read": list(row.read)} for row in rows
    }
    source_ids = first_source_ids(ids)
    return [
        {
            "id": book,
            **{name: books[book][name] for name in book_fields.NAMES},
            "isbn": books[book]["isbn"] or None,
            "extra": books[book]["extra"] if with_extra else {},
            "source_id": source_ids.get(book),
            "tags": tags[book],
        }
        for book in ids
        if book in books
    ]


def _with_all_source_ids(snapshot: Snapshot, ids: list[int], with_extra: bool) -> list[Exported]:
    """Gives books as a file holds them: with every source id, and a made-up one where an import would join two."""
    books, twins = exported(snapshot, ids, with_extra=with_extra), twin_ids(ids)
    by_id: dict[int, Exported] = {
        book["id"]: book | {"source_id": twins.get(book["id"], book["source_id"])} for book in books
    }
    for book, name in sorted(SourceId.objects.filter(book_id__in=sql.any_of(by_id)).values_list("book_id", "name")):
        if name != by_id[book]["source_id"]:
            by_id[book].setdefault("other_source_ids", []).append(name)
    return list(by_id.values())


def _with_covers(books: list[Exported]) -> Iterator[Exported]:
    covered = Book.objects.filter(id__in=sql.any_of(book["id"] for book in books)).exclude(cover="")
    digests = dict(covered.values_list("id", "cover"))
    covers = Cover.objects.in_bulk(digests.values())
    for book in books:
        cover = covers.get(digests.get(book["id"]))
        yield book | {"cover_base64": b64encode(cover.content).decode()} if cover and cover.content else book


def _json_lines(batches: Iterable[list[Exported]]) -> Iterator[str]:
    for books in batches:
        lines = "".join(json.dumps(book, ensure_ascii=False) + "\n" for book in _with_covers(books))
        # Legal in JSON, but many readers take them for the end of a line.
        yield lines.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").replace("\x85", r"\u0085")


def _csv(batches: Iterable[list[Exported]]) -> Iterator[str]:
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    yield "\ufeff" + ",".join(booktags_csv.COLUMNS) + "\r\n"
    for books in batches:
        written = io.StringIO()
        csv.writer(written).writerows(map(booktags_csv.row_of, books))
        yield written.getvalue()


FORMATS: dict[str, Callable[[Iterable[list[Exported]]], Iterator[str]]] = {"jsonl": _json_lines, "csv": _csv}
