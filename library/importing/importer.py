"""Saves a file's records in batches. Each is one transaction, so a killed import leaves every book whole."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from pathlib import Path

from django.db import transaction

from library import fields, sql, text
from library.errors import InvalidInput
from library.fields.images import as_cover
from library.importing import merging, row_matches
from library.importing.files.records import BookFile, Record
from library.importing.report import Report
from library.importing.same_book import BookFinder, Seen, candidates
from library.importing.sources import Merge, Source
from library.journal.catch_up import catch_up
from library.journal.draft import Draft
from library.journal.history import books_changed_by
from library.journal.writes import write
from library.models import Account, Book, Catalogue, Change, SourceId
from library.models.readings import merged_source
from library.operations.books import store_cover
from library.operations.own_edits import OwnEdits
from library.operations.signatures import Signature
from library.text import tags

BOOKS_PER_BATCH = 1000
CHARACTERS_PER_BATCH = 8_000_000
CHARACTERS_PER_COVER = 80_000


def load_covers(records: list[Record]) -> None:
    """Gives records their covers, except where the book has one. It is slow: call it outside the write lock."""
    if not (pictured := [record for record in records if record.picture and record.values]):
        return
    known = SourceId.objects.filter(name__in=sql.any_of(record.source_id for record in pictured))
    covered = set(known.exclude(book__cover="").values_list("name", flat=True))
    for record in pictured:
        if record.picture and record.source_id not in covered:
            try:
                with record.picture.open("rb") if isinstance(record.picture, Path) else BytesIO(record.picture) as file:
                    record.cover = as_cover(file)
            except OSError as error:
                record.problems.append(f"The cover cannot be read: {error.strerror}. It was left out.")
            except InvalidInput as error:
                record.problems.append(f"The cover was left out. {error}")
        if not record.cover:
            record.picture = None


@dataclass
class Batch:
    """What saving a batch of records will do, and the outcome of each."""

    outcomes: list[tuple[Record, str]] = field(default_factory=list)
    events: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))  # by place in `outcomes`
    signatures: dict[int, Signature] = field(default_factory=dict)
    seen: Seen = field(default_factory=dict)
    new_books: dict[int, Book] = field(default_factory=dict)
    edits: dict[Book, dict[str, object]] = field(default_factory=dict)
    covers: dict[Book, bytes] = field(default_factory=dict)  # with no bytes in a preview, which opens no picture
    source_ids: dict[int, list[str]] = field(default_factory=dict)

    def note(self, *events: str) -> None:
        """Records an event of the current row, for the report."""
        self.events[len(self.outcomes)] += events


def import_books(account: Account | None, book_file: BookFile, name: str) -> Report:
    """Imports the whole file as one change."""
    report = Report()
    for _ in import_batches(account, book_file, name, report, {}):
        pass
    return report


def import_batches(
    account: Account | None,
    book_file: BookFile,
    name: str,
    report: Report,
    seen: Seen,
    saving: Callable[[], AbstractContextManager[None]] = transaction.atomic,
    before_commit: Callable[[Batch], None] = lambda batch: None,
) -> Iterator[Batch]:
    """Imports the rows that `report` has not counted yet, as more of its change, and yields each batch once saved.

    It keeps `report` and `seen`, the books of the rows so far, up to date. `saving` makes each batch's transaction,
    and `before_commit` runs inside that.
    """
    source, edits, to_skip = Source.of(book_file), OwnEdits(), report.rows
    change = Change.objects.filter(pk=report.change or 0).first()
    if not to_skip and _was_undone(change):
        change = report.change = None  # A fresh try, after the books of the last one were taken out.

    def save(records: list[Record], draft: Draft) -> Batch:
        if _was_undone(change):
            raise InvalidInput("The import was undone while it ran, so it has stopped.")
        batch = plan_batch(draft, records, source, edits, seen)
        for book, cover in batch.covers.items():
            _assign(batch, book, {"cover": store_cover(cover)})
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
        load_covers(rest)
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
        books = len(books_changed_by(change.pk))
        with saving():
            Change.objects.filter(pk=change.pk).update(books=books)


def _was_undone(change: Change | None) -> bool:
    return change is not None and Change.objects.filter(undoes=change).exists()


def plan_batch(
    draft: Draft,
    records: list[Record],
    source: Source,
    edits: OwnEdits,
    seen: Seen,
    find: Callable[[list[Signature], OwnEdits], list[Signature]] = candidates,
) -> Batch:
    """Retags the draft and works out the rest, saving nothing. `seen` has the books of earlier batches."""
    edits.refresh(draft.snapshot)
    wanted = {
        place: Signature.of(record.values, record.source_ids) for place, record in enumerate(records) if record.values
    }
    known = find(list(wanted.values()), edits)
    books = {book.id: book for book in Book.objects.filter(id__in=sql.any_of(i.merged_into or i.book for i in known))}
    draft.load_tags(books)
    draft.readings.load(books)
    matched_before = row_matches.recall(draft, books)
    finder = BookFinder(
        known, wanted.values(), seen, edits, matched_before, is_export=source.name == SourceId.OWN_EXPORT
    )
    batch = Batch(seen=finder.seen)
    name = _name_for_columns(draft.snapshot.reader)

    for place, original in enumerate(records):
        record = replace(original, problems=list(original.problems))  # A batch may be planned twice.
        if not record.values:
            batch.outcomes.append((record, "skipped"))
            continue
        record.values = merging.with_own_columns(record, name)
        if draft.vocabulary.blocked and any(map(draft.vocabulary.is_blocked, record.tags)):
            record.tags = [tag for tag in record.tags if not draft.vocabulary.is_blocked(tag)]
            batch.note("tags blocked")
        row, new_ids = wanted[place], wanted[place].source_ids
        if not (signature := finder.find(row)):
            if finder.has_lookalike(row):
                batch.note("kept apart")
            signature, outcome = row, "new"
            signature.book = _create(draft, batch, record, source, edits)
            finder.add(signature)
        elif signature.merged_into:
            kept, is_repeated = books[signature.merged_into], finder.has_seen(signature)
            batch.source_ids.setdefault(kept.id, []).extend(finder.learn(signature, row))
            changed = _merge_for_another(draft, batch, kept, signature.book, record, source, edits, is_repeated)
            outcome = "repeated" if is_repeated else "updated" if changed else "unchanged"
        elif signature.is_deleted:
            outcome, new_ids = "deleted", finder.learn(signature, row)
            batch.note("book deleted")
        elif finder.has_seen(signature):
            outcome, new_ids = "repeated", finder.learn(signature, row)
            if book := books.get(signature.book) or batch.new_books.get(signature.book):
                # Were a later row to replace anything too, every import of the file would flip it back and forth.
                _merge(draft, batch, book, record, edits)
                _fill_reading(draft, book, record, edits)
            record.problems.append("This is the same book as an earlier row. The two were merged.")
            batch.note("merged")
        else:
            other_readings = (
                list if finder.is_certain(signature, row) else partial(_other_readings, draft, finder, signature, row)
            )
            book, new_ids = books[signature.book], finder.learn(signature, row)
            knows_book = not new_ids and bool(row.source_ids) == bool(signature.source_ids)
            if _has_removed_tags(draft, book, record, edits):
                batch.note("tags removed")
            changed = _merge(draft, batch, book, record, edits)
            changed |= _merge_reading(draft, batch, book, record, source, edits, other_readings, knows_book=knows_book)
            outcome = "updated" if changed else "unchanged"
        if not signature.is_deleted:
            batch.source_ids.setdefault(signature.book, []).extend(new_ids)
            batch.signatures[signature.book] = signature
        batch.outcomes.append((record, outcome))
    if batch.new_books or batch.edits or draft.tags_after or draft.edited:  # A note alone is not worth a change.
        row_matches.remember(draft, finder.ambiguous_matches(), matched_before)
    return batch


def count_batch(batch: Batch, report: Report, seen: Seen) -> None:
    seen.update(batch.seen)
    for place, (record, outcome) in enumerate(batch.outcomes):
        report.count(record, outcome, batch.events.get(place, ()))


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Groups records, fewer at a time if they are large."""
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += _size(record)
        if len(batch) == BOOKS_PER_BATCH or size > CHARACTERS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _size(record: Record) -> int:
    """Estimates what a record weighs, in characters."""
    written = len(str((record.values, record.own_columns, record.problems)))
    if isinstance(record.picture, bytes):
        written += len(record.picture)
    return written + 100 * len(record.tags) + (CHARACTERS_PER_COVER if record.picture else 0)


