"""A newer export brings what changed at its source, and leaves what was done here."""

import random

import pytest

from library.importing.demo import load_demo, remove_demo
from library.models import Reading
from library.operations.books import add_book, delete_books, edit_book
from library.operations.readings import edit_reading
from library.operations.tags import rename_tag
from library.operations.undo import undo
from tests.support.catalogue import add, all_books, json_lines, tags_of, titles
from tests.support.importing import previewed_and_imported, said
from tests.support.tags import delete_tag

pytestmark = pytest.mark.usefixtures("catalogue")
GOODREADS = "Book Id,Title,Exclusive Shelf,My Rating,My Review,Bookshelves\n"
STORYGRAPH = "Title,Authors,Read Status,Star Rating,Review\n"
SHEET = "Title,Rating\n"
TWO_BOOKS = [GOODREADS + "1,Dune,read\n2,Emma,read\n", "Title\nDune\nEmma\n"]


@pytest.fixture
def load(tmp_path):
    return lambda content: previewed_and_imported(tmp_path / "books", content)


def reading():
    return Reading.objects.filter(book=1).values_list("status", "rating", "review").first() or ("", None, "")


def test_what_changed_at_the_source_is_replaced_or_removed_and_undo_puts_it_back(load):
    load(GOODREADS + "1,Dune,to-read,3,Sand\n")
    before, newer = list(Reading.objects.values("status", "last_imported")), GOODREADS + "1,Dune,read,5,\n"
    for _ in range(2):
        report = load(newer)
        assert said(report) == {key: ["Dune"] for key in ["1 status replaced", "1 rating replaced", "1 review removed"]}
        assert reading() == ("read", 5, "")
        undo(None, report.change)
        assert reading() == ("to-read", 3, "Sand")
        assert list(Reading.objects.values("status", "last_imported")) == before


@pytest.mark.parametrize("seed", range(8))
def test_a_value_follows_its_source_unless_it_was_changed_here(load, seed):
    chance = random.Random(seed)
    choices = {"status": ["to-read", "read", "paused"], "rating": [None, 2, 4], "review": ["", "Dry", "Sand: wet"]}
    load(GOODREADS + "1,Dune,to-read,2,Dry\n")
    here = {"status": "to-read", "rating": 2, "review": "Dry"}
    there, edited = dict(here), set()
    for _ in range(12):
        name = chance.choice(list(choices))
        value = chance.choice(choices[name])
        if chance.random() < 0.3:
            edited |= {name} if value != here[name] else set()
            here[name] = value
            edit_book(None, 1, {}, add=[value]) if name == "status" else edit_reading(None, 1, {name: value})
        else:
            if name not in edited or here[name] == there[name]:
                here[name] = value
            there[name] = value
            load(GOODREADS + f"1,Dune,{there['status']},{there['rating'] or 0},{there['review']}\n")
        assert reading() == tuple(here.values())


def test_a_second_source_removes_nothing_and_replaces_only_what_it_changes(load):
    load(STORYGRAPH + "Dune,,read,4,Sand\n")
    load(GOODREADS + "1,Dune,a shelf,0,\n")
    load("Title,Status,Rating,Review\nDune,,,\n")
    assert said(load(GOODREADS + "1,Dune,a shelf,2,\n")) == {"1 rating kept, though the file differs": ["Dune"]}
    assert reading() == ("read", 4, "Sand")
    load(GOODREADS + "1,Dune,a shelf,3,\n")
    assert load(STORYGRAPH + "Dune,,read,4,Sand\n").change is None
    assert reading() == ("read", 3, "Sand")


def test_a_missing_column_or_a_refused_value_clears_nothing(load):
    load(GOODREADS + "1,Dune,read,3,Sand\n")
    load("Book Id,Title,Exclusive Shelf,My Rating\n1,Dune,read,great\n")
    assert reading() == ("read", 3, "Sand")


