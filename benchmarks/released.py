"""Times an earlier commit beside this checkout: python -m benchmarks.released [--commit C] [--books N] [--file F]

Both are driven from outside and take turns, each trial on a fresh copy of the same generated library. It has only the
fields that 0.1.0 keeps, so that both hold the same. The file, if given, is the one that is imported and rebuilt.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from statistics import mean
from typing import NamedTuple, TypeVar

from benchmarks import timing
from benchmarks.generate import common_words, write_library
from benchmarks.installation import ROOT, Installation, Server
from benchmarks.load import CLIENTS, beside_a_reader, mixed_load
from benchmarks.report import line, number, table
from benchmarks.visitor import Visitor, address, unseen

T = TypeVar("T")
SHELVES, ALIASES, CHILDREN = 50, 2000, 900
OTHER_PAGES = ("/tags/", "/history/", "/insights/", "/books/1/edit/", "/api/books")
SECONDS_OF_LOAD = 5
SECONDS_TO_SETTLE = 3  # from a server's first answer until its first visitor


class Row(NamedTuple):
    name: str
    figures: Sequence[float | str]  # the earlier commit's, then this checkout's
    more_is_better: bool = False

    def cells(self) -> list[str]:
        old, new = self.figures
        if isinstance(old, str) or isinstance(new, str):
            return [self.name, str(old), str(new), ""]
        return [self.name, number(old), number(new), f"{new / old if self.more_is_better else old / new:.2f}×"]


@dataclass
class Bench:
    sides: list[Installation]
    books: int
    library: Path
    file: Path

    @contextmanager
    def serving(self, workers: int = 2) -> Iterator[list[Server]]:
        with ExitStack() as stack:
            copies = [stack.enter_context(side.copy()) for side in self.sides]
            servers = [stack.enter_context(copy.serving(workers)) for copy in copies]
            time.sleep(SECONDS_TO_SETTLE)
            yield servers

    def empty(self, name: str) -> list[Installation]:
        sides = [replace(side, folder=side.folder.with_name(f"{side.folder.name}-{name}")) for side in self.sides]
        _at_once(lambda side: side.run("verify_index"), sides)  # Any command makes the database.
        return sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="89f16ce")
    parser.add_argument("--books", type=int, default=100_000)
    parser.add_argument("--file", type=Path)
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    arguments, has_failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory(prefix="booktags-benchmark-") as name:
        folder = Path(name)
        write_library(library := folder / "library.jsonl", arguments.books)
        sides = [_checked_out(arguments.commit, folder), Installation(folder / "new")]
        bench = Bench(sides, arguments.books, library, (arguments.file or library).resolve())
        if arguments.only != ["import"]:
            _at_once(Installation.make_accounts, sides)
            _at_once(lambda side: side.run("import_books", library), sides)
        print(table([f"{bench.books:,} books", arguments.commit, "This checkout", "Times better"], []), flush=True)
        for trial in arguments.only:
            try:
                for row in TRIALS[trial](bench):
                    print(line(row.cells()), flush=True)
            except Exception:
                traceback.print_exc()
                print(line([trial, "failed", "", ""]), flush=True)
                has_failed = True
    sys.exit(has_failed)


def _checked_out(commit: str, folder: Path) -> Installation:
    (checkout := folder / "checkout").mkdir()
    files = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "x"], input=files, cwd=checkout, check=True)
    install = [sys.executable, "-m", "uv", "sync", "--quiet", "--frozen", "--no-dev", "--compile-bytecode"]
    variables = os.environ | {"UV_PROJECT_ENVIRONMENT": str(checkout / ".venv")}
    subprocess.run([*install, "--python", sys.executable], cwd=checkout, env=variables, check=True)
    return Installation(folder / "old", checkout, str(checkout / ".venv/bin/python"))


def _at_once(prepare: Callable[[T], object], sides: list[T]) -> None:
    """Does untimed work on both sides."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(prepare, sides))


def _in_turns(work: Callable[[Visitor], object], visitors: list[Visitor]) -> list[float]:
    return list(timing.medians({str(side): partial(work, each) for side, each in enumerate(visitors)}).values())


def _visitors(servers: list[Server]) -> list[Visitor]:
    return [server.visitor for server in servers]


def _largest(visitor: Visitor, tags: int) -> list[str]:
    """Searches for the most used tags."""
    return [f'tag:"{each["tag"]}"' for each in visitor.get(f"/api/tags?limit={tags}").json["items"]]


def _broad(visitor: Visitor) -> str:
    return address("/", q=" OR ".join(_largest(visitor, 2)))


def pages(bench: Bench) -> Iterator[Row]:
    """Warm pages, and those that a new worker serves first."""
    with bench.serving(workers=1) as servers:
        visitors = _visitors(servers)
        firsts = {"a worker's first page": "/", "first sort by author": "/?sort=author"}
        firsts |= {"first sort by year": "/?sort=-year", "Tidy up, first": "/tags/tidy/"}
        slow = {name: [each.uncached(path).milliseconds for each in visitors] for name, path in firsts.items()}
        for each in visitors:
            each.edit(1)
        slow["Tidy up, after an edit"] = [each.uncached("/tags/tidy/").milliseconds for each in visitors]
        broad = _broad(visitors[0])
        yield Row("an uncached browse page, ms", _in_turns(lambda each: each.uncached(broad), visitors))
        plain = [each.another("identity") for each in visitors]
        yield Row("the same without compression, ms", _in_turns(lambda each: each.uncached(broad), plain))
        any_book = partial(random.randint, 1, bench.books)
        yield Row("a book's page, ms", _in_turns(lambda each: each.uncached(f"/books/{any_book()}/"), visitors))
        yield Row("a cached browse page, ms", _in_turns(methodcaller("get", broad), visitors))
        for path in OTHER_PAGES:
            yield Row(f"{path}, ms", _in_turns(partial(_fetch_anew, path), visitors))
        for name, times in slow.items():
            yield Row(f"{name}, ms", times)