def _name_for_columns(reader: str) -> str:
    """The name that tells this reader's own columns from others'. The owner, who may have no name yet, needs none."""
    others = Account.objects.exclude(reader__in=Catalogue.objects.values("owner_reader"))
    return others.filter(reader=reader).values_list("username", flat=True).first() or ""


def _create(draft: Draft, batch: Batch, record: Record, source: Source, edits: OwnEdits) -> int:
    shared = {name: value for name, value in record.values.items() if name not in fields.PERSONAL}
    book = Book.of(shared | {"id": draft.next_book_id()})
    batch.new_books[book.id] = book
    _add_tags(draft, book, record, edits)
    _add_cover(batch, book, record, edits)
    if record.status or len(shared) < len(record.values):
        _merge_reading(draft, batch, book, record, source, edits, other_readings=list, knows_book=True)
    return book.id


def _merge(draft: Draft, batch: Batch, book: Book, record: Record, edits: OwnEdits) -> bool:
    """Adds what the record has and the book lacks, and says whether there was any."""
    if values := merging.new_values(book.id, book.as_json() | batch.edits.get(book, {}), record, edits):
        _assign(batch, book, values)
    tagged = _add_tags(draft, book, record, edits)
    covered = _add_cover(batch, book, record, edits)
    return bool(values) or tagged or covered


