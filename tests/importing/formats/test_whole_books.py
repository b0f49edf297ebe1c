"""Each format fills every field that it has, and keeps its other columns."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from library.importing import importer
from library.importing.files import headers, values
from library.importing.files.records import Raw
from library.importing.formats.librarything import publisher
from library.text import languages
from tests.support.catalogue import all_books, file_of, import_file


@pytest.fixture
def load(catalogue, tmp_path):
    def load_one(row, separator=",", **options):
        """Imports one book twice, and returns it with the first report."""
        if isinstance(row, dict):
            quote = '"' * (separator == ",")
            row = "\n".join(separator.join(quote + cell + quote for cell in cells) for cells in (row, row.values()))
        report = import_file(tmp_path / "books", row, **options)
        assert import_file(tmp_path / "books", **options).change is None
        [book] = all_books()
        return book, report

    return load_one


def assert_has(book, **wanted):
    assert {name: book[name] for name in wanted} == wanted


@pytest.mark.parametrize(
    ("title", "series", "number"),
    [
        ("Equal Rites (Discworld, #3; Witches, #1)", "Discworld", "3"),
        ("Agency (Jackpot\xa0#2)", "Jackpot", "2"),
        ("Tales (Illustrated) (Earthsea, Old and New, #0.5)", "Earthsea, Old and New", "0.5"),
        ("Omnibus (The Watch (1989), #1-3)", "The Watch (1989)", "1"),
        ("East of West #1", None, None),
        ("Emma (Penguin Classics)", None, None),
        ("Why (We, #1) Matter", None, None),
    ],
)
def test_a_series_is_found_in_a_title(title, series, number):
    assert values.series_in_title(title) == ({"series": series, "series_number": number} if series else {})


@pytest.mark.parametrize("typed", ["Knopf (1973), Edition: 1st", "Knopf, Ebook", "New York : Knopf, c1973.", "Knopf"])
def test_a_publisher_is_found_in_a_publication(typed):
    assert publisher(typed) == "Knopf"


def test_headers_are_told_apart():
    assert all(
        map(headers.is_private, ["Private Notes", "privatecomment", "#private", "Notes (private)", "Notes privées"])
    )
    assert not any(map(headers.is_private, ["Notes", "Private Press"]))
    assert all(map(headers.is_personal, ["Read Count", "Date Started", "Owned?", "#my_place"]))
    assert not any(map(headers.is_personal, ["Average Rating", "Binding", "Mystery"]))


def test_goodreads(load):
    book, report = load(
        {"Title": "Mort (Discworld, #4)", "Publisher": "Corgi", "Binding": "Paperback", "Number of Pages": "0"}
        | {"Year Published": "1988", "Original Publication Year": "1987", "Date Read": "19/03/2024"}
        | {"Exclusive Shelf": "read", "Bookshelves": "to-read, fun", "Private Notes": "hush", "Read Count": "2"}
    )
    assert_has(book, title="Mort (Discworld, #4)", series="Discworld", series_number=4, publisher="Corgi", pages=None)
    assert_has(book, read=["2024-03-19"], tags=["fun", "read"], year=1987)
    assert book["extra"] == {"Binding": "Paperback", "Read Count": "2", "Year Published": "1988"}
    assert (book["private_note"], report.problems) == ("hush", [])


@pytest.mark.parametrize(
    ("status", "days"), [("read", ["2019-03-10", "2024-02-20"]), ("did-not-finish", ["2019-03-10"])]
)
def test_storygraph(load, status, days):
    periods = "2017, 2019/03/01-2019/03/10, 2024/02/05-2024/02/20, 2025/01/05-"
    book, report = load(
        {"Title": "Emma", "Authors": "", "ISBN/UID": "B0054LJGWS", "Read Status": status, "Dates Read": periods}
        | {"Last Date Read": "2024/02/20", "Review": "<div>Droll</div>"}
    )
    assert_has(book, read=days, review="Droll", tags=[status])
    assert (book["extra"]["Dates Read"], book["extra"]["ISBN/UID"], report.problems) == (periods, "B0054LJGWS", [])


@pytest.mark.parametrize(
    "content",
    [
        {"Book Id": "1", "Title": "Mort", "Primary Author": "", "Publication": "Corgi (1988), Poche", "Review": "Fun"}
        | {"Summary": "Mort by T. P. (1988)", "Page Count": "xiv; 316 ", "Date Read": "[2007-05-08]"}
        | {"Languages": "French", "Subjects": "Death > Fiction|Magic", "Dewey Wording": "English > Literature"}
        | {"Collections": "Read but unowned", "Private Comment": "hush", "Weight": "1 pound"},
        json.dumps(
            {
                "1": {"title": "Mort", "publication": "Corgi (1988), Poche", "review": "Fun", "pages": "316 "}
                | {"summary": "Mort by T. P. (1988)", "dateread": "2007-05-08", "language": ["French", "All"]}
                | {
                    "subject": {"0": ["Death", "Fiction"], "2": ["Magic"]},
                    "ddc": {"wording": ["English", "Literature"]},
                }
                | {"collections": ["Read but unowned"], "privatecomment": "hush", "weight": "1 pound"}
            }
        ),
    ],
    ids=["tsv", "json"],
)
def test_librarything(load, content):
    book, _ = load(content, "\t")
    assert_has(book, publisher="Corgi", review="Fun", pages=316, read=["2007-05-08"], language="French", description="")
    assert_has(book, subjects=["Death > Fiction", "Magic", "English", "Literature"], tags=["read", "Read but unowned"])
    assert "1 pound" in book["extra"].values()
    assert (book["private_note"], str(book).count("hush")) == ("hush", 1)


def test_calibres_catalogue(load):
    book, _ = load(
        {"title": "Mort", "authors": "", "series": "Discworld", "series_index": "4.0", "languages": "eng"}
        | {"publisher": "Corgi", "comments": "Death hires.", "#pages": "316", "#shelf": "Attic"}
    )
    assert_has(book, series="Discworld", series_number=4, language="English", publisher="Corgi", pages=316, notes="")
    assert_has(book, description="Death hires.", extra={"#pages": "316"}, tags=["Attic"])


def test_gutenbergs_subjects_are_tags_and_subjects(load):
    book, _ = load({"Text#": "7", "Title": "Odes", "Language": "en", "Subjects": "Lyres; Odes, Greek", "LoCC": "PA"})
    assert_has(book, tags=["Lyres", "Odes, Greek"], subjects=["Lyres", "Odes, Greek"], extra={"LoCC": "PA"})


def test_a_spreadsheet(load):
    book, report = load(
        "Title,Series,Page count,Synopsis,Subjects,Status,Date read,Private notes,Notes,Where,Where,\n"
        'Mort,Discworld #4,316 pp.,Death hires.,"a, b",Finished,"2020-01-02, 2021-03-04; summer 2019",hush,no,x,y,z',
        columns={"Notes": ""},
    )
    assert_has(book, series="Discworld", series_number=4, pages=316, description="Death hires.", notes="")
    assert_has(book, subjects=["a", "b"], tags=["a", "b", "read"], read=["2020-01-02", "2021-03-04"])
    assert book["extra"] == {"Where": "x", "Where (column 11)": "y", "Column 12": "z", "Date read": "summer 2019"}
    assert (book["private_note"], len(report.problems)) == ("hush", 1)


def test_other_columns_that_no_export_could_hold_are_a_rows_problem(load):
    book, report = load({"Title": "Mort", "A": "x" * 600_000, "B": "x" * 600_000})
    assert (book["extra"], len(report.problems)) == ({}, 1)


@pytest.mark.parametrize(
    "fields",
    [{"review": "x" * 900}, {"description": "x" * 900}, {"subjects": ["x" * 900]}, {"extra": {"a": "x" * 900}}],
)
def test_a_batch_is_bounded_by_all_its_text(monkeypatch, fields):
    monkeypatch.setattr(importer, "CHARACTERS_PER_BATCH", 1500)
    unsettled = SimpleNamespace(is_settled=np.zeros(4, bool))
    assert [len(rows) for rows, _ in importer.batches(file_of([Raw("A", **fields)] * 4), unsettled, 0)] == [2, 2]


def test_language_codes_become_names():
    assert languages.names("en; fre, deu;el; nah") == "English, French, German, Modern Greek, nah"
