"""Times every route, job and command, worst first: python -m benchmarks.routes [--books N ...]

One worker serves a generated library. A page is timed when first asked for, then warm but past the page cache, then
after an edit of one book. What an earlier page has loaded counts only for that one.
"""

import argparse
import io
import re
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import URLResolver, get_resolver, resolve
from PIL import Image

from benchmarks import timing
from benchmarks.generate import common_words, write_library
from benchmarks.installation import OWNER, SECOND_READER, Installation
from benchmarks.report import number, table
from benchmarks.sandbox import empty_installation
from benchmarks.visitor import Reply, Visitor, address, unseen
from booktags.cli import FOR_USERS

# {large} and {medium} are tags, and {word} is a common word.
PAGES = """
/ /?q=tag:{large} /?q=tag:{medium} /?q={word} /?q={word}+-tag:{large} /?q={start}* /?q={word}x /?q=description:{word}
/?q=year:1900..1950 /?q=rating:4.. /?q=tag:to-read /?q=@{reader}:to-read /?q=is:untagged /?q=change:1 /?q=series:saga
/?sort=author /?sort=-author /?sort=-year /?sort=-rating /?sort=-added /?sort=series_number /?page=30 /?tags=ic
/offers/?name={start}&q={start} /selection/?books=1+2+3 /compare/?book=1&book=2 /layout/?layout=list /random/
/random/?q=tag:{large} /books/add/ /books/scan/ /books/deleted/?among=1+2+3 /books/1/ /books/2/?pick=tag:{large}
/books/1/edit/ /books/1/delete/ /books/1/tags/ /books/1/cover/ /books/1/reading/ /books/duplicates/
/books/merge/?book=1&book=2 /tags/ /tags/?sort=name /tags/?q=ic /tags/?view=tree /tags/?view=once /tags/?view=aliases
/tags/complete/?q=his /tags/clean/?action=delete&tag={large} /tags/tidy/ /tag/?name={large} /tag/?name={medium}
/proposals/tag/?name={large} /proposals/tag/?name=seafaring /proposals/ /proposals/next/
/proposals/rejected/?name={large} /bulk/?q= /shelves/save/ /rules/ /rules/make/?q={word}&add=ruled /history/
/history/?book=1 /history/1/ /insights/ /import/ /import/sources/1/
/export/?q=tag:{medium} /export/?format=csv&q=tag:{medium} /model/
/look-up/?q= /accounts/ /accounts/login/ /name/ /manifest.webmanifest /healthz
/api/books /api/books?q={word}&limit=500 /api/books/1 /api/books/1/similar /api/books/1/suggestions
/api/compare?book=1&book=2 /api/random /api/tags /api/tags?q=ic /api/proposals?tag={large} /api/rules /api/changes
/api/changes?book=1 /api/docs /api/openapi.json
/admin/ /admin/library/ /admin/jsi18n/ /admin/password_change/ /admin/password_change/done/ /admin/login/
/admin/library/book/ /admin/library/book/?q={word} /admin/library/book/?o=2 /admin/library/book/?p=10
/admin/library/book/add/ /admin/library/book/1/ /admin/library/book/1/change/ /admin/library/book/1/delete/
/admin/library/book/1/history/ /admin/library/account/ /admin/library/account/add/ /admin/library/account/2/
/admin/library/account/2/change/ /admin/library/account/2/delete/ /admin/library/account/2/history/
/admin/library/account/2/password/
"""
UPLOADED_BOOKS = 1000
Times = dict[str, list[float]]  # milliseconds: the first, and for a page also warm and after an edit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", type=int, nargs="+", default=[2000, 200_000])
    parser.add_argument("--only", nargs="+", choices=["pages", "forms", "commands"])
    arguments = parser.parse_args()
    with empty_installation():  # Django lists the routes.
        for books in arguments.books:
            with tempfile.TemporaryDirectory(prefix="booktags-benchmark-") as folder:
                tour = Tour(Path(folder), books)
                tour.go(arguments.only or ["pages", "forms", "commands"])
            print(f"### {books:,} books\n\n{tour.report()}\n", flush=True)


