"""Opens what release 0.1.0 made. first_release/history.py says what was done with it."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import call_command

from library.backups import backup
from library.errors import InvalidInput
from library.index import keys
from library.journal.history import Undos
from library.journal.readers import acting_as
from library.journal.reads import read
from library.journal.verifying import verify
from library.models import Account, Book, Change, Link, Reading
from library.operations.books import edit_book
from library.operations.undo import undo
from library.search.shelves import shelves
from library.search.word_index import EDITION
from tests.support.catalogue import all_books, import_file, titles

FILES = Path(__file__).with_name("first_release")
OLD_BOOKS = [json.loads(line) for line in (FILES / "export.jsonl").read_text().splitlines()]
STATUSES = {"to-read", "currently-reading", "read", "did-not-finish", "paused"}
READINGS = {
    "ann": {
        "Dune": ("read", 5),
        "Emma": ("to-read", None),
        "Ulysses": ("read", 2),
        "Ubik": ("read", 4),
        "Walden": ("to-read", 3.5),
    },
    "bob": {
        "Dune": ("to-read", None),
        "Ubik": ("", 2.5),
        "Kim": ("", 3),
        "Nana": ("read", 1),
        "Beloved": ("read", 4.5),
        "Middlemarch": ("read", None),
    },
    "cy": {"Emma": ("read", None)},
}


def readings_in(books):
    found = {book["title"]: ("".join(STATUSES.intersection(book["tags"])), book["rating"]) for book in books}
    return {title: reading for title, reading in found.items() if any(reading)}


def readings_of(name):
    with acting_as(account(name).reader):
        return readings_in(all_books())


def account(name):
    return Account.objects.get(username=name)


def change(summary):
    return Change.objects.get(summary=summary).pk


def assert_whole(books):
    assert len(books) == len(OLD_BOOKS)
    for new, old in zip(books, OLD_BOOKS, strict=True):
        assert all(new[name] == old[name] for name in old.keys() - {"rating", "tags"})
        spare = {"did-not-finish (second status)"} if old["title"] == "Ulysses" else set()
        assert set(new["tags"]) - STATUSES == set(old["tags"]) - STATUSES | spare


def restore_changed(path, edit):
    path.write_bytes(gzip.compress(edit(gzip.decompress((FILES / "backup.gz").read_bytes()).decode()).encode()))
    backup.restore(path, overwrite=True)


@pytest.fixture
def upgraded(catalogue):
    backup.restore(FILES / "backup.gz", overwrite=False)


def with_the_database_in(files, installation):
    installation.folder.mkdir(mode=0o700)
    if url := installation.environment.get("DATABASE_URL"):
        with psycopg.connect(url) as database:
            database.execute(gzip.decompress((files / "postgresql.sql.gz").read_bytes()))
    else:
        (installation.folder / "booktags.sqlite3").write_bytes(gzip.decompress((files / "sqlite3.gz").read_bytes()))
    return installation


@pytest.fixture
def old_installation(installation):
    return with_the_database_in(FILES, installation)


def run_sql(installation, statement):
    url = installation.environment.get("DATABASE_URL")
    path = installation.folder / "booktags.sqlite3"
    with closing(psycopg.connect(url) if url else sqlite3.connect(path)) as database:
        cursor = database.execute(statement)
        rows = cursor.description and cursor.fetchall()
        database.commit()
    return rows


def test_a_database_opens_whole(old_installation, catalogue, tmp_path):
    books = old_installation.books()
    assert_whole(books)
    assert readings_in(books) == READINGS["ann"]
    assert [book["title"] for book in old_installation.books("notes:sand herbert")] == ["Dune"]
    assert [book["title"] for book in old_installation.books("mobyd*")] == ["Moby-Dick"]
    old_installation.run("backup", tmp_path / "backup")
    backup.restore(tmp_path / "backup", overwrite=False)
    assert ({name: readings_of(name) for name in READINGS}, verify()) == (READINGS, [])


def test_an_upgrade_that_fails_changes_nothing(old_installation):
    asked = ("SELECT * FROM library_book ORDER BY id", "SELECT tagging, records FROM library_entry ORDER BY revision")
    # Nothing reads this until the entries before it have been rewritten.
    run_sql(old_installation, """UPDATE library_entry SET tagging = '{"inherit": [[]]}' WHERE revision = 19""")
    before = [run_sql(old_installation, statement) for statement in asked]
    assert old_installation.attempt("verify_index").returncode
    assert [run_sql(old_installation, statement) for statement in asked] == before


def test_a_backup_opens_whole_and_each_account_has_what_it_set(upgraded):
    assert_whole(all_books())
    assert ({name: readings_of(name) for name in READINGS}, verify()) == (READINGS, [])
    assert readings_in(all_books()) == READINGS["ann"]


def test_a_backups_books_are_found_as_people_type(upgraded):
    assert titles("mobydick") == ["Moby-Dick"]


def test_an_owner_who_is_still_to_come_gets_what_the_command_line_set(catalogue, tmp_path):
    restore_changed(tmp_path / "backup", lambda text: text.replace('"", 3, true', '"", 2, true'))
    assert readings_of("ann") == {}
    Account.objects.create_superuser("dee")
    assert readings_of("dee") == READINGS["ann"]


def test_redis_is_rebuilt_although_it_stands_at_the_same_stamp(upgraded, tmp_path):
    assert readings_of("cy") == READINGS["cy"]
    restore_changed(tmp_path / "backup", lambda text: text.replace('"", 3, true', '"", 2, true', 1))
    assert (readings_of("ann"), readings_of("cy")["Dune"], verify()) == ({}, ("read", 5), [])


@pytest.mark.parametrize("first_use", [verify, titles])
def test_an_index_from_before_the_upgrade_is_rebuilt_by_whatever_comes_first(upgraded, redis, first_use):
    titles()
    redis.hdel(keys.STATE, "format")
    redis.sadd("tag:read", 1)
    first_use()
    assert (redis.exists("tag:read"), verify()) == (0, [])


def test_a_damaged_journal_stops_a_restore(upgraded, tmp_path):
    with pytest.raises(InvalidInput, match="damaged"):
        restore_changed(tmp_path / "backup", lambda text: text.replace('"rating": 1.5, ', ""))
    assert readings_of("bob") == READINGS["bob"]


@pytest.mark.parametrize("version", [2, 10])
def test_a_backup_of_a_version_that_no_release_wrote_is_refused(upgraded, tmp_path, version):
    head = f'"version": {version}, "owner_reader": "",'
    with pytest.raises(InvalidInput, match=f"version {version}, which no release wrote"):
        restore_changed(tmp_path / "backup", lambda text: text.replace('"version": 1,', head))
    assert readings_of("bob") == READINGS["bob"]


def test_statuses_leave_nesting_and_keep_their_aliases_and_shelves(upgraded):
    assert set(Link.objects.values_list("kind", "source", "target")) == {
        ("alias", "finished", "read"),
        ("parent", "wishlist", "plans"),
        ("shelf", "Next", "tag:to-read"),
    }
    assert (titles("tag:plans"), read(shelves)) == (["Odyssey"], [("Next", "tag:to-read", 2)])
    edit_book(account("cy"), 1, {}, add=["finished"])
    edit_book(account("cy"), 2, {}, add=["paused"])
    assert readings_of("cy") == {"Dune": ("read", None), "Emma": ("paused", None)}


@pytest.mark.parametrize(
    ("summary", "name", "title", "reading"),
    [
        ("Removed “currently-reading” from “Kim”", "bob", "Kim", ("currently-reading", 3)),
        ("Deleted “Ivanhoe”", "bob", "Ivanhoe", ("to-read", 1.5)),
        ("Edited “Ubik”", "bob", "Ubik", None),
        ("Undid: Edited “Nana”", "cy", "Nana", ("to-read", 5)),
        ("Merged “finished” into “read”", "bob", "Middlemarch", None),
        ("Renamed “paused” to “on hold”", "bob", "Moby-Dick", ("paused", None)),
    ],
)
def test_an_old_change_is_undone_and_redone_for_whoever_had_the_reading(upgraded, summary, name, title, reading):
    before = all_books()
    undone = undo(account("ann"), change(summary)).change
    expected = {other: value for other, value in (READINGS[name] | {title: reading}).items() if value}
    assert {each: readings_of(each) for each in READINGS} == READINGS | {name: expected}
    undo(account("cy"), undone.pk)
    assert ({each: readings_of(each) for each in READINGS}, all_books(), verify()) == (READINGS, before, [])


def test_an_editor_cannot_undo_anothers_old_reading(upgraded):
    with pytest.raises(PermissionDenied):
        undo(account("bob"), change("Added “Read” to “Emma”"))


def test_undoing_every_old_change_empties_the_catalogue(upgraded):
    for each in Change.objects.filter(undoes=None).exclude(pk__in=Undos().undone()).order_by("-id"):
        undo(None, each.pk)
    assert (Book.objects.count(), Reading.objects.count(), Link.objects.count(), verify()) == (0, 0, 0, [])


def test_importing_again_adds_no_book_and_keeps_a_status_changed_since(upgraded, tmp_path):
    edit_book(None, 2, {}, add=["paused"])
    rows = "Book Id,Title,Author,My Rating,Date Added,Bookshelves,Exclusive Shelf\n2,Emma,Jane Austen,0,,,to-read\n"
    assert import_file(tmp_path / "ann.csv", rows).new == 0
    assert readings_of("ann")["Emma"] == ("paused", None)


def test_a_status_follows_the_source_that_gave_it(upgraded, tmp_path):
    import_file(tmp_path / "older.csv", "Book Id,Title,Author,Exclusive Shelf\n2,Emma,Jane Austen,paused\n")
    assert readings_of("ann")["Emma"] == ("paused", None)
    import_file(tmp_path / "last.csv", "Title,Author,Status\nEmma,Jane Austen,to-read\n")
    assert readings_of("ann")["Emma"] == ("paused", None)


@pytest.mark.parametrize("name", ["export.jsonl", "export.csv"])
def test_an_export_opens_whole(catalogue, name):
    import_file(FILES / name)
    for new, old in zip(all_books(), OLD_BOOKS, strict=True):
        assert all(new[field] == old[field] for field in old.keys() - {"id", "tags"})
        assert {tag for tag in old["tags"] if tag not in STATUSES} <= set(new["tags"])
        assert bool(STATUSES.intersection(new["tags"])) == bool(STATUSES.intersection(old["tags"]))


def stored_rows(installation):
    return [run_sql(installation, f"SELECT * FROM {table} ORDER BY 1") for table in ("library_book", "library_entry")]


@pytest.mark.parametrize("command", ["export_books", "migrate"])
def test_converting_says_so_once_and_keeps_a_copy_of_sqlite(old_installation, settings, command):
    before = stored_rows(old_installation)
    said = old_installation.attempt(command).stderr
    assert stored_rows(old_installation) != before
    assert old_installation.attempt("export_books").stderr == ""
    if settings.POSTGRES:
        assert "No copy of a PostgreSQL database is kept" in said
        return
    (copy,) = (old_installation.folder / "backups").iterdir()
    assert (str(copy) in said, copy.stat().st_mode & 0o777) == (True, 0o600)
    copy.replace(old_installation.folder / "booktags.sqlite3")
    assert stored_rows(old_installation) == before


def test_nothing_is_converted_if_no_copy_can_be_kept(old_installation, settings, tmp_path):
    if settings.POSTGRES:
        pytest.skip("Only SQLite is copied")
    (tmp_path / "a file").touch()
    old_installation.environment["BOOKTAGS_BACKUP_DIR"] = str(tmp_path / "a file")
    before = stored_rows(old_installation)
    assert "set BOOKTAGS_BACKUP_DIR" in old_installation.attempt("export_books").stderr
    assert stored_rows(old_installation) == before


def test_nothing_is_converted_under_a_running_server(installation, install, settings):
    installation.serve()
    # With PostgreSQL, the command can come from another machine.
    other = install("other", DATABASE_URL=installation.environment["DATABASE_URL"]) if settings.POSTGRES else None
    run_sql(installation, f"DROP INDEX book_title_words_{EDITION}" if other else "DROP TRIGGER book_words_insert")
    refused = (other or installation).attempt("export_books")
    assert (refused.returncode, "still running" in refused.stderr) == (1, True)
    installation.stop()
    assert "Converting" in installation.attempt("export_books").stderr


def test_backing_up_keeps_the_last_backup_that_the_older_release_can_read(upgraded, tmp_path, capsys):
    old, path = (FILES / "backup.gz").read_bytes(), tmp_path / "books.backup"
    path.write_bytes(old)
    for _ in range(2):
        call_command("backup", path)
    assert capsys.readouterr().out.count("books.v1.backup") == 1
    assert {each.name: each.read_bytes() == old for each in tmp_path.iterdir()} == {
        "books.backup": False,
        "books.v1.backup": True,
    }
