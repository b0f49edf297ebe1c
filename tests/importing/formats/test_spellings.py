"""Dates, series, statuses and wrapped values, as apps and people spell them."""

import csv
import json
from datetime import date, timedelta

import pytest

from library.errors import InvalidInput
from library.importing.files import cells, values
from library.importing.formats.recognition import open_file
from tests.support.importing import records_of

GOODREADS = {"Book Id": "1", "Title": "Emma", "Exclusive Shelf": "read"}
OURS = {"title": "Emma", "authors": "", "source_id": "", "tags": ""}


@pytest.fixture
def records(tmp_path):
    def read(content):
        (tmp_path / "books").write_text(content)
        return list(records_of(open_file(tmp_path / "books")))

    return read


@pytest.fixture
def row(tmp_path):
    def read(book):
        with (tmp_path / "books").open("w", newline="") as file:
            csv.writer(file).writerows([book.keys(), book.values()])
        [record] = records_of(open_file(tmp_path / "books"))
        return record

    return read


@pytest.mark.parametrize(
    "typed",
    [
        "1 Kas 2023",
        *("1er novembre 2023", "1. November 2023", "1 de noviembre de 2023", "1º nov. 2023", "1-Nov-23"),
        *("1. marraskuuta 2023", "1 ноября 2023 г.", "1 Kasım 2023", "1 Νοεμβρίου 2023", "2023. november 1."),
        *("2023年11月1日", "2023년 11월 1일", "2023. 11. 01.", "1.11.2023.", "1st of November, 2023"),
        *("Wednesday, November 1, 2023", "mercredi 1 novembre 2023", "Wed, 01 Nov 2023 10:00:00 GMT"),
    ],
)
def test_a_date_in_any_language(typed):
    assert values.day(typed, "dmy") == date(2023, 11, 1)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("1 listopada 2023", "not the same month in every language"),
        ("1 jui 2023", "not the same month"),
        ("before 1 May 2023", "not a date"),
        ("31 février 2023", "not a date"),
        ("1 marathon 2023", "not a date"),
    ],
)
def test_a_date_is_not_guessed(typed, cause):
    with pytest.raises(InvalidInput, match=cause):
        values.day(typed, "dmy")


@pytest.mark.parametrize(
    "cell", ["X #4", "X (#4)", "X (Book 4)", "X, Book 4", "X - Band 4", "X Vol. 4", "X [4]", "X (4)", "X (book 4 of 9)"]
)
def test_a_series_cell_holds_its_number(cell):
    assert values.numbered_series(cell) == {"series": "X", "series_number": "4"}


@pytest.mark.parametrize(
    "cell", ["Batman (2016)", "Area 51", "The Jungle Book", "Notebook 4", "No. 1 Ladies", "X #1-3"]
)
def test_other_numbers_are_part_of_a_series_name(cell):
    assert values.numbered_series(cell) == {}


@pytest.mark.parametrize(
    ("title", "series"),
    [
        ("Eric (Discworld, Book 9)", "Discworld"),
        ("Eric (Scheibenwelt Band 9) (German Edition)", "Scheibenwelt"),
        ("Eric (Book 9)", None),
        ("Eric (Best Book 2019 Winner)", None),
    ],
)
def test_a_sheets_title_may_name_the_series(row, title, series):
    book = row({"Title": title, "Author": ""}).values
    assert (book["title"], book.get("series"), book.get("series_number")) == (title, series, series and 9)


def test_a_second_series_is_not_lost(row):
    book = row({"Title": "Mort", "Series": "Discworld (4)|Death (1)"}).values
    assert (book["series"], book["extra"]) == ("Discworld", {"Series": "Discworld (4)|Death (1)"})


@pytest.mark.parametrize(
    ("book", "status", "days"),
    [
        ({"Date read": "2024-01-30"}, "read", 1),
        ({"Date read": "not yet"}, None, 0),
        ({"Date read": "yes"}, "read", 0),
        ({"Date read": "2024-01-30", "Status": "Rereading"}, "currently-reading", 1),
        ({"Date read": "2024-01-30", "Tags": "to-read"}, "to-read", 1),
        ({"Date read": "2019-05-01; 2024-01-30", "Status": "DNF"}, "did-not-finish", 1),
        ({"DNF?": "x"}, "did-not-finish", 0),
        ({"To read": "no"}, None, 0),
        ({"Started": "yes", "Finished": "2024-01-30"}, "read", 1),
        (GOODREADS | {"Exclusive Shelf": "gave-away", "Date Read": "2024/01/30"}, "", 1),
        ({"Primary Author": "", "Collections": "Your library", "Date Read": "2024-01-30"}, "read", 1),
    ],
)
def test_a_finish_date_or_a_tick_gives_the_status(row, book, status, days):
    record = row({"Title": "Emma"} | book)
    assert (record.status, len(record.values.get("read", []))) == (status, days)


