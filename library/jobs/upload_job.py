"""Previews or imports an upload, and records how that goes for its page to show."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.db import OperationalError, connection
from django.utils import timezone

from library.errors import BooktagsError, InvalidInput, NotFound
from library.formats.recognition import open_file
from library.formats.records import Options, Record
from library.formats.tables import NoTitleColumn
from library.models import Change, Upload
from library.transfer.importing.importer import import_books
from library.transfer.importing.preview import preview
from library.transfer.importing.report import Report

SAMPLE_ROWS = 8


def work_on(upload: Upload) -> None:
    result: dict[str, Any] = {"step": Upload.Step.STOPPED}
    try:
        with _showing_life(upload), _as_file(upload) as path:
            findings = _read(upload, path)
        is_import = upload.step == Upload.Step.IMPORTING
        result = {"step": Upload.Step.IMPORTED if is_import else Upload.Step.PREVIEWED, "findings": findings}
        if is_import:
            upload.pieces.all().delete()
    except InvalidInput as error:
        # Keeps what the form for trying again needs.
        findings = (
            upload.findings_of("change") | {"header": error.header}
            if isinstance(error, NoTitleColumn)
            else upload.findings
        )
        result = {"step": Upload.Step.REFUSED, "error": str(error), "findings": findings}
    except BooktagsError as error:
        result["error"] = str(error)
    finally:
        _record(upload, **result)


def _read(upload: Upload, path: Path) -> dict[str, Any]:
    book_file = open_file(path, Options(**upload.options))
    sample: list[dict[str, Any]] = []

    def progress(report: Report, outcomes: list[tuple[Record, str]]) -> None:
        for record, outcome in outcomes:
            if record.values and len(sample) < SAMPLE_ROWS:
                shown = {name: record.values[name] for name in ("title", "authors", "year", "rating")}
                sample.append({**shown, "tags": record.tags[:20], "outcome": outcome})
        _record_or_stop(upload, rows_done=report.rows, rows=book_file.rows)

    def note(change: Change | None) -> None:
        """Commits with the batch, so that however the import stops, the upload knows all that it saved."""
        findings = upload.findings | {"change": change and change.pk}
        _record_or_stop(upload, findings=findings)
        upload.findings = findings

    if upload.step == Upload.Step.IMPORTING:
        report = import_books(
            upload.account, book_file, upload.name, progress, change=upload.change, before_commit=note
        )
    else:
        report = preview(book_file, progress)
    described = {"format": book_file.format, "header": book_file.header, "left_out": book_file.left_out}
    described |= upload.findings_of("change")
    return {**described, "options": asdict(book_file.options), "sample": sample, "report": asdict(report)}


def _record_or_stop(upload: Upload, **values: Any) -> None:
    if not _record(upload, **values):
        raise NotFound("The upload was discarded.")


def _record(upload: Upload, **values: Any) -> bool:
    return bool(Upload.objects.filter(pk=upload.pk).update(touched=timezone.now(), **values))


@contextmanager
def _as_file(upload: Upload) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile(prefix="booktags-upload-") as file:
        for piece in upload.pieces.order_by("id").values_list("id", flat=True):
            file.writelines(upload.pieces.filter(id=piece).values_list("content", flat=True))
        file.flush()
        yield Path(file.name)


@contextmanager
def _showing_life(upload: Upload) -> Iterator[None]:
    done = threading.Event()

    def touch() -> None:
        while not done.wait(1):
            with suppress(OperationalError):
                _record(upload)
        connection.close()

    threading.Thread(target=touch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
