"""The process that `serve` keeps running for background jobs. It may be killed at any moment."""

import fcntl
import os
import secrets
import shutil
import sys
import tempfile
import threading

import django
from django.conf import settings

# Each kind of job's function, which is imported only when it is needed. `Job.kind` stores the names: never change one.
KINDS = {
    "read-upload": "library.importing.uploads.read_upload",
    "look-up": "library.lookup.job.look_up",
    "ask-llm": "library.proposals.llm.job.ask",
    "fetch-model": "library.proposals.model.fetching.fetch_model",
    "embed-books": "library.proposals.model.embedding_job.embed_books",
    "propose": "library.proposals.job.propose",
    "sync-calibre": "library.calibre.sync.as_a_job",
    "back-up": "library.backups.job.make_backup",
}


def main() -> None:
    threading.Thread(target=_die_with_serve, daemon=True).start()
    django.setup()
    from library.backups.job import BackupTrigger
    from library.calibre.schedule import start_if_due
    from library.importing.clearing import clear_a_little
    from library.jobs.worker import Worker
    from library.journal.sqlite_space import shrink_a_little
    from library.proposals.model.embedding_job import EmbeddingTrigger
    from library.proposals.store import ProposalTrigger

    # A data folder has one worker at a time, so whoever had this lock before is certainly dead.
    with (settings.DATA_DIR / "jobs.lock").open("a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lock.seek(0)
        name, predecessor = secrets.token_hex(8), lock.read()
        lock.truncate(0)
        print(name, end="", file=lock, flush=True)
        _start_with_no_temporary_files()
        os.nice(5)  # Pages come first.
        triggers = EmbeddingTrigger(name).check, ProposalTrigger().check, BackupTrigger(name).check, start_if_due
        Worker(name, KINDS).work(predecessor, *triggers, clear_a_little, shrink_a_little)


def _die_with_serve() -> None:
    """Waits for the end of a pipe that only `serve` holds open."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _start_with_no_temporary_files() -> None:
    """Gives them a folder of their own, since a killed worker leaves its copy of an upload behind."""
    folder = settings.DATA_DIR / "jobs.tmp"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    tempfile.tempdir = str(folder)


if __name__ == "__main__":
    main()
