from itertools import permutations

import pytest
from django.core.exceptions import PermissionDenied

from library.backups import backup
from library.errors import InvalidInput
from library.importing.files.records import Raw
from library.journal.catch_up import start_again
from library.journal.verifying import verify
from library.models import Book, Reading, Role
from library.operations.books import edit_book
from library.operations.undo import undo
from library.tidying.duplicates.merging import merge_books
from tests.support.catalogue import add, add_many, all_books, source_ids_of, tags_of, titles

ISBN, OTHER_ISBN = "9780441172719", "9780340960196"


def everything():
    return all_books(), sorted(Reading.objects.values_list("book", "reader", "status", "rating", "review", "read"))


@pytest.fixture
def two_dunes(reader):
    add_many(
        [
            Raw("Dune", isbn=[ISBN], year="1965", notes="Signed", added="2020-01-01", tags=["sf"], source_id="a:1"),
            Raw("Dune (Dune, #1)", authors=["Frank Herbert"], isbn=[OTHER_ISBN], year="2005", notes="Lent",
                added="2010-01-01", series="Dune", series_number="1", tags=["desert"], source_id="b:1"),
        ]
    )  # fmt: skip
    edit_book(None, 2, {"cover": "abc", "rating": 2.0})
    edit_book(reader.account, 1, {"rating": 4.0, "review": "Sand.", "read": ["2021-01-01"]}, add=["to-read"])
    edit_book(reader.account, 2, {"rating": 3.0, "review": "Worms.", "read": ["2011-01-01"]}, add=["read"])


def test_the_book_that_stays_gets_all_that_the_other_had(two_dunes, reader):
    assert merge_books(None, 1, [2]).change.summary == "Merged “Dune (Dune, #1)” into “Dune”"
    [book] = all_books()
    assert (book["title"], book["authors"], book["year"], book["isbn"]) == ("Dune", ["Frank Herbert"], 1965, ISBN)
    assert (book["notes"], book["added"], book["series_number"]) == ("Signed\n\nLent", "2010-01-01", 1)
    assert (sorted(book["tags"]), book["rating"], Book.objects.get().cover) == (["desert", "sf"], 2, "abc")
    theirs = Reading.objects.values_list("status", "rating", "review", "read").get(reader=reader.account.reader)
    assert theirs == ("read", 4, "Sand.\n\nWorms.", ["2011-01-01", "2021-01-01"])
    assert source_ids_of(1) == {"a:1", "b:1", f"isbn:{OTHER_ISBN}"}
    assert titles(f"isbn:{OTHER_ISBN}") == titles(OTHER_ISBN) == ["Dune"]


@pytest.mark.parametrize(
    ("other", "added"), [(["Gaiman, Neil", "Pratchett, T."], ["Gaiman, Neil"]), (["Терри Пратчетт"], [])]
)
def test_a_co_author_is_gained_but_not_a_second_spelling(catalogue, other, added):
    books = [add("Good Omens", authors=authors) for authors in (["Terry Pratchett"], other)]
    assert merge_books(None, 1, books).result.authors == ["Terry Pratchett", *added]


def test_a_series_comes_with_its_own_number(catalogue):
    books = [add("Mort", series_number=1), add("Mort", series="Discworld", series_number=4)]
    assert merge_books(None, 1, books).result.series_number == 4


def test_undo_restores_both_also_after_a_rebuild_and_a_restore(two_dunes, tmp_path):
    before = everything()
    merge = merge_books(None, 1, [2]).change
    merged = everything()
    assert verify() == []
    start_again()
    backup.back_up(tmp_path / "backup")
    backup.restore(tmp_path / "backup", overwrite=True)
    assert (everything(), verify()) == (merged, [])
    undone = undo(None, merge.pk)
    assert (everything(), undone.result, verify()) == (before, "", [])
    assert (undo(None, undone.change.pk).result, everything()) == ("", merged)


def test_undo_keeps_later_edits_and_says_so(two_dunes):
    merge = merge_books(None, 1, [2]).change
    edit_book(None, 1, {"notes": "Lost"}, add=["classic"])
    assert "“notes” of “Dune” keeps another value" in undo(None, merge.pk).result
    assert [(book["notes"], sorted(book["tags"])) for book in all_books()] == [
        ("Lost", ["classic", "sf"]),
        ("Lent", ["desert"]),
    ]


def test_a_redo_says_that_it_leaves_later_changes_behind(two_dunes):
    undone = undo(None, merge_books(None, 1, [2]).change.pk).change
    edit_book(None, 2, {}, add=["classic"])
    assert "takes its later changes away" in undo(None, undone.pk).result


@pytest.mark.parametrize(("keep", "other"), [(2, 1), (3, 1), (2, 3), (3, 2)])
def test_two_merges_that_do_not_allow_for_each_other_never_both_stand(catalogue, keep, other):
    add_many(Raw(name, tags=[name]) for name in "abc")
    first_undone = undo(None, merge_books(None, 1, [2]).change.pk).change
    second = merge_books(None, keep, [other]).change
    with pytest.raises(InvalidInput, match=f"cannot be redone.*{second.summary}"):
        undo(None, first_undone.pk)
    second_undone = undo(None, second.pk).change
    undo(None, first_undone.pk)
    with pytest.raises(InvalidInput, match="cannot be redone"):
        undo(None, second_undone.pk)
    assert [sorted(book["tags"]) for book in all_books()] == [["a", "b"], ["c"]]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_source_ids_go_home_in_whatever_order_a_chain_of_merges_is_undone(catalogue, order):
    add_many(Raw(name, tags=[name], source_id=f"x:{name}") for name in "abcd")
    before = everything()
    merges = [merge_books(None, book + 1, [book]).change.pk for book in (1, 2, 3)]
    for place in order:
        undo(None, merges[place])
        assert sorted(name for book in range(1, 5) for name in source_ids_of(book)) == ["x:a", "x:b", "x:c", "x:d"]
    assert everything() == before


def test_any_editor_may_undo_a_merge_and_no_reader(two_dunes, editor, reader, sign_in):
    merge = merge_books(editor.account, 1, [2]).change
    with pytest.raises(PermissionDenied):
        undo(reader.account, merge.pk)
    undo(sign_in(Role.EDITOR, "another").account, merge.pk)
    assert len(all_books()) == 2


@pytest.mark.parametrize(("keep", "other"), [(1, 2), (2, 1)])
def test_a_book_merged_with_one_of_the_demo_is_not_the_demos(catalogue, keep, other):
    add_many([Raw("Dune", source_id="demo:1")])
    add("Dune")
    merge = merge_books(None, keep, [other]).change
    assert source_ids_of(keep) == set()
    undo(None, merge.pk)
    assert (source_ids_of(1), source_ids_of(2)) == ({"demo:1"}, set())


def test_a_merge_that_would_lose_tags_is_refused(catalogue):
    for name in "ab":
        add("Dune", *(f"{name}{number}" for number in range(600)))
    with pytest.raises(InvalidInput, match="at most 1,000 tags"):
        merge_books(None, 1, [2])
    assert len(tags_of(1)) == len(tags_of(2)) == 600
