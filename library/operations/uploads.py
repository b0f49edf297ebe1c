"""Starts the preview and the import of an uploaded file, each in a process of its own."""

import subprocess
import sys
import threading
from dataclasses import asdict
from datetime import timedelta

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from library import text
from library.errors import InvalidInput
from library.importing.records import Options
from library.journal.head import write_lock
from library.models import Account, Upload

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
    _start(upload, Upload.Step.PREVIEWING, asdict(options))


def start_import(upload: Upload) -> None:
    _start(upload, Upload.Step.IMPORTING, upload.options)


def discard(upload: Upload) -> None:
    """A process that is at work on it stops after its batch."""
    upload.delete()


def _start(upload: Upload, step: Upload.Step, options: dict[str, object]) -> None:
    with write_lock():
        upload.refresh_from_db()
        if upload.is_working or upload.step == Upload.Step.IMPORTED:  # A second click.
            return
        _check_room()
        upload.step, upload.options, upload.touched = step, options, timezone.now()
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
