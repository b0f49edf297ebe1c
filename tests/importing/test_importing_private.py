"""Private tags and notes in files, and the shelves that become private tags."""

import csv
import io
from pathlib import Path

import pytest
from django.core.management import call_command

from library.backups import backup
from library.journal.readers import acting_as
from library.journal.verifying import verify
from library.models import Account, Book, Catalogue, Role
from library.operations import groups, tags
from library.operations.books import edit_book
from library.operations.undo import undo
from tests.support.catalogue import add, all_books, tags_of, titles
from tests.support.importing import previewed_and_imported

GOODREADS = "Book Id,Title,Exclusive Shelf,Bookshelves,Private Notes\n"
SHELVED = {
    "goodreads": GOODREADS + "1,Dune,read,{},\n",
    "storygraph": "Title,Authors,Read Status,Star Rating,Tags\nDune,,read,,{}\n",
}
SECOND_RELEASE = Path(__file__).parents[1] / "upgrading/second_release"


@pytest.fixture
def ann(owner, sign_in):
    return sign_in(Role.EDITOR, "ann").account


@pytest.fixture
def load(catalogue, tmp_path):
    return lambda content, account=None, **given: previewed_and_imported(tmp_path / "books", content, account, **given)


def seen_by(account, book=1):
    with acting_as(account.reader):
        return tags_of(book)


def test_each_account_merges_its_own_private_tags(ann, load):
    load(GOODREADS + "1,Dune,,My: gift ideas,\n")
    load(GOODREADS + "1,Dune,,my:gift ideas,\n", ann)
    assert tags_of(1) == seen_by(ann) == ["my:gift ideas"]
    load(GOODREADS + "1,Dune,,,\n", ann)
    assert (tags_of(1), seen_by(ann)) == (["my:gift ideas"], [])


def test_a_private_tag_stays_off_once_removed_and_on_if_given_by_hand(load):
    add("Dune", "my:own")
    load(GOODREADS + '1,Dune,,"my:own, my:off",\n')
    edit_book(None, 1, {}, remove=["my:off"])
    load(GOODREADS + '1,Dune,,"my:off, sf",\n')
    load("Title,Tags\nDune,my:off\n")
    assert tags_of(1) == ["my:own", "sf"]


@pytest.mark.parametrize("content", SHELVED.values(), ids=SHELVED)
def test_shelves_start_private_and_the_source_remembers_a_choice_that_mends_its_books(ann, load, content):
    assert load(content.format('"fav, off"'), ann).shelves == "private"
    assert (seen_by(ann), tags_of(1)) == (["my:fav", "my:off", "read"], [])
    edit_book(ann, 1, {}, remove=["my:off"])
    load(content.format('"fav, off, new"'), ann, shelves="shared")
    assert load(content.format('"fav, off, new"'), ann).change is None
    assert seen_by(ann) == ["fav", "new", "read"]
    report = load(content.format('"fav, off, new"'), ann, shelves="private")
    assert (seen_by(ann), tags_of(1)) == (["my:fav", "my:new", "read"], [])
    undo(ann, report.change)
    assert (load(content.format('"fav, off, new"'), ann).shelves, tags_of(1)) == ("shared", ["fav", "new"])


def test_a_choice_reaches_every_row_and_no_other_source(ann, load, tmp_path):
    load(GOODREADS + "".join(f"{number},Book {number},,fav,\n" for number in range(1, 21)), ann)
    call_command("import_books", tmp_path / "books", "--account", "ann", "--shelves", "shared")
    assert len(titles("tag:fav")) == 20
    assert load(GOODREADS + "99,Other,,fav,\n", ann).shelves == "private"


def test_the_column_of_positions_names_no_private_shelf(ann, load):
    content = "Book Id,Title,Exclusive Shelf,Bookshelves,Bookshelves with positions\n1,Dune,read,gifts,gifts (#1)\n"
    for shelves, is_shown in (("", False), ("shared", True), ("private", False)):
        load(content, ann, shelves=shelves)
        assert ("gifts" in str(all_books()[0]["extra"])) == is_shown


