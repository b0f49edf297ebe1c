"""Times an earlier commit beside this checkout: python -m benchmarks.released [--books N] [--only TRIAL ...]

Both are driven from outside and take turns, each trial on a fresh copy of the same library. That is a generated one
with descriptions and two readers, unless --data names folders that hold another.
"""

import argparse
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import methodcaller
from pathlib import Path
from statistics import geometric_mean, mean, median
from typing import NamedTuple, TypeVar

from benchmarks import phone, timing
from benchmarks.generate import common_words, write_library
from benchmarks.installation import ROOT, Installation, Server
from benchmarks.load import CLIENTS, beside_a_reader, mixed_load
from benchmarks.report import line, number, table
from benchmarks.visitor import Visitor, address, unseen

T = TypeVar("T")
SHELVES, ALIASES, CHILDREN, GROUPS = 50, 2000, 900, 4
OTHER_PAGES = ("/tags/", "/history/", "/insights/", "/books/1/edit/", "/api/books")
SECONDS_OF_LOAD = 5
NOTHING_TO_DO = ("export_books", "--query=year:3000")


class Row(NamedTuple):
    name: str
    figures: Sequence[float | str]  # the earlier commit's, then this checkout's
    more_is_better: bool = False

    def cells(self) -> list[str]:
        old, new = self.figures
        if isinstance(old, str) or isinstance(new, str):
            return [self.name, str(old), str(new), ""]
        ratio = f"{new / old if self.more_is_better else old / new:.2f}×" if old and new else ""
        return [self.name, number(old), number(new), ratio]


@dataclass
class Bench:
    sides: list[Installation]
    books: int
    folder: Path
    file: Path | None

    @cached_property
    def library(self) -> Path:
        write_library(path := self.folder / "library.jsonl", self.books, described=True)
        return path

    def fill(self) -> None:
        """Builds the data folders that are missing, and goes on with copies of them that are brought up to date."""

        def build(side: Installation) -> None:
            side.make_accounts()
            side.run("import_books", self.library)
            side.add_second_reader(self.library)
            side.wait_for_redis()

        if missing := [side for side in self.sides if not side.folder.exists()]:
            assert self.library  # Written once, before the threads ask for it.
            _at_once(build, missing)
        self.sides = [side.copy_to(self.folder / f"side-{place}") for place, side in enumerate(self.sides)]
        _at_once(lambda side: side.time(*NOTHING_TO_DO), self.sides)
        with closing(sqlite3.connect(self.sides[-1].folder / "booktags.sqlite3")) as database:
            [self.books] = database.execute("SELECT COUNT(*) FROM library_book").fetchone()

    @contextmanager
    def serving(self, workers: int = 2) -> Iterator[list[Server]]:
        with ExitStack() as stack:
            copies = [stack.enter_context(side.copy()) for side in self.sides]
            servers = [stack.enter_context(copy.serving(workers)) for copy in copies]
            _at_once(Server.wait_until_idle, servers)
            yield servers

    def empty(self, name: str) -> list[Installation]:
        sides = [replace(side, folder=self.folder / f"{name}-{place}") for place, side in enumerate(self.sides)]
        _at_once(lambda side: side.time("verify_index"), sides)  # Any command makes the database.
        return sides


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commit", default="89f16ce")
    parser.add_argument("--checkout", type=Path, help="where that commit is kept, with its .venv; made if missing")
    parser.add_argument("--books", type=int, default=100_000, help="how many to generate")
    parser.add_argument(
        "--data", type=Path, nargs=2, metavar=("OLD", "NEW"), help="where the data folders are kept; made if missing"
    )
    parser.add_argument("--file", type=Path, help="the file to import, in place of the generated one")
    parser.add_argument("--only", nargs="+", choices=TRIALS, default=list(TRIALS))
    arguments, has_failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory(prefix="booktags-benchmark-") as name:
        folder = Path(name)
        old, new = (each.resolve() for each in arguments.data or [folder / "old", folder / "new"])
        if not (checkout := (arguments.checkout or folder / "checkout").resolve()).exists():
            _check_out(arguments.commit, checkout)
        sides = [Installation(old, checkout, str(checkout / ".venv/bin/python")), Installation(new)]
        bench = Bench(sides, arguments.books, folder, arguments.file and arguments.file.resolve())
        if arguments.only != ["import"]:
            bench.fill()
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


def _check_out(commit: str, checkout: Path) -> None:
    files = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    checkout.mkdir(parents=True)
    subprocess.run(["tar", "x"], input=files, cwd=checkout, check=True)
    install = [sys.executable, "-m", "uv", "sync", "--quiet", "--frozen", "--no-dev", "--compile-bytecode"]
    variables = os.environ | {"UV_PROJECT_ENVIRONMENT": str(checkout / ".venv")}
    subprocess.run([*install, "--python", sys.executable], cwd=checkout, env=variables, check=True)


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


def _searches(visitor: Visitor) -> dict[str, str]:
    """The addresses of lists of several shapes."""
    one, two, three, *_, medium = _largest(visitor, 100)
    shapes = {
        "every book": "",
        "one large tag": one,
        "large OR large": f"{one} OR {two}",
        "large AND large": f"{one} {three}",
        "large NOT large": f"{one} -{three}",
        "one medium tag": medium,
        "a word AND large": f"{_common_words(visitor)[5]} {one}",
    }
    return {name: address("/", q=shape) for name, shape in shapes.items()}


