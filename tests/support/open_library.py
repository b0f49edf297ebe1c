"""A stand-in for Open Library on loopback, modelled on its source.

with OpenLibrary([work("Dune", "Frank Herbert", isbn=["9780441172719"], subject=["Deserts"])]) as open_library:
    install(**open_library.environment)
"""

import json
import random
import re
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from library import text
from tests.support.pictures import picture
from tests.support.stand_in import StandIn

DEFAULT_FIELDS = "key,title,subtitle,author_name,edition_count,first_publish_year,cover_i,language"
_FIREWALL = re.compile(r"\b(?:having|select|union)\b")  # The real rules are subtler, and refuse fewer titles.
_NAME = r'\(title:"([^"]+)" AND author:"([^"]+)"\)'


def work(title, *authors, **fields):
    """A work, with fields under Open Library's names. Without `editions`, each `isbn` is one with the work's title."""
    return {"title": title, "author_name": list(authors), "edition_count": 2, **fields}


def edition(title, isbn=None, **fields):
    """An edition. A search gives all of its fields but `number_of_pages`."""
    return {"title": title, "isbn": [isbn] if isbn else [], **fields}


def works_of(books):
    """Works for books that have a title, authors, subjects and perhaps an ISBN."""
    return [
        work(
            re.sub(r" \([^()]*#[\d.]+\)$", "", book["title"]),
            *book["authors"],
            isbn=[book["isbn"]] if book.get("isbn") else [],
            subject=book["subjects"],
        )
        for book in books
    ]


def answer(status, body=b"", **headers):
    """A fault for `OpenLibrary.faults`: this reply in place of the right one."""
    return lambda request: request.reply(status, body, **{name.replace("_", "-"): v for name, v in headers.items()})


def hang(request):
    request.server.released.wait()


def drip(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
    while not request.server.released.wait(0.01):
        request.wfile.write(b".")


class OpenLibrary(StandIn):
    def __init__(self, works=()):
        super().__init__(_Request)
        self.works = list(works)
        self.covers = {}  # number -> picture; a work's `cover_i` is red unless it is here, and missing if None
        self.requests = []  # (path, parameters, headers)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {"BOOKTAGS_OPENLIBRARY_URL": self.url, "BOOKTAGS_COVERS_URL": self.url}

    @property
    def queries(self):
        return [parameters["q"] for path, parameters, _ in self.requests if path == "/search.json"]

    def matching(self, query):
        """Each work that matches, with the one edition that a reply has for it. English ones come first."""
        fits = _test_for(query)
        found = ((each, [one for one in _editions(each) if fits(each, one)]) for each in self.works)
        return [(each, max(ones, key=lambda one: "eng" in one.get("language", ()))) for each, ones in found if ones]


def _test_for(query):
    if isbns := re.fullmatch(r"isbn:\((\w+(?: OR \w+)*)\)", query):
        return lambda each, one: set(isbns[1].split(" OR ")) & set(one["isbn"])
    if re.fullmatch(rf"\({_NAME}(?: OR {_NAME})*\)", query):
        names = [(_phrase(title), _phrase(author)) for title, author in re.findall(_NAME, query)]
        return lambda each, one: any(t in _title(one) and a in _phrase(" ".join(each["author_name"])) for t, a in names)
    assert not re.search(r'[:()"]', query), f"The stand-in does not know this syntax: {query}"
    return lambda each, one: set(text.words(query)) <= set(text.words(f"{_title(one)} {each['author_name']}"))


def _editions(each):
    alike = {name: each[name] for name in ("subtitle", "cover_i") if name in each}
    return each.get("editions") or [edition(each["title"], isbn, **alike) for isbn in each.get("isbn") or [None]]


def _document(each, one, asked):
    each = {"key": f"/works/OL{id(each)}W", **each, "isbn": [i for other in _editions(each) for i in other["isbn"]]}
    one = {"key": f"/books/OL{id(one)}M", **one, "number_of_pages": None}
    shown = {name: value for name, value in one.items() if value and f"editions.{name}" in asked}
    each["editions"] = {"numFound": 1, "start": 0, "docs": [shown]}
    return {name: each[name] for name in asked if each.get(name)}


@cache
def _phrase(written):
    return f" {' '.join(text.words(written))} "


def _title(each):
    return _phrase(f"{each['title']} {each.get('subtitle', '')}")


class _Request(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        parameters = dict(parse_qsl(address.query))
        self.server.requests.append((address.path, parameters, self.headers))
        with suppress(ConnectionError):
            if self.server.faults and (fault := self.server.faults.pop(0)):
                fault(self)
            else:
                self.answer()

    def answer(self):
        address = urlsplit(self.path)
        parameters = dict(parse_qsl(address.query))
        if _FIREWALL.search(parameters.get("q", "")):
            self.reply(403)
        elif address.path == "/search.json":
            self.search(**parameters)
        elif address.path == "/api/books.json" and parameters.get("jscmd") == "data":
            self.books(parameters["bibkeys"].split(","))
        elif cover := re.fullmatch(r"/(b/id|download)/(\d+)-[SML]\.jpg", address.path):
            self.cover(cover[1], int(cover[2]), parameters.get("default"))
        else:
            self.reply(404)

    def books(self, keys):
        known = {f"ISBN:{isbn}": one for each in self.server.works for one in _editions(each) for isbn in one["isbn"]}
        shown = ("title", "number_of_pages")
        found = {key: {name: known[key][name] for name in shown if name in known[key]} for key in keys if key in known}
        self.reply(200, json.dumps(found).encode())

    def search(self, q, fields=DEFAULT_FIELDS, limit=100):
        if len(q) < 3 or q.lower() == "the":
            return self.reply(422)
        found, asked = self.server.matching(q), fields.split(",")
        if "description" in asked and ("key" not in asked or ("editions" in asked and "editions.key" not in asked)):
            return self.reply(500)
        random.Random(q).shuffle(found)
        documents = [_document(each, one, asked) for each, one in found[: int(limit)]]
        return self.reply(200, json.dumps({"numFound": len(found), "start": 0, "docs": documents, "q": q}).encode())

    def cover(self, place, number, default):
        is_listed = any(one.get("cover_i") == number for each in self.server.works for one in (each, *_editions(each)))
        if not (content := self.server.covers.get(number, is_listed and picture(kind="JPEG", size=(180, 270)))):
            self.reply(404) if default == "false" else self.reply(200, picture("white", "GIF", (1, 1)))
        elif place == "b/id" and number % 2:  # Some are kept elsewhere.
            self.reply(302, Location=f"/download/{number}-M.jpg")
        else:
            self.reply(200, content)

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
