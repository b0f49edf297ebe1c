"""Starts the sync job, when someone asks and every few minutes."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from library.jobs import queue
from library.journal.head import write_lock
from library.models import CalibreLibrary, Job

KIND = "sync-calibre"
BETWEEN_SYNCS = timedelta(minutes=3)


def start() -> None:
    """Starts a job unless one is working. It takes the place of the last, so that they do not pile up."""
    with write_lock():
        if not working():
            queue.jobs_of(KIND).delete()
            queue.start(KIND, None)


def working() -> Job | None:
    return queue.jobs_of(KIND).working().first()


def start_if_due() -> None:
    """Starts a sync if none was tried lately, here or by the command. The worker calls this once a second."""
    if not settings.CALIBRE:
        return
    since = timezone.now() - BETWEEN_SYNCS
    is_recent = CalibreLibrary.objects.filter(tried__gt=since).exists()
    if not (is_recent or working() or queue.jobs_of(KIND).filter(started__gt=since).exists()):
        start()
