"""A new process starts from the saved sort orders and facets, and shows what it would have read from SQL."""

import hashlib
import random
import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from library.backups import backup as backups
from library.importing.files.records import Raw
from library.journal import head, saved_copies
from library.journal.reads import read
from library.models import Book, Change
from library.operations.books import delete_books, edit_book
from library.operations.undo import undo
from library.search import field_facets
from library.search.ordering import page_of
from tests.support.catalogue import add, add_many

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.fixture(autouse=True)
def folder(settings, tmp_path, monkeypatch):
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(saved_copies, "FEWEST_BOOKS", 0)
    monkeypatch.setattr(saved_copies, "MOST_ENTRIES_BEHIND", 2)
    return tmp_path / "copies"


def shown():
    def look(snapshot):
        books = snapshot.all_books()
        pages = [page_of(snapshot, books, sort, 0, 99) for sort in ("title", "-author", "year")]
        return pages, field_facets.top_values(snapshot, books, 99)

    return read(look)


def after_a_restart():
    saved_copies._copies.clear()
    saved_copies._saved_at.clear()
    return shown()


def from_sql_alone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(saved_copies, "at", lambda name, snapshot, refresh: refresh(None, 0))
        return shown()


def revision_that_a_new_process_starts_from():
    saved_copies._copies.clear()
    starts = []
    saved_copies.at("facets", head.latest(), lambda old, since: starts.append(since) or old or [])
    saved_copies._copies.clear()
    return starts[0]


def some_values(chance):
    authors = chance.sample(["Ann", "ANN", "Bob", "Émile", "李白"], chance.randrange(3))
    return {"title": f"Book {chance.random()}", "authors": authors, "year": chance.choice([None, 1900, 2000])}


@pytest.mark.parametrize("seed", range(3))
def test_the_files_stay_right_through_edits_undo_restores_and_rebuilds(seed, tmp_path, redis):
    chance = random.Random(seed)
    add_many(Raw(**some_values(chance) | {"year": "1950"}) for _ in range(40))
    backups.back_up(backup := tmp_path / "backup")
    for _ in range(25):
        books = list(Book.objects.order_by("id").values_list("id", flat=True))
        match chance.randrange(8):
            case 0:
                add(**some_values(chance))
            case 1:
                delete_books(None, chance.sample(books, 1))
                if chance.random() < 0.5:
                    shown()
                    undo(None, Change.objects.latest("id").id)
            case 2:
                backups.back_up(backup := tmp_path / f"backup {chance.random()}")
            case 3:
                backups.restore(backup, overwrite=True)
            case 4:
                redis.flushall()
            case _:
                edit_book(None, chance.choice(books), some_values(chance))
        if look := chance.choice([None, shown, after_a_restart]):
            assert look() == from_sql_alone()


def test_a_new_process_reads_only_the_books_saved_since():
    add("Dune", authors=["Frank Herbert"])
    shown()
    with CaptureQueriesContext(connection) as queries:
        after_a_restart()
    statements = [query["sql"] for query in queries if "FROM library_book" in query["sql"]]
    assert sum("revision > 1" in statement for statement in statements) == 4
    assert [each for each in statements if "revision > 0" in each or "library_book ORDER BY" in each] == []


def test_a_file_is_written_again_once_it_is_far_behind():
    revisions = []
    for number in range(7):
        add(f"Book {number}")
        shown()
        revisions.append(revision_that_a_new_process_starts_from())
    assert revisions == [1, 1, 1, 4, 4, 4, 7]


def test_a_file_from_another_release_is_not_used(monkeypatch):
    add("Dune")
    shown()
    assert revision_that_a_new_process_starts_from() == 1
    monkeypatch.setattr(saved_copies, "code_hash", lambda: "another")
    assert revision_that_a_new_process_starts_from() == 0


@pytest.mark.parametrize("damage", [lambda whole: b"", lambda whole: whole[:-40], lambda whole: bytes(len(whole))])
def test_a_damaged_file_is_replaced(folder, damage):
    add("Dune", authors=["Frank Herbert"])
    expected = shown()
    for path in folder.iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert after_a_restart() == expected
    assert revision_that_a_new_process_starts_from() == 1


def test_pages_are_shown_where_no_file_can_be_written(folder):
    add("Dune", authors=["Frank Herbert"])
    expected = shown()
    shutil.rmtree(folder)
    folder.touch()
    assert after_a_restart() == expected


def test_a_value_has_the_same_hash_in_every_process():
    assert field_facets._hash("ANN") == int.from_bytes(hashlib.blake2s(b"ann").digest()[:8], signed=True)
