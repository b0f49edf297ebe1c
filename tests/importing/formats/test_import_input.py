"""Odd values, bad values and bad files."""

import gzip
import random
from datetime import date

import pytest

from library.errors import InvalidInput
from library.fields import parsing, rules
from library.importing.files import opening, values
from library.importing.formats.recognition import open_file
from library.models import Book, Entry
from library.operations.books import edit_book
from tests.support.catalogue import add, all_books, import_file, tags_of
from tests.support.importing import preview

GOODREADS = "Book Id,Title,Bookshelves,Exclusive Shelf\n"


@pytest.fixture
def load(catalogue, tmp_path):
    return lambda content, **options: import_file(tmp_path / "books", content, **options)


@pytest.mark.parametrize(
    "typed",
    [
        *("2024-03-19", "2024/3/19", "20240319", "[2024-03-19]", "2024-03-19T20:40:08-05:00", "45370"),
        *("19/03/2024", "3/19/24", "19.3.2024 10:00", "19 March 2024", "19-Mar-24", "Mar 19th, 2024"),
    ],
)
def test_a_date_is_read_however_it_is_spelled(typed):
    assert values.day(typed, None) == date(2024, 3, 19)


@pytest.mark.parametrize(
    ("read", "typed", "value"),
    [
        *((parsing.year, typed, 1965) for typed in ("1965", "1965.0", "1,965", "c1965", "8/1/1965", "1965-08-01")),
        *((parsing.year, typed, -700) for typed in ("-700", "−700", "700 BC", "700 B.C.", "c. 700 B.C.E.")),
        *((parsing.rating, typed, 4.5) for typed in ("4,5", "4.50", "9/10", "★★★★½", "4.5 stars", "４．５", "4.5E+00")),
        *((rules.isbn, typed, "9780140268867") for typed in ("140,268,863", "ISBN 0-14-026886-3", "140268863.0")),
        (parsing.rating, "0", None),
        (parsing.year, "N/A", None),
    ],
)
def test_numbers_are_read_however_they_are_spelled(read, typed, value):
    assert read(typed) == value


def test_day_and_month_are_never_guessed(load):
    content = "Title,Date Added\nEmma,4/2/2024\n"
    assert "day or month first" in load(content).problems[0][1]
    assert Book.objects.get().added is None
    load(content, date_order="dmy")
    assert Book.objects.get().added == date(2024, 2, 4)


def test_bad_values_are_reported_by_row_and_the_rest_goes_in(load):
    report = load(
        f'Title,ISBN,Year,Rating,Tags\nDune,123,soon,11,"kept, {"x" * 256}"\n\n,,1990,,orphan\nEmma,,,,a,b\nDUNE,,,,\n'
    )
    assert [row for row, _ in report.problems] == [2, 2, 2, 2, 4, 5, 6]
    assert (report.new, report.skipped, report.repeated) == (2, 1, 1)
    assert [(book["title"], book["tags"]) for book in all_books()] == [("Dune", ["kept"]), ("Emma", ["a"])]


def test_bad_json_lines_are_reported_and_the_rest_goes_in(load):
    report = load('{"title": "A\\u0000\\ud800", "year": NaN, "tags": [1, {}]}\n{"title": \n[]\n' + "[" * 9999)
    assert [row for row, _ in report.problems] == [1, 2, 3, 4]
    assert [(book["title"], book["tags"]) for book in all_books()] == [("A", ["1"])]


def test_a_total_row_is_reported_and_no_book(load):
    report = load("Title,Author\nGood Omens,Pratchett\xa0&\xa0Gaiman\nTotal,\n")
    assert (report.skipped, [book["authors"] for book in all_books()]) == (1, [["Pratchett", "Gaiman"]])


