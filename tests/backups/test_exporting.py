import csv
import io
import json

import pytest
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from library import fields, text
from library.importing.files import cells
from library.journal.reads import read
from library.lookup.covers import picture_of
from library.models import Account, Book, Role
from library.operations.books import delete_books, edit_book, set_cover
from library.operations.readings import edit_reading
from library.search.records import exported
from tests.support.catalogue import add, all_books, import_file, json_lines
from tests.support.pictures import picture

AWKWARD = ['a, "b"', "c; d", '"quoted"', "=1+1", "-x", "'tis", "@home", "a|b", "🚀", "\\", ",", '"', "'=x", '="x"']


@settings(max_examples=300)
@given(st.lists(st.text(" ,;\"'=ab").map(text.one_line).filter(bool)), st.sampled_from(",;"))
def test_any_list_comes_back_from_its_cell(items, separator):
    cell = cells.unguarded(cells.guarded(cells.join(items, separator)))
    assert cells.split(cell, separator) == items


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_an_export_imports_back_to_the_same_books(owner, redis, tmp_path, file_format):
    for value in AWKWARD:
        add(
            f"{value} title",
            value,
            authors=[value, "Le Guin, Ursula"],
            notes=fields.BY_NAME["notes"].rule(f"{value}\n\u2028<b>"),
        )
    add("Everything", *AWKWARD, isbn="9780441172719", year=-700, rating=3.75, added="2024-03-09")
    columns = fields.BY_NAME["extra"].rule({value: f"{value}\n{value}" for value in [*AWKWARD, "Read Count"]})
    add("Whole", "paused", "To read", extra=columns, subjects=AWKWARD, read=["2019-01-02", "2024-03-09"], review="=A1")
    add("In a series", series="-Disc #1", series_number=0.5, publisher="@", language="en", pages=1, description="+\n+")
    add("Twin", "first", added=None)
    add("Twin", "second")
    before = all_books()
    content = b"".join(owner.get("/export/", {"format": file_format}).streaming_content)
    call_command("flush", interactive=False)
    assert import_file(tmp_path / "export", content).problems == []
    assert all_books() == before


def test_the_csv_suits_excel_and_holds_no_formula(reader):
    add("=cmd|calc", "+1", authors=["@x"], notes="-2+3", isbn="9780441172719")
    add("Left out by the query")
    content = b"".join(reader.get("/export/?format=csv&q=cmd").streaming_content)
    assert content.startswith(b"\xef\xbb\xbfid,title")
    [row] = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert row["isbn"] == "978-0441172719"
    assert not [cell for cell in row.values() if cell.startswith(("=", "+", "-", "@"))]


def test_only_editors_export_other_columns_and_the_public_gets_only_the_mean_rating(
    owner, editor, reader, client, settings
):
    settings.PUBLIC_READING = True
    add("Dune", "read", "sf", rating=5, review="Sand", read=["2024-03-09"], extra={"Price": "9"})
    edit_reading(Account.objects.get(role=Role.READER), 1, {"rating": 2})

    def seen_by(visitor):
        book = json.loads(b"".join(visitor.get("/export/").streaming_content))
        return [book[name] for name in ("extra", "rating", "review", "read", "tags")]

    assert seen_by(owner) == [{"Price": "9"}, 5, "Sand", ["2024-03-09"], ["read", "sf"]]
    assert seen_by(editor) == [{"Price": "9"}, None, "", [], ["sf"]]
    assert seen_by(reader) == [{}, 2, "", [], ["sf"]]
    assert seen_by(client) == [{}, 3.5, "", [], ["sf"]]
    assert read(lambda snapshot: exported(snapshot, [1]))[0]["extra"] == {}


def test_an_export_of_the_first_release_imports_whole(catalogue, tmp_path):
    header = "id,title,authors,isbn,year,rating,notes,added,source_id,tags\r\n"
    import_file(
        tmp_path / "old", header + '7,Dune,Frank Herbert,978-0441172719,1965,4.5,Sand,,goodreads:1,"read, sf, to-read"'
    )
    [book] = all_books()
    assert [book[name] for name in ("rating", "notes", "added", "extra")] == [4.5, "Sand", None, {}]
    assert (book["source_id"], book["tags"]) == ("goodreads:1", ["read", "sf", "to-read (second status)"])


def test_json_lines_carry_covers(editor, tmp_path):
    books = [add("Plain"), add("Pictured")]
    set_cover(None, books[1], picture("blue", "JPEG"))
    content = editor.get("/export/").getvalue()
    delete_books(None, books)
    import_file(tmp_path / "books", content)
    covers = dict(Book.objects.values_list("title", "cover"))
    assert covers["Plain"] == ""
    red, _, blue = Image.open(io.BytesIO(picture_of(covers["Pictured"]))).getpixel((9, 9))
    assert (red < 9, blue > 245) == (True, True)
    assert str(import_file(tmp_path / "books")) == "0 new, 0 updated, 2 unchanged"


@pytest.mark.parametrize(("cover", "problem"), [("a", "Base64"), ("é", "Base64"), ("AAAA", "not a JPEG")])
def test_a_damaged_cover_is_reported_and_its_book_kept(catalogue, tmp_path, cover, problem):
    report = import_file(tmp_path / "books", json_lines({"title": "Dune", "cover_base64": cover}))
    assert problem in str(report.problems)
    assert list(Book.objects.values_list("title", "cover")) == [("Dune", "")]


def test_goodreads_format_has_the_tags_as_shelves_and_the_readers_own_reading(sign_in, tmp_path):
    reader = sign_in(Role.READER)
    dune = {"title": "Dune", "authors": ["Frank Herbert", "A. Nother"], "isbn": "9780441172719", "added": "2020-02-03"}
    books = (dune | {"source_id": "goodreads:7", "tags": ["sf", "Rome, ancient"], "rating": 1}, {"title": "=1+1"})
    import_file(tmp_path / "books", json_lines(*books))
    reading = {"rating": 3.5, "review": "a < b\nSand", "read": ["2021-01-02", "2023-04-05"], "private_note": "Hush"}
    edit_book(reader.account, 1, reading, add=["read", "my:gifts"])
    content = b"".join(reader.get("/export/?format=goodreads").streaming_content).decode()
    first, second = csv.DictReader(io.StringIO(content))
    assert {name: value for name, value in first.items() if value} == {
        "Book Id": "7",
        "Title": "Dune",
        "Author": "Frank Herbert",
        "Additional Authors": "A. Nother",
        "ISBN": '="0441172717"',
        "ISBN13": '="9780441172719"',
        "My Rating": "4",
        "Date Read": "2023/04/05",
        "Date Added": "2020/02/03",
        "Bookshelves": "my:gifts, Rome; ancient, sf",
        "Exclusive Shelf": "read",
        "My Review": "a &lt; b<br/>Sand",
        "Private Notes": "Hush",
        "Read Count": "2",
    }
    assert (second["Book Id"], second["Title"], second["ISBN13"], second["My Rating"]) == ("", "'=1+1", '=""', "0")
    delete_books(None, [1, 2])
    import_file(tmp_path / "again.csv", content)
    assert [all_books()[0][name] for name in ("authors", "isbn", "review")] == [
        dune["authors"],
        dune["isbn"],
        "a < b\nSand",
    ]
