"""Short ways to fill and read the catalogue of this process."""

import json
import re
from array import array
from html import unescape
from itertools import compress

from library.backups import exporting
from library.importing.files.records import BookFile, Options, Raw, checked
from library.importing.formats.recognition import open_file
from library.importing.importer import import_books
from library.journal.reads import read
from library.models import SourceId
from library.operations.books import add_book
from library.search.matching import understand
from library.search.results import search


def add(title, *tags, **values):
    return add_book(None, {"title": title, **values}, tags).result.id


def add_many(raws):
    return import_books(None, file_of(raws), "a test")


def file_of(raws):
    records = [checked(row, raw) for row, raw in enumerate(raws, 1)]
    fingerprints = array("q", (hash(str(record)) for record in records))
    return BookFile("test", "test", fingerprints, lambda wanted: compress(records, wanted))


def add_numbered(count, tags_of=lambda number: []):
    return add_many(Raw(title=f"Book {number}", tags=tags_of(number)) for number in range(1, count + 1))


def import_file(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return import_books(None, open_file(path, Options(**options)), path.name)


def json_lines(*books):
    return "".join(json.dumps(book) + "\n" for book in books)


def tags_of(book):
    return read(lambda snapshot: snapshot.tags_on([book]))[book]


def source_ids_of(book):
    return set(SourceId.objects.filter(book_id=book).values_list("name", flat=True))


def found(query="", **options):
    return read(lambda snapshot: search(snapshot, understand(query), **options))


def titles(query="", **options):
    return [book.title for book in found(query, **options).books]


def all_books(query=""):
    return [json.loads(line) for line in "".join(exporting.export(understand(query), "jsonl")).splitlines()]


def listed_titles(response):
    return [unescape(title) for title in re.findall(r'class="title"[^>]*>([^<]*)<', response.text)]


def link(response, pattern):
    """The address of the first link whose opening tag or content matches."""
    for match in re.finditer(r'<a [^>]*?href="([^"]*)".*?</a>', response.text, re.DOTALL):
        if re.search(pattern, unescape(match[0])):
            return unescape(match[1])
    raise AssertionError(f"No link matches {pattern}")


def form_values(response):
    """What a browser would send back for the page's Django form, untouched."""
    values = dict(re.findall(r'<textarea name="([^"]*)"[^>]*>\n?(.*?)</textarea>', response.text, re.DOTALL))
    for tag in re.findall(r"<input [^>]*>", response.text):
        attributes = dict(re.findall(r'([\w-]+)="([^"]*)"', tag))
        if "name" in attributes and attributes.get("type") != "submit":
            values[attributes["name"]] = attributes.get("value", "")
    return {name: unescape(value) for name, value in values.items()}
