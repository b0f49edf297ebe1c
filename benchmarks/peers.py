"""Times Booktags beside Calibre-Web and Calibre's Content server: python -m benchmarks.peers BOOKS.jsonl.gz

All three serve the file's books on loopback to one signed-in client, and take turns. Lists are 50 books by title.
"""

import argparse
import json
import re
import sqlite3
import sys
import tempfile
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from markupsafe import escape

from benchmarks import calibre_server, calibre_web, timing
from benchmarks.generate import common_words
from benchmarks.installation import OWNER, Installation
from benchmarks.report import line, number, table
from benchmarks.visitor import Client, Reply, Visitor, address
from library import text
from library.importing.files.opening import lines

PAGE_SIZE, ROUNDS = 50, 5
PEERS = ("Calibre-Web", "Content server")
AS_IN_CALIBRE = {"description": "comments"}
NOTES = """\
- Booktags' pages are whole and uncached, and a list has its sidebar of counted tags.
- Calibre-Web counts no tags in a list, and its search stops counting at 51 books. Its row of random books is off.
- The Content server gives bare JSON with no tag counts, from which its script has yet to draw a page. It keeps the
  matches of a search and its tag list between requests.
- The Content server looks for the word in titles alone, and the others in more fields.
- Booktags lists the most used tags, and the peers every tag."""
Book = dict[str, Any]


class Wanted(NamedTuple):
    """A page of a list. A book's id is its place in the file, on every side."""

    sure: set[int]  # It must count these,
    possible: set[int]  # and may count and show no others.
    tag: str = ""
    word: str = ""
    page: int = 1


class Listed(NamedTuple):
    books: frozenset[int]
    counts: range  # of the whole list; a range, where only its number of pages is shown


class Booktags(NamedTuple):
    client: Visitor

    def books(self, wanted: Wanted) -> Reply:
        query = f'tag:"{wanted.tag}"' if wanted.tag else wanted.word
        return self.client.uncached(address("/", q=query, page=wanted.page))

    def listed(self, reply: Reply) -> Listed:
        count = int(re.findall(r'(?s)id="count".*?([\d,]+) book', reply.text)[0].replace(",", ""))
        return Listed(frozenset(map(int, re.findall(r'href="/books/(\d+)/', reply.text))), range(count, count + 1))

    def book(self, book: int) -> Reply:
        return self.client.uncached(f"/books/{book}/")

    def tags(self) -> Reply:
        return self.client.uncached("/tags/")


class CalibreWeb(NamedTuple):
    client: Client
    tag_ids: dict[str, int]

    def books(self, wanted: Wanted) -> Reply:
        if wanted.tag:
            return self.client.get(f"/category/stored/{self.tag_ids[wanted.tag.lower()]}")
        if wanted.word:
            return self.client.get(f"/search/stored?query={wanted.word}")
        return self.client.get(f"/page/{wanted.page}" if wanted.page > 1 else "/")

    def listed(self, reply: Reply) -> Listed:
        most = PAGE_SIZE * max(map(int, re.findall(r'"to page (\d+)"', reply.text)), default=1)
        books = frozenset(map(int, re.findall(r'href="/book/(\d+)"', reply.text)))
        is_cut_short = f"{PAGE_SIZE + 1} Results for" in reply.text
        return Listed(books, range(most - PAGE_SIZE + 1, sys.maxsize if is_cut_short else most + 1))

    def book(self, book: int) -> Reply:
        return self.client.get(f"/book/{book}")

    def tags(self) -> Reply:
        return self.client.get("/category")


class ContentServer(NamedTuple):
    """Asks what its own web page asks for."""

    client: Client

    def books(self, wanted: Wanted) -> Reply:
        query = f'tags:"={wanted.tag}"' if wanted.tag else wanted.word and f"title:{wanted.word}"
        if wanted.page == 1:
            return self.client.get(address("/interface-data/get-books", search=query, sort="title.asc", num=PAGE_SIZE))
        more = {"query": query, "offset": (wanted.page - 1) * PAGE_SIZE, "sort": "title", "sort_order": "asc", "vl": ""}
        return self.client.ask("POST", f"/interface-data/more-books?num={PAGE_SIZE}", json.dumps(more).encode())

    def listed(self, reply: Reply) -> Listed:
        count = reply.json["search_result"]["total_num"]
        return Listed(frozenset(map(int, reply.json["metadata"])), range(count, count + 1))

    def book(self, book: int) -> Reply:
        return self.client.get(f"/interface-data/book-metadata/{book}")

    def tags(self) -> Reply:
        return self.client.get("/interface-data/tag-browser")


Side = Booktags | CalibreWeb | ContentServer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="JSON Lines, with `tags` or `genres`")
    parser.add_argument("--books", type=int, help="only the first so many")
    parser.add_argument("--calibre-web", type=Path, metavar="VENV", help="where it is kept; installed if missing")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where the libraries are kept; made if missing")
    arguments = parser.parse_args()
    books = [_as_all_hold_it(json.loads(each)) for each in islice(lines(arguments.file, "utf-8"), arguments.books)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="booktags-benchmark-")))
        venv, kept = (arguments.calibre_web or folder / "venv").resolve(), (arguments.keep or folder / "kept").resolve()
        if not venv.exists():
            calibre_web.install(venv)
        if not kept.exists():
            _build(kept, books)
        library = kept / "Library"
        ours = stack.enter_context(Installation(kept / "booktags").copy())
        server = stack.enter_context(ours.serving())
        web = stack.enter_context(calibre_web.serving(venv, library, folder / "calibre-web", PAGE_SIZE))
        port = stack.enter_context(calibre_server.serving([library], "--enable-auth", "--auth-mode=basic"))
        content = Client(port, {"Authorization": f"Basic {b64encode(f'{OWNER}:{OWNER}'.encode()).decode()}"})
        with closing(sqlite3.connect(library / "metadata.db")) as database:
            tag_ids = {name.lower(): tag for name, tag in database.execute("SELECT name, id FROM tags")}
        server.wait_until_idle()
        sides: list[Side] = [Booktags(server.visitor), CalibreWeb(web, tag_ids), ContentServer(content)]
        print(table([f"{len(books):,} books, ms", "Booktags", *PEERS, *(f"{each} ÷ Booktags" for each in PEERS)], []))
        for row in _rows(sides, books):
            print(line(row), flush=True)
    print(f"\n{NOTES}")


