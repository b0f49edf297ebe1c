"""A newer export brings what changed at its source, and leaves what was done here."""

import json
from pathlib import Path
from unittest.mock import Mock

import pytest

from library.importing.demo import load_demo, remove_demo
from library.importing.files import mapping
from library.importing.pairing import ROWS_ALWAYS_READ
from library.importing.sources import listed
from library.journal.reads import read
from library.models import Account, Reading, Role
from library.operations.books import add_book, delete_books, edit_book
from library.operations.readings import edit_reading
from library.operations.tags import rename_tag
from library.operations.undo import undo
from tests.support.catalogue import add, all_books, import_file, json_lines, tags_of, titles
from tests.support.importing import previewed_and_imported, said
from tests.support.tags import delete_tag

pytestmark = pytest.mark.usefixtures("catalogue")
GOODREADS = "Book Id,Title,Exclusive Shelf,My Rating,My Review,Bookshelves\n"
STORYGRAPH = "Title,Authors,Read Status,Star Rating,Review\n"
CASES = Path(__file__).with_name("formats") / "imports"
SEQUENCES = json.loads((CASES / "sequences.json").read_text())
TWO_BOOKS = [GOODREADS + "1,Dune,read\n2,Emma,read\n", "Title\nDune\nEmma\n"]


@pytest.fixture
def load(tmp_path):
    return lambda content, **given: previewed_and_imported(tmp_path / "books", content, **given)


def reading():
    return Reading.objects.filter(book=1).values_list("status", "rating", "review").first() or ("", None, "")


def test_what_changed_at_the_source_is_replaced_or_removed_and_undo_puts_it_back(load):
    load(GOODREADS + "1,Dune,to-read,3,Sand,scifi\n")
    for _ in range(2):
        report = load(GOODREADS + "1,Dune,read,5,,sf\n")
        assert said(report) == {
            "Review taken away from 1 book": ["Dune"],
            "Tags taken away from 1 book": ["Dune (scifi)"],
            "Rating changed on 1 book": ["Dune (3 → 5)"],
            "Status changed on 1 book": ["Dune (To read → Read)"],
            "Tags added to 1 book": ["Dune (sf)"],
        }
        assert (reading(), tags_of(1)) == (("read", 5, ""), ["read", "sf"])
        undo(None, report.change)
        assert (reading(), tags_of(1)) == (("to-read", 3, "Sand"), ["scifi", "to-read"])


def test_what_both_sides_changed_stays_and_is_listed_once(load):
    load(GOODREADS + "1,Dune,read,3,,\n")
    edit_reading(None, 1, {"rating": 5})
    newer = GOODREADS + "1,Dune,read,4,,\n"
    assert said(load(newer)) == {
        "Rating changed both here and in the file on 1 book; yours stays": ["Dune (5 here, not 4)"]
    }
    assert (said(load(newer)), reading()[1]) == ({}, 5)


def test_a_dropped_tag_stays_if_someone_else_gave_it_too(load):
    add("Dune", "mine")
    load(GOODREADS + '1,Dune,read,,,"mine, theirs, again, own"\n')
    load("Title,Tags\nDune,theirs\n")
    edit_book(None, 1, {}, remove=["again"])
    edit_book(None, 1, {}, add=["again"])
    load(GOODREADS + "1,Dune,read,,,\n")
    assert tags_of(1) == ["again", "mine", "read", "theirs"]


def test_a_tag_that_was_renamed_here_still_follows_its_source(load):
    load(GOODREADS + "1,Dune,read,,,scifi\n")
    rename_tag(None, "scifi", "SF")
    assert load(GOODREADS + "1,Dune,read,,,sf\n").change is None
    load(GOODREADS + "1,Dune,read,,,\n")
    assert tags_of(1) == ["read"]


def test_another_edition_in_place_of_the_old_is_the_same_book(load):
    header = "Book Id,Title,Author,ISBN13,Number of Pages,Exclusive Shelf\n"
    load(header + "1,Dune,Frank Herbert,9780441172719,535,read\n")
    report = load(header + '7,"Dune (Dune, #1)",Frank Herbert,9780340960196,577,read\n')
    assert "1 book now in another edition" in said(report)
    assert [(b["source_id"], b["isbn"], b["pages"]) for b in all_books()] == [("goodreads:7", "9780340960196", 577)]
    undo(None, report.change)
    assert [(b["source_id"], b["isbn"], b["pages"]) for b in all_books()] == [("goodreads:1", "9780441172719", 535)]


