"""Where a file's columns go, by themselves and by choice."""

import json
from pathlib import Path

import openpyxl
import pytest

from library.errors import InvalidInput
from library.importing.files import mapping
from library.importing.files.records import Options
from library.importing.files.tables import NoTitleColumn, TableFormat
from library.importing.formats import recognition
from library.importing.formats.recognition import open_file
from tests.support.importing import records_of

CASES = Path(__file__).with_name("imports")
LIBRARYTHING = (
    "Book Id\tTitle\tPrimary Author\tDate\tTags\tComment\tFirst Printed\n"
    "7\tDune\tHerbert, Frank\t1990\tsf\tsigned\t1965\n"
    "8\tEmma\tAusten, Jane\t2003\t\t\tunsure\n"
)


@pytest.fixture
def opened(tmp_path):
    def open_text(content, **options):
        (tmp_path / "books").write_text(content)
        return open_file(tmp_path / "books", Options(**options))

    return open_text


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in {
        "Old": [["Title"], ["Ivanhoe"]],
        "English": [["Title", "Rating"], ["Dune", 4]],
        "Sums": [["Month", "Spent"], ["May", 12]],
        "French": [["Mes livres"], ["Titre", "Note", "ISBN"], ["Nana", 8, "123"]],
    }.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["Old"].sheet_state, book.active = "hidden", 1
    book.save(tmp_path / "books.xlsx")
    return tmp_path / "books.xlsx"


def values_of(book_file, name):
    return [record.values.get(name) for record in records_of(book_file)]


@pytest.mark.parametrize(
    ("header", "cells", "destination"),
    [
        ("Note", ["4", "3,5", "0"], "rating"),
        ("Note", ["Lent to Ann", "2"], "notes"),
        ("Shelf", ["Attic", "Living room 2"], "tags"),
        ("Shelf", ["Attic", "Want to Read"], "status"),
        ("Code", ["978-0-441-17271-9", "0140268863"], "isbn"),
        ("Code", ["9780441172710", "1234567"], "extra"),
        ("Progress", ["Finished", "Reading"], "status"),
        ("Verdict", ["★★★", "★★★★½"], "rating"),
        ("Rating", ["PG", "PG-13", "R"], "extra"),
        ("Read", ["2024-03-09"], "read"),
        ("Read", ["yes", "no"], "status"),
        ("Přečteno", ["ano", "ne"], "status"),
        ("Gelesen", ["WAHR", "FALSCH"], "status"),
        ("Read", ["✅", "❌"], "status"),
        ("Length", ["320"], "pages"),
        ("Length", ["9h 20m"], "extra"),
        ("État", ["comme neuf"], "extra"),
        ("Genre 2", ["horror"], "tags"),
        ("Book", ["3"], "extra"),
        ("Author (Last, First)", ["Hugo, Victor"], "extra"),
        ("Nom auteur complet", ["Victor Hugo"], "authors"),
        ("Author's name", ["Victor Hugo"], "authors"),
        ("Private notes", ["9780441172719"], "private_note"),
        *((header, ["Someone"], "authors") for header in ("Verfasser", "Yazar", "Författare", "저자", "Schrijver")),
    ],
)
def test_a_column_is_judged_by_its_header_and_its_values(opened, header, cells, destination):
    book_file = opened("\n".join([f"Title\t{header}", *(f"A\t{cell}" for cell in cells)]))
    assert book_file.columns[1].destination == destination


def test_a_name_is_the_title_only_among_books(opened):
    assert values_of(opened("Name,Author\nDune,Frank Herbert\n"), "title") == ["Dune"]
    with pytest.raises(NoTitleColumn):
        opened("Name,City\nAcme,Berlin\n")


def test_only_words_that_mean_a_status_are_one(opened):
    records = records_of(opened("Title,Shelf,Read\nDune,Attic,x\nEmma,Want to Read,no\nUbik,Attic,no\n"))
    assert [(each.status, each.tags) for each in records] == [("read", ["Attic"]), ("to-read", []), (None, ["Attic"])]


def test_several_columns_feed_one_field_and_nothing_is_lost(opened):
    [record] = records_of(
        opened(
            "Title,Tags,Genre,Category,ISBN13,ISBN,Year,Published,Notes,Comments,Author,Author 2\n"
            "Dune,,sf,desert,9.78E+12,0441172717,1965,1990,signed,lent,Ann Lee,Al Bo\n"
        )
    )
    assert record.tags == ["sf", "desert"]
    assert record.values == {
        "title": "Dune",
        "authors": ["Ann Lee", "Al Bo"],
        "isbn": "9780441172719",
        "year": 1965,
        "notes": "signed\n\nlent",
        "extra": {"ISBN13": "9.78E+12", "Published": "1990"},
    }


