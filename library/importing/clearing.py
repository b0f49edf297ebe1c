"""Deletes the files of uploads that were imported, discarded or left for a day."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from library.journal.head import write_lock
from library.models import Job, Upload, UploadPiece

KEPT_FOR = timedelta(days=1)
PIECES_AT_A_TIME = 4


def clear_a_little() -> None:
    """The job worker calls this once a second. A whole file at once would hold the write lock for seconds."""
    expired = Upload.objects.filter(touched__lt=timezone.now() - KEPT_FOR).exclude(job__state=Job.State.WORKING)
    if expired.exists():  # An idle worker only reads.
        with write_lock():
            expired.update(discarded=True)  # So that nobody imports what is left of it.
            expired.filter(pieces=None).delete()
    ended = Upload.objects.filter(Q(discarded=True) | Q(step=Upload.Step.IMPORTED))
    # The last go first: they are nearest the end of SQLite's file, which can then shrink without moving them.
    pieces = UploadPiece.objects.filter(upload__in=ended).order_by("-id").values_list("id", flat=True)
    if last := list(pieces[:PIECES_AT_A_TIME]):
        with write_lock():
            UploadPiece.objects.filter(id__in=last).delete()
