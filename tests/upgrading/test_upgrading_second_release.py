"""Opens what release 0.2.0 made. second_release/history.py says what was done with it."""

import json
from pathlib import Path

import pytest

from booktags.job_worker import KINDS
from library.backups import backup
from library.journal.readers import acting_as
from library.journal.reads import read
from library.journal.verifying import verify
from library.models import Account, Book, Change, Link, Reading
from library.operations.undo import undo
from library.search.shelves import shelves
from tests.support.catalogue import add, all_books, import_file, tags_of, titles
from tests.support.installation import eventually
from tests.support.open_library import OpenLibrary, work
from tests.upgrading.test_upgrading import run_sql, with_the_database_in

FILES = Path(__file__).with_name("second_release")
OLD_BOOKS = [json.loads(line) for line in (FILES / "export.jsonl").read_text().splitlines()]
BOBS_READINGS = {
    "Dune": ("currently-reading", None, "", []),
    "Emma": ("read", 3, "", []),
    "Ubik": ("", 2.5, "Odd.", ["2023-01-02"]),
    "Kim": ("paused", None, "", []),
}


def assert_whole(books, but_for=frozenset()):
    for new, old in zip(books, OLD_BOOKS, strict=True):
        names = old.keys() - but_for
        assert {name: new[name] for name in names} == {name: old[name] for name in names}


def bobs_readings():
    readings = Reading.objects.filter(reader=Account.objects.get(username="bob").reader)
    return {row[0]: row[1:] for row in readings.values_list("book__title", "status", "rating", "review", "read")}


def assert_catalogue_is_whole():
    assert_whole(all_books())
    assert (bobs_readings(), read(shelves), verify()) == (BOBS_READINGS, [("Stars", "tag:sf -tag:classic", 2)], [])
    assert titles("tag:fiction tag:scifi") == ["Dune", "Ubik"]
    assert titles("tag:classics") == ["Emma"]


@pytest.fixture
def restored(catalogue):
    backup.restore(FILES / "backup.gz", overwrite=False)


def test_embeddings_and_every_kind_of_job_are_kept_and_nothing_of_the_old_queue(install):
    old = with_the_database_in(FILES, install())
    run_sql(old, "INSERT INTO library_meaning (book, revision, model, digest, vector) VALUES (3, 1, 'm', 'd', 'v')")
    run_sql(old, "UPDATE library_job SET kind = 'library.jobs.model_fetching.fetch_model' WHERE id = 1")
    run_sql(old, "UPDATE library_job SET kind = 'library.jobs.book_reading.read_books' WHERE id = 2")
    old.run("migrate")
    run_sql(old, "INSERT INTO library_embedding (book, revision, model, digest, vector) VALUES (4, 1, 'm', 'e', 'v')")
    assert run_sql(old, "SELECT id, book, digest FROM library_embedding ORDER BY id") == [(1, 3, "d"), (2, 4, "e")]
    kinds = {kind for (kind,) in run_sql(old, "SELECT kind FROM library_job")}
    assert kinds == {"read-upload", "look-up", "fetch-model", "embed-books"} <= KINDS.keys()
    for rows in (
        "pg_tables WHERE tablename" if "DATABASE_URL" in old.environment else "sqlite_master WHERE name",
        "django_migrations WHERE app",
        "django_content_type WHERE app_label",
        "auth_permission WHERE codename",
    ):
        assert run_sql(old, f"SELECT * FROM {rows} LIKE '%task%'") == []


def test_a_database_opens_whole_and_its_unfinished_jobs_go_on(install, catalogue, tmp_path):
    with OpenLibrary([work("Kim", "Rudyard Kipling", first_publish_year=1901)]) as open_library:
        old = with_the_database_in(FILES, install(**open_library.environment))
        old.run("backup", tmp_path / "backup")
        backup.restore(tmp_path / "backup", overwrite=False)
        assert_catalogue_is_whole()

        old.serve()
        eventually(lambda: not run_sql(old, "SELECT id FROM library_job WHERE state = 'working'"), 60)
        assert {book["title"]: book["year"] for book in old.books("kim OR tag:paris")} == {"Kim": 1901, "Nana": None}


def test_a_backup_opens_whole_and_its_rule_still_tags(restored):
    assert_catalogue_is_whole()
    assert tags_of(add("Persuasion", authors=["Jane Austen"])) == ["regency"]


@pytest.mark.parametrize(
    ("summary", "query", "before", "after"),
    [
        ("Edited “Dune”", "series:dune", ["Dune"], []),
        ("Edited a reading of “Ubik”", "review:odd", ["Ubik"], []),
        ("Merged “scifi” into “sf”", "tag:sf", ["Dune", "Ubik"], ["Ubik"]),
        ("Nested “sf” under “fiction”", "tag:fiction", ["Dune", "Ubik"], []),
        ("Made a rule", "tag:regency", ["Emma"], []),
        ("Merged “Emma: A Novel” into “Emma”", "tag:romance tag:read", ["Emma"], ["Emma: A Novel"]),
        ("Deleted “Ivanhoe”", "tag:knights tag:to-read", [], ["Ivanhoe"]),
        ("Filled in “Ubik”", "year:1969", ["Ubik"], []),
    ],
)
def test_an_old_change_is_undone_and_redone(restored, summary, query, before, after):
    ann, bob = Account.objects.order_by("id")
    with acting_as(bob.reader):
        assert titles(query) == before
    undone = undo(ann, Change.objects.get(summary__startswith=summary).pk).change
    with acting_as(bob.reader):
        assert titles(query) == after
    undo(ann, undone.pk)
    assert_catalogue_is_whole()


def test_undoing_every_old_change_empties_the_catalogue(restored):
    for change in Change.objects.filter(undoes=None).exclude(summary="Deleted “Kim”").order_by("-id"):
        undo(None, change.pk)
    assert (Book.objects.count(), Reading.objects.count(), Link.objects.count(), verify()) == (0, 0, 0, [])


@pytest.mark.parametrize(("name", "with_covers"), [("export.jsonl", ["Dune"]), ("export.csv", [])])
def test_an_export_opens_whole(catalogue, name, with_covers):
    import_file(FILES / name)
    assert_whole(all_books(), but_for={"id", "cover_base64"})  # An import encodes a picture afresh.
    assert [book["title"] for book in all_books() if "cover_base64" in book] == with_covers


ANNS_FILE = """Book Id,Title,Author,My Rating,Date Added,Date Read,Bookshelves,Exclusive Shelf,My Review
1,Dune,Frank Herbert,5,2024/03/09,2024/04/01,scifi,read,Sand.
2,Emma,Jane Austen,0,2024/03/09,,classic,to-read,
3,Ubik,Philip K. Dick,4,2024/03/09,,sf,read,
"""


def test_its_imported_file_changes_nothing_and_a_newer_one_is_an_update(restored, tmp_path):
    assert import_file(tmp_path / "ann.csv", ANNS_FILE).change is None
    newer = ANNS_FILE.replace("Dune,Frank Herbert,5", "Dune I,Frank Herbert,3").replace("04/01,scifi", "04/02,desert")
    import_file(tmp_path / "ann.csv", newer)
    import_file(tmp_path / "years.csv", "Title,Author,Year\nUbik,Philip K. Dick,1970\n")
    dune, _, ubik, _ = all_books()
    assert (dune["title"], dune["rating"], dune["read"], dune["tags"]) == (
        "Dune I",
        3,
        ["2024-04-02"],
        ["desert", "read"],
    )
    assert (dune["series"], ubik["year"]) == ("Dune", 1970)
