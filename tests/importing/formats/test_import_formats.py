"""The cases in imports/, as they are and as people save them again."""

import csv
import gzip
import io
import json
import sqlite3
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from library.errors import InvalidInput
from library.importing.formats.recognition import open_file
from library.models import Entry
from library.text.tags import STATUSES
from tests.support.catalogue import all_books, import_file
from tests.support.importing import preview, records_of

pytestmark = pytest.mark.usefixtures("catalogue")
CASES = Path(__file__).with_name("imports")
EXPECTED = json.loads((CASES / "expected.json").read_text())
EXPECTED |= {f"apps/{name}": books for name, books in json.loads((CASES / "apps/expected.json").read_text()).items()}
BOOK_CASES = [name for name, books in EXPECTED.items() if isinstance(books, list)]
TABLES = {name: ("utf-8-sig", ",") for name in BOOK_CASES if name.endswith(".csv")} | {
    "librarything.tsv": ("utf-8", "\t"),
    "spreadsheet-semicolons.csv": ("cp1252", ";"),
    "spreadsheet-utf16.txt": ("utf-16", "\t"),
    "apps/babelio.csv": ("cp1252", ";"),
    "french-note.csv": ("cp1252", ";"),
    "foreign-headers.csv": ("utf-8-sig", ";"),
    "curly-quotes.csv": ("cp1252", ","),
    "windows-encoding.csv": ("cp1250", ";"),
    "windows-encoding-korean.csv": ("cp949", ","),
}
del TABLES["goodreads-rows-in-quotes.csv"]  # Its rows are single cells, so its columns cannot be reversed.


def assert_catalogue_is(expected):
    books = all_books()
    assert len(books) == len(expected)
    for book, wanted in zip(books, expected, strict=True):
        if "tags" in wanted:
            # A status has only one spelling, whichever a case gives it.
            spelled = [tag.lower() if tag.lower() in STATUSES else tag for tag in wanted["tags"]]
            assert sorted(book["tags"]) == sorted(spelled)
            book["tags"] = wanted["tags"]
        assert {field: book[field] for field in wanted} == wanted


def as_text(rows, encoding="utf-8", **dialect):
    written = io.StringIO()
    csv.writer(written, **dialect).writerows(rows)
    return written.getvalue().encode(encoding)


def as_workbook(*sheets):
    workbook, saved = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(saved)
    return saved.getvalue()


def typed_by_excel(cell):
    cell = cell.split('"')[-2] if cell.startswith("=") else cell  # the text that the formula shows
    return int(cell) if cell.isdigit() else cell


