"""Uses the fields that test_adding_a_field.py adds. It runs in that copy of the code, on the upgraded catalogue."""

import json
import os
from pathlib import Path

from django.test import Client

from library.backups import backup
from library.backups.exporting import export
from library.importing.formats.recognition import open_file
from library.importing.importer import import_books
from library.journal.reads import read
from library.models import Account, Book, Change, Role
from library.operations.books import delete_books
from library.operations.undo import undo
from library.query.tree import EVERYTHING
from library.tidying.duplicates.finding import duplicate_books
from library.web.tokens import create_token

folder = Path(os.environ["FOLDER"])
account = Account.objects.create_user("owner", role=Role.ADMINISTRATOR)
browser = Client(headers={"host": "localhost"})
browser.force_login(account, "django.contrib.auth.backends.ModelBackend")
api = Client(headers={"host": "localhost", "authorization": f"Bearer {create_token(account, 'test')}"})


def titles(q="", sort="title"):
    return [book["title"] for book in api.get("/api/books", {"q": q, "sort": sort}).json()["items"]]


def stored():
    return list(Book.objects.order_by("title").values_list("title", "binder", "plates", "owners"))


def load(content):
    (folder / "file").write_text(content)
    return import_books(None, open_file(folder / "file"), "file")


def undo_the_last():
    undo(None, Change.objects.latest("id").pk)


# What was there before the fields is indexed, and comes back with their defaults.
assert titles("dune") == titles('notes:"signed copy"') == ["Dune"]
undo_the_last()
assert stored() == [("Dune", "", None, []), ("Gone", "", None, [])]

# The forms, the book's page and the hints
for address in ("/books/add/", "/admin/library/book/1/change/"):
    assert all(f'name="{name}"' in browser.get(address).text for name in ("binder", "plates", "owners"))
assert "from 0 to 99999" in browser.post("/books/add/", {"title": "Emma", "plates": "-1"}).text
emma = {"title": "Emma", "binder": "Rivière & Son", "plates": "12,000", "owners": "Samuel Pepys\nAda"}
page = browser.post("/books/add/", emma, follow=True).text
assert "<dt>Binder</dt><dd>Rivière &amp; Son</dd>" in page
assert "<dt>Plates</dt><dd>12000</dd>" in page
assert all(hint in browser.get("/").text for hint in ("<code>binder:</code>", "plates:..30", "|binder|", "Binder, A"))

# The API, history and undo
made = api.post("/api/books", {"title": "Ulysses", "binder": " Cockerell ", "plates": 3}, "application/json").json()
assert (made["binder"], made["plates"], made["owners"]) == ("Cockerell", 3, [])
assert api.patch(f"/api/books/{made['id']}", {"binder": "x" * 51}, "application/json").json()["field"] == "binder"
api.patch(f"/api/books/{made['id']}", {"binder": "Zaehnsdorf"}, "application/json")
assert "Binder: <del>Cockerell</del> → <ins>Zaehnsdorf</ins>" in browser.get(f"/history/?book={made['id']}").text
assert titles("binder:zaehnsdorf") == ["Ulysses"]
undo_the_last()
assert (titles("binder:zaehnsdorf"), titles("binder:cockerell")) == ([], ["Ulysses"])

# Searching and sorting
assert titles('binder:"riviere son"') == titles('owner:"pepys samuel"') == titles("plates:10000..") == ["Emma"]
assert titles('binder:"son riviere"') == titles("riviere") == []
assert titles("plates:..30") == ["Ulysses"]
assert titles(sort="binder") == titles(sort="plates") == ["Ulysses", "Emma", "Dune", "Gone"]
assert titles(sort="-binder") == titles(sort="-plates") == ["Emma", "Ulysses", "Dune", "Gone"]

# Files, out and in
load("Title,Binder,Pictures,Owners\nGone,Sangorski,7,Ann; Bo\n")
assert ("Gone", "Sangorski", 7, ["Ann", "Bo"]) in (before := stored())
assert json.loads("".join(export(EVERYTHING, "jsonl")).splitlines()[1])["binder"] == "Sangorski"
for file_format in ("jsonl", "csv"):
    content = "".join(export(EVERYTHING, file_format))
    delete_books(None, EVERYTHING)
    load(content)
    assert stored() == before

# Rows that differ in a new field are two books, and two editions on the page of duplicates.
for column, one, other in (("Binder", "Ann", "Bo"), ("Plates", 0, 1), ("Owners", "Ann", "Bo")):
    rows = f"Title,Author,{column}\nKim,Kipling,{one}\nKim,Kipling,{other}\n"
    assert (load(rows).new, load(rows).change) == (2, None)
    assert [pair.reason for pair in read(duplicate_books)] == [f"Same title and author, but another {column.lower()}"]
    undo_the_last()

# Backups, old and new
backup.back_up(folder / "new.backup")
backup.restore(folder / "old.backup", overwrite=True)
assert stored() == [("Dune", "", None, [])]
backup.restore(folder / "new.backup", overwrite=True)
assert stored() == before