def test_a_recognised_file_lists_its_columns(opened):
    columns = opened(LIBRARYTHING).columns
    assert columns[0] == ("Book Id", 2, "source_id", ["7", "8"], "source_id", "Source id")
    assert [(each.filled, each.destination) for each in columns[4:]] == [(1, "tags"), (1, "extra"), (2, "extra")]


def test_moving_a_column_keeps_the_format_and_the_other_columns(opened):
    book_file = opened(LIBRARYTHING, columns={"comment": "notes", "Tags": "subjects", "First Printed": "year"})
    dune, emma = records_of(book_file)
    assert (book_file.format, dune.source_id, dune.tags) == ("LibraryThing export", "librarything:7", [])
    assert [dune.values[name] for name in ("authors", "notes", "subjects", "year", "extra")] == [
        *(["Frank Herbert"], "signed", ["sf"], 1965, {"Date": "1990"})
    ]
    assert (emma.values["year"], emma.values["extra"]["First Printed"]) == (2003, "unsure")


@pytest.mark.parametrize("name", ["goodreads.csv", "storygraph.csv", "calibre.csv", "librarything.json"])
def test_any_column_can_go_anywhere(name):
    usual = open_file(CASES / name)
    for column in usual.columns:
        for destination in mapping.DESTINATIONS if column.filled and column.usual != "title" else ():
            moved = open_file(CASES / name, Options(encoding="utf-8", columns={column.header: destination}))
            assert [each for each in moved.columns if each.header != column.header] == [
                each for each in usual.columns if each is not column
            ]
            assert all(record.values for record in records_of(moved))


def test_the_keys_of_json_are_columns(opened):
    book = {"title": "Dune", "author": "Frank Herbert", "Source ID": "a:1", "tags": ["sf, old"], "moods": ["dry"]}
    [record] = records_of(opened(json.dumps(book), columns={"tags": "subjects", "moods": "tags"}))
    assert (record.source_id, record.tags) == ("a:1", ["dry"])
    assert (record.values["authors"], record.values["subjects"]) == (["Frank Herbert"], ["sf, old"])


def test_a_field_can_be_left_without_columns(opened):
    content = "Title,Surname,First name,Subjects\nDune,Herbert,Frank,sand\n"
    [record] = records_of(opened(content, columns=mapping.without(opened(content).columns, {"authors", "tags"})))
    assert (record.tags, record.values) == ([], {"title": "Dune", "authors": [], "isbn": "", "subjects": ["sand"]})


def test_private_notes_are_not_shown_as_examples(opened):
    assert opened("Title,Private notes\nDune,secret\n").columns[1][:4] == ("Private notes", 1, "private_note", [])


@pytest.mark.parametrize(
    ("header", "cells", "chosen", "stars"),
    [
        ("Rating", ["4", "5"], 0, [4, 5]),
        ("Rating", ["4"] * 200 + ["9"] * 20, 0, [2] * 200 + [4.5] * 20),
        ("Rating", ["4", "3", "44"], 0, [4, 3, None]),
        ("Note", ["15", "18", "4"], 0, [3.75, 4.5, 1]),
        ("Score", ["80", "95", "10"], 0, [4, 4.75, 0.5]),
        ("Rating", ["0.8", "0.9", "1"], 0, [4, 4.5, 5]),
        ("Rating", ["1", "0.5"], 0, [1, 0.5]),
        ("Voto", ["7½", "4 ½", "9"], 0, [3.75, 2.25, 4.5]),
        ("Rating (1-10)", ["4"], 0, [2]),
        ("Note /20", ["4"], 0, [1]),
        ("Rating", ["15/20", "80%", "★★★", "4"], 0, [3.75, 4, 3, 4]),
        ("Rating", ["4", "11"], 10, [2, None]),
    ],
)
def test_a_rating_scale_holds_for_the_whole_column(opened, header, cells, chosen, stars):
    book_file = opened("\n".join([f"Title;{header}", *(f"A;{cell}" for cell in cells)]), rating_scale=chosen)
    assert values_of(book_file, "rating") == stars