def test_a_row_without_an_id_replaces_but_erases_nothing(load):
    header = "Title,Rating,Review,Tags,Date read\n"
    load(header + "Dune,4,Sand,sf,2023-01-01\n")
    load(header + "Dune,,,desert,2024-01-01\n")
    assert (reading(), tags_of(1)) == (("read", 4, "Sand"), ["desert", "read", "sf"])
    load(header + "Dune,5,,,\n")
    assert (reading(), all_books()[0]["read"]) == (("read", 5, "Sand"), ["2023-01-01", "2024-01-01"])


def test_a_file_with_under_half_in_common_only_adds_and_fills(load):
    mine = GOODREADS + "1,Dune,read,5,,sf\n2,Emma,read,4,,\n3,Ubik,read,3,,\n"
    load(mine)
    report = load(GOODREADS + "1,Dune,to-read,2,Dry,desert\n8,Kim,read,,,\n9,Nana,read,,,\n")
    assert "no newer export" in report.about_source
    assert (reading(), tags_of(1)) == (("read", 5, "Dry"), ["desert", "read", "sf"])
    load(GOODREADS + "1,Dune,paused,1,Dry,desert\n8,Kim,read,,,\n9,Nana,read,,,\n")
    assert said(load(mine.replace(",5,", ",4,"))) == {"Rating changed on 1 book": ["Dune (5 → 4)"]}


def test_a_book_that_left_its_source_is_listed_and_stays(load):
    load(TWO_BOOKS[0])
    assert said(load(GOODREADS + "2,Emma,read\n")) == {"1 book no longer in the file, and kept here": ["Dune"]}
    assert ([each.missing for each in read(listed)], titles()) == ([[1]], ["Dune", "Emma"])
    delete_books(None, [1])
    assert [each.missing for each in read(listed)] == [[]]


def test_what_one_account_deleted_comes_with_anothers_file(load):
    load(TWO_BOOKS[0])
    delete_books(None, [1])
    assert load(TWO_BOOKS[0], account=Account.objects.create_user("ann", role=Role.EDITOR)).new == 1
    assert (load(TWO_BOOKS[0]).deleted, titles()) == (1, ["Dune", "Emma"])


@pytest.mark.parametrize("name", SEQUENCES)
def test_another_volume_or_language_is_another_book(load, name):
    for file in SEQUENCES[name]["files"]:
        report = load((CASES / file).read_bytes())
    wanted = SEQUENCES[name]["books"]
    assert [{key: book[key] for key in wanted[0]} for book in all_books()] == wanted
    assert [detail.is_about_duplicates for detail in report.details()] == [True]


def test_corrected_settings_mend_the_books_and_are_remembered(load):
    sheet = "Title,Von,Kiste\nŁąka,Bolesław Leśmian,a/b\nLalka,Bolesław Prus,c\n"
    load(sheet.encode("cp1250"), encoding="cp1252", columns={"Kiste": "tags"})
    report = load(sheet.encode("cp1250"), encoding="cp1250", columns={"Von": "authors"}, tag_separator="/")
    mended = [("Łąka", ["Bolesław Leśmian"], ["a", "b"], {}), ("Lalka", ["Bolesław Prus"], ["c"], {})]
    assert (report.new, [(b["title"], b["authors"], b["tags"], b["extra"]) for b in all_books()]) == (0, mended)
    for encoding in ("cp1250", "utf-8"):
        load((sheet + "Chłopi,Władysław Reymont,d/e\n").encode(encoding))
        assert [(b["title"], b["authors"], b["tags"]) for b in all_books()[2:]] == [
            ("Chłopi", ["Władysław Reymont"], ["d", "e"])
        ]


def test_other_settings_do_not_erase_what_an_earlier_file_gave(load):
    load("Title,Rating,Von\nDune,4,Frank Herbert\n")
    load("Title,Rating,Von\nDune,,Frank Herbert\n")
    load("Title,Rating,Von\nDune,,Frank Herbert\n", columns={"Von": "authors"})
    assert [(book["authors"], book["rating"]) for book in all_books()] == [(["Frank Herbert"], 4)]


