"""Times every route, job and command, worst first: python -m benchmarks.routes [--books N ...]

One worker serves a generated library, with private tags and guesses. Calibre's has a tenth as many books, all others.
A page is timed when first asked for, then warm but past the page cache, then after an edit of one book.
What an earlier page has loaded counts only for that one.
"""

import argparse
import html
import io
import json
import random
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
from urllib.parse import quote_plus, urlsplit

from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import URLResolver, get_resolver, resolve
from PIL import Image

from benchmarks import calibre_server, timing
from benchmarks.generate import common_words, write_library
from benchmarks.installation import OWNER, SECOND_READER, Installation
from benchmarks.report import number, table
from benchmarks.sandbox import empty_installation
from benchmarks.visitor import Reply, Visitor, address, unseen
from booktags.cli import FOR_USERS

# {large} and {medium} are tags, {word} is a common word, and {title} is a book's with a letter missing.
PAGES = """
/ /?q=tag:{large} /?q=tag:{medium} /?q={word} /?q={word}+-tag:{large} /?q={start}* /?q={word}x /?q=description:{word}
/?q=year:1900..1950 /?q=rating:4.. /?q=tag:to-read /?q=@{reader}:to-read /?q=is:untagged /?q=change:1 /?q=series:saga
/?sort=author /?sort=-author /?sort=-year /?sort=-rating /?sort=-added /?sort=series_number /?page=30 /?tags=ic
/?q=group:Genre /?q=-group:Genre /?q=my:mine /?q=is:guessed /?q=the+{word}x+book+2 /?q={title}+extra /?q=qzqzq+xvxvx
/tags/groups/ /tags/groups/?group=Genre /tags/groups/?q=ic /tags/?view=private /tags/?view=group&q=Genre
/proposals/?all=1 /proposals/guesses/ /proposals/inbox/ /proposals/ask/ /proposals/ask/?tag=seafaring
/proposals/tag/?name=fantasy&only=proposed /api/groups /api/books?q=my:mine /api/books?q=the+{word}x+book+2
/offers/?name={start}&q={start} /selection/?books=1+2+3 /compare/?book=1&book=2 /layout/?layout=list /random/
/random/?q=tag:{large} /books/add/ /books/scan/ /books/deleted/?among=1+2+3 /books/1/ /books/2/?pick=tag:{large}
/books/1/edit/ /books/1/delete/ /books/1/tags/ /books/1/cover/ /books/1/reading/ /books/duplicates/
/books/merge/?book=1&book=2 /tags/ /tags/?sort=name /tags/?q=ic /tags/?view=tree /tags/?view=once /tags/?view=aliases
/tags/complete/?q=his /tags/clean/?action=delete&tag={large} /tags/tidy/ /tag/?name={large} /tag/?name={medium}
/proposals/tag/?name={large} /proposals/tag/?name=seafaring /proposals/ /proposals/next/
/proposals/rejected/?name={large} /bulk/?q= /shelves/save/ /rules/ /rules/make/?q={word}&add=ruled /history/
/history/?book=1 /history/1/ /insights/ /activity/ /?sort=-read /activity/ /import/ /import/sources/1/
/export/?q=tag:{medium} /export/?format=csv&q=tag:{medium} /model/
/look-up/?q= /accounts/ /accounts/login/ /accounts/oidc/callback/ /backups/ /name/ /manifest.webmanifest /healthz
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
UPLOADED_BOOKS, SENT_BOOKS = 1000, 100
PARTS = ["pages", "forms", "commands", "calibre"]
FORMS = "Form, API call or job"
Step = tuple[str, Callable[[], object]]
Times = dict[str, list[float]]  # milliseconds: the first, and for a page also warm and after an edit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", type=int, nargs="+", default=[2000, 200_000])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    with empty_installation():  # Django lists the routes.
        for books in arguments.books:
            with tempfile.TemporaryDirectory(prefix="booktags-benchmark-") as folder:
                tour = Tour(Path(folder), books)
                tour.go(arguments.only)
            print(f"### {books:,} books\n\n{tour.report()}\n", flush=True)


class Tour:
    def __init__(self, folder: Path, books: int) -> None:
        self.folder, self.books, self.installation = folder, books, Installation(folder / "data")
        self.times: dict[str, Times] = {"Page": {}, FORMS: {}, "Command": {}}
        self.covered = {"serve", "create_token"}
        self.failures: list[str] = []

    def go(self, parts: list[str]) -> None:
        write_library(library := self.folder / "library.jsonl", self.books, described=True)
        self.installation.make_accounts()
        self.command("import_books", library)
        self.installation.add_second_reader(library)
        if "pages" in parts or "forms" in parts:
            self.pages_and_forms(parts)
        if "calibre" in parts:
            self.calibre()
        if "commands" in parts:
            self.commands(library)

    def pages_and_forms(self, parts: list[str]) -> None:
        # Look-ups are on, so that their first page is there, but none is started.
        with (
            socket.create_server(("127.0.0.1", 0)) as idle,
            self.installation.serving(1, f"http://127.0.0.1:{idle.getsockname()[1]}") as server,
        ):
            visitor = Noting(server.visitor, self.covered)
            tags = [each["tag"] for each in visitor.get("/api/tags?limit=500").json["items"] if " " not in each["tag"]]
            titles = [each["title"] for each in visitor.get("/api/books?limit=500&sort=added").json["items"]]
            word = common_words(titles)[10]
            names = {"large": tags[0], "medium": tags[-1], "word": word, "start": word[:4], "reader": SECOND_READER}
            visitor.api("POST", "books/retag", q=f"tag:{tags[1]}", add=["my:mine"])
            self.send(_tagging(visitor, names["large"]))
            server.wait_until_idle()
            for path in PAGES.format(title=quote_plus(titles[0][1:]), **names).split() * ("pages" in parts):
                self.note("Page", path, partial(_time_page, visitor, path))
            if "forms" in parts:
                self.send(_forms(visitor, self.folder, **names))

    def calibre(self) -> None:
        write_library(file := self.folder / "calibre.jsonl", self.books // 10, seed=3, described=True)
        books = [
            {"title": each["title"], "authors": each["authors"], "tags": each["tags"], "comments": each["description"]}
            for each in map(json.loads, file.read_text().splitlines())
        ]
        calibre_server.make_library(library := self.folder / "Library", books)
        with calibre_server.serving([library], "--enable-local-write") as port:
            alone = self.installation
            self.installation = replace(alone, variables={"BOOKTAGS_CALIBRE": f"http://127.0.0.1:{port}/#Library"})
            self.command("sync_calibre", "--dry-run")
            self.command("sync_calibre", remark="the first time")
            self.command("sync_calibre", remark="with nothing new")
            with self.installation.serving(1) as server:
                server.wait_until_idle()
                visitor = Noting(server.visitor, self.covered)
                ours = visitor.get(f"/api/books?q=change:{visitor.last_change()}&limit={SENT_BOOKS}").json["items"]
                visitor.api("POST", "books/retag", ids=[each["id"] for each in ours], add=["sent"])
                self.note("Page", "/calibre/", partial(_time_page, visitor, "/calibre/"))
                self.send(_syncing(visitor))
            self.command("sync_calibre", "--send", remark="with nothing new")
            self.installation = alone

    def commands(self, library: Path) -> None:
        self.command("import_books", library, "--dry-run")
        self.command("import_books", library, remark="again")
        _revise(library)
        self.command("import_books", library, remark="revised")
        (answer := self.folder / "answer.txt").write_text(_answer_to(self.command("ask_llm", "--print", "--all")))
        self.command("ask_llm", "--answer", answer)
        self.command("export_books")
        self.command("export_books", "--format=csv")
        self.command("verify_index")
        self.command("rebuild_index")
        self.command("create_token", OWNER)
        self.command("backup", self.folder / "backup.gz")
        self.installation = replace(self.installation, folder=self.folder / "restored")
        self.command("restore", self.folder / "backup.gz")

    def command(self, name: str, *arguments: object, remark: str = "") -> str:
        """Times it, and gives what it printed."""
        self.covered.add(name)
        label, output = " ".join([name, *(each for each in arguments if isinstance(each, str)), remark]).strip(), []
        self.note(
            "Command", label, lambda: [timing.once(lambda: output.append(self.installation.run(name, *arguments)))]
        )
        self.installation.wait_for_redis()
        return "".join(output)

    def send(self, steps: Iterator[Step]) -> None:
        try:
            for name, send in steps:
                self.note(FORMS, name, lambda: [timing.once(send)])  # noqa: B023
        except Exception as error:
            self.failures.append(f"Failed: preparing what follows {[*self.times[FORMS]][-1:]}: {error!r}")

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


def _post(visitor: Visitor, path: str, **form: Any) -> Step:
    return f"POST {path} {' '.join(str(form[name]) for name in form if name != 'shown')}", partial(
        visitor.post, path, form
    )


def _api(visitor: Visitor, method: str, path: str, **body: Any) -> Step:
    return f"{method} /api/{path} {' '.join(map(str, body.values()))[:60]}", partial(visitor.api, method, path, **body)


def _undone(visitor: Visitor, name: str, send: Callable[[], object]) -> Iterator[Step]:
    """Follows a change with its undo, so that the next meets the same library."""
    before = visitor.last_change()
    yield name, send
    change = visitor.last_change()
    assert change != before, f"{name} changed nothing"
    yield f"undoing {name}", partial(visitor.post, f"/history/{change}/undo/", {"sure": "on"})


def _tagging(visitor: Visitor, large: str) -> Iterator[Step]:
    """Goes through the ways to tag a library, and leaves it with guesses."""
    post, api, undone = partial(_post, visitor), partial(_api, visitor), partial(_undone, visitor)

    def filled_in(path: str) -> dict[str, str]:
        """A page's hidden fields, with every box ticked."""
        page = _until_without(visitor, path, "data-working")
        ticks = dict.fromkeys(map(html.unescape, re.findall(r'name="((?:books|tag)-[^"]+)"', page.text)), "on")
        return ticks | {name: page.field(name) for name in re.findall(r'"hidden" name="(shown[\w-]*)"', page.text)}

    def pressed(path: str, **form: str) -> Step:
        return post(path, **form)[0], partial(visitor.post, path, filled_in(path) | form)

    def proposing(after: str) -> Step:
        return f"job: proposals, {after}", partial(_until_without, visitor, "/proposals/", "data-working")

    yield proposing("the first time")
    asking = visitor.get("/proposals/ask/")
    answer = _answer_to(html.unescape(re.findall(r'(?s)id="to-copy".*?>(.*?)</textarea>', asking.text)[0]))
    form = {"action": "keep", "answer": answer, "shown": asking.field("shown")}
    yield f"pasting an answer about {len(answer.splitlines())} books", partial(visitor.post, "/proposals/ask/", form)
    yield proposing("after that answer")
    yield from undone(*pressed("/proposals/"))
    yield proposing("after an undo")
    yield from undone(*api("POST", "proposals/accept"))
    yield from undone(*pressed("/proposals/inbox/", add=large))
    yield from undone(*pressed("/proposals/tag/?name=fantasy", **{"shown-action": "answer"}))
    yield proposing("after those")
    yield pressed("/proposals/?all=1")
    for action in ("confirm", "remove"):
        yield from undone(*pressed("/proposals/guesses/", action=action))


