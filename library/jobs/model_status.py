"""How far this server is from having the sentence model, and the model from having read every book."""

from typing import Literal, NamedTuple

from library.analysis.evidence.model_files import UnusableModel
from library.analysis.evidence.sentences import can_run_here, load_model
from library.jobs import queue
from library.jobs.book_reading import unread_books
from library.jobs.model_fetching import fetch_model
from library.jobs.reading_trigger import last_reading, read_until
from library.models import Job


class ModelStatus(NamedTuple):
    step: Literal["unsupported", "missing", "unusable", "fetching", "reading", "failed", "ready"]
    job: Job | None = None
    error: str = ""


def current_status() -> ModelStatus:
    if not can_run_here():
        return ModelStatus("unsupported")
    fetch = queue.jobs_of(fetch_model).last()
    if fetch and fetch.is_working:
        return ModelStatus("fetching", fetch)
    fetch_error = fetch.error if fetch else ""
    try:
        model = load_model()
    except UnusableModel as error:
        return ModelStatus("unusable", error=f"{error} {fetch_error}".strip())
    if not model:
        return ModelStatus("missing", error=fetch_error)
    last = last_reading()
    if last and last.is_working and last.done < last.total:
        return ModelStatus("reading", last)
    if not unread_books(model.fingerprint, read_until(last, model.fingerprint)).exists():
        return ModelStatus("ready")
    if last and last.state == Job.State.FAILED:
        return ModelStatus("failed", error=last.error)
    return ModelStatus("reading")
