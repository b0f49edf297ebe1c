"""Receives a file from a browser, and starts and stops its preview and its import."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from library import text
from library.errors import InvalidInput
from library.importing.files.headers import column_key
from library.importing.files.records import BookFile, Options
from library.importing.files.tables import ChoiceNeeded
from library.importing.formats import isbn_list
from library.importing.formats.recognition import NoSuchColumn, open_file
from library.importing.importer import import_batches
from library.importing.planning import Batch
from library.importing.preview import preview_batches
from library.importing.report import Report, note_accents
from library.importing.sources import open_as_before
from library.jobs import queue
from library.jobs.runs import Progress, Run
from library.journal.head import write_lock
from library.lookup import job
from library.lookup.adding.books import untitled_in
from library.models import Account, Job, Upload

KIND = "read-upload"
LAYOUT = ("columns", "first_rows", "sheets")  # what the form of options is made from
SAMPLE_ROWS = 8
SAMPLE_FIELDS = ("title", "authors", "year", "rating", "series", "series_number", "publisher", "pages", "read")
PIECE_BYTES = 2**22
MOST_AT_WORK = 4


def read_upload(run: Run, upload_id: int) -> Iterator[Progress]:
    if not (upload := Upload.objects.filter(pk=upload_id, job=run.job, step__in=Upload.WORKING).first()):
        return  # The last worker died just after it had saved the result.
    is_import = upload.step == Upload.Step.IMPORTING
    # A preview leaves no checkpoint, and so starts afresh.
    report = Report(**run.checkpoint.get("report", {"change": upload.findings.get("change") if is_import else None}))
    sample: list[dict[str, Any]] = run.checkpoint.get("sample", [])
    accents: list[tuple[int, str]] = []
    try:
        with tempfile.NamedTemporaryFile(prefix="booktags-upload-") as file:
            for piece in upload.pieces.order_by("id").values_list("id", flat=True):
                file.writelines(upload.pieces.filter(id=piece).values_list("content", flat=True))
                yield Progress(report.rows, run.checkpoint.get("rows", 0))
            file.flush()
            book_file = _open(Path(file.name), upload)
            if is_import:
                yield from _import(run, upload, book_file, report, sample)
            else:
                for batch in preview_batches(upload.account, book_file, report):
                    _add_to_sample(sample, batch)
                    for record, *_ in batch.outcomes:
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
        upload.findings["options"]["shelves"] = report.shelves  # It depends on the source, and not only on the file.
        upload.findings |= {
            name: getattr(book_file, name) for name in ("format", "left_out", "warnings", "settings_from")
        }
        upload.findings |= {
            "sample": sample,
            "report": asdict(report),
            "accents": accents if book_file.options.encoding else [],
        }
    with run.saving():
        _update(upload, step=upload.step, error=upload.error, findings=upload.findings, options=upload.options)
        if upload.step == Upload.Step.IMPORTED and upload.findings["format"] == isbn_list.NAME:
            job.start_if_possible(upload.account, untitled_in(report.change))


def _open(path: Path, upload: Upload) -> BookFile:
    """Opens the file, passing over choices about columns that went with another header row, sheet or encoding."""
    options = Options(**upload.options)
    if "options" not in upload.findings:  # The first preview starts from what was chosen last time.
        book_file = open_as_before(path, upload.account.reader, options)
        upload.options = asdict(book_file.chosen)
        return book_file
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
        run.checkpoint = {"report": asdict(report), "sample": sample, "rows": book_file.rows}
        upload.findings["change"] = report.change
        _update(upload, findings=upload.findings)

    for _ in import_batches(upload.account, book_file, upload.name, report, run.saving, note):
        yield Progress(report.rows, book_file.rows)


def _add_to_sample(sample: list[dict[str, Any]], batch: Batch) -> None:
    for record, outcome, _ in batch.outcomes:
        if record.values and len(sample) < SAMPLE_ROWS:
            shown = {name: record.values.get(name) for name in SAMPLE_FIELDS}
            sample.append({**shown, "status": record.status, "tags": record.tags[:20], "outcome": outcome})


def _layout(found: BookFile | ChoiceNeeded) -> dict[str, Any]:
    return {name: getattr(found, name) for name in LAYOUT} | {"options": asdict(found.options)}


def _update(upload: Upload, **values: Any) -> None:
    Upload.objects.filter(pk=upload.pk).update(touched=timezone.now(), **values)


def receive(account: Account, file: UploadedFile) -> Upload:
    _check_room()
    upload = Upload.objects.create(account=account, name=text.one_line(file.name or "a file"))
    for content in file.chunks(PIECE_BYTES):
        upload.pieces.create(content=content)
    start_preview(upload, Options())
    return upload


def start_preview(upload: Upload, options: Options) -> None:
    def prepare() -> None:
        # The last preview goes now, or it would pass for one of these options if this one never finished.
        upload.options, upload.findings = asdict(options), upload.findings_of("options", "change", *LAYOUT)

    _start(upload, Upload.Step.PREVIEWING, prepare)


def start_import(upload: Upload, shown: str | None) -> None:
    """Imports the file, provided that `shown`, the options that the person saw, are those of its preview."""

    def check() -> None:
        if not shown or shown != upload.previewed_with:
            raise InvalidInput("Nothing was imported, as the settings differ from the preview's. Update the preview.")

    _start(upload, Upload.Step.IMPORTING, check)


def discard(upload: Upload) -> None:
    """Stops any work and gives up the file. No batch is saved after this, so `upload.change` holds all there is."""
    with write_lock():
        upload.refresh_from_db()
        if upload.job:
            queue.stop(upload.job)
        upload.discarded = True
        upload.save()


def _start(upload: Upload, step: Upload.Step, prepare: Callable[[], None]) -> None:
    with write_lock():
        upload.refresh_from_db()
        if upload.is_working or upload.discarded or upload.step == Upload.Step.IMPORTED:  # A second click.
            return
        _check_room()
        prepare()
        upload.step, upload.touched, upload.error = step, timezone.now(), ""
        upload.job = queue.start(KIND, upload.account, upload_id=upload.pk)
        upload.save()


def _check_room() -> None:
    if Upload.objects.filter(step__in=Upload.WORKING, job__state=Job.State.WORKING).count() >= MOST_AT_WORK:
        raise InvalidInput(f"{MOST_AT_WORK} files are being read already: try again when one is done.")
