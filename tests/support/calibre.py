"""A small Calibre library on the real Content server, and what its user would do there."""

import shutil
from base64 import b64encode

import httpx
import pytest

from benchmarks.calibre_server import make_library
from tests.support.pictures import picture

HAS_CALIBRE = bool(shutil.which("calibre-server"))
needs_calibre = pytest.mark.skipif(not HAS_CALIBRE, reason="Calibre is not installed")
PASSWORD = "s3cret/#@"
IN_AN_ADDRESS = "s3cret%2F%23%40"
COLUMNS = [
    ("genre", "Genre", "text", True, {}),
    ("themes", "Themes", "text", True, {}),
    ("place", "Place", "enumeration", False, {"enum_values": ["Hall", "Attic"]}),
    ("cycle", "Cycle", "series", False, {}),
    ("signed", "Signed", "bool", False, {}),
    ("bought", "Bought", "datetime", False, {}),
]


def make_small_library(folder):
    dune = {
        "title": "Dune",
        "authors": ["Frank Herbert"],
        "tags": ["Desert", "Canon"],
        "identifiers": {"isbn": "9780441172719", "goodreads": "1", "amazon": "2"},
        "pubdate": "1965-08-01T12:00:00+00:00",
        "rating": 8,
        "series": "Dune",
        "publisher": "Chilton",
        "languages": ["eng"],
        "comments": "<p>Sand.</p>",
        "cover": b64encode(picture()).decode(),
        "#genre": ["Space opera"],
        "#place": "Hall",
        "#cycle": "Arrakis [2]",
        "#signed": True,
        "#bought": "2020-03-04T12:00:00+00:00",
    }
    others = [
        {"title": "Emma", "authors": ["Jane Austen"], "tags": ["Canon"]},
        {"title": "Mort", "authors": ["Terry Pratchett"], "tags": ["Stories.Comic.Discworld"]},
        {"title": "Kim", "authors": ["Rudyard Kipling"]},
    ]
    make_library(folder, [dune, *others], COLUMNS, [("ann", PASSWORD, False), ("guest", PASSWORD, True)])


class Calibre:
    """Talks to the server without any of Booktags' own code."""

    def __init__(self, port, folder, is_basic=False):
        self.port, self.folder, self.name = port, folder, folder.name
        self.address = f"http://127.0.0.1:{port}/#{self.name}"
        auth = (httpx.BasicAuth if is_basic else httpx.DigestAuth)("ann", PASSWORD)
        self._http = httpx.Client(base_url=f"http://127.0.0.1:{port}", auth=auth, trust_env=False)

    def books(self):
        return self._http.get(f"/ajax/books/{self.name}?category_urls=false").raise_for_status().json()

    def tags(self, number, label="tags"):
        book = self.books()[str(number)]
        value = book["tags"] if label == "tags" else book["user_metadata"][label]["#value#"]
        return set(value) if isinstance(value, list) else value

    def add(self, values):
        """Adds a text file as a book, and returns its number."""
        added = self._http.post(f"/cdb/add-book/0/y/new.txt/{self.name}", content=b"Text").raise_for_status()
        self.set(number := added.json()["book_id"], values)
        return number

    def set(self, number, changes):
        self._http.post(f"/cdb/set-fields/{number}/{self.name}", json={"changes": changes}).raise_for_status()

    def retag(self, number, add=(), remove=()):
        self.set(number, {"tags": sorted(self.tags(number).difference(remove).union(add))})

    def delete(self, number):
        self._http.post(f"/cdb/delete-books/{number}/{self.name}").raise_for_status()