def test_an_unchanged_row_is_not_read_unless_it_has_something_to_report(load, tmp_path, monkeypatch):
    rows = "".join(f"{number},Book {number},read,{'great' if number == 20 else 3},,\n" for number in range(1, 31))
    load(GOODREADS + rows)
    delete_books(None, [25])
    monkeypatch.setattr(mapping, "checked", checked := Mock(wraps=mapping.checked))
    report = import_file(tmp_path / "books", GOODREADS + rows.replace("15,read,3", "15,read,4"))
    assert (str(report), report.problem_count) == ("0 new, 1 updated, 28 unchanged, 1 deleted here", 1)
    assert {call.args[0] - 1 for call in checked.call_args_list} == {*range(1, ROWS_ALWAYS_READ + 1), 15, 20, 25}


def test_undoing_an_earlier_import_forgets_only_what_that_one_said(load):
    add("Dune")
    first = load(GOODREADS + "1,Dune,read,3,,a\n").change
    load(newer := GOODREADS + '1,Dune,read,3,,"a, b"\n')
    undo(None, first)
    assert tags_of(1) == ["b"]
    load(newer)
    assert (tags_of(1), reading()[1]) == (["a", "b", "read"], 3)


def test_a_row_that_was_cut_off_takes_nothing_away(load):
    load(GOODREADS + "2,Emma,read,,,\n1,Dune,read,3,Sand,sf\n")
    assert load(GOODREADS + "2,Emma,read,,,\n1,Dune,read").change is None


def test_a_second_source_removes_nothing_and_replaces_only_what_it_changes(load):
    load(STORYGRAPH + "Dune,,read,4,Sand\n")
    load(GOODREADS + "1,Dune,a shelf,0,\n")
    load("Title,Status,Rating,Review\nDune,,,\n")
    assert said(load(GOODREADS + "1,Dune,a shelf,2,\n")) == {
        "Rating left as here on 1 book, though the file differs": ["Dune (4 here, not 2)"]
    }
    assert reading() == ("read", 4, "Sand")
    load(GOODREADS + "1,Dune,a shelf,3,\n")
    assert load(STORYGRAPH + "Dune,,read,4,Sand\n").change is None
    assert reading() == ("read", 3, "Sand")


def test_a_missing_column_or_a_refused_value_clears_nothing(load):
    load(GOODREADS + "1,Dune,read,3,Sand,sf\n")
    load("Book Id,Title,Exclusive Shelf,My Rating\n1,Dune,read,great\n")
    assert (reading(), tags_of(1)) == (("read", 3, "Sand"), ["read", "sf"])
    load(GOODREADS + "1,Dune,read,0,,\n")
    assert (reading(), tags_of(1)) == (("read", None, ""), ["read"])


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
    load(exported := json_lines(*all_books()))
    delete_books(None, [2])
    assert (load(exported).deleted, tags_of(1)) == (1, ["first"])


def test_a_tag_that_was_renamed_and_then_deleted_stays_away(load):
    content = "Title,Tags\nDune,scifi\n"
    load(content)
    rename_tag(None, "scifi", "SF")
    rename_tag(None, "SF", "Space")
    deletion = delete_tag(None, "Space").change.pk
    assert (load(content).change, load(content, kind="another").change, tags_of(1)) == (None, None, [])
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


def test_an_earlier_reading_stays_when_a_file_from_during_the_next_one_came_between(load):
    header = "Book Id,Title,Exclusive Shelf,Date Read,Read Count\n"
    for row in ("read,2020/01/01,1", "currently-reading,2020/01/01,2", "read,2024/01/01,2"):
        load(f"{header}1,Dune,{row}\n")
    assert all_books()[0]["read"] == ["2020-01-01", "2024-01-01"]


def test_every_tag_that_a_book_loses_is_named(load):
    load(GOODREADS + '1,Dune,read,,,"a, b"\n')
    assert said(load(GOODREADS + "1,Dune,read,,,\n")) == {"Tags taken away from 1 book": ["Dune (a, b)"]}


def test_what_anothers_file_gave_is_not_said_to_have_been_changed_here(load):
    ann, header = Account.objects.create_user("ann", role=Role.EDITOR), "Book Id,Title,Exclusive Shelf,Publisher\n"
    load(header + "1,Dune,read,Ace\n")
    load(header + "1,Dune,read,Tor\n", account=ann)
    assert said(load(header + "1,Dune,read,Pan\n", account=ann)) == {
        "Publisher left as here on 1 book, though the file differs": ["Dune (Ace here, not Pan)"]
    }


def test_a_source_with_no_row_in_effect_is_not_listed(load):
    change = load(TWO_BOOKS[0]).change
    load(TWO_BOOKS[0])
    load("Title,Author\n,Nobody\n")
    assert len(read(listed)) == 1
    undo(None, change)
    assert read(listed) == []
