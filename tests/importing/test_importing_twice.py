"""Importing a file twice changes nothing, even among namesakes that no source id tells apart."""

import csv
import io
import random
from itertools import permutations

import pytest

from library.importing.formats.recognition import open_file
from library.importing.importer import import_books
from tests.support.catalogue import all_books, json_lines

pytestmark = pytest.mark.usefixtures("catalogue")
ISBN, OTHER_ISBN = "9780441172719", "9780140268867"
DUNE = {"title": "Dune"}
CHOICES = {
    "title": ["Dune", "Dune", "Dune: A Novel", "Emma"],
    "authors": ["", "Ann Lee", "Bo Wu"],
    "isbn": ["", "", ISBN, OTHER_ISBN],
    "year": ["", 1965, 1984],
    "notes": ["", "Signed", "Torn"],
    "status": ["", "read", "to-read"],
    "rating": ["", 2, 4],
    "review": ["", "Dry", "Wet", "Long"],
    "tags": ["", "one", "two", "three"],
}


def spreadsheet(rows):
    writer = csv.DictWriter(content := io.StringIO(), list(CHOICES))
    writer.writeheader()
    writer.writerows(rows)
    return content.getvalue()


def own_format(rows):
    def book(row):
        lists = {"authors": [row.get("authors")], "tags": [row.get("tags"), row.get("status")]}
        filled = {name: value for name, value in row.items() if value and name != "status"}
        return filled | {name: list(filter(None, items)) for name, items in lists.items()}

    return json_lines(*map(book, rows))


@pytest.fixture
def load(tmp_path):
    def imported(content):
        (path := tmp_path / "books").write_text(content)
        return import_books(None, open_file(path), path.name)

    return imported


def load_random_files(load, seed):
    """Imports two or three files, and returns the last."""
    chance = random.Random(seed)
    for _ in range(chance.randint(2, 3)):
        rows = [{name: chance.choice(each) for name, each in CHOICES.items()} for _ in range(chance.randint(4, 10))]
        load(content := chance.choice([spreadsheet, own_format])(rows))
    return content


@pytest.mark.parametrize("seed", range(32))
def test_a_file_of_namesakes_changes_nothing_the_second_time(load, monkeypatch, seed):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 1000 if seed < 20 else 3)
    assert load(load_random_files(load, seed)).change is None


@pytest.mark.parametrize("batch_size", [1, 1000])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_row_with_only_a_title_finds_its_book_again_though_another_row_has_authors(
    load, monkeypatch, order, batch_size
):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", batch_size)
    rows = [DUNE, DUNE | {"isbn": ISBN}, DUNE | {"isbn": ISBN, "authors": "Ann Lee"}]
    content = spreadsheet(rows[place] | {"tags": f"row{place}"} for place in order)
    load(content)
    assert load(content).change is None


def test_a_row_stays_with_its_book_in_a_newer_export(load):
    def copies(review):
        rows = ({"notes": "Signed", "review": review}, {"notes": "Torn", "review": "Long"})
        return spreadsheet(DUNE | row for row in rows)

    load(spreadsheet([DUNE | {"year": 1984}]))
    load(copies("Dry"))
    load(copies("Wet"))
    assert sorted((book["notes"], book["review"]) for book in all_books()) == [("Signed", "Wet"), ("Torn", "Long")]
