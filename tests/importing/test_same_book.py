import random
from unittest.mock import create_autospec

import pytest
from django.core.management import call_command

from library.importing.signatures import Signature
from library.models import Account, Book, Entry, Role
from library.operations.books import edit_book
from library.operations.tags import rename_tag
from library.operations.undo import undo
from tests.support.catalogue import add, all_books, json_lines, tags_of
from tests.support.importing import previewed_and_imported, said

pytestmark = pytest.mark.usefixtures("catalogue")
DUNE = {"title": "Dune", "authors": ["Frank Herbert"]}
ISBN, OTHER_ISBN = "9780441172719", "9780140268867"


@pytest.fixture
def load(tmp_path):
    return lambda *books, **given: previewed_and_imported(tmp_path / "books", json_lines(*books), **given)


@pytest.mark.parametrize("batch_size", [1, 1000])
@pytest.mark.parametrize(
    ("first", "second", "books"),
    [
        ({"source_id": "a:1"}, {"source_id": "a:1", "title": "Renamed"}, 1),
        ({"isbn": ISBN}, {"isbn": "0441172717", "title": "Volume 2"}, 2),
        ({"isbn": ISBN}, {"isbn": "0441172717", "authors": []}, 1),
        ({"isbn": ISBN, "authors": []}, {"isbn": ISBN}, 1),
        ({"isbn": ISBN}, {"isbn": ISBN, "authors": ["Someone Else"]}, 2),
        ({"year": 1965}, {"year": 1984}, 2),
        ({"year": 1965}, {"notes": "Signed"}, 1),
        ({"notes": "Lent out"}, {"notes": "Signed"}, 2),
        ({"notes": "Ann's"}, {"notes": "ann’s "}, 1),
        ({"authors": [], "extra": {"By": "Rimbaud"}}, {"authors": [], "extra": {"By": "Verlaine"}}, 2),
        ({"extra": {"Room": "1"}}, {"extra": {"Room": "2"}}, 2),
        ({"extra": {"Room": "1"}}, {"extra": {"Price": "2"}}, 1),
        ({"description": "Inscribed"}, {"description": "Torn"}, 2),
        ({"description": "Inscribed"}, {"publisher": "Ace"}, 1),
        ({"publisher": "Ace"}, {"publisher": "Chilton"}, 2),
        ({"series_number": 1}, {"series_number": 1.5}, 2),
        ({"title": 'It\'s "A-Z"...'}, {"title": "\u200eIt’s “A–Z”…\u200b"}, 1),
        ({}, {"title": "Du\u3164ne\U000e0001"}, 1),
        ({"authors": ["O'Brien"]}, {"authors": ["O’Bri\xaden"]}, 1),
        ({"source_id": "calibre:1"}, {"source_id": "calibre:2"}, 2),
        ({}, {"title": " DUNE", "authors": ["frank  herbert"]}, 1),
        ({"source_id": "a:1"}, {"source_id": "b:1"}, 1),
        ({"isbn": ISBN}, {}, 1),
        ({}, {"isbn": ISBN}, 1),
        ({"source_id": "a:1", "isbn": ISBN}, {"source_id": "a:2", "isbn": ISBN}, 2),
        ({"isbn": ISBN}, {"isbn": OTHER_ISBN}, 2),
        ({"isbn": "9.78014E+12"}, {"isbn": "9.78014E+12", "title": "Emma"}, 2),
        ({}, {"authors": ["Someone Else"]}, 2),
    ],
)
def test_which_rows_are_one_book(load, monkeypatch, batch_size, first, second, books):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", batch_size)
    rows = (DUNE | first | {"tags": ["one"]}, DUNE | second | {"tags": ["two"]})
    report = load(*rows)
    assert (report.new, report.repeated) == (books, 2 - books)
    assert [tag for book in all_books() for tag in book["tags"]] == ["one", "two"]
    entries = Entry.objects.count()
    assert load(*rows).unchanged == books
    assert Entry.objects.count() == entries


def poems(*authors):
    return "Title,Author,Tags\n" + "".join(f'Poems,"{name}",row{place}\n' for place, name in enumerate(authors))


@pytest.mark.parametrize("how", ["one batch", "a batch a row", "a file a row"])
@pytest.mark.parametrize(
    ("authors", "books"),
    [
        (["Frank Herbert", "Herbert, Frank"], 1),
        (["Ursula Le Guin", "Ursula K. Le Guin", "LeGuin, Ursula K."], 1),
        (["Ursula K. Le Guin", "Ursula Le Guin"], 1),
        (["Terry Pratchett; Neil Gaiman", "Gaiman, Neil; Pratchett, Terry"], 1),
        (["Alexandre Dumas père", "Dumas, Alexandre, fils", "Alexandre Dumas"], 3),
        (["John Smith", "J. Smith", "Jane Smith"], 3),
        (["George W. Bush", "George H. W. Bush", "George Bush", "Bush, George W."], 3),
    ],
)
def test_authors_in_another_spelling_are_the_same_only_beyond_doubt(tmp_path, monkeypatch, how, authors, books):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 1 if how == "a batch a row" else 1000)
    files = list(map(poems, authors)) if how == "a file a row" else [poems(*authors)]
    for _ in range(2):
        reports = [previewed_and_imported(tmp_path / "books", each, kind=str(n)) for n, each in enumerate(files)]
        assert Book.objects.count() == books
    assert {report.change for report in reports} == {None}