def test_a_spreadsheet_with_other_columns_can_replace_a_rating_but_not_clear_it(load):
    load(SHEET + "Dune,3\n")
    load("Title,Rating,Room\nDune,,Hall\n")
    assert reading()[1] == 3
    load("Title,Rating,Price\nDune,4,9\n")
    assert load(SHEET + "Dune,3\n").change is None
    assert reading()[1] == 4
    load("Title,Rating,Price\nDune,,9\n")
    assert reading()[1] is None


def test_a_rating_whose_source_was_never_noted_follows_the_source_of_its_book(load):
    load(GOODREADS + "1,Dune,read,3\n")
    Reading.objects.update(last_imported="?:read")
    load(GOODREADS + "1,Dune,read,5\n")
    assert reading() == ("read", 5, "")


@pytest.mark.parametrize("content", TWO_BOOKS)
def test_a_deleted_book_stays_deleted_until_that_is_undone(load, content):
    load(content)
    edit_book(None, 1, {"title": "Dune I"})
    deletion = delete_books(None, [1]).change.pk
    report = load(content)
    assert (str(report), report.rows) == ("0 new, 0 updated, 1 unchanged, 1 deleted here", 2)
    assert list(said(report).values()) == [["Dune"]]
    add("Ubik")
    delete_books(None, [2])
    assert load(content).deleted == 2
    undo(None, deletion)
    assert load(content).deleted == 1
    assert titles() == ["Dune I", "Ubik"]


@pytest.mark.parametrize("content", TWO_BOOKS)
def test_books_come_again_after_their_import_was_undone(load, content):
    add("Ubik")
    change = load(content).change
    delete_books(None, [2])
    undo(None, change)
    assert load(content).new == 2


def test_an_emptied_catalogue_forgets_its_deletions(load):
    load(TWO_BOOKS[0])
    delete_books(None, [1])
    delete_books(None, [2])
    assert load("Title\nEmma\n").new == 1
    assert load(TWO_BOOKS[0]).new == 1


def test_the_demo_and_its_books_come_again_after_its_removal(load):
    add("Mine")
    books = load_demo(None).new
    one = all_books()[-1]
    remove_demo(None)
    assert load(json_lines({"title": one["title"], "authors": one["authors"]})).new == 1
    assert load_demo(None).new == books


def test_a_deleted_twin_stays_deleted_and_the_other_is_left_alone(load):
    add("Poems", "first")
    add("Poems", "second")
    exported = json_lines(*all_books())
    delete_books(None, [2])
    assert (load(exported).deleted, tags_of(1)) == (1, ["first"])


def test_a_row_whose_book_was_deleted_goes_to_one_added_by_hand(load):
    load(TWO_BOOKS[0])
    delete_books(None, [1])
    book = add("Dune")
    assert (load(TWO_BOOKS[0]).updated, tags_of(book)) == (1, ["read"])


def test_a_tag_that_was_renamed_and_then_deleted_stays_away(load):
    content = "Title,Tags\nDune,scifi\n"
    load(content)
    rename_tag(None, "scifi", "SF")
    rename_tag(None, "SF", "Space")
    deletion = delete_tag(None, "Space").change.pk
    assert said(load(content)) == {"1 book not given back tags that were removed here": ["Dune"]}
    assert tags_of(1) == []
    undo(None, deletion)
    assert (said(load(content)), tags_of(1)) == ({}, ["Space"])


def test_a_repeated_row_gives_the_status_that_the_first_lacks(load):
    content = "Title,Status,Rating\nDune,,\nDune,read,4\n"
    load(content)
    assert reading() == ("read", 4, "")
    assert load(content).change is None
    edit_book(None, 1, {}, remove=["read"])
    assert load(content).change is None


def test_what_was_typed_while_adding_a_book_is_not_replaced(load):
    add_book(None, {"title": "Dune", "rating": 5, "review": "Mine"}, ["read"])
    load("Title,Status,Rating,Review\nDune,to-read,2,Theirs\n")
    assert reading() == ("read", 5, "Mine")
