"""The choices of `import_books`, and what it says about a file."""

from pathlib import Path

import openpyxl
import pytest
from django.core.management import call_command

from library.errors import InvalidInput
from tests.support.catalogue import all_books, titles

BOOKS = "Title,Author,Tags,Notes,Box,Mood,Price\nDune,Frank Herbert,sand,mine,A1,dry,9\n"


@pytest.fixture
def load(catalogue, tmp_path, capfd):
    def run(content, *arguments):
        (tmp_path / "books").write_bytes(content.encode() if isinstance(content, str) else content)
        call_command("import_books", tmp_path / "books", *arguments)
        return "".join(capfd.readouterr())

    return run


def columns(*pairs):
    return [f"--column={pair}" for pair in pairs]


def test_columns_go_where_they_are_sent_and_the_rest_stay(load):
    load(BOOKS, *columns("tags=box", "TAGS=Mood", "extra=Notes", "nowhere=Price"))
    [book] = all_books()
    assert (book["authors"], book["tags"]) == (["Frank Herbert"], ["A1", "dry", "sand"])
    assert (book["notes"], book["extra"]) == ("", {"Notes": "mine"})


def test_a_field_with_no_header_loses_its_columns_but_for_those_that_are_named(load):
    load(BOOKS, *columns("notes=", "tags=", "tags=box", "extra=", "isbn="))
    [book] = all_books()
    assert (book["notes"], book["tags"], book["extra"]) == ("", ["A1"], {})


def test_a_column_can_give_both_subjects_and_tags_but_no_other_two(load):
    with pytest.raises(InvalidInput, match="to one place"):
        load(BOOKS, *columns("tags=Box", "series=Box"))
    load(BOOKS, *columns("tags=Box", "subjects=box"))
    assert [(book["tags"], book["subjects"]) for book in all_books()] == [(["A1", "sand"], ["A1"])]


def test_a_column_that_gives_two_fields_can_lose_one(load):
    load("Title,Subjects\nDune,Deserts\n", *columns("tags="))
    assert [(book["tags"], book["subjects"]) for book in all_books()] == [([], ["Deserts"])]


def test_a_column_that_is_named_for_the_title_wins_over_the_usual_one(load):
    load("Title,Werk\nDr,Momo\n", *columns("title=Werk"))
    assert titles() == ["Momo"]


def test_moving_a_column_of_a_known_export_keeps_its_authors(load):
    content = (Path(__file__).parent / "formats/imports/librarything.tsv").read_bytes()
    assert "LibraryThing" in load(content, *columns("nowhere=Tags"))
    assert all_books()[0]["authors"]


def test_a_dry_run_lists_the_columns_and_names_the_encoding(load):
    output = load("Title,Author,Box\nLalka,Bolesław Prus,\n".encode("cp1250"), "--dry-run", "--encoding=windows-1250")
    assert "Read as Central European (Windows-1250).\n  Row 2: Bolesław Prus\n" in output
    assert "  Author -> authors (1 row, such as “Bolesław Prus”)\n  Box -> extra (0 rows)\n" in output
    assert titles() == []


def test_the_delimiter_header_row_and_rating_scale_can_be_chosen(load):
    load(
        "Title\tAuthor\nWerk\tRating\nMomo\t4\n",
        "--delimiter=tab",
        "--header-row=2",
        "--rating-scale=10",
        *columns("title=Werk"),
    )
    assert [(book["title"], book["rating"]) for book in all_books()] == [("Momo", 2)]


def test_sheets_can_be_chosen(load, tmp_path):
    workbook = openpyxl.Workbook()
    for name in ("Dune", "Emma", "Momo"):
        sheet = workbook.create_sheet(name)
        sheet.append(["Title"])
        sheet.append([name])
    workbook.save(tmp_path / "sheets")
    load((tmp_path / "sheets").read_bytes(), "--sheet=Dune", "--sheet=Momo")
    assert titles() == ["Dune", "Momo"]


def test_it_says_what_was_merged(load):
    assert "1 row merged with an earlier row of the same book: Dune\n" in load("Title,Tags\nDune,a\nDune,b\n")


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("--column=colour=Box", "FIELD=HEADER"),
        ("--column=tags=Absent", "Absent"),
        ("--column=title=", "title column"),
        ("--delimiter=ab", "one character"),
        ('--delimiter="', "delimiter"),
        ("--header-row=-2", "first 50"),
        ("--header-row=9", "Row 9"),
    ],
)
def test_a_choice_that_does_not_fit_is_refused_with_its_cause(load, argument, cause):
    with pytest.raises(InvalidInput, match=cause):
        load(BOOKS, argument)


def test_a_table_can_have_no_header(load):
    load("Dune,Frank Herbert\nEmma,Jane Austen\n", "--header-row=none", *columns("title=Column 1"))
    assert titles() == ["Dune", "Emma"]
