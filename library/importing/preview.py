"""What an import would do. It plans each batch as the importer does, and saves nothing."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from library.importing import importer
from library.importing.files.records import BookFile, Record
from library.importing.importer import Batch
from library.importing.report import Report
from library.importing.same_book import Seen, candidates
from library.importing.sources import Source
from library.index.snapshot import Snapshot
from library.journal.draft import Draft
from library.journal.readers import acting_as, reader_of
from library.journal.reads import read
from library.models import Account
from library.operations.own_edits import OwnEdits
from library.operations.signatures import Signature

# Far above any real id, for the books that would be new.
FIRST_PLANNED_ID = 2**40


def preview_batches(account: Account | None, book_file: BookFile, report: Report) -> Iterator[Batch]:
    """Yields each batch once it is planned and counted in `report`."""
    source, edits, seen = Source.of(book_file), OwnEdits(), Seen()
    # An unnamed database is a temporary file, which keeps a million planned books out of memory.
    with closing(sqlite3.connect("")) as database:
        planned = PlannedBooks(database)

        def plan(records: list[Record], met: set[int], snapshot: Snapshot) -> Batch:
            def find(wanted: list[Signature], edits: OwnEdits) -> list[Signature]:
                known = planned.candidates(wanted, edits)
                met.update(
                    signature.book
                    for signature in known
                    if signature.book < FIRST_PLANNED_ID and not signature.is_deleted
                )
                return known

            draft = Draft(snapshot)
            # Finding the books is slow. A second try asks Redis for them at once, before the next write can come.
            draft.load_tags(met)
            draft.highest_book = FIRST_PLANNED_ID + report.new
            return importer.plan_batch(draft, records, source, edits, seen, find)

        for records in importer.batches(book_file.records()):
            with acting_as(reader_of(account)):  # Not across the yield, where a worker turns to other jobs.
                batch = read(partial(plan, records, set()))
            planned.remember(batch)
            importer.count_batch(batch, report, seen)
            yield batch


class PlannedBooks:
    """What earlier batches would have saved, as far as it decides which rows are one book."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        database.executescript("""
            CREATE TABLE book (id INTEGER PRIMARY KEY, isbn, name_key, details);
            CREATE TABLE known_by (key, book, PRIMARY KEY (key, book)) WITHOUT ROWID""")

    def remember(self, batch: Batch) -> None:
        books = batch.signatures.values()
        rows = [
            (b.book, b.isbn, b.name_key, json.dumps([b.source_ids, b.checksums, b.title, b.authors])) for b in books
        ]
        self.database.executemany("REPLACE INTO book VALUES (?, ?, ?, ?)", rows)
        self.database.executemany("REPLACE INTO known_by VALUES (?, ?)", [(k, b.book) for b in books for k in b.keys])

    def candidates(self, wanted: list[Signature], edits: OwnEdits) -> list[Signature]:
        found = {signature.book: signature for signature in candidates(wanted, edits)}
        rows = self.database.execute(
            "SELECT * FROM book WHERE id IN (SELECT book FROM known_by WHERE key IN (SELECT value FROM json_each(?)))",
            [json.dumps([key for signature in wanted for key in signature.keys])],
        )
        for book, isbn, name_key, details in rows:
            signature = found.setdefault(book, Signature(isbn, name_key, book=book))
            signature.isbn, signature.name_key = isbn, name_key
            signature.source_ids, checksums, title, authors = json.loads(details)
            signature.checksums, signature.title = checksums | signature.checksums, signature.title or title
            signature.authors = signature.authors or authors
        return list(found.values())