RESAVED = {
    "semicolons": lambda rows: as_text(rows, delimiter=";"),
    "tabs in UTF-16": lambda rows: as_text(rows, "utf-16", delimiter="\t"),
    "every cell quoted, with a BOM": lambda rows: as_text(rows, "utf-8-sig", quoting=csv.QUOTE_ALL),
    "tabs, every cell quoted": lambda rows: as_text(rows, delimiter="\t", quoting=csv.QUOTE_ALL),
    "old Mac line ends": lambda rows: as_text(rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "a heading and empty rows": lambda rows: as_text([["Books"], [], rows[0], [""] * 3, *rows[1:], []]),
    "shouted header": lambda rows: as_text([[f" {name.upper()} " for name in rows[0]], *rows[1:]]),
    "columns reversed": lambda rows: as_text(row[::-1] for row in rows),
    "gzip": lambda rows: gzip.compress(as_text(rows)),
    "xlsx": lambda rows: as_workbook([["Notes"]], [list(map(typed_by_excel, row)) for row in rows]),
}


@pytest.mark.parametrize("name", BOOK_CASES)
def test_each_case_is_previewed_and_imported_and_a_second_import_changes_nothing(name):
    expected_report = preview(open_file(CASES / name))
    assert all_books() == []
    assert asdict(replace(import_file(CASES / name), change=None, import_id=None)) == asdict(expected_report)
    assert_catalogue_is(EXPECTED[name])
    entries = Entry.objects.count()
    again = import_file(CASES / name)
    assert (again.new, again.updated, again.unchanged) == (0, 0, len(EXPECTED[name]))
    assert Entry.objects.count() == entries


@pytest.mark.parametrize("way", RESAVED)
@pytest.mark.parametrize("name", TABLES)
def test_a_case_saved_another_way_gives_the_same_books(name, way, tmp_path):
    encoding, separator = TABLES[name]
    content = io.StringIO((CASES / name).read_bytes().decode(encoding, "replace"), newline="")
    quoting = csv.QUOTE_NONE if name == "librarything.tsv" else csv.QUOTE_MINIMAL
    rows = list(csv.reader(content, delimiter=separator, quoting=quoting))
    import_file(tmp_path / "books", RESAVED[way](rows[2:] if "semicolons" in name else rows))
    assert_catalogue_is(EXPECTED[name])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_in_another_encoding_gives_the_same_books(encoding, tmp_path):
    one_line = json.dumps(json.loads((CASES / "librarything.json").read_text()), ensure_ascii=False)
    import_file(tmp_path / "books", one_line.encode(encoding))
    assert_catalogue_is(EXPECTED["librarything.json"])


def test_rows_that_are_not_books_are_named_and_can_be_let_in():
    assert import_file(CASES / "apps/zotero.csv").problems == [
        (4, "“Item Type” is “journalArticle”. The row was skipped.")
    ]
    assert import_file(CASES / "apps/zotero.csv", columns={"Item Type": "tags"}).new == 1
    assert all_books()[-1]["tags"] == ["journalArticle"]


def test_a_french_librarys_own_table_with_zeros_for_unknown_years(tmp_path):
    rows = "".join(f"Tome {number},,,0,\n" for number in range(100))
    import_file(
        tmp_path / "livres.csv", f"Titre,Nom auteur,Prénom Auteur,Annee,Langues\n{rows}Nana,Zola,Émile,1880,fre"
    )
    assert [all_books()[-1][name] for name in ("authors", "year", "language")] == [["Émile Zola"], 1880, "fre"]


@pytest.mark.parametrize(("cell", "year"), [("1956", 1956), ("2024-03-09", None)])
def test_a_date_column_of_bare_years_is_the_year(tmp_path, cell, year):
    import_file(tmp_path / "books.csv", f"Title,Date\nFive Stories,{cell}")
    assert all_books()[0]["year"] == year


def test_who_borrowed_a_book_is_not_shared(tmp_path):
    (tmp_path / "books.csv").write_text("Title,Loaned To,Wish List,Edition\nDune,Ann,0,2nd")
    assert list(next(records_of(open_file(tmp_path / "books.csv"))).values["extra"]) == ["Edition"]


def test_a_file_that_is_not_books_is_refused():
    with pytest.raises(InvalidInput, match=EXPECTED["not-books.csv"]["refused"]):
        import_file(CASES / "not-books.csv")


def test_private_notes_have_a_field_of_their_own():
    assert list(open_file(CASES / "goodreads.csv").headers_by_field["private_note"]) == ["Private Notes"]
    import_file(CASES / "goodreads.csv")
    assert {name for book in all_books() for name in book if "neighbour" in str(book[name])} == {"private_note"}


def test_gutenbergs_catalogue(tmp_path):
    import_file(
        tmp_path / "pg_catalog.csv",
        "Text#,Type,Issued,Title,Language,Authors,Subjects,LoCC,Bookshelves\n"
        '7,Text,1999-01-01,"Odes\nVolume 2",en,"Poet, 751? BCE-651? BCE; Roe, Ann B., 1801-1870 [Translator]",'
        '"Odes, Greek -- History; Lyres",PA,Classics\n',
    )
    assert_catalogue_is(
        [
            {"title": "Odes Volume 2", "authors": ["Poet", "Roe, Ann B."], "year": None, "source_id": "gutenberg:7"}
            | {"tags": ["Odes, Greek -- History", "Lyres", "Classics"]}
        ]
    )


def test_calibres_database_is_read_and_left_untouched(tmp_path):
    path = tmp_path / "metadata.db"
    sqlite3.connect(path).executescript("""
        CREATE TABLE books (id, title, pubdate, timestamp, uuid);
        CREATE TABLE authors (id, name); CREATE TABLE books_authors_link (id, book, author);
        CREATE TABLE tags (id, name); CREATE TABLE books_tags_link (id, book, tag);
        CREATE TABLE ratings (id, rating); CREATE TABLE books_ratings_link (id, book, rating);
        CREATE TABLE comments (book, text); CREATE TABLE identifiers (book, type, val);
        INSERT INTO books VALUES (1, 'Good Omens', '1990-05-10 00:00:00+00:00', '2022-08-03 20:40:08.1+00:00', 'u1'),
                                 (2, 'Beowulf', '0101-01-01 00:00:00+00:00', '2022-08-04 00:00:00+00:00', 'u2');
        INSERT INTO authors VALUES (1, 'Neil Gaiman'), (2, 'Pratchett| Terry'), (3, 'Unknown');
        INSERT INTO books_authors_link VALUES (2, 1, 1), (1, 1, 2), (3, 2, 3);
        INSERT INTO tags VALUES (1, 'Angels; Demons'); INSERT INTO books_tags_link VALUES (1, 1, 1);
        INSERT INTO ratings VALUES (1, 9); INSERT INTO books_ratings_link VALUES (1, 1, 1);
        INSERT INTO comments VALUES (1, '<div><p class="a">One &amp; two</p><p>a <b so</p></div>');
        INSERT INTO identifiers VALUES (1, 'goodreads', '12067'), (1, 'isbn', '9780060853983')""").close()
    before = path.read_bytes()
    import_file(path)
    assert path.read_bytes() == before
    assert_catalogue_is(
        [
            {"authors": ["Pratchett, Terry", "Neil Gaiman"], "tags": ["Angels; Demons"], "rating": 4.5, "year": 1990}
            | {"isbn": "9780060853983", "description": "One & two\n\na <b so", "added": "2022-08-03"},
            {"title": "Beowulf", "authors": [], "tags": [], "year": None, "source_id": "calibre:u2"},
        ]
    )


def test_a_workbooks_numbers_and_dates_are_read_as_shown(tmp_path):
    rows = [[], [None, "Title", "ISBN", "Added", "Rating"], [None, 1984, 9780441172719, datetime(2024, 3, 4), 4.5]]
    import_file(tmp_path / "books.xlsx", as_workbook(rows))
    assert_catalogue_is([{"title": "1984", "isbn": "9780441172719", "added": "2024-03-04", "rating": 4.5, "tags": []}])


def test_a_workbook_that_would_fill_the_memory_is_refused(tmp_path, monkeypatch):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = "Title"
    workbook.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InvalidInput, match="30,000,000 cells"):
        import_file(tmp_path / "sparse.xlsx")
    monkeypatch.setattr("library.importing.files.workbooks.LARGEST_UNPACKED", 2**20)
    with pytest.raises(InvalidInput, match="limit of 1 MB"):
        import_file(tmp_path / "large.xlsx", as_workbook([["x" * 30_000 + str(row)] for row in range(40)]))