def _common_words(visitor: Visitor) -> list[str]:
    return common_words(book["title"] for book in visitor.get("/api/books?limit=500&sort=added").json["items"])


def _add_groups(server: Server) -> None:
    """Sorts those of the 200 most used tags that are in no starter's group into four more groups."""
    visitor = server.visitor
    grouped = {tag for group in visitor.get("/api/groups").json["items"] for tag in group["tags"]}
    left = [each["tag"] for each in visitor.get("/api/tags?limit=200").json["items"] if each["tag"] not in grouped]
    for place in range(GROUPS):
        visitor.api("POST", "groups", name=f"Group {place + 1}", tags=left[place::GROUPS])
    server.wait_until_idle()


def pages(bench: Bench) -> Iterator[Row]:
    """Lists and books' pages on a warm worker. Only this checkout's library has groups."""
    with bench.serving(workers=1) as servers:
        _add_groups(servers[-1])
        visitors, lists = _visitors(servers), []
        for name, path in _searches(visitors[0]).items():
            counts = {each.get(f"/api/books{path[1:]}").json["count"] for each in visitors}
            assert len(counts) == 1, f"{name} finds {counts} books"
            lists.append(_in_turns(methodcaller("uncached", path), visitors))
            yield Row(f"{name}, {counts.pop():,} books, ms", lists[-1])
        yield Row("**an uncached list**, their geometric mean, ms", [*map(geometric_mean, zip(*lists, strict=True))])
        any_book = partial(random.randint, 1, bench.books)
        yield Row("**a book's page**, ms", _in_turns(lambda each: each.uncached(f"/books/{any_book()}/"), visitors))
        yield Row("a cached list, ms", _in_turns(methodcaller("get", _broad(visitors[0])), visitors))


def start(bench: Bench) -> Iterator[Row]:
    """A page asked for as soon as the server answers at all."""

    def first_page(side: Installation) -> float:
        with side.serving(workers=1) as server:
            milliseconds = server.visitor.uncached("/").milliseconds
            if side.checkout == ROOT:
                server.wait_until_idle()  # It saves its sort orders for the next start.
        side.wait_for_redis()
        return milliseconds

    with ExitStack() as stack:
        copies = [stack.enter_context(side.copy()) for side in bench.sides]
        yield Row("the first page ever served from this library, ms", _medians(first_page, copies, rounds=1))
        yield Row("**a new worker's first page** after that, ms", _medians(first_page, copies, rounds=3))


def command(bench: Bench) -> Iterator[Row]:
    run = methodcaller("time", *NOTHING_TO_DO)
    yield Row("**a command with nothing to do**, in an empty library, ms", _medians(run, bench.empty("none"), rounds=5))
    yield Row("the same in this library, ms", _medians(run, bench.sides, rounds=3))


def _medians(measure: Callable[[Installation], float], sides: list[Installation], rounds: int) -> list[float]:
    turns = [[measure(side) for side in sides] for _ in range(rounds)]
    return [median(side) for side in zip(*turns, strict=True)]


def browser(bench: Bench) -> Iterator[Row]:
    """The first page on a phone's line."""
    with bench.serving() as servers:
        _add_groups(servers[-1])
        visitors = _visitors(servers)
        for name, figures in phone.measure(visitors, address("/", q=_largest(visitors[0], 1)[0])).items():
            yield Row(name, figures)


def other_pages(bench: Bench) -> Iterator[Row]:
    with bench.serving(workers=1) as servers:
        visitors = _visitors(servers)
        for each in visitors:
            each.uncached("/tags/tidy/")
            each.edit(1)
        yield Row("Tidy up, after an edit, ms", [each.uncached("/tags/tidy/").milliseconds for each in visitors])
        for path in OTHER_PAGES:
            yield Row(f"{path}, ms", _in_turns(partial(_fetch_anew, path), visitors))


def _fetch_anew(path: str, visitor: Visitor) -> None:
    visitor.get(unseen(path))


def load(bench: Bench) -> Iterator[Row]:
    with bench.serving() as servers:
        visitors = _visitors(servers)
        searches, words = list(_searches(visitors[0]).values()), _common_words(visitors[0])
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
    sides, file = bench.empty("imported"), bench.file or bench.library
    yield Row(f"importing {file.name}, s", [side.time("import_books", file) / 1000 for side in sides])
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
        yield from _watched("undoing the import", partial(_undo, change=1), _visitors(servers))
        yield Row("the worker's peak memory, MB", [server.worker_megabytes("VmHWM") for server in servers])


def _undo(visitor: Visitor, change: int = 0) -> None:
    assert visitor.api("POST", f"changes/{change or visitor.last_change()}/undo").json["books"]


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
    "start": start,
    "command": command,
    "browser": browser,
    "other-pages": other_pages,
    "load": load,
    "import": importing,
    "restore": restore,
    "bulk": bulk,
    "undo-import": undo_import,
    "renaming": renaming,
}

if __name__ == "__main__":
    main()
