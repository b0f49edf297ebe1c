"""Saves a file's rows in batches. Each is one transaction, so a killed import leaves every book whole."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from io import BytesIO
from pathlib import Path

from django.db import transaction

from library import sql, text
from library.errors import InvalidInput
from library.fields.images import as_cover
from library.importing.files.records import BookFile, Record
from library.importing.pairing import Pairing, pair, placed_records
from library.importing.planning import Batch, Planner, Rows
from library.importing.report import Report
from library.importing.two_way import ONE_WAY, TwoWay
from library.journal.catch_up import catch_up
from library.journal.draft import Draft
from library.journal.history import books_changed_by
from library.journal.readers import reader_in_force
from library.journal.writes import write
from library.lookup.open_library.works import cover_number
from library.models import Account, Change, Import, SourceId
from library.operations.books import store_cover
from library.operations.sources import remember

BOOKS_PER_BATCH = 1000
CHARACTERS_PER_BATCH = 8_000_000
CHARACTERS_PER_COVER = 80_000


def import_books(account: Account | None, book_file: BookFile, name: str) -> Report:
    """Imports the whole file as one change."""
    report = Report()
    for _ in import_batches(account, book_file, name, report):
        pass
    return report


def import_batches(
    account: Account | None,
    book_file: BookFile,
    name: str,
    report: Report,
    saving: Callable[[], AbstractContextManager[None]] = transaction.atomic,
    before_commit: Callable[[Batch], None] = lambda batch: None,
    two_way: TwoWay = ONE_WAY,
) -> Iterator[Batch]:
    """Imports the rows that `report` has not counted yet, as more of its change, and yields each batch once saved.

    `saving` makes each batch's transaction, and `before_commit` runs inside that.
    """
    change = Change.objects.filter(pk=report.change or 0).first()
    if not report.rows and _was_undone(change):
        change = report.change = None  # A fresh try, after the books of the last one were taken out.
    imported = Import.objects.filter(pk=report.import_id or 0).first()
    pairing = pair(book_file, reader_in_force(account), imported.source if imported else None)
    planner = Planner(book_file, pairing, two_way=two_way)
    if not imported:
        report.describe_source(planner.pairing)

    def save(rows: Rows, draft: Draft) -> Batch:
        if _was_undone(change):
            raise InvalidInput("The import was undone while it ran, so it has stopped.")
        batch = planner.plan(draft, rows)
        for book, cover in batch.covers.items():
            batch.assign(book, {"cover": store_cover(cover)})
        draft.create(list(batch.new_books.values()))
        for book, values in batch.edits.items():
            draft.edit(book, values)
        draft.change_source_ids({book: names for book, names in batch.gained_ids.items() if names}, batch.lost_ids)
        draft.removes_by_hand = two_way.is_sending
        draft.summary = f"Imported {text.shortened(name)}"
        return batch

    for rows, end in batches(book_file, planner.pairing, report.rows):
        load_covers([record for _, record in rows])
        catch_up()  # The transaction may hold the write lock from its start, so any long wait comes first.
        with saving():
            outcome = write(account, partial(save, rows), kind=Change.Kind.IMPORT, continuing=change)
            change, batch = outcome.change, outcome.result
            imported = imported or _new_import(planner.pairing, book_file, name)
            remember(imported, batch.versions)
            if batch.sorting.to_remember:
                imported.sorted_tags |= batch.sorting.to_remember
                imported.save(update_fields=["sorted_tags"])
            count_batch(planner, batch, end, report)
            report.change, report.import_id = change.pk if change else None, imported.pk
            missing = planner.missing() if end == book_file.rows else []
            Import.objects.filter(pk=imported.pk).update(change=change, missing=missing)
            before_commit(batch)
        yield batch
    if change:
        # Several batches may have changed, and so counted, the same book.
        books = len(books_changed_by(change.pk))
        with saving():
            Change.objects.filter(pk=change.pk).update(books=books)


def _was_undone(change: Change | None) -> bool:
    return change is not None and Change.objects.filter(undoes=change).exists()


def _new_import(pairing: Pairing, book_file: BookFile, name: str) -> Import:
    source = pairing.source
    source.kind = book_file.kind
    source.save()
    filled = {column.header for column in book_file.columns if column.filled}
    return Import.objects.create(
        source=source,
        name=name,
        format=book_file.format,
        # Options pass to any file with these columns, but the choice about shelves only to this source's.
        options={each: value for each, value in asdict(book_file.chosen).items() if value and each != "shelves"},
        has_private_shelves=pairing.shelves == "private",
        groups=book_file.headers_by_group,
        headers=book_file.headers,
        columns={
            field: [key for header, key in headers.items() if header in filled]
            for field, headers in book_file.headers_by_field.items()
        },
        layout=pairing.layout,
    )


def count_batch(planner: Planner, batch: Batch, end: int, report: Report) -> None:
    """Counts the rows before `end`, of which those that were not read are unchanged."""
    planner.note(batch)
    for record, outcome, events in batch.outcomes:
        report.count(record, outcome, events)
    report.groups = sorted({*report.groups, *batch.sorting.groups})
    report.unchanged += end - report.rows
    if end == planner.book_file.rows:
        report.note_missing(planner.missing())


def batches(book_file: BookFile, pairing: Pairing, start: int) -> Iterator[tuple[Rows, int]]:
    """Groups the rows that must be read, fewer at a time if they are large. Each group comes with where it ends."""
    wanted = ~pairing.is_settled
    wanted[:start] = False
    rows, size = Rows(), 0
    for place, record in placed_records(book_file, wanted):
        rows.append((place, record))
        size += _size(record)
        if len(rows) == BOOKS_PER_BATCH or size > CHARACTERS_PER_BATCH:
            yield rows, place + 1
            rows, size, start = [], 0, place + 1
    if start < book_file.rows:
        yield rows, book_file.rows


def _size(record: Record) -> int:
    """Estimates what a record weighs, in characters."""
    written = len(str((record.values, record.own_columns, record.problems)))
    if isinstance(record.picture, bytes):
        written += len(record.picture)
    return written + 100 * len(record.tags) + (CHARACTERS_PER_COVER if record.picture else 0)


def load_covers(records: list[Record]) -> None:
    """Gives records their covers, except where the book has its own. It is slow: call it outside the write lock."""
    if not (pictured := [record for record in records if record.picture and record.values]):
        return
    known = SourceId.objects.filter(name__in=sql.any_of(record.source_id for record in pictured))
    covered = {name for name, cover in known.values_list("name", "book__cover") if cover and not cover_number(cover)}
    for record in pictured:
        if record.picture and record.source_id not in covered:
            try:
                picture = record.picture() if callable(record.picture) else record.picture
                with picture.open("rb") if isinstance(picture, Path) else BytesIO(picture) as file:
                    record.cover = as_cover(file)
                continue
            except OSError as error:
                record.problems.append(f"The cover cannot be read: {error.strerror}. It was left out.")
            except InvalidInput as error:
                record.problems.append(f"The cover was left out. {error}")
        record.picture = None