def _answer_to(question: str) -> str:
    """What a language model might say."""
    chance, genres = random.Random(1), ["fantasy", "mystery", "romance", "horror", "history", "poetry"]
    books = re.findall(r"(?m)^\d+ \| [^|]+\| ", question)
    return "\n".join(book + "; ".join(chance.sample(genres, 2)) for book in books)


def _syncing(visitor: Visitor) -> Iterator[Step]:
    def press(action: str) -> None:
        shown = visitor.get("/calibre/").field("shown")
        _finished(visitor, visitor.post("/calibre/", {"action": action, "shown": shown}))

    yield "job: a sync with Calibre that finds nothing", partial(press, "sync")
    yield f"job: sending Calibre the tags of {SENT_BOOKS} books", partial(press, "turn-on")
    assert 'value="turn-off"' in visitor.get("/calibre/").text, "Sending did not start"


def _revise(file: Path) -> None:
    """Swaps a tag of every tenth book in the file, and drops every hundredth book."""
    books = list(map(json.loads, file.read_text().splitlines()))
    for book in books[::10]:
        book["tags"][0] = "revised"
    file.write_text("".join(json.dumps(book) + "\n" for place, book in enumerate(books, 1) if place % 100))


def _forms(visitor: Visitor, folder: Path, large: str, medium: str, word: str, **_: str) -> Iterator[Step]:
    """Names each thing to send. Those that change many books are undone."""
    post, api, undone = partial(_post, visitor), partial(_api, visitor), partial(_undone, visitor)

    def previewed(path: str, **form: Any) -> Step:
        return f"{post(path, **form)[0]}, with its preview", partial(visitor.confirm, path, form)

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
    yield "job: a backup", lambda: _finished(visitor, visitor.post("/backups/", {}), "data-working")
    yield "GET a backup", partial(visitor.get, re.findall(r'href="(/backups/[^"]+)"', visitor.get("/backups/").text)[0])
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
    yield from undone(*post("/tags/groups/", action="new", name="Places", q="ic", all="on"))
    yield from undone(*post("/tags/groups/", action="settings", group="Genre", proposed="on", one_per_book="on"))
    visitor.api("PATCH", "books/9", add=["arctic art", "baltic art"])
    yield api("POST", "groups", name="Places", tags=["arctic art", "baltic art"], one_per_book=True)
    yield post("/tags/tidy/keep/", book=9, tag="arctic art")
    yield post("/books/4/tags/", add="my:gift")
    yield from undone(*api("POST", "books/retag", q=f"tag:{large}", add=["my:bulk"]))
    yield from undone(*post("/tag/change/", name="my:mine", action="share"))
    yield from undone(*api("POST", "tags/privacy", tag=large, private=True))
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
    yield from _uploading(visitor, file, 1, f"{UPLOADED_BOOKS:,} books")
    _revise(file)
    yield from _uploading(visitor, file, 2, "them again, revised")
    yield "undoing that import", partial(visitor.post, f"/history/{visitor.last_change()}/undo/", {"sure": "on"})


def _uploading(visitor: Visitor, file: Path, upload: int, what: str) -> Iterator[Step]:
    with file.open("rb") as content:
        body = encode_multipart(BOUNDARY, {"file": content})
    headers, path = {"Content-Type": MULTIPART_CONTENT}, f"/import/{upload}/"
    yield f"job: previewing {what}", lambda: _finished(visitor, visitor.ask("POST", "/import/", body, headers))
    form = {"action": "import", "shown": visitor.get(path).field("shown")}
    yield f"job: importing {what}", lambda: _finished(visitor, visitor.post(path, form))


def _finished(visitor: Visitor, started: Reply, sign_of_work: str = "<progress") -> None:
    _until_without(visitor, started.headers["Location"], sign_of_work)


def _until_without(visitor: Visitor, path: str, sign_of_work: str) -> Reply:
    deadline = time.monotonic() + 600
    while sign_of_work in (page := visitor.get(path)).text:
        assert time.monotonic() < deadline, "The job never ended."
        time.sleep(0.05)
    return page


if __name__ == "__main__":
    main()