def test_the_day_of_giving_up_is_kept_as_the_readers_own(row):
    record = row({"Title": "Emma", "Status": "Abandoned", "Date read": "2024-01-30"})
    assert (record.values["read"], record.own_columns) == ([], {"Date stopped reading": "2024-01-30"})


def test_a_finish_date_in_the_future_is_reported_and_kept_aside(row):
    record = row({"Title": "Emma", "Date read": "2991-01-02"})
    assert (record.status, record.values["read"], record.own_columns) == (None, [], {"Date read": "2991-01-02"})
    assert record.problems == ["The date read, “2991-01-02”, is in the future. It was kept among the other columns."]
    tomorrow = str(date.today() + timedelta(days=1))
    assert row({"Title": "Emma", "Date read": tomorrow}).values["read"] == [tomorrow]


def test_our_own_exports_come_back_as_they_went_out(row, records):
    title = "Emma (https://example.org) (Austen Book 4)"
    book = OURS | {"title": title, "read": "2991-01-02", "tags": "['a']"}
    for record in (row(book), *records(json.dumps(book))):
        assert (record.values["title"], record.values["read"], record.tags) == (title, ["2991-01-02"], ["['a']"])
        assert (record.status, record.values.get("series"), record.problems) == (None, None, [])


@pytest.mark.parametrize("others", [{"Author": ""}, GOODREADS])
@pytest.mark.parametrize(
    "title",
    [
        '=HYPERLINK("https://example.org","Emma")',
        '=LIEN_HYPERTEXTE("https://example.org"; "Emma")',
        "[Emma](https://example.org)",
        "Emma (https://example.org/a?b=1)",
    ],
)
def test_a_link_around_a_value_goes(row, others, title):
    assert row(others | {"Title": title}).values["title"] == "Emma"


def test_what_only_looks_wrapped_stays(row):
    link = "see (https://example.org)"
    record = row(
        {"Title": "'48", "Tags": "[sic]", "Notes": link, "Shop": link, "Review": "a <b> c <3", "Year": "'1996"}
    )
    assert record.tags == ["[sic]"]
    assert [record.values[name] for name in ("title", "notes", "extra", "review", "year")] == [
        *("'48", link, {"Shop": link}, "a <b> c <3", 1996)
    ]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("""['war, holy', "Children's", 'a\\'b']""", ["war, holy", "Children's", "a'b"]),
        ('["caf\\u00e9"]', ["café"]),
        ("[a,b]", ["a", "b"]),
        ("[]", []),
        ("[a], [b]", None),
    ],
)
def test_a_list_in_brackets(cell, expected):
    assert cells.listed(cell) == expected


def test_an_escape_in_a_list_gives_no_text_that_cannot_be_stored():
    assert cells.listed(r'["a\ud800", "b\u0000"]') == ["a", "b"]


def test_any_column_of_a_sheet_may_be_a_list_in_brackets(row):
    record = row({"Title": "[]", "Authors": "['Ann Lee', 'Bo Ek']", "Genres": "[]", "Language": "['French']"})
    assert record.tags == []
    assert [record.values[name] for name in ("title", "authors", "language")] == ["[]", ["Ann Lee", "Bo Ek"], "French"]


def test_only_zoteros_notes_are_html(row):
    book = row(
        {"Key": "A", "Item Type": "book", "Manual Tags": "", "Title": "a <b> c <i>d</i> &amp;", "Notes": "<p>e &amp; f"}
    ).values
    assert (book["title"], book["notes"]) == ("a <b> c d &amp;", "e & f")


@pytest.mark.parametrize(
    "content",
    [
        "```csv\nAuthor,Title\nJane Austen,Emma\n```\n",
        "| Title | Author |\n|:---|---|\n| Emma | Jane Austen |\n",
        "```\n9780441172719\n```\n",
    ],
)
def test_markdown_around_a_table_is_no_row(records, content):
    assert [record.problems for record in records(content)] == [[]]


def test_a_row_in_one_cell_is_split_but_a_title_with_commas_is_not(records):
    found = records('Title,Author,Year\n"Emma,Jane Austen,1815"\n"Eat, Pray, Love"\n')
    assert [(each.values["title"], each.values.get("year")) for each in found] == [
        *(("Emma", 1815), ("Eat, Pray, Love", None))
    ]


@pytest.mark.parametrize("header", ["Title,Star Rating,Authors", "Title,Star Rating,Authors,Read Status"])
def test_a_row_of_totals_is_no_book_and_does_not_change_the_rating_scale(records, header):
    found = records(f"{header}\nEmma,4.5\nDune,4\nTotal,8.5\n")
    assert [each.values.get("rating") for each in found] == [4.5, 4, None]


def test_ticks_that_a_script_wrote_as_decimals(records):
    found = records("Title,Read\nEmma,1.0\nDune,0.0\n")
    assert [(each.status, each.tags) for each in found] == [("read", []), (None, [])]