def _fetch_anew(path: str, visitor: Visitor) -> None:
    visitor.get(unseen(path))


def load(bench: Bench) -> Iterator[Row]:
    with bench.serving() as servers:
        visitors, words = _visitors(servers), common_words(bench.library)
        one, two, three, *_, medium = _largest(visitors[0], 100)
        shapes = ["", one, f"{one} OR {two}", f"{one} {two}", f"{one} {two} {three}", f"{one} -{two}", medium]
        searches = [address("/", q=shape) for shape in [*shapes, f"{one} {medium}", f"{words[20]} {one}"]]

        run = partial(mixed_load, searches=searches, books=bench.books, seconds=SECONDS_OF_LOAD)

        def loaded(name: str) -> Generator[Row, None, list[float]]:
            # In the first round each worker loads its copies.
            sides = list(zip(*[[run(each) for each in visitors] for _ in range(3)][1:], strict=True))
            rates = [mean(turn["requests a second"] for turn in side) for side in sides]
            yield Row(f"{name}, requests a second", rates, more_is_better=True)
            yield Row("errors among them", [str(sum(turn["errors"] for turn in side)) for side in sides])
            return rates

        bare = yield from loaded(f"{CLIENTS} clients with 5% edits")
        yield Row("a worker's memory after that, MB", [server.worker_megabytes() for server in servers])
        for each in visitors:
            for word in words[:SHELVES]:
                each.post("/shelves/save/", {"name": word, "q": word})
        shelved = yield from loaded(f"the same with {SHELVES} shelves of a common word")
        yield Row("times slower than with none", [none / some for none, some in zip(bare, shelved, strict=True)])


def importing(bench: Bench) -> Iterator[Row]:
    sides = bench.empty("imported")
    yield Row(f"importing {bench.file.name}, s", [side.time("import_books", bench.file) / 1000 for side in sides])
    yield Row("rebuild_index on it, s", [side.time("rebuild_index") / 1000 for side in sides])


def restore(bench: Bench) -> Iterator[Row]:
    _at_once(lambda side: side.time("backup", side.folder.with_suffix(".gz")), bench.sides)
    pairs = zip(bench.sides, bench.empty("restored"), strict=True)
    yield Row("restore, s", [empty.time("restore", full.folder.with_suffix(".gz")) / 1000 for full, empty in pairs])


def bulk(bench: Bench) -> Iterator[Row]:
    with bench.serving() as servers:
        visitors = _visitors(servers)
        _at_once(lambda each: mixed_load(each, ["/"], 1, seconds=2), visitors)  # Each worker loads its copies.
        large = " OR ".join(_largest(visitors[0], 2))
        count, path = visitors[0].get(address("/api/books", q=large)).json["count"], address("/bulk/", q=large)
        for name, form in {"tagging": {"action": "retag", "add": "bulk"}, "deleting": {"action": "delete"}}.items():
            yield from _watched(f"{name} {count:,} books", partial(Visitor.confirm, path=path, form=form), visitors)
            yield from _watched("undoing that", _undo, visitors)


def undo_import(bench: Bench) -> Iterator[Row]:
    with bench.serving() as servers:
        yield from _watched("undoing the import", _undo, _visitors(servers))
        yield Row("the worker's peak memory, MB", [server.worker_megabytes("VmHWM") for server in servers])


def _undo(visitor: Visitor) -> None:
    assert visitor.api("POST", f"changes/{visitor.last_change()}/undo").json["books"]


def _watched(name: str, change: Callable[[Visitor], object], visitors: list[Visitor]) -> Iterator[Row]:
    seen = [beside_a_reader(each, partial(change, each)) for each in visitors]
    yield Row(f"{name}, s", [each.milliseconds / 1000 for each in seen])
    yield Row("a reader's longest wait, s", [each.longest_wait / 1000 for each in seen])
    statuses = [", ".join(f"{status} ×{times}" for status, times in sorted(each.statuses.items())) for each in seen]
    yield Row("the reader's answers", statuses)


def renaming(bench: Bench) -> Iterator[Row]:
    def add_children(visitor: Visitor) -> None:
        visitor.api("POST", "books", title="Children", tags=["hub", *(f"child {n}" for n in range(CHILDREN))])
        for n in range(CHILDREN):
            visitor.post("/tag/change/", {"name": "hub", "action": "add-child", "other": f"child {n}"}, scripted=True)

    def add_aliases(visitor: Visitor) -> None:
        for first in range(0, ALIASES, 500):
            names = [f"alias {n}" for n in range(first, first + 500)]
            visitor.api("POST", "books", title=f"Aliases from {first}", tags=["hub", *names])
            visitor.api("POST", "tags/merge", tags=names, into="hub")

    for name, prepare in {f"{ALIASES:,} aliases": add_aliases, f"{CHILDREN} children": add_children}.items():
        with bench.serving(workers=1) as servers:
            visitors = _visitors(servers)
            edits = _in_turns(lambda each: each.edit(1), visitors)
            _at_once(prepare, visitors)
            times = [each.api("POST", "tags/rename", tag="hub", to="renamed").milliseconds for each in visitors]
        yield Row(f"renaming a tag with {name}, ms", times)
        yield Row("the same in single edits", [each / edit for each, edit in zip(times, edits, strict=True)])


TRIALS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "pages": pages,
    "load": load,
    "import": importing,
    "restore": restore,
    "bulk": bulk,
    "undo-import": undo_import,
    "renaming": renaming,
}

if __name__ == "__main__":
    main()
