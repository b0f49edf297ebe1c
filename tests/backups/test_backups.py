import gzip
from pathlib import Path

import pytest
from django.apps import apps
from django.conf import global_settings
from django.contrib.auth.hashers import check_password
from django.core.management import call_command
from django.db import connection

from library.backups import backup as backups
from library.errors import InvalidInput
from library.journal.readers import acting_as
from library.journal.reads import read
from library.journal.verifying import verify
from library.models import Account, Book, Catalogue, Change, Cover
from library.operations.books import delete_books, edit_book, store_cover
from library.operations.undo import undo
from library.search import word_index
from library.search.shelves import shelves
from tests.support.catalogue import add, add_numbered, all_books, import_file, json_lines, tags_of, titles
from tests.support.installation import PASSWORD

pytestmark = pytest.mark.usefixtures("catalogue")


def stored():
    return {
        name: list(model.objects.order_by("pk").values_list(*columns))
        for name, (model, columns) in backups.TABLES.items()
    }


def indexes():
    with connection.cursor() as cursor:
        return connection.introspection.get_constraints(cursor, "library_book"), word_index.is_current()


@pytest.fixture
def backup(editor, tmp_path):
    add_numbered(450, lambda number: [f"tag {number % 7}"])
    edit_book(editor.account, 1, {"title": "Émile", "notes": "a\u2028b"}, add=["🚀"])
    delete_books(None, [2, 450])
    backups.back_up(tmp_path / "backup")
    return tmp_path / "backup"


def test_every_table_is_backed_up_or_left_out_on_purpose():
    handled = {Catalogue, *backups.DROPPED, *(model for model, _ in backups.TABLES.values())}
    assert set(apps.get_app_config("library").get_models()) <= handled


def test_a_restore_gives_everything_back(backup):
    before = stored(), all_books()
    call_command("flush", interactive=False)
    backups.restore(backup, overwrite=False)
    assert (stored(), all_books()) == before
    assert (titles("emile"), verify(), backup.stat().st_mode & 0o077) == (["Émile"], [], 0)
    assert add("New", "tag 1") == 451
    assert Account.objects.create_user("new").pk > Account.objects.get(username="editor").pk


def test_an_export_from_before_a_move_adds_no_second_copy_afterwards(tmp_path):
    add("Twin")
    add("Twin")
    exported = json_lines(*all_books())
    backups.back_up(tmp_path / "backup")
    call_command("flush", interactive=False)
    backups.restore(tmp_path / "backup", overwrite=False)
    assert import_file(tmp_path / "export", exported).unchanged == 2


def test_an_installation_in_use_is_overwritten_only_when_told(backup, editor):
    edit_book(None, 1, {"title": "Zzz"}, add=["later"])
    assert titles()[-1] != titles(sort="-title")[0] == "Zzz"
    with pytest.raises(InvalidInput, match="--overwrite"):
        backups.restore(backup, overwrite=False)
    assert "later" in tags_of(1)
    backups.restore(backup, overwrite=True)
    assert ("later" in tags_of(1), titles(sort="-title")[0], verify()) == (False, "Émile", [])
    assert editor.get("/").status_code == 302


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda whole: whole[:-30], "damaged"),
        (lambda whole: b"Title\nDune\n", "not a Booktags backup"),
        (lambda whole: gzip.compress(b"".join(gzip.decompress(whole).splitlines(True)[:-2])), "damaged"),
        (lambda whole: gzip.compress(gzip.decompress(whole).replace(b'"version": ', b'"version": 9')), "newer"),
    ],
)
def test_a_bad_backup_changes_nothing(backup, damage, message):
    backup.write_bytes(damage(backup.read_bytes()))
    add("Later")
    before = stored(), indexes()
    with pytest.raises(InvalidInput, match=message):
        backups.restore(backup, overwrite=True)
    assert (stored(), indexes()) == before
    assert titles("later") == ["Later"]


def test_a_restore_leaves_every_index_in_place_and_without_the_former_books(backup):
    add("Later")
    before = indexes()
    backups.restore(backup, overwrite=True)
    add("Newer")
    assert (indexes(), titles("later"), titles("newer")) == (before, [], ["Newer"])


def test_a_backup_made_during_writes_is_of_one_moment(tmp_path, monkeypatch, in_another_thread):
    add("Before", "a")
    pages = backups._pages

    def interrupted(*arguments):
        in_another_thread(lambda: add("During", "b"))
        return pages(*arguments)

    monkeypatch.setattr(backups, "_pages", interrupted)
    backups.back_up(tmp_path / "backup")
    backups.restore(tmp_path / "backup", overwrite=True)
    assert (titles(), verify()) == (["Before"], [])


