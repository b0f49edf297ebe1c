"""Importing a file twice changes nothing, even among namesakes that no source id tells apart."""

import csv
import io
import random
from itertools import permutations

import pytest

from library.importing.formats.recognition import open_file
from library.importing.importer import import_books
from library.models import Reading
from library.operations.undo import undo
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


@pytest.mark.parametrize("seed", range(26))
def test_a_file_of_namesakes_changes_nothing_the_second_time(load, seed):
    assert load(load_random_files(load, seed)).change is None


@pytest.mark.parametrize("seed", [20, 41, 52, 76, 100, 101, 104, 111])  # some of the few where a row does move
def test_namesakes_in_different_batches_lose_nothing_the_second_time(load, monkeypatch, seed):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 3)
    content = load_random_files(load, seed)
    before = all_books()
    load(content)
    for old, new in zip(before, all_books(), strict=False):
        assert old["rating"] in (None, new["rating"])
        assert old["review"] in new["review"]
        assert set(old["tags"]) <= set(new["tags"])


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


def copies(*reviews):
    """Three rows, of which the first two go to a book of 1984, and the third becomes a book that the first fits."""
    rows = ({"year": 1965}, {"notes": "Signed"}, {"notes": "Torn"})
    return spreadsheet(DUNE | row | {"review": review} for row, review in zip(rows, reviews, strict=True))


def test_a_row_stays_with_its_book_in_a_newer_export(load):
    load(spreadsheet([DUNE | {"year": 1984}]))
    load(copies("Dry", "", "Long"))
    load(copies("Wet", "", "Long"))
    assert [book["review"] for book in all_books()] == ["Wet", "Long"]


def test_undoing_an_import_forgets_where_its_rows_went(load):
    load(spreadsheet([DUNE | {"year": 1984}]))
    undo(None, load(copies("", "", "")).change)
    assert not Reading.objects.exists()


def test_a_row_that_goes_to_another_book_takes_nothing_from_it(load, monkeypatch):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 1)
    load(spreadsheet([DUNE | {"year": 1984}]))
    content = spreadsheet(
        DUNE | row for row in ({"year": 1965, "rating": 2}, {"notes": "Signed"}, {"notes": "Torn", "rating": 4})
    )
    load(content)
    assert "rating kept" in load(content).events
    assert [book["rating"] for book in all_books()] == [2, 4]