class Tour:
    def __init__(self, folder: Path, books: int) -> None:
        self.folder, self.books, self.installation = folder, books, Installation(folder / "data")
        self.times: dict[str, Times] = {"Page": {}, "Form, API call or job": {}, "Command": {}}
        self.covered = {"serve", "create_token"}
        self.failures: list[str] = []

    def go(self, parts: list[str]) -> None:
        write_library(library := self.folder / "library.jsonl", self.books, described=True)
        self.installation.make_accounts()
        self.command("import_books", library)
        self.installation.add_second_reader(library)
        # Look-ups are on, so that their first page is there, but none is started.
        with (
            socket.create_server(("127.0.0.1", 0)) as idle,
            self.installation.serving(1, f"http://127.0.0.1:{idle.getsockname()[1]}") as server,
        ):
            visitor = Noting(server.visitor, self.covered)
            tags = [each["tag"] for each in visitor.get("/api/tags?limit=500").json["items"] if " " not in each["tag"]]
            word = common_words(library)[10]
            names = {"large": tags[0], "medium": tags[-1], "word": word, "start": word[:4], "reader": SECOND_READER}
            for path in PAGES.format(**names).split() * ("pages" in parts):
                self.note("Page", path, partial(_time_page, visitor, path))
            for name, send in _forms(visitor, self.folder, **names) if "forms" in parts else ():
                self.note("Form, API call or job", name, lambda: [timing.once(send)])  # noqa: B023
        if "commands" in parts:
            self.command("import_books", library, "--dry-run")
            self.command("export_books")
            self.command("export_books", "--format=csv")
            self.command("verify_index")
            self.command("rebuild_index")
            self.command("create_token", OWNER)
            self.command("backup", self.folder / "backup.gz")
            self.installation = replace(self.installation, folder=self.folder / "restored")
            self.command("restore", self.folder / "backup.gz")

    def command(self, name: str, *arguments: object) -> None:
        self.covered.add(name)
        label = " ".join([name, *(each for each in arguments if isinstance(each, str))])
        self.note("Command", label, lambda: [self.installation.time(name, *arguments)])

    def note(self, kind: str, name: str, measure: Callable[[], list[float]]) -> None:
        try:
            self.times[kind][name] = times = measure()
            print(f"  {name}: {', '.join(map(number, times))}", file=sys.stderr)
        except Exception as error:
            self.failures.append(f"Failed: {name}: {error!r}")

    def report(self) -> str:
        tables = []
        for kind, times in self.times.items():
            columns = ["First, ms", "Warm", "After an edit"] if kind == "Page" else ["ms"]
            worst_first = sorted(times.items(), key=lambda row: -max(row[1]))
            tables += [table([kind, *columns], ([name, *map(number, each)] for name, each in worst_first))] * bool(
                times
            )
        missed = [each for each in [*_routes(get_resolver()), *FOR_USERS] if each not in self.covered]
        return "\n\n".join([*tables, *self.failures, f"Not covered: {', '.join(f'`{each}`' for each in missed)}"])