def test_the_owners_shelves_and_a_groups_column_are_shared(ann, owner, load):
    load(SHELVED["goodreads"].format("sf"), owner.account)
    load("Book Id,Title,Exclusive Shelf,Binding\n1,Dune,loved,Paper\n", ann, columns={"Binding": "group:Binding"})
    assert seen_by(ann) == ["my:loved", "Paper", "sf"]


def test_shelves_that_the_last_release_shared_stay_shared(catalogue, load):
    backup.restore(SECOND_RELEASE / "backup.gz", overwrite=False)
    first, second = Account.objects.order_by("id")
    Catalogue.objects.update(owner_reader=second.reader)
    rows = "1,Dune,read,scifi,hush\n2,Emma,to-read,classic,\n3,Ubik,read,sf,\n"
    assert load(GOODREADS + rows, first).shelves == "shared"
    assert seen_by(first) == ["read", "sf"]


def test_a_private_note_merges_three_ways_and_is_in_no_report(ann, load, tmp_path, capfd):
    load(GOODREADS + "1,Dune,,,hüsh\n2,Emma,,,hüsh\n", ann)
    edit_book(ann, 2, {"private_note": "mine"})
    report = load(GOODREADS + "1,Dune,,,hüsh now\n2,Emma,,,hüsh now\n", ann)
    call_command("import_books", tmp_path / "books", "--dry-run")
    assert "hüsh" not in f"{report!r} {capfd.readouterr()} {all_books()}"
    with acting_as(ann.reader):
        assert [book["private_note"] for book in all_books()] == ["hüsh now", "mine"]


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_only_its_accounts_export_has_them_and_it_imports_back(owner, editor, load, capfd, file_format):
    edit_book(editor.account, add("Dune", "sf"), {"private_note": "=hush,\nnow"}, add=["my:gift, idea"])
    files = []
    for browser in (owner, editor):
        files.append(b"".join(browser.get("/export/", {"format": file_format}).streaming_content).decode())
        call_command("export_books", "--format", file_format, "--account", browser.account.username)
        assert capfd.readouterr().out.split() == files[-1].split()
    assert "hush" not in files[0]
    assert "gift" not in files[0]
    load(files[1])
    assert [(book["tags"], book["private_note"]) for book in all_books()] == [(["my:gift, idea", "sf"], "=hush,\nnow")]


def test_the_csvs_older_columns_keep_their_places(owner):
    released = (SECOND_RELEASE / "export.csv").read_text().splitlines()[0].split(",")
    written = b"".join(owner.get("/export/", {"format": "csv"}).streaming_content).decode()
    assert next(csv.reader(io.StringIO(written))) == [*released, "private_note"]


def test_a_backup_holds_groups_private_tags_notes_and_the_choice_about_shelves(ann, load, tmp_path):
    groups.save_group(None, "Place", is_one_per_book=True)
    content = "Book Id,Title,Exclusive Shelf,Private Notes,Room\n1,Dune,fav,hush,{}\n"
    load(content.format("Hall"), ann, columns={"Room": "group:Place"})
    private = edit_book(ann, 1, {}, add=["my:gift"]).change
    backup.back_up(tmp_path / "backup")
    call_command("flush", interactive=False)
    backup.restore(tmp_path / "backup", overwrite=False)
    with acting_as(ann.reader):
        assert (tags_of(1), all_books()[0]["private_note"], verify()) == (["Hall", "my:fav", "my:gift"], "hush", [])
    assert (tags_of(1), titles("group:Place")) == (["Hall"], ["Dune"])
    private.refresh_from_db()
    assert private.private_to == ann.reader
    undo(ann, private.pk)
    load(content.format("Attic"), ann)
    assert seen_by(ann) == ["Attic", "my:fav"]


def test_a_shelf_that_was_made_private_stays_so_in_a_newer_export(owner, load):
    first = "Book Id,Title,Exclusive Shelf,Bookshelves,Bookshelves with positions\n1,Dune,read,gifts,gifts (#1)\n"
    load(first)
    tags.set_privacy(None, "gifts", is_private=True)
    load(first + '2,Emma,read,"gifts, sf",gifts (#2)\n')
    assert [tags_of(1), tags_of(2)] == [["my:gifts", "read"], ["my:gifts", "read", "sf"]]
    assert "gifts" not in str(Book.objects.get(pk=2).extra)