def _merge_for_another(
    draft: Draft,
    batch: Batch,
    book: Book,
    gone: int,
    record: Record,
    source: Source,
    edits: OwnEdits,
    is_repeated: bool,
) -> bool:
    """Gives a book the row of one that was merged into it, and says whether that changed it."""
    record.tags = [tag for tag in record.tags if gone not in edits.untagged.get(draft.vocabulary.resolve(tag), ())]
    changed = _merge(draft, batch, book, record, edits)
    # Nothing remembers what our own exports said, so one from before the merge would pass for news.
    if is_repeated or source.name == SourceId.OWN_EXPORT:
        before = draft.readings.of(book.id, draft.snapshot.reader)
        _fill_reading(draft, book, record, edits)
        return changed or before != draft.readings.of(book.id, draft.snapshot.reader)
    own = replace(source, name=merged_source(source.name, gone))
    return _merge_reading(draft, batch, book, record, own, edits, other_readings=list, knows_book=False) or changed


def _has_removed_tags(draft: Draft, book: Book, record: Record, edits: OwnEdits) -> bool:
    """Whether the record has a tag that was taken off the book here."""
    given = map(draft.vocabulary.resolve, record.tags) if edits.untagged else ()
    return any(book.id in edits.untagged.get(tag, ()) and tag not in draft.tags_of(book.id) for tag in given)


def _assign(batch: Batch, book: Book, values: merging.Values) -> None:
    if book.id in batch.new_books:
        book.assign(values)
    else:
        batch.edits.setdefault(book, {}).update(values)


def _add_tags(draft: Draft, book: Book, record: Record, edits: OwnEdits) -> bool:
    given = draft.resolve_tags(record.tags)
    if statuses := [tag for tag in given if tag in tags.STATUSES]:  # An alias can lead to one.
        given = [tag for tag in given if tag not in statuses]
        if not record.status:
            record.status = statuses[0]
    if add := merging.new_tags(book.id, draft.tags_of(book.id), given, record, edits):
        draft.retag(book.id, add)
    return bool(add)


def _add_cover(batch: Batch, book: Book, record: Record, edits: OwnEdits) -> bool:
    if not record.picture or book.cover or "cover" in edits.fields.get(book.id, ()):
        return False
    batch.covers.setdefault(book, record.cover)
    return True


def _fill_reading(draft: Draft, book: Book, record: Record, edits: OwnEdits) -> None:
    """Adds to the importing reader's reading what a repeated row has and the earlier ones lacked."""
    reading = draft.readings.of(book.id, draft.snapshot.reader)
    with_status = replace(record, values=record.values | {"status": record.status})
    values = merging.new_values(book.id, reading, with_status, edits)
    draft.edit_reading(book.id, values | merging.second_review(book.id, reading["review"], record, edits))


def _other_readings(
    draft: Draft, finder: BookFinder, book: Signature, row: Signature
) -> Iterator[merging.Values | None]:
    for other in finder.other_candidates(book, row):
        yield None if finder.has_seen(other) else draft.readings.of(other.book, draft.snapshot.reader)


def _merge_reading(
    draft: Draft,
    batch: Batch,
    book: Book,
    record: Record,
    source: Source,
    edits: OwnEdits,
    other_readings: Callable[[], Iterable[merging.Values | None]],
    *,
    knows_book: bool,
) -> bool:
    """Follows the source in the importing reader's reading, and says whether that changed.

    `Merge` explains `other_readings` and `knows_book`. Callers pass `list` if there are no others.
    """
    reading, said = draft.readings.of(book.id, draft.snapshot.reader), source.says(record)
    if not (any(said.values()) or record.values.get("read") or reading["last_imported"]):
        return False
    merge = Merge(source, reading, edits.fields.get(book.id, set()), other_readings, knows_book=knows_book)
    for name, value in said.items():
        merge.take(name, value)
    values = merge.values | merging.new_values(book.id, {"read": reading["read"]}, record, edits)
    draft.edit_reading(book.id, values)
    batch.note(*merge.events)
    return any(value != reading[name] for name, value in values.items() if name != "last_imported")