class Noting(Visitor):
    """Notes the route of each request."""

    def __init__(self, visitor: Visitor, routes: set[str]) -> None:
        super().__init__(visitor.port, visitor.session, visitor.token)
        self.routes = routes

    def send(self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> Reply:
        self.routes.add(resolve(urlsplit(path).path).route)
        return super().send(method, path, body, headers)


def _routes(resolver: URLResolver, start: str = "") -> Iterator[str]:
    for each in resolver.url_patterns:
        route = start + str(each.pattern).removeprefix("^")
        yield from _routes(each, route) if isinstance(each, URLResolver) else [route]


def _time_page(visitor: Visitor, path: str) -> list[float]:
    first = visitor.get(path)

    def again() -> float:
        return visitor.get(unseen(path) if first.headers["X-Cache"] else path).milliseconds

    warm = again()
    warm = timing.median(again, seconds=0.1) if warm < 200 else warm
    visitor.api("PATCH", "books/3", title=f"Retitled {time.time_ns()}")
    visitor.edit(3)
    return [first.milliseconds, warm, again()]


def _forms(
    visitor: Visitor, folder: Path, large: str, medium: str, word: str, **_: str
) -> Iterator[tuple[str, Callable[[], object]]]:
    """Names each thing to send. Those that change many books are undone, so that the next meets the same library."""

    def post(path: str, **form: Any) -> tuple[str, Callable[[], object]]:
        return f"POST {path} {' '.join(map(str, form.values()))}", partial(visitor.post, path, form)

    def api(method: str, path: str, **body: Any) -> tuple[str, Callable[[], object]]:
        return f"{method} /api/{path} {' '.join(map(str, body.values()))}", partial(visitor.api, method, path, **body)

    def previewed(path: str, **form: Any) -> tuple[str, Callable[[], object]]:
        return f"{post(path, **form)[0]}, with its preview", partial(visitor.confirm, path, form)

    def undone(name: str, send: Callable[[], object]) -> Iterator[tuple[str, Callable[[], object]]]:
        before = visitor.last_change()
        yield name, send
        if (change := visitor.last_change()) != before:
            yield f"undoing {name}", partial(visitor.post, f"/history/{change}/undo/", {"sure": "on"})

    yield post("/books/add/", title="Ubik", authors="Philip K. Dick")
    yield post("/books/4/tags/", add="favourite")
    yield post("/books/mark/", set="4:read")
    yield post("/books/4/reading/", review="Gripping")
    yield from undone(*post("/books/4/delete/"))
    merging = "/books/merge/?book=5&book=6"
    yield from undone(*post(merging, keep=5, shown=visitor.get(merging).field("shown")))
    yield post("/shelves/save/", name="Shelf", q=word)
    yield post("/shelves/remove/", name="Shelf", shown=word)
    yield post("/name/", installation_name="Benchmark")
    for link in re.findall(r"/invitation/\w+/", visitor.post("/accounts/", {"role": 1}).text)[:1]:
        yield "GET an invitation", partial(visitor.get, link)
    yield api("POST", "books", title="Valis", tags=[large])
    yield api("PATCH", "books/7", year=1969)
    yield api("DELETE", "books/7")
    yield api("POST", "proposals", tag=medium, accept=[8, 9], reject=[10])
    Image.new("RGB", (600, 900), "teal").save(picture := io.BytesIO(), "JPEG")
    yield "PUT /api/books/8/cover", partial(visitor.ask, "PUT", "/api/books/8/cover", picture.getvalue())
    yield api("GET", "books/8/cover")
    for cover in re.findall(r"/books/8/cover/\w+\.jpg", visitor.get("/books/8/").text)[:1]:
        yield "GET a cover", partial(visitor.get, cover)
    yield api("DELETE", "books/8/cover")
    for action, other in (("rename", "renamed"), ("merge", large), ("add-parent", large)):
        yield from undone(*post("/tag/change/", name=medium, action=action, other=other))
    yield from undone(*api("POST", "tags/rename", tag=large, to="renamed"))
    yield from undone(*api("POST", "tags/merge", tags=[medium], into=large))
    for action in ("delete", "block"):
        yield from undone(*previewed(address("/tags/clean/", action=action, tag=medium)))
    yield from undone(*previewed(address("/bulk/", q=f"tag:{large}"), action="retag", add="bulk"))
    yield from undone(*previewed(address("/bulk/", q=f"tag:{medium}"), action="delete"))
    yield api("POST", "books/retag", q=f"tag:{medium}", add=["bulk"])
    yield api("POST", f"changes/{visitor.last_change()}/undo")
    yield previewed("/rules/make/", q=f"title:{word}", add="ruled")
    yield post("/rules/remove/", q=f"title:{word}", tag="ruled")
    yield api("POST", "rules", q=f"title:{word}", add=["ruled again"])
    yield api("DELETE", f"rules?q=title:{word}")

    write_library(file := folder / "upload.jsonl", UPLOADED_BOOKS, seed=2, described=True)
    file.write_text(file.read_text().replace("generated:", "uploaded:"))
    with file.open("rb") as content:
        body = encode_multipart(BOUNDARY, {"file": content})
    upload = partial(visitor.ask, "POST", "/import/", body, {"Content-Type": MULTIPART_CONTENT})
    yield f"job: previewing {UPLOADED_BOOKS:,} books", lambda: _finished(visitor, upload())
    start = partial(visitor.post, "/import/1/", {"action": "import", "shown": visitor.get("/import/1/").field("shown")})
    yield from undone(f"job: importing {UPLOADED_BOOKS:,} books", lambda: _finished(visitor, start()))


def _finished(visitor: Visitor, started: Reply) -> None:
    deadline = time.monotonic() + 600
    while "<progress" in visitor.get(started.headers["Location"]).text:
        assert time.monotonic() < deadline, "The job never ended."
        time.sleep(0.05)


if __name__ == "__main__":
    main()
