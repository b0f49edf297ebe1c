"""Fetches the sentence model from Hugging Face, checks it against the pinned hashes, and installs it."""

import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings

from library.errors import BooktagsError
from library.jobs import queue
from library.jobs.runs import Progress, Run, Waiting
from library.journal.head import write_lock
from library.models import Account, Job
from library.proposals.model.encoder import PINS, REPOSITORY, REVISION, can_run_here, has_usable_model, sha256_of

KIND = "fetch-model"
SIZE = sum(pin.size for pin in PINS.values())
MEGABYTES = round(SIZE / 1e6)


class NotFetched(BooktagsError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"The sentence model was not fetched: {reason}.")


def hub() -> str:
    """The address that it is fetched from. HF_ENDPOINT is Hugging Face's own setting for a mirror."""
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def hub_name() -> str:
    """The hub's host, without any password."""
    return hub().split("://")[-1].partition("/")[0].rpartition("@")[2]


def start_fetching(account: Account | None) -> None:
    """Starts the job, unless it is under way or this server has a model that works."""
    if has_usable_model():
        return
    with write_lock():
        if not queue.jobs_of(KIND).working().exists():
            queue.jobs_of(KIND).delete()
            queue.start(KIND, account)


def last_fetch() -> Job | None:
    return queue.jobs_of(KIND).last()


def fetch_model(run: Run) -> Iterator[Progress]:
    if not can_run_here():
        raise NotFetched("it needs onnxruntime, which has no build for this system")
    with _writing() as folder:  # Tried first, so that nothing is fetched in vain.
        for name in PINS:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=(folder / name).parent).close()
    with tempfile.TemporaryDirectory(prefix="booktags-model-", ignore_cleanup_errors=True) as temporary:
        fetched, outcome = Path(temporary), Future[None]()
        # In a thread, so that other jobs can run while the hub is slow. A daemon never holds up Ctrl-C.
        threading.Thread(target=_download, args=(fetched, outcome), daemon=True).start()
        while not wait([outcome], timeout=0.1).done:
            yield Waiting(min(_bytes_in(fetched), SIZE), SIZE)
        outcome.result()
        for name, pin in PINS.items():
            if sha256_of(fetched / name) != pin.sha256:
                raise NotFetched(f"the {name} that {hub_name()} sent does not have the expected hash")
        _install(fetched)
    yield Progress(SIZE, SIZE)


def _download(target: Path, outcome: Future[None]) -> None:
    try:
        from huggingface_hub import hf_hub_download

        for name in PINS:
            hf_hub_download(
                REPOSITORY, name, revision=REVISION, endpoint=hub(), token=False, local_dir=target, cache_dir=target
            )
    except Exception as error:  # It passes on the errors of its HTTP client, beside several families of its own.
        outcome.set_exception(NotFetched(_reason(error)))
    else:
        outcome.set_result(None)


def _reason(error: BaseException) -> str:
    for each in (error, error.__cause__):
        if (status := getattr(getattr(each, "response", None), "status_code", 0)) >= 400:
            return f"{hub_name()} answered with error {status}"
    if isinstance(error, OSError) and error.strerror:
        return f"it could not be saved ({error.strerror})"
    return f"{hub_name()} could not be reached, or broke off"


def _bytes_in(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # A finished file is renamed.
            size += path.stat().st_size if path.is_file() else 0
    return size


def _install(fetched: Path) -> None:
    """Copies both files beside their places and then renames them, so that no process sees part of one."""
    with _writing() as folder:
        copies = {name: folder / f"{name}.{secrets.token_hex(4)}.part" for name in PINS}
        try:
            for name, copy in copies.items():
                with (fetched / name).open("rb") as source, copy.open("wb") as file:
                    shutil.copyfileobj(source, file)
                    file.flush()
                    os.fsync(file.fileno())
            for name, copy in copies.items():
                copy.replace(folder / name)
        finally:
            for copy in copies.values():
                copy.unlink(missing_ok=True)


@contextmanager
def _writing() -> Iterator[Path]:
    try:
        yield settings.MODEL_DIR
    except OSError as error:
        raise NotFetched(f"Booktags cannot write in {settings.MODEL_DIR} ({error.strerror})") from None