def _as_all_hold_it(given: Book) -> Book:
    """Calibre allows no comma in a tag. The ISBN is left out, so that Booktags takes no two books for one."""
    book = {name: given[name] for name in ("authors", "publisher", "description") if given.get(name)}
    tags = [text.one_line(tag).replace(",", ";") for tag in given.get("tags") or given.get("genres") or ()]
    return book | {"title": text.one_line(given["title"]), "tags": tags}


def _build(folder: Path, books: list[Book]) -> None:
    folder.mkdir(parents=True)
    rows = (json.dumps(book | {"source_id": f"peers:{place}"}) + "\n" for place, book in enumerate(books))
    (file := folder / "books.jsonl").write_text("".join(rows))
    # Calibre gives every book an author, and Calibre-Web fails at one that has none.
    theirs = [{"authors": ["Unknown"]} | {AS_IN_CALIBRE.get(name, name): book[name] for name in book} for book in books]
    with ThreadPoolExecutor(1) as pool:
        made = pool.submit(calibre_server.make_library, folder / "Library", theirs, users=[(OWNER, OWNER, True)])
        ours = Installation(folder / "booktags")
        ours.make_accounts()
        ours.run("import_books", file)
        made.result()


def _rows(sides: list[Side], books: list[Book]) -> Iterator[list[str]]:
    """Checks each answer, and then times it."""

    def timed(ask: Callable[[Side], Reply]) -> list[float]:
        return list(timing.medians({type(side).__name__: partial(ask, side) for side in sides}, ROUNDS).values())

    def row(name: str, times: list[float]) -> list[str]:
        return [name, *map(number, times), *(f"{number(each / times[0])}×" for each in times[1:])]

    counts = Counter(tag for book in books for tag in book["tags"])
    lists, seen = [], set()
    for name, wanted in _lists(books, counts).items():
        for side in sides:
            listed = side.listed(side.books(wanted))
            assert is_right(listed, wanted) and (type(side), listed) not in seen, f"{type(side)}, {name}: {listed}"
            seen.add((type(side), listed))
        lists.append(timed(lambda side: side.books(wanted)))  # noqa: B023
        yield row(name, lists[-1])
    yield row("**the lists' geometric mean**", [*map(geometric_mean, zip(*lists, strict=True))])

    chosen = range(1, len(books), len(books) // 20)
    for side, book in ((side, book) for side in sides for book in chosen):
        _check_names(side.book(book), max(re.findall(r"[A-Za-z]*", books[book - 1]["title"].split("(")[0]), key=len))
    times = timed(lambda side: [side.book(book) for book in chosen][-1])
    yield row("a book's page", [each / len(chosen) for each in times])
    for side in sides:
        _check_names(side.tags(), counts.most_common(1)[0][0])
    yield row("the tag list", timed(lambda side: side.tags()))


def _lists(books: list[Book], counts: Counter[str]) -> dict[str, Wanted]:
    def having(test: Callable[[Book], object]) -> set[int]:
        return {place for place, book in enumerate(books, 1) if test(book)}

    def tagged(tag: str) -> Wanted:
        found = having(lambda book: tag.lower() in map(str.lower, book["tags"]))
        return Wanted(found, found, tag=tag)

    def with_word(word: str) -> Wanted:
        whole = re.compile(rf"(?<![\w'’]){word}(?![\w'’])", re.IGNORECASE)
        searched = ("title", "authors", "publisher", "tags")
        anywhere = having(lambda book: word in str([book.get(name) for name in searched]).lower())
        return Wanted(having(lambda book: whole.search(book["title"])), anywhere, word=word)

    every = having(bool)
    large, medium = (tagged(min(counts, key=lambda tag: abs(counts[tag] - len(books) * share))) for share in (1, 0.03))
    # The common word on which the three ways of searching differ least.
    words = map(with_word, common_words(book["title"] for book in books)[:12])
    word = min(words, key=lambda each: len(each.possible) / max(len(each.sure), 1))
    late = Wanted(every, every, page=len(books) * 9 // 10 // PAGE_SIZE)
    return {
        "the first list": Wanted(every, every),
        f"the largest tag, {len(large.sure):,} books": large,
        f"a medium tag, {len(medium.sure):,} books": medium,
        f"the word *{word.word}*, {len(word.sure):,} titles": word,
        f"page {late.page:,} of all books": late,
    }


def is_right(listed: Listed, wanted: Wanted) -> bool:
    """Whether it has the right count, and a full page of the right books. The three sort titles a little unalike."""
    is_counted = listed.counts.start <= len(wanted.possible) and len(wanted.sure) < listed.counts.stop
    return is_counted and listed.books <= wanted.possible and len(listed.books) >= min(PAGE_SIZE, len(wanted.sure))


def _check_names(reply: Reply, name: str) -> None:
    assert reply.status == 200 and (name in reply.text or escape(name) in reply.text), f"No page with {name}"


if __name__ == "__main__":
    main()