def test_a_damaged_source_id_never_joins_two_books(load):
    assert load(GOODREADS + "1.2E+08,Dune,,read\n1.2E+08,Emma,,read\n").new == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n \r\n", "empty"),
        (b"Title,Author\n", "no books"),
        (random.Random(1).randbytes(5000), "binary"),
        (b"\0" * 5000, "binary"),
        (b"%PDF-1.7", "PDF"),
        (b"PK\3\4 cut short", "not an Excel workbook"),
        (b"SQLite format 3\0 cut short", "cannot be read"),
        (b'// books\n{"title": "Dune"}\n', "text above it"),
        (b"Name,Type\nDune,Book\nUbik,Ebook\n", "no title column"),
        (b'[{"title": "a", "year": 1e9999999999999999999999}]', "not valid JSON"),
        (b'{"name": "Acme"}\n', "title"),
        (b'{"1": {"title": "Dune"}, "2": {"ti', "cut short"),
        (gzip.compress(b"Title\n" + b"Dune\n" * 9999)[:-9], "cannot be read"),
        (b'Title,Author\nDune,x\n"Emma,y\nUlysses,z\n', "line 3 is never closed"),
        (b"Title,Notes\nDune,\nEmma," + b"x" * (2**20 + 1), "limit of 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause_and_changes_nothing(load, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        load(content)
    assert not Entry.objects.exists()


def test_the_size_limit_holds_for_what_a_file_unpacks_to(load, monkeypatch):
    monkeypatch.setattr(opening, "LARGEST_FILE", 2**20)
    with pytest.raises(InvalidInput, match="limit of 1 MB"):
        load(gzip.compress(b"Title\n" + b"Dune\n" * 300_000))


def test_a_field_of_1_mb_goes_in(load):
    load(f"Title,Notes\nDune,{'x' * 2**20}\n")
    assert len(Book.objects.get().notes) == 2**20


@pytest.mark.parametrize(("encoding", "title"), [("cp1252", "Les Misérables"), ("utf-8", "🚀🚀 ½ ¿ ß")])
def test_the_encoding_is_found_even_when_it_shows_only_late(load, encoding, title):
    load(f"Title,Notes\nFiller,{'x' * 200_000}\n{title},\n".encode(encoding))
    assert all_books()[1]["title"] == title


def test_columns_separator_and_encoding_can_be_chosen(load):
    content = "Werk;Wer;Themen;Notes\nŁódź;Żak;a/b, c;secret\n".encode("cp1250")
    columns = {"werk": "title", "Wer": "authors", "Themen": "tags", "Notes": ""}
    load(content, encoding="cp1250", tag_separator="/", columns=columns)
    [book] = all_books()
    assert (book["title"], book["authors"], book["tags"], book["notes"]) == ("Łódź", ["Żak"], ["a", "b, c"], "")


def test_a_spreadsheets_tag_separator_is_found(load):
    load('Title,Tags\nA,"Rome, ancient; war"\nB,x; y\n')
    assert tags_of(1) == ["Rome, ancient", "war"]


def test_a_newer_reading_status_replaces_the_older(load):
    load(GOODREADS + '1,Dune,"sf, to-read",to-read\n')
    assert load(GOODREADS + "1,Dune,favourites,read\n").updated == 1
    assert tags_of(1) == ["favourites", "read"]


def test_a_status_changed_here_survives_the_same_old_export(load):
    load(GOODREADS + "1,Dune,to-read,to-read\n")
    edit_book(None, 1, {}, add=["read"], remove=["to-read"])
    assert load(GOODREADS + "1,Dune,to-read,to-read\n").unchanged == 1
    assert tags_of(1) == ["read"]


@pytest.mark.parametrize("seed", range(5))
def test_the_preview_counts_what_the_import_does(load, tmp_path, monkeypatch, seed):
    monkeypatch.setattr("library.importing.importer.BOOKS_PER_BATCH", 4)
    choice = random.Random(seed).choice
    isbns = ["", "", "9780441172719", "9780140268867"]
    for _ in range(2):
        rows = [f"{choice('ABCDEFG')},{choice(isbns)},{choice('xyz')},{choice(['read', 'to-read'])}" for _ in range(20)]
        (tmp_path / "books").write_text("\n".join(["Title,ISBN,Tags,Status", *rows]))
        expected = preview(open_file(tmp_path / "books"))
        assert str(load(None)) == str(expected)


def test_a_status_is_known_in_our_own_export_too(load):
    load('{"title": "Dune", "source_id": "goodreads:1", "tags": ["to-read"]}')
    load('{"title": "Dune", "source_id": "goodreads:1", "tags": ["currently-reading"]}')
    assert tags_of(1) == ["currently-reading"]
    edit_book(None, 1, {}, add=["read"])
    load(GOODREADS + "1,Dune,to-read,to-read\n")
    assert tags_of(1) == ["read"]


def test_a_book_that_left_a_librarything_status_loses_it(load):
    for collections in ("Your library, Currently reading", "Your library"):
        load(f"Book Id\tTitle\tPrimary Author\tCollections\n1\tDune\t\t{collections}\n")
    assert tags_of(1) == []


@pytest.mark.parametrize("collection", ["Your library", "To read"])
def test_two_sources_do_not_undo_each_others_status(load, collection):
    both = [GOODREADS + "1,Dune,,read\n", f"Book Id\tTitle\tPrimary Author\tCollections\n1\tDune\t\t{collection}\n"]
    changes = [load(content).change for content in both * 2]
    assert (changes[2:], tags_of(1)) == ([None, None], ["read"])


def test_a_data_row_is_never_taken_for_the_header_and_what_is_passed_over_is_named(load, tmp_path):
    assert load("My list\nTitle,,Type,Where\nDune,lost,Ebook,Kindle\nUbik,,Book,Shelf\n").new == 2
    book_file = open_file(tmp_path / "books")
    assert (book_file.kept, book_file.left_out) == (["Column 2", "Type", "Where"], ["row 1, above the header"])


@pytest.mark.parametrize(
    ("columns", "cells", "authors"),
    [
        ("Author", "Stephen King and Peter Straub", ["Stephen King", "Peter Straub"]),
        ("Author", "Simone de Beauvoir and J.-P. Sartre", ["Simone de Beauvoir", "J.-P. Sartre"]),
        ("Author", "Arkady and Boris Strugatsky", ["Arkady and Boris Strugatsky"]),
        ("Author", "Department of Health and Human Services", ["Department of Health and Human Services"]),
        ("Author first name,Author last name", "Ursula K.,Le Guin", ["Ursula K. Le Guin"]),
        ("Surname,First Name", "King; Straub,Stephen; Peter", ["Stephen King", "Peter Straub"]),
        ("Surname,First Name", "Grimm,Jacob & Wilhelm", ["Jacob & Wilhelm Grimm"]),
        ("Surname,First Name", "Pratchett and Gaiman,Terry and Neil", ["Terry Pratchett", "Neil Gaiman"]),
        ("Author", '"Ann Lee, Al Bo and Cy Do"', ["Ann Lee", "Al Bo", "Cy Do"]),
        ("Surname,First Name", "Homer,", ["Homer"]),
        ("Author,First Name", "Frank Herbert,Frank", ["Frank Herbert"]),
    ],
)
def test_a_spreadsheets_authors_are_read_as_people_write_them(load, columns, cells, authors):
    load(f"Title,{columns}\nA book,{cells}\n")
    assert Book.objects.get().authors == authors


@pytest.mark.parametrize("footer", ["Total", "Total: 1", "TOTAL 1 book", "Total books = 1,200"])
def test_a_footer_is_reported_and_is_not_a_book(load, footer):
    report = load(f'Title,Author\nTotal Recall,\n"{footer}",\n')
    assert ([book["title"] for book in all_books()], report.problems[0][0]) == (["Total Recall"], 3)


def test_columns_that_differ_by_a_symbol_are_told_apart(load):
    load("Title,Rating,Rating ⭐\nDune,1,5\n", columns={"Rating ⭐": "rating"})
    assert all_books()[0]["rating"] == 5


def test_a_message_never_quotes_what_cannot_be_stored(load, tmp_path):
    report = load('{"title": "A", "year": "x\\ud800\\u0000", "k\\ud800": 1}')
    assert (report.problems[0][1][:3], open_file(tmp_path / "books").kept) == ("“x”", ["k"])


def test_a_date_that_could_be_either_way_round_is_quoted_short_and_storable(load):
    [(_, problem)] = load('{"title": "A", "added": "4/2/2024 \\ud800\\u0000' + "x" * 5000 + '"}').problems
    assert problem.startswith(f"The date “4/2/2024 {'x' * 48}…” could be day or month first")


@pytest.mark.parametrize("cells", ["{},Herbert", "Herbert,{}"])
def test_a_far_too_long_name_in_a_calibre_catalogue_costs_no_book(load, cells):
    assert load(f"title,authors,author_sort\nDune,{cells.format('x' * 60_000)}\nEmma,Austen,Austen\n").new == 2


def test_a_status_that_is_just_a_tag_in_the_file_does_not_undo_a_change_made_here(load):
    add("Dune", "to-read")
    load('{"title": "Dune", "tags": ["to-read"]}')
    edit_book(None, 1, {}, add=["read"], remove=["to-read"])
    assert (load(None).unchanged, tags_of(1)) == (1, ["read"])
