"""Getting books out, a batch at a time, so that memory does not grow with the catalogue."""

import csv
import io
import json
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from library import sql
from library.backups.made_up_ids import made_up_ids
from library.importing.formats import booktags, goodreads
from library.index.snapshot import Snapshot
from library.journal.readers import acting_as
from library.journal.reads import read
from library.models import Book, Cover, SourceId
from library.query.tree import Query
from library.search.matching import matching
from library.search.records import Exported, exported

BOOKS_PER_BATCH = 500


def export(query: Query, file_format: str, *, with_extra: bool = True) -> Iterator[str]:
    """Writes the matching books in pieces. The query is answered at once, so a failure comes before the first byte."""
    reader, ids = read(lambda snapshot: (snapshot.reader, matching(snapshot, query).ids))

    def load(batch: list[int]) -> list[Exported]:
        with acting_as(reader):  # A download goes on after its request has been answered.
            return read(partial(_with_all_source_ids, ids=batch, with_extra=with_extra))

    batches = (ids[i : i + BOOKS_PER_BATCH].tolist() for i in range(0, len(ids), BOOKS_PER_BATCH))
    return FORMATS[file_format](map(load, batches))


def _with_all_source_ids(snapshot: Snapshot, ids: list[int], with_extra: bool) -> list[Exported]:
    """Gives books as a file holds them: with every source id, and a made-up one where an import would join two."""
    books, made_up = exported(snapshot, ids, with_extra=with_extra), made_up_ids(ids)
    by_id: dict[int, Exported] = {
        book["id"]: book | {"source_id": made_up.get(book["id"], book["source_id"])} for book in books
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


def _csv(
    start: str, columns: Sequence[str], row_of: Callable[[Exported], list[object]], batches: Iterable[list[Exported]]
) -> Iterator[str]:
    yield start + ",".join(columns) + "\r\n"
    for books in batches:
        written = io.StringIO()
        csv.writer(written).writerows(map(row_of, books))
        yield written.getvalue()


FORMATS: dict[str, Callable[[Iterable[list[Exported]]], Iterator[str]]] = {
    "jsonl": _json_lines,
    # Without the byte order mark, Excel reads UTF-8 as the local code page. With it, BookWyrm misses the first column.
    "csv": partial(_csv, "\ufeff", booktags.COLUMNS, booktags.row_of),
    "goodreads": partial(_csv, "", goodreads.COLUMNS, goodreads.row_of),
}
