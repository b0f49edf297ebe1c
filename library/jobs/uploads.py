"""Receives a file from a browser, and starts and stops its preview and its import."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from library import text
from library.errors import InvalidInput
from library.formats.records import Options
from library.jobs import queue
from library.jobs.upload_job import LAYOUT, read_upload
from library.journal.head import write_lock
from library.models import Account, Job, Upload

PIECE_BYTES = 2**22
MOST_AT_WORK = 4
KEPT_FOR = timedelta(days=1)


def receive(account: Account, file: UploadedFile) -> Upload:
    Upload.objects.filter(touched__lt=timezone.now() - KEPT_FOR).exclude(job__state=Job.State.WORKING).delete()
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
    """Stops any work and deletes the file. No batch is saved after this, so `upload.change` holds all there is."""
    with write_lock():
        upload.refresh_from_db()
        if upload.job:
            queue.stop(upload.job)
        upload.drop_file()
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
        upload.batches.all().delete()
        upload.job = queue.start(read_upload, upload.account, upload_id=upload.pk)
        upload.save()


def _check_room() -> None:
    if Upload.objects.filter(step__in=Upload.WORKING, job__state=Job.State.WORKING).count() >= MOST_AT_WORK:
        raise InvalidInput(f"{MOST_AT_WORK} files are being read already: try again when one is done.")
