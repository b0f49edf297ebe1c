"""A column that is sent to a group."""

import pytest
from django.core.management import call_command

from library.errors import InvalidInput
from library.importing.grouping import columns_by_group
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.models import Import, Link
from library.operations import groups
from library.operations.books import edit_book
from library.operations.undo import undo
from tests.support.catalogue import tags_of, titles
from tests.support.importing import previewed_and_imported

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.fixture
def load(tmp_path):
    def run(rows, group="Place"):
        return previewed_and_imported(
            tmp_path / "books", "Title,Location\n" + rows, columns={"Location": f"group:{group}"}
        )

    return run


def sorted_tags():
    return dict(Link.objects.filter(kind="grouped").values_list("source", "target"))


def test_its_cells_become_tags_of_a_new_group_and_one_undo_takes_all_back(load, monkeypatch):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 1)
    for _ in range(2):
        report = load("Dune,Hall; Box 2\nEmma,hall\nUbik,my:bag\nKim,Attic\n")
        assert (report.groups, titles("group:place")) == (["Place"], ["Dune", "Emma", "Kim"])
        assert sorted_tags() == dict.fromkeys(["Hall", "Box 2", "Attic"], "Place")
        undo(None, report.change)
        assert not Link.objects.exists()


def test_a_starter_and_what_someone_has_sorted_stay_where_they_are(load):
    groups.sort_tags(None, ["Bo"], "Lent to")
    load("Dune,Hall\nEmma,Bo\nUbik,philosophie\nKim,Attic\n")
    groups.sort_tags(None, ["Attic"], "")
    assert load("Dune,Hall\nEmma,Bo\nUbik,philosophie\nKim,Attic\nNana,Attic\n").groups == []
    assert (sorted_tags(), titles("group:Topic")) == ({"Hall": "Place", "Bo": "Lent to"}, ["Ubik"])


def test_a_corrected_group_takes_the_tags_that_the_source_had_sorted(load):
    load("Dune,Hall\nEmma,Bo\n")
    groups.sort_tags(None, ["Bo"], "Lent to")
    load("Dune,Hall\nEmma,Bo\n", "Room")
    assert sorted_tags() == {"Hall": "Room", "Bo": "Lent to"}
    assert load("Dune,Hall\nEmma,Bo\n", "Room").change is None


def test_a_column_follows_its_renamed_group_and_a_removed_one_stays_away(load):
    load("Dune,Hall\n")
    groups.rename_group(None, "Place", "Room")
    load("Dune,Hall\nEmma,Attic\n")
    assert sorted_tags() == {"Hall": "Room", "Attic": "Room"}
    assert columns_by_group(Import.objects.last(), read(vocabulary_at)) == {"room": ["Location"]}
    groups.remove_group(None, "Room")
    load("Dune,Hall\nEmma,Attic\nKim,Shed\n")
    assert (Link.objects.count(), tags_of(3)) == (0, ["Shed"])


@pytest.mark.parametrize(
    ("is_one_per_book", "by_hand", "cell", "expected"),
    [
        (True, [], "Attic", ["Attic"]),
        (True, [], "", ["Hall"]),
        (True, [], "Attic; Shed", ["Attic", "Shed"]),
        (True, ["Study"], "Attic", ["Attic", "Study"]),
        (False, [], "Attic", ["Attic", "Hall"]),
    ],
)
def test_one_per_book_replaces_only_the_sources_own_tag(load, is_one_per_book, by_hand, cell, expected):
    groups.save_group(None, "place", ["Study"], is_one_per_book=is_one_per_book)
    load("Dune,Hall\n")
    edit_book(None, 1, {}, add=by_hand)
    load(f"Dune,{cell}\n")
    assert tags_of(1) == expected


def test_a_group_too_many_is_a_problem_and_the_tags_still_come(load, monkeypatch):
    monkeypatch.setattr(groups, "MOST_GROUPS", 4)
    [(row, problem)] = load("Dune,Hall\nEmma,\n").problems
    assert (row, "at most 4 groups" in problem, tags_of(1), sorted_tags()) == (2, True, ["Hall"], {})


def test_the_command_names_a_group_and_refuses_a_blank_one(tmp_path):
    (tmp_path / "books").write_text("Title,Location\nDune,Hall\n")
    with pytest.raises(InvalidInput, match="group's name must have"):
        call_command("import_books", tmp_path / "books", "--column", "group: =Location")
    call_command("import_books", tmp_path / "books", "--column", "group:Kept in=Location")
    assert sorted_tags() == {"Hall": "Kept in"}
