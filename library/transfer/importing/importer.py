"""Saves a file's records in batches. Each is one transaction, so a killed import leaves every book whole."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial

from django.db import transaction

from library import sql, text
from library.errors import InvalidInput
from library.formats.records import BookFile, Record
from library.journal.catch_up import catch_up
from library.journal.draft import Draft
from library.journal.history import books_changed_by
from library.journal.readers import attach_readings
from library.journal.writing import write
from library.models import Account, Book, Change
from library.transfer.importing import merging
from library.transfer.importing.own_edits import OwnEdits
from library.transfer.importing.report import Report
from library.transfer.importing.same_book import Matcher, Signature, candidates

BOOKS_PER_BATCH = 1000
CHARACTERS_PER_BATCH = 8_000_000


@dataclass
class Batch:
    """What a batch of records comes to."""

    outcomes: list[tuple[Record, str]] = field(default_factory=list)
    signatures: dict[int, Signature] = field(default_factory=dict)
    new_books: dict[int, Book] = field(default_factory=dict)
    edits: dict[Book, dict[str, object]] = field(default_factory=dict)
    source_ids: dict[int, list[str]] = field(default_factory=dict)


def import_books(account: Account | None, book_file: BookFile, name: str) -> Report:
    """Imports the whole file as one change."""
    report = Report()
    for _ in import_batches(account, book_file, name, report, set()):
        pass
    return report


def import_batches(
    account: Account | None,
    book_file: BookFile,
    name: str,
    report: Report,
    seen: set[int],
    saving: Callable[[], AbstractContextManager[None]] = transaction.atomic,
    before_commit: Callable[[Batch], None] = lambda batch: None,
) -> Iterator[Batch]:
    """Imports the rows that `report` has not counted yet, as more of its change, and yields each batch once saved.

    It keeps `report` and `seen`, the books of the rows so far, up to date. `saving` makes each batch's transaction,
    and `before_commit` runs inside that.
    """
    edits, to_skip = OwnEdits(), report.rows
    change = Change.objects.filter(pk=report.change or 0).first()
    if not to_skip and _was_undone(change):
        change = report.change = None  # A fresh try, after the books of the last one were taken out.

    def save(records: list[Record], draft: Draft) -> Batch:
        if _was_undone(change):
            raise InvalidInput("The import was undone while it ran, so it has stopped.")
        batch = plan_batch(draft, records, edits, seen)
        draft.create(list(batch.new_books.values()))
        for book, values in batch.edits.items():
            draft.edit(book, values)
        draft.change_source_ids(batch.source_ids)
        draft.summary = f"Imported {text.shortened(name)}"
        return batch

    for records in batches(book_file.records()):
        rest, to_skip = records[to_skip:], max(0, to_skip - len(records))
        if not rest:
            yield Batch()  # Skipping a million rows takes a while too.
            continue
        catch_up()  # The transaction may hold the write lock from its start, so any long wait comes first.
        with saving():
            outcome = write(account, partial(save, rest), kind=Change.Kind.IMPORT, continuing=change)
            change = outcome.change
            report.change = change.pk if change else None
            count_batch(outcome.result, report, seen)
            before_commit(outcome.result)
        yield outcome.result
    if change:
        # Several batches may have changed, and so counted, the same book.
        books = len(books_changed_by(change))
        with saving():
            Change.objects.filter(pk=change.pk).update(books=books)


def _was_undone(change: Change | None) -> bool:
    return change is not None and Change.objects.filter(undoes=change).exists()


def plan_batch(
    draft: Draft,
    records: list[Record],
    edits: OwnEdits,
    seen: set[int],
    find: Callable[[list[Signature], OwnEdits], list[Signature]] = candidates,
) -> Batch:
    """Retags the draft and works out the rest, saving nothing. `seen` has the books of earlier batches."""
    edits.catch_up(draft.snapshot)
    wanted = {record.row: Signature.of(record) for record in records if record.values}
    known = find(list(wanted.values()), edits)
    matcher, batch = Matcher(known), Batch()
    books = {book.id: book for book in Book.objects.filter(id__in=sql.any_of(i.book for i in known))}
    draft.load_tags(books)
    draft.readings.load(books)
    attach_readings(books.values(), draft.snapshot.reader)

    for original in records:
        record = replace(original, problems=list(original.problems))  # A batch may be planned twice.
        if not record.values:
            batch.outcomes.append((record, "skipped"))
            continue
        if signature := matcher.find(wanted[record.row]):
            new_ids = matcher.learn(signature, wanted[record.row])
            repeated = signature.book in seen or signature.book in batch.signatures
            book = books.get(signature.book) or batch.new_books.get(signature.book)
            changed = book is not None and _merge(draft, batch, book, record, edits, first_row=not repeated)
            outcome = "repeated" if repeated else "updated" if changed else "unchanged"
        else:
            signature, outcome = wanted[record.row], "new"
            signature.book, new_ids = _create(draft, batch, record), signature.source_ids
            matcher.add(signature)
        if outcome == "repeated":
            record.problems.append("This is the same book as an earlier row. The two were merged.")
        batch.source_ids.setdefault(signature.book, []).extend(new_ids)
        batch.signatures[signature.book] = signature
        batch.outcomes.append((record, outcome))
    return batch


def count_batch(batch: Batch, report: Report, seen: set[int]) -> None:
    seen.update(batch.signatures)
    for record, outcome in batch.outcomes:
        report.count(record, outcome)


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record.values.get("notes", "")) + 100 * len(record.tags)
        if len(batch) == BOOKS_PER_BATCH or size > CHARACTERS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _create(draft: Draft, batch: Batch, record: Record) -> int:
    status = draft.register_tags([record.status])[0] if record.status else ""
    book = Book(id=draft.next_book_id())
    book.assign(record.values)
    draft.edit_reading(book.id, {"imported_status": status})
    batch.new_books[book.id] = book
    draft.retag(book.id, add=merging.within_tag_limit(record, 0, draft.register_tags(record.tags)))
    return book.id


def _merge(draft: Draft, batch: Batch, book: Book, record: Record, edits: OwnEdits, *, first_row: bool) -> bool:
    # Were a later row to set the status too, every import of the file would flip it back and forth.
    values, add, remove = merging.update_for(draft, book, record, edits, may_set_status=first_row)
    add = merging.within_tag_limit(record, len(draft.tags_of(book.id)) - len(remove), add)
    draft.retag(book.id, add, remove)
    if book.id in batch.new_books:
        book.assign(values)
    elif values:
        batch.edits[book] = values | batch.edits.get(book, {})
    return bool(add or remove or values.keys() - {"imported_status"})
