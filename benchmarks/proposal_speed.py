"""How long proposals take, in browse pages: python -m benchmarks.proposal_speed --model FOLDER [--books N]

The generated books get random vectors, since reading them would take half an hour and changes no timing.
"""

import argparse
import resource
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from django.conf import settings

from benchmarks import timing
from benchmarks.generate import write_library
from benchmarks.sandbox import empty_installation

TAGS = ("fantasy", "naval history", "seafaring")  # a starter that is much used, an owner's tag, and a new one
SCREENS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--books", type=int, default=100_000)
    arguments = parser.parse_args()
    with empty_installation() as folder:
        settings.MODEL_DIR = arguments.model
        _load(folder / "books.jsonl", arguments.books)
        _measure()


def _load(path: Path, books: int) -> None:
    # These need Django set up.
    from library.importing.formats.recognition import open_file
    from library.importing.importer import import_books
    from library.journal import head
    from library.models import Book, Embedding, Job
    from library.proposals.model.embeddings import SCALE
    from library.proposals.model.encoder import sentence_model, unit
    from library.sql import batches

    if not (model := sentence_model()):
        raise SystemExit("The folder has no sentence model.")
    write_library(path, books, described=True)
    import_books(None, open_file(path), path.name)
    random, width = np.random.default_rng(1), model.embed(["book"]).shape[1]
    for batch in batches(list(Book.objects.values_list("id", "revision")), 5000):
        vectors = (unit(random.normal(size=(len(batch), width))) * SCALE).astype(np.int8)
        Embedding.objects.bulk_create(
            Embedding(book=book, revision=revision, model=model.fingerprint, vector=vector.tobytes())
            for (book, revision), vector in zip(batch, vectors, strict=True)
        )
    done = {"since": 0, "until": head.latest().revision, "fingerprint": model.fingerprint}
    Job.objects.create(kind="embed-books", state=Job.State.DONE, arguments=done)  # as a server's worker leaves it


def _measure() -> None:
    from django.test import Client

    from library.jobs.runs import Run
    from library.journal.reads import read
    from library.models import Account
    from library.proposals import store
    from library.proposals.operations import answer_proposals

    browser = Client(headers={"host": "localhost"})
    browser.force_login(Account.objects.create_superuser("benchmark"), "django.contrib.auth.backends.ModelBackend")

    def timed(path: str, **query: str) -> float:
        def get() -> None:
            if (status := browser.get(path, query).status_code) != 200:
                raise SystemExit(f"{path} answered {status}.")

        return timing.once(get)

    def work_out(tag: str = "") -> None:
        from library.proposals.job import propose  # The first run of the job loads scipy, as in a fresh worker.

        list(propose(Run(), tag))

    print(f"The job, for all tags: {timing.once(work_out) / 1000:,.1f} s")
    timed("/")
    print(f"The first screen: {timed('/proposals/tag/', name=TAGS[0]):,.0f} ms")
    print(f"The first list: {timed('/proposals/'):,.0f} ms")
    times = defaultdict(list)
    for tag in TAGS * SCREENS:
        times["The job, for one tag"].append(timing.once(partial(work_out, tag)))
        books = [each.book for each in (read(partial(store.candidates, tag=tag)) or [])[:24]]
        answer_proposals(None, tag, books[:16], books[16:])
        times["A browse page"].append(timed("/"))
        times["The next screen"].append(timed("/proposals/tag/", name=tag))
        times["The list"].append(timed("/proposals/"))
    for name, each in times.items():
        print(f"{name}, after a write: {median(each):,.0f} ms")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024:,} MB")


if __name__ == "__main__":
    main()
