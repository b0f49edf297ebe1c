"""An import's statuses, ratings, reviews and days read are the importing account's, and nobody else's."""

import json

import pytest
from django.core.management import call_command

from library.errors import InvalidInput
from library.importing.uploads import read_upload
from library.jobs.runs import Run
from library.journal.vocabulary import Kind, Pair
from library.journal.writes import write
from library.models import Account, Entry, Role, Upload
from library.operations.books import edit_book
from library.operations.readings import edit_reading
from tests.support.catalogue import add, all_books

HEADER = "Book Id,Title,Exclusive Shelf,My Rating,My Review,Date Read,Read Count,Private Notes\n"
OWNERS, ANNS = "1,Dune,read,5,Sand,2020/01/02,2,\n", "1,Dune,paused,2,Dry,2021/03/04,1,hush\n2,Emma,to-read,0,,,0,\n"


@pytest.fixture
def ann(catalogue):
    return Account.objects.create_user("Ann", role=Role.EDITOR)


@pytest.fixture
def load(catalogue, tmp_path, capfd):
    def run(rows, *arguments):
        (tmp_path / "books").write_text(HEADER + rows)
        call_command("import_books", tmp_path / "books", *arguments)
        return capfd.readouterr().out

    return run


@pytest.fixture
def readings(capfd):
    def export(*arguments):
        call_command("export_books", *arguments)
        books = map(json.loads, capfd.readouterr().out.splitlines())
        return [(book["tags"], book["rating"], book["review"], book["read"]) for book in books]

    return export


def test_two_accounts_import_overlapping_libraries_and_each_has_exactly_their_own(ann, load, readings):
    load(OWNERS)
    said = load(ANNS, "--account", "aNN")
    assert "1 new, 1 updated" in said
    assert "Private note added to 1 book: Dune\n" in said
    Account.objects.create_superuser("late")
    entries = Entry.objects.count()
    assert "1 unchanged" in load(OWNERS, "--account", "late")
    assert "2 unchanged" in load(ANNS, "--account", "ann", "--dry-run")
    assert "2 unchanged" in load(ANNS, "--account", "ann")
    assert Entry.objects.count() == entries
    assert readings() == [(["read"], 5, "Sand", ["2020-01-02"]), ([], None, "", [])]
    assert readings("--account", "ANN") == [(["paused"], 2, "Dry", ["2021-03-04"]), (["to-read"], None, "", [])]
    assert readings("--account", "ann", "--query", "tag:read") == []
    assert [book["extra"] for book in all_books()] == [{"Read Count": "2", "Read Count (Ann)": "1"}, {}]


@pytest.mark.parametrize(("name", "typed"), [("ışık", "IŞIK"), ("İpek", "ipek"), ("Straße", " STRASSE ")])
def test_an_account_is_named_as_at_signing_in(load, readings, name, typed):
    Account.objects.create_user(name)
    load(OWNERS, "--account", typed)
    assert readings("--account", name) == [(["read"], 5, "Sand", ["2020-01-02"])]


def test_an_unknown_account_is_refused(load):
    with pytest.raises(InvalidInput, match="no account named “bob”"):
        load(OWNERS, "--account", "bob")
    assert all_books() == []


def test_a_readers_edits_hold_back_only_their_own_import(ann, load, readings):
    load(OWNERS)
    edit_reading(None, 1, {"rating": None, "review": "", "read": []})
    edit_book(None, 1, {}, remove=["read"])
    load(OWNERS, "--account", "ann")
    assert "1 unchanged" in load(OWNERS)
    assert readings("--account", "ann") == [(["read"], 5, "Sand", ["2020-01-02"])]
    load(OWNERS.replace("2020", "2022"))
    assert readings() == [([], None, "", ["2022-01-02"])]


def test_a_corrected_day_replaces_the_old_one_and_a_second_reading_adds_one(load, readings):
    load(OWNERS)
    assert "Days read taken away from 1 book: Dune (2020-01-02)" in load(OWNERS.replace("2020", "2019"))
    assert readings()[0][3] == ["2019-01-02"]
    load("1,Dune,currently-reading,5,Sand,,2,\n")
    load("1,Dune,read,5,Sand,2022/01/02,3,\n")
    load("1,Dune,read,5,Sand,2024/01/02,4,\n")
    assert readings()[0][3] == ["2019-01-02", "2022-01-02", "2024-01-02"]


def test_a_custom_exclusive_shelf_is_an_ordinary_tag(ann, load, readings):
    load("1,Dune,to-read,,,,,\n")
    load("1,Dune,abandoned,,,,,\n")
    assert readings() == readings("--account", "ann") == [(["abandoned"], None, "", [])]
    load("1,Dune,read\n")
    assert readings()[0][0] == ["abandoned", "read"]


def test_a_shelf_that_is_an_alias_of_a_status_is_that_status(load, readings):
    write(None, lambda draft: draft.relink([Pair(Kind.ALIAS, "someday", "to-read")]))  # Only an upgrade leaves one.
    load("1,Dune,someday\n")
    assert readings()[0][0] == ["to-read"]
    assert "1 unchanged" in load("1,Dune,someday\n")


def test_a_number_is_not_taken_from_another_series(load):
    add("Mort (Discworld, #4)", series="Death")
    load('1,"Mort (Discworld, #4)",read\n')
    assert [(book["series"], book["series_number"]) for book in all_books()] == [("Death", None)]


def test_an_upload_is_previewed_as_its_account(ann, load):
    load(ANNS, "--account", "ann")
    upload = Upload.objects.create(account=ann, name="books", step=Upload.Step.PREVIEWING)
    upload.pieces.create(content=(HEADER + ANNS).encode())
    list(read_upload(Run(), upload.pk))
    upload.refresh_from_db()
    assert (upload.findings["report"]["unchanged"], upload.findings["report"]["shelves"]) == (2, "private")