def test_a_backup_of_format_1_opens_whole(tmp_path, settings):
    """The file is what the first release wrote. It must never be edited."""
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    (tmp_path / "backup").write_bytes(gzip.compress(Path(__file__).with_name("backup-1.jsonl").read_bytes()))
    backups.restore(tmp_path / "backup", overwrite=False)
    assert [(book["title"], book["tags"]) for book in all_books()] == [("Dune", ["read", "space opera"])]
    assert check_password(PASSWORD, Account.objects.get(username="ada").password)
    assert (titles("tag:sf tag:space-opera"), read(shelves)) == (["Dune"], [("Stars", "tag:sf", 1)])
    undo(None, Change.objects.latest("id").pk)
    assert (titles("tag:to-read"), verify()) == (["Emma"], [])


def test_pages_carry_on_after_restoring_the_present_state(backup):
    before = titles()
    backups.restore(backup, overwrite=True)
    assert titles() == before


def test_a_backup_replaces_an_older_one_but_no_other_file(backup):
    assert backups.back_up(backup).counts["books"] == 448
    backup.write_text("Title\nDune\n")
    with pytest.raises(InvalidInput, match="left alone"):
        backups.back_up(backup)
    assert backup.read_text() == "Title\nDune\n"


def assert_left_alone(path, words="another catalogue, or has changes"):
    before = path.read_bytes()
    with pytest.raises(InvalidInput, match=words):
        backups.back_up(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("books", [0, 1, 9])
def test_an_unused_or_different_catalogue_replaces_no_backup(backup, books):
    call_command("flush", interactive=False)
    for number in range(books):
        add(f"Other {number}")
    assert_left_alone(backup)


def test_an_older_copy_of_the_catalogue_replaces_no_newer_backup(backup, tmp_path):
    add("Only in the newer one")
    backups.back_up(tmp_path / "newer")
    backups.restore(backup, overwrite=True)
    assert_left_alone(tmp_path / "newer")
    add("Another way")
    add("And further")
    assert_left_alone(tmp_path / "newer")


def test_a_backup_of_format_1_is_replaced_only_by_its_own_catalogue_even_after_a_move(tmp_path):
    (path := tmp_path / "backup").write_bytes(gzip.compress(Path(__file__).with_name("backup-1.jsonl").read_bytes()))
    assert_left_alone(path)
    backups.restore(path, overwrite=False)
    add("Later")
    assert backups.back_up(path).counts["books"] == 2


def test_a_backup_of_accounts_alone_is_replaced_only_by_its_own_catalogue(tmp_path):
    backups.back_up(path := tmp_path / "backup")
    call_command("flush", interactive=False)
    account = Account.objects.create_user("ada", password=PASSWORD)
    backups.back_up(path)
    account.set_password("another one")
    account.save()
    backups.back_up(path)
    call_command("flush", interactive=False)
    Account.objects.create_user("ada", password="another one")
    assert_left_alone(path)
    backups.restore(path, overwrite=True)
    assert backups.back_up(path).counts["accounts"] == 1


@pytest.mark.parametrize("content", [b"\x1f\x8b", b"\x1f\x8b but no gzip", b"[1]", b"\xff" * 5000])
def test_a_file_that_cannot_be_read_as_a_backup_is_left_alone(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    assert_left_alone(tmp_path / "file", "not a backup")


def test_readings_covers_and_their_owners_come_back(editor, tmp_path):
    picture = bytes(range(256))
    book = add("Dune", "read", rating=4.5, series="Dune", series_number=1.5, subjects=["Sand"], extra={"Shelf": "B2"})
    edit_book(
        editor.account, book, {"review": "Long.", "read": ["2024-03-09"], "cover": store_cover(picture)}, ["paused"]
    )
    for number in range(backups.ROWS_PER_LINE):
        store_cover(b"%d" % number)
    before = stored(), all_books()
    assert backups.back_up(tmp_path / "backup").counts["covers"] == backups.ROWS_PER_LINE + 1
    call_command("flush", interactive=False)
    backups.restore(tmp_path / "backup", overwrite=False)
    assert (stored(), all_books(), verify()) == (*before, [])
    assert bytes(Cover.objects.get(digest=Book.objects.get().cover).content) == picture
    with acting_as(editor.account.reader):
        assert [(book["review"], book["rating"], book["tags"]) for book in all_books()] == [("Long.", None, ["paused"])]


def test_a_column_that_would_be_lost_stops_a_restore(backup):
    backup.write_bytes(gzip.compress(gzip.decompress(backup.read_bytes()).replace(b'"notes", ', b'"blurb", ')))
    with pytest.raises(InvalidInput, match="lacks, “blurb”"):
        backups.restore(backup, overwrite=True)
    assert titles("emile") == ["Émile"]