def test_a_short_name_does_not_join_two_people_of_one_file(tmp_path):
    assert previewed_and_imported(tmp_path / "books", poems("George Bush", "George W. Bush", "George H. Bush")).new == 3


def test_a_renamed_book_does_not_take_the_row_of_another_author(tmp_path):
    previewed_and_imported(tmp_path / "books", poems("John Smith"))
    edit_book(None, 1, {"title": "Odes"})
    assert previewed_and_imported(tmp_path / "books", poems("Jane Smith")).new == 1


def test_a_book_remembers_its_id_in_every_source(load):
    load(DUNE | {"source_id": "a:1"})
    load(DUNE | {"source_id": "b:1"})
    assert load(DUNE | {"source_id": "b:2"}, kind="another").new == 1


def test_another_source_adds_tags_and_fills_only_a_books_empty_fields(load):
    load(DUNE | {"pages": 3, "tags": ["old"], "added": "2020-01-01"})
    assert load(DUNE | {"pages": 5, "year": 1965, "tags": ["new"], "added": "2021-01-01"}, kind="b").updated == 1
    assert [(book["pages"], book["year"], book["added"]) for book in all_books()] == [(3, 1965, "2020-01-01")]
    assert tags_of(1) == ["new", "old"]


def test_what_was_edited_here_survives_another_import(load):
    row = DUNE | {"notes": "Spoilers", "tags": ["junk", "kept"]}
    load(row)
    edit_book(None, 1, {"title": "Dune I", "notes": ""}, remove=["junk"])
    edit_book(None, 1, {"authors": ["F. Herbert"]})
    load(row | {"tags": ["junk", "new"]})
    assert [(b["title"], b["notes"], b["tags"]) for b in all_books()] == [("Dune I", "", ["kept", "new"])]


def test_two_copies_added_by_hand_come_back_from_an_export_as_two(load):
    for tag in ("first", "second", "third"):
        add("Poems", tag)
    exported = all_books()
    assert load(*exported).unchanged == 3
    assert all_books() == exported


def test_namesakes_from_two_sources_come_back_from_an_export_as_two(load):
    load(DUNE | {"source_id": "a:1"}, DUNE | {"title": "Dune II", "source_id": "b:1"})
    edit_book(None, 2, {"title": "Dune"})
    exported = all_books()
    call_command("flush", interactive=False)
    assert load(*exported).new == 2
    assert load(DUNE | {"source_id": "c:1"}).new == 0


@pytest.mark.parametrize("edit", [{"rating": 5}, {"isbn": "9780393316049"}, {"title": "Dune I"}])
def test_an_edit_never_makes_the_next_import_add_a_book_even_when_undone_and_redone(load, edit):
    rows = (DUNE | {"isbn": ISBN}, DUNE | {"isbn": OTHER_ISBN}, {"title": "Emma", "tags": ["scifi"]})
    load(*rows)
    add("Ubik", "scifi")
    for change in (edit_book(None, 1, edit).change, edit_book(None, 3, {"title": "E"}, remove=["scifi"]).change):
        undo(None, undo(None, change.pk).change.pk)
    rename_tag(None, "scifi", "SF")
    assert load(*rows).unchanged == 3


def test_another_file_finds_a_book_by_its_isbn_under_another_title(load):
    load(DUNE | {"isbn": ISBN, "title": "Dune (Dune, #1)", "year": 1965})
    row = DUNE | {"isbn": ISBN, "year": 1990}
    assert str(load(row, row, kind="another")) == "0 new, 0 updated, 1 unchanged, 1 repeated in the file"


@pytest.mark.parametrize(
    ("first", "second", "books"),
    [
        ("Dune", "Dune (Dune, #1)", 1),
        ("Dune: A Novel", "Dune (Dune, #1)", 1),
        ("Dune", "Dune Chronicles 1 - Dune", 1),
        ("Hobbit, The", "The Hobbit, or There and Back Again", 1),
        ("War & Peace", "War and Peace", 1),
        ("Works, Vol. 2", "Works Volume II", 1),
        ("Dune", "Dune Messiah", 2),
        ("Works, Vol. 1", "Works, Vol. 2", 2),
        ("Works (Part I)", "Works (Part II)", 2),
        ("Saga 1 (Saga, #1-3)", "Saga 2 (Saga, #1-3)", 2),
        ("Earthsea: Tehanu", "Earthsea: The Farthest Shore", 2),
        ("三国志 上", "三国志 下", 2),
        ("?", "Dune", 2),
    ],
)
def test_an_isbn_joins_books_of_two_files_only_under_one_title(load, first, second, books):
    for _ in range(2):
        reports = [load({"title": title, "isbn": ISBN}, kind=str(n)) for n, title in enumerate((first, second))]
        assert Book.objects.count() == books
    assert [report.change for report in reports] == [None, None]