@pytest.mark.parametrize("header", ["Werk;Verfasser;Themen", "Werk;Wer;Was"])
def test_unknown_headers_are_offered_from_the_true_header_row(opened, header):
    content = f"Meine Bücher\n{header}\nFaust, Teil 1;Goethe, J. W.;Drama, Teufel, Wette\nMomo;Ende, M.;Zeit, Kind\n"
    with pytest.raises(NoTitleColumn) as refusal:
        opened(content)
    assert [column.header for column in refusal.value.columns] == header.split(";")
    assert (refusal.value.options.delimiter, refusal.value.options.header_row) == (";", 2)
    assert values_of(opened(content, columns={"Werk": "title"}), "title") == ["Faust, Teil 1", "Momo"]


def test_the_header_row_and_the_delimiter_can_be_chosen(opened):
    book_file = opened("Title~Author~Year\nTitel~Ort\nMomo~Rom\n", delimiter="~", header_row=2)
    assert (values_of(book_file, "extra"), book_file.left_out) == ([{"Ort": "Rom"}], ["row 1, above the header"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": {"Titel": "tags"}}, "no column “Titel”"),
        ({"columns": {"Title": "colour"}}, "cannot go to “colour”"),
        ({"columns": {"Title": ""}}, "no title column"),
        ({"delimiter": '"'}, "one character"),
        ({"header_row": 9}, "Row 9 is empty"),
        ({"header_row": 99}, "first 50 rows"),
        ({"rating_scale": 7}, "5, 10, 20 or 100"),
    ],
)
def test_a_choice_that_cannot_hold_is_refused(opened, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        opened("Title,Author\nDune,Frank Herbert\n", **options)


def test_all_visible_sheets_of_books_are_read_each_by_its_own_header(workbook):
    book_file = open_file(workbook)
    assert (values_of(book_file, "title"), values_of(book_file, "rating")) == (["Dune", "Nana"], [4, 4])
    assert book_file.sheets == {"Old": True, "English": False, "Sums": False, "French": False}
    assert book_file.left_out[1:] == ["the hidden sheet “Old”", "the sheet “Sums”, which has no title column"]
    assert "sheet “French”" in list(records_of(book_file))[1].problems[0]


def test_sheets_can_be_chosen(workbook):
    assert values_of(open_file(workbook, Options(sheets=("Old", "French"))), "title") == ["Ivanhoe", "Nana"]
    with pytest.raises(InvalidInput, match="no sheet “New”"):
        open_file(workbook, Options(sheets=("New",)))


@pytest.mark.parametrize("days", [2e9, -1e12])
def test_a_huge_time_in_a_workbook_costs_only_its_row(workbook, days):
    book = openpyxl.load_workbook(workbook)
    book["English"].cell(2, 3, days).number_format = "[h]:mm:ss"
    book["English"].append(["Emma", 3])
    book["English"].cell(4, 3, days).number_format = "[h]:mm:ss"
    book.save(workbook)
    book_file = open_file(workbook)
    assert (values_of(book_file, "title"), book_file.warnings) == ([None, "Emma", None, "Nana"], [])
    skipped = next(records_of(book_file))
    assert skipped.row == 2 and "too large to read" in skipped.problems[0]


@pytest.mark.parametrize(
    ("content", "is_cut"),
    [
        ("Title,Author,Year\nDune,Frank Herbert,1965\nEmma,Jane Au", True),
        (LIBRARYTHING[:-20], True),
        ('{"title": "Dune"}\n{"title": "Em', True),
        ("Title,Author,Year\nDune,Frank Herbert,1965\nEmma,Jane Austen,", False),
        ("Title,Author,Year\nDune,Frank Herbert\nEmma,Jane Austen\n", False),
        ("Title,Author,Year\nDune,Frank Herbert,1965\nTotal: 1\n", False),
        ('{"title": "Du\n{"title": "Emma"}\n', False),
    ],
)
def test_a_file_that_was_cut_off_gives_a_warning(opened, content, is_cut):
    assert ["cut off" in warning for warning in opened(content).warnings] == [True] * is_cut


def test_an_apps_format_is_a_few_declared_lines(opened, monkeypatch):
    shelfie = TableFormat(
        name="Shelfie export",
        kind="shelfie",
        recognised_by=[{"Shelfie ID", "Title"}],
        source="shelfie",
        columns={"Shelfie ID": "source_id", "Boxes": "tags", "Points": "rating"},
        separators={"Boxes": "/"},
        rating_scale=10,
    )
    monkeypatch.setattr(recognition, "TABLE_FORMATS", [shelfie])
    [record] = records_of(opened("Shelfie ID;Title;Author;Boxes;Points\n3;Dune;Frank Herbert;a, b/c;4\n"))
    assert (record.source_id, record.tags) == ("shelfie:3", ["a, b", "c"])
    assert (record.values["authors"], record.values["rating"]) == (["Frank Herbert"], 2)
