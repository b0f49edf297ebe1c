import pytest
from django.core.management import call_command

from library.models import Entry
from library.operations.books import edit_book
from library.operations.tags import rename_tag
from library.operations.undo import undo
from tests.support.catalogue import add, all_books, import_file, json_lines, tags_of

pytestmark = pytest.mark.usefixtures("catalogue")
DUNE = {"title": "Dune", "authors": ["Frank Herbert"]}
ISBN, OTHER_ISBN = "9780441172719", "9780140268867"


@pytest.fixture
def load(tmp_path):
    return lambda *books: import_file(tmp_path / "books.jsonl", json_lines(*books))


@pytest.mark.parametrize("batch_size", [1, 1000])
@pytest.mark.parametrize(
    ("first", "second", "books"),
    [
        ({"source_id": "a:1"}, {"source_id": "a:1", "title": "Renamed"}, 1),
        ({"isbn": ISBN}, {"isbn": "0441172717", "title": "Renamed"}, 1),
        ({}, {"title": " DUNE", "authors": ["frank  herbert"]}, 1),
        ({"source_id": "a:1"}, {"source_id": "b:1"}, 1),
        ({"isbn": ISBN}, {}, 1),
        ({}, {"isbn": ISBN}, 1),
        ({"source_id": "a:1", "isbn": ISBN}, {"source_id": "a:2", "isbn": ISBN}, 2),
        ({"isbn": ISBN}, {"isbn": OTHER_ISBN}, 2),
        ({"isbn": "9.78014E+12"}, {"isbn": "9.78014E+12", "title": "Emma"}, 2),
        ({}, {"authors": ["Someone Else"]}, 2),
    ],
)
def test_which_rows_are_one_book(load, monkeypatch, batch_size, first, second, books):
    monkeypatch.setattr("library.transfer.importing.importer.BOOKS_PER_BATCH", batch_size)
    rows = (DUNE | first | {"tags": ["one"]}, DUNE | second | {"tags": ["two"]})
    report = load(*rows)
    assert (report.new, report.repeated) == (books, 2 - books)
    assert [tag for book in all_books() for tag in book["tags"]] == ["one", "two"]
    entries = Entry.objects.count()
    assert load(*rows).unchanged == books
    assert Entry.objects.count() == entries


def test_a_book_remembers_its_id_in_every_source(load):
    load(DUNE | {"source_id": "a:1"})
    load(DUNE | {"source_id": "b:1"})
    assert load(DUNE | {"source_id": "b:2"}).new == 1


def test_a_newer_file_adds_tags_and_fills_only_empty_fields(load):
    load(DUNE | {"rating": 3, "tags": ["old"], "added": "2020-01-01"})
    assert load(DUNE | {"rating": 5, "year": 1965, "tags": ["new"], "added": "2021-01-01"}).updated == 1
    assert [(book["rating"], book["year"], book["added"]) for book in all_books()] == [(3, 1965, "2020-01-01")]
    assert tags_of(1) == ["new", "old"]


def test_what_was_edited_here_survives_another_import(load):
    row = DUNE | {"notes": "Spoilers", "tags": ["junk", "kept"]}
    load(row)
    edit_book(None, 1, {"title": "Dune I", "notes": ""}, remove=["junk"])
    edit_book(None, 1, {"authors": ["F. Herbert"]})
    load(row | {"tags": ["junk", "new"]})
    assert [(b["title"], b["notes"], b["tags"]) for b in all_books()] == [("Dune I", "", ["kept", "new"])]


def test_two_copies_added_by_hand_come_back_from_an_export_as_two(load):
    for tag in ("first", "second", "third"):
        add("Poems", tag)
    exported = all_books()
    assert load(*exported).unchanged == 3
    assert all_books() == exported


def test_namesakes_from_two_sources_come_back_from_an_export_as_two(load):
    load(DUNE | {"source_id": "a:1"}, DUNE | {"title": "Dune II", "source_id": "b:1"})
    edit_book(None, 2, {"title": "Dune"})
    exported = all_books()
    call_command("flush", interactive=False)
    assert load(*exported).new == 2
    assert load(DUNE | {"source_id": "c:1"}).new == 0


@pytest.mark.parametrize("edit", [{"rating": 5}, {"isbn": "9780393316049"}, {"title": "Dune I"}])
def test_an_edit_never_makes_the_next_import_add_a_book_even_when_undone_and_redone(load, edit):
    rows = (DUNE | {"isbn": ISBN}, DUNE | {"isbn": OTHER_ISBN}, {"title": "Emma", "tags": ["scifi"]})
    load(*rows)
    add("Ubik", "scifi")
    for change in (edit_book(None, 1, edit).change, edit_book(None, 3, {"title": "E"}, remove=["scifi"]).change):
        undo(None, undo(None, change.pk).change.pk)
    rename_tag(None, "scifi", "SF")
    assert load(*rows).unchanged == 3
