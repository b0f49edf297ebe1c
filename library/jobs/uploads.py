"""Starts the preview and the import of an uploaded file, each in a process of its own."""

import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from library import text
from library.errors import InvalidInput
from library.formats.records import Options
from library.journal.head import write_lock
from library.models import Account, Change, Upload

PIECE_BYTES = 2**22
MOST_AT_WORK = 4
KEPT_FOR = timedelta(days=1)


def receive(account: Account, file: UploadedFile) -> Upload:
    Upload.objects.filter(touched__lt=timezone.now() - KEPT_FOR).delete()
    _check_room()
    upload = Upload.objects.create(account=account, name=text.one_line(file.name or "a file"))
    for content in file.chunks(PIECE_BYTES):
        upload.pieces.create(content=content)
    start_preview(upload, Options())
    return upload


def start_preview(upload: Upload, options: Options) -> None:
    def prepare() -> None:
        # The last preview goes now, or it would pass for one of these options if this one never finished.
        upload.options, upload.findings = asdict(options), upload.findings_of("header", "options", "change")

    _start(upload, Upload.Step.PREVIEWING, prepare)


def start_import(upload: Upload, shown: str | None) -> None:
    """Imports the file, provided that `shown`, the options that the person saw, are those of its preview."""

    def check() -> None:
        if not shown or shown != upload.previewed_with:
            raise InvalidInput("Nothing was imported, as the settings differ from the preview's. Update the preview.")

    _start(upload, Upload.Step.IMPORTING, check)


def discard(upload: Upload) -> Change | None:
    """Deletes the upload, and returns the change that holds all it imported. No batch is saved after this."""
    with write_lock():
        current = Upload.objects.filter(pk=upload.pk).first() or upload
        change = current.change
        current.delete()
    return change


def _start(upload: Upload, step: Upload.Step, prepare: Callable[[], None]) -> None:
    with write_lock():
        upload.refresh_from_db()
        if upload.is_working or upload.step == Upload.Step.IMPORTED:  # A second click.
            return
        _check_room()
        prepare()
        upload.step, upload.touched = step, timezone.now()
        upload.rows_done, upload.error = 0, ""
        upload.save()
    _launch(upload.pk)


def _check_room() -> None:
    if sum(other.is_working for other in Upload.objects.filter(step__in=Upload.WORKING)) >= MOST_AT_WORK:
        raise InvalidInput(f"{MOST_AT_WORK} files are being read already: try again when one is done.")


def _launch(upload_id: int) -> None:
    command = [sys.executable, "-P", "-m", "booktags", "work_on_upload", str(upload_id)]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    threading.Thread(target=process.wait, daemon=True).start()
