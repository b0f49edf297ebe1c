"""The job that previews or imports an upload, and leaves the result for its page to show."""

import tempfile
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.utils import timezone

from library.errors import InvalidInput
from library.formats.accents import note_accents
from library.formats.headers import column_key
from library.formats.recognition import NoSuchColumn, open_file
from library.formats.records import BookFile, Options
from library.formats.sources import isbn_list
from library.formats.tables import ChoiceNeeded
from library.jobs import looking_up
from library.jobs.runs import Progress, Run
from library.models import Upload
from library.transfer.importing.importer import Batch, import_batches
from library.transfer.importing.preview import preview_batches
from library.transfer.importing.report import Report
from library.transfer.scanning import untitled_in

LAYOUT = ("columns", "first_rows", "sheets")  # what the form of options is made from
SAMPLE_ROWS = 8
SAMPLE_FIELDS = ("title", "authors", "year", "rating", "series", "series_number", "publisher", "pages", "read")


def read_upload(run: Run, upload_id: int) -> Iterator[Progress]:
    if not (upload := Upload.objects.filter(pk=upload_id, job=run.job, step__in=Upload.WORKING).first()):
        return  # The last worker died just after it had saved the result.
    is_import = upload.step == Upload.Step.IMPORTING
    # A preview leaves no bookmark, and so starts afresh.
    report = Report(**run.bookmark.get("report", {"change": upload.findings.get("change") if is_import else None}))
    sample: list[dict[str, Any]] = run.bookmark.get("sample", [])
    accents: list[tuple[int, str]] = []
    try:
        with tempfile.NamedTemporaryFile(prefix="booktags-upload-") as file:
            for piece in upload.pieces.order_by("id").values_list("id", flat=True):
                file.writelines(upload.pieces.filter(id=piece).values_list("content", flat=True))
                yield Progress(report.rows, run.bookmark.get("rows", 0))
            file.flush()
            book_file = _open(Path(file.name), Options(**upload.choices))
            if is_import:
                yield from _import(run, upload, book_file, report, sample)
            else:
                for batch in preview_batches(upload.account, book_file, report):
                    _add_to_sample(sample, batch)
                    for record, _ in batch.outcomes:
                        note_accents(accents, record)
                    yield Progress(report.rows, book_file.rows)
    except InvalidInput as error:
        # Keeps what the form for trying again needs.
        if isinstance(error, ChoiceNeeded):
            upload.findings = upload.findings_of("change") | _layout(error)
        upload.step, upload.error = Upload.Step.REFUSED, str(error)
    else:
        upload.step = Upload.Step.IMPORTED if is_import else Upload.Step.PREVIEWED
        upload.findings = upload.findings_of("change") | _layout(book_file)
        upload.findings |= {name: getattr(book_file, name) for name in ("format", "left_out", "warnings")}
        upload.findings |= {
            "sample": sample,
            "report": asdict(report),
            "accents": accents if book_file.options.encoding else [],
        }
    with run.saving():
        _update(upload, step=upload.step, error=upload.error, findings=upload.findings)
        if upload.step == Upload.Step.IMPORTED:
            upload.drop_file()
            if upload.findings["format"] == isbn_list.NAME:
                looking_up.start_if_possible(upload.account, untitled_in(report.change))


def _open(path: Path, options: Options) -> BookFile:
    """Opens the file, passing over choices about columns that went with another header row, sheet or encoding."""
    try:
        return open_file(path, options)
    except NoSuchColumn as error:
        columns = {header: to for header, to in options.columns.items() if column_key(header) in error.keys}
        return open_file(path, replace(options, columns=columns))


def _import(
    run: Run, upload: Upload, book_file: BookFile, report: Report, sample: list[dict[str, Any]]
) -> Iterator[Progress]:
    def note(batch: Batch) -> None:
        """Commits with the batch, so that however the import stops, all that it saved is known."""
        _add_to_sample(sample, batch)
        run.bookmark = {"report": asdict(report), "sample": sample, "rows": book_file.rows}
        upload.batches.create(books=list(batch.seen.items()))
        upload.findings["change"] = report.change
        _update(upload, findings=upload.findings)

    seen = {
        book: said for books in upload.batches.order_by("id").values_list("books", flat=True) for book, said in books
    }
    for _ in import_batches(upload.account, book_file, upload.name, report, seen, run.saving, note):
        yield Progress(report.rows, book_file.rows)


def _add_to_sample(sample: list[dict[str, Any]], batch: Batch) -> None:
    for record, outcome in batch.outcomes:
        if record.values and len(sample) < SAMPLE_ROWS:
            shown = {name: record.values.get(name) for name in SAMPLE_FIELDS}
            sample.append({**shown, "status": record.status, "tags": record.tags[:20], "outcome": outcome})


def _layout(found: BookFile | ChoiceNeeded) -> dict[str, Any]:
    return {name: getattr(found, name) for name in LAYOUT} | {"options": asdict(found.options)}


def _update(upload: Upload, **values: Any) -> None:
    Upload.objects.filter(pk=upload.pk).update(touched=timezone.now(), **values)
