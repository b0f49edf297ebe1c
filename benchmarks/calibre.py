"""Syncing with the real calibre-server: python -m benchmarks.calibre BOOKS.jsonl.gz --books 20000 --send 300

Each line of the file has a title, authors, description and genres. It is repeated to make up the number.
"""

import argparse
import gzip
import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.calibre_server import environment, make_library, serving
from benchmarks.sandbox import empty_installation

EDITED = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--books", type=int, default=2000)
    parser.add_argument("--send", type=int, default=2000, help="how many books to tag here")
    arguments = parser.parse_args()
    with gzip.open(arguments.file, "rt") as file:
        lines = list(map(json.loads, file))
    given = list(islice(cycle(lines), arguments.books))
    with empty_installation() as folder:
        make_library(folder / "Library", list(_as_calibres(given, len(lines))))
        with serving([folder / "Library"], "--enable-local-write") as port:
            measure(f"http://127.0.0.1:{port}/#Library", [each["genres"] for each in given[: arguments.send]], folder)


def _as_calibres(given: list[dict[str, Any]], distinct: int) -> Iterator[dict[str, Any]]:
    for place, book in enumerate(given):
        title = f"Copy {place // distinct}: " * (place >= distinct) + book["title"]
        yield {"title": title, "authors": book["authors"], "comments": book["description"], "tags": book["genres"][:1]}


def measure(address: str, genres: list[list[str]], folder: Path) -> None:
    # These need Django set up.
    from django.conf import settings

    from library.calibre.client import Client
    from library.calibre.sync import Sync
    from library.jobs.runs import Run
    from library.journal.reads import read
    from library.models import CalibreBook, SourceId
    from library.operations.books import retag_books

    def sync(what: str, *, send: bool = True) -> None:
        start, each = time.perf_counter(), Sync(Run())
        for _ in each.steps(send=send):
            pass
        print(f"{what}: {time.perf_counter() - start:.2f} s. {each}", flush=True)

    settings.CALIBRE = address
    sync("first follow", send=False)
    sync("nothing new", send=False)
    books = dict(SourceId.objects.values_list("name", "book_id"))
    ours = {number: books[name] for name, number in CalibreBook.objects.values_list("name", "number")}
    by_tag = defaultdict(list)
    for number, tags in enumerate(genres, 1):
        for tag in tags:
            by_tag[tag].append(ours[number])
    for tag, tagged in by_tag.items():
        retag_books(None, tagged, [tag], [])
    sync("sending")
    calibre = Client(address, "", "")
    for number in range(1, EDITED + 1):
        calibre.set_fields(number, {"tags": [*genres[number - 1][1:], "From Calibre"]})
    retag_books(None, [ours[number + EDITED // 2] for number in range(EDITED)], ["From here"], ["Fiction"])
    sync("edits on both sides")
    sync("the next sync")
    sync("nothing new, with sending on")
    command = ["calibredb", "list", "--with-library", address, "--fields", "tags", "--for-machine"]
    listed = json.loads(subprocess.check_output(command, env=environment(folder)))
    held = read(lambda snapshot: snapshot.tags_on(ours.values()))
    differing = sum({*map(str.lower, each["tags"])} != {*map(str.lower, held[ours[each["id"]]])} for each in listed)
    print(f"calibredb lists {len(listed):,} books, of which {differing} have other tags here.")
    raise SystemExit(bool(differing))


if __name__ == "__main__":
    main()