def test_an_isbn_finds_a_book_under_the_title_that_it_had(load):
    load({"title": "Dune (Dune, #1)", "isbn": ISBN})
    edit_book(None, 1, {"title": "Дюна"})
    assert load({"title": "Dune", "isbn": ISBN}).unchanged == 1


def test_a_copy_that_changed_at_the_source_keeps_its_own_book(load):
    def copies(room, *numbers):
        return [DUNE | {"extra": {"Copy": number, "Room": room}, "tags": [room + number]} for number in numbers]

    load(*copies("hall", "1", "2"))
    load(*copies("attic", "2", "1"))
    assert [book["tags"] for book in all_books()] == [["attic1", "hall1"], ["attic2", "hall2"]]


def test_a_book_that_was_read_twice_keeps_both_days_and_both_reviews(load):
    rows = (DUNE | {"read": ["2001-01-01"], "review": "Dry"}, DUNE | {"read": ["2020-01-01"], "review": "Better"})
    load(*rows)
    assert [(book["read"], book["review"]) for book in all_books()] == [(["2001-01-01", "2020-01-01"], "Dry\n\nBetter")]
    assert load(*rows).change is None


def test_namesakes_are_not_each_compared_with_all_the_others(load, monkeypatch):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 100)
    monkeypatch.setattr(Signature, "may_be", compare := create_autospec(Signature.may_be, side_effect=Signature.may_be))
    rows = [DUNE | {"notes": f"Copy {number}"} for number in range(300)]
    assert (load(*rows).new, load(*rows).unchanged) == (300, 300)
    assert compare.call_count < 30 * len(rows)


def test_a_row_without_an_id_is_judged_alike_after_a_batch_of_known_ids(load, monkeypatch):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 1)
    known = DUNE | {"source_id": "a:1"}
    load(known | {"year": 1965})
    report = load(known | {"notes": "Signed"}, DUNE | {"year": 1965}, DUNE | {"year": 1984}, DUNE | {"notes": "Torn"})
    assert (report.new, report.repeated) == (1, 2)
    assert [(book["year"], book["notes"]) for book in all_books()] == [(1965, "Signed"), (1984, "Torn")]


def test_a_volume_does_not_take_the_book_of_a_later_row(load):
    first, second = ({"title": title, "isbn": ISBN, "tags": [title]} for title in ("One", "Two"))
    load(second)
    assert said(load(first, second)) == {"1 book kept apart from another with the same title or ISBN": ["One"]}
    assert [(book["title"], book["tags"]) for book in all_books()] == [("Two", ["Two"]), ("One", ["One"])]


@pytest.mark.parametrize("seed", range(12))
def test_rows_that_disagree_stay_apart_when_imported_again_and_when_exported(load, monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", chance.choice([1, 3, 1000]))
    choices = {"title": ["A", "B"], "isbn": ["", ISBN, OTHER_ISBN], "year": [None, 1, 2], "notes": ["", "x", "y"]}
    choices["publisher"] = ["", "", "p", "q"]
    rows = [{name: chance.choice(each) for name, each in choices.items()} | {"tags": [str(i)]} for i in range(14)]
    load(*rows)
    books = all_books()
    for book in books:
        for row in (rows[int(tag)] for tag in book["tags"]):
            assert all(row[name] == book[name] for name in choices if row[name])
    assert load(*rows).change is None
    assert load(*books).change is None
    call_command("flush", interactive=False)
    assert load(*books).new == len(books)


@pytest.mark.parametrize("batch_size", [1, 1000])
@pytest.mark.parametrize("source", ["librarything", "calibre"])
def test_another_persons_copy_is_the_same_book_and_ones_own_second_copy_is_not(load, monkeypatch, source, batch_size):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", batch_size)
    ann = Account.objects.create_user("Ann", role=Role.EDITOR)
    copies = [DUNE | {"source_id": f"{source}:{number}", "tags": [str(number)]} for number in range(6)]
    load(copies[0])
    assert load(copies[1], copies[0]).new == 1
    assert load(*copies[2:5], account=ann).new == 1
    assert load(*copies[2:5], account=ann).change is None
    assert load(*reversed(copies[2:]), account=ann).new == 1
    assert [book["tags"] for book in all_books()] == [["0", "2"], ["1", "3"], ["4"], ["5"]]
