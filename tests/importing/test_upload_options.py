"""Choosing how an upload is read."""

import io

import openpyxl
import pytest

from library.importing.files.records import NO_HEADER
from library.models import Reading, Role
from tests.importing.test_uploads import import_form, send
from tests.jobs.workers import run_all
from tests.support.catalogue import all_books, link, titles


@pytest.fixture
def upload(editor):
    def sent(content):
        address = send(editor, content)["Location"]
        run_all()
        return address

    return sent


def choose(editor, address, columns=None, **settings):
    """Changes some of the page's menus, and returns the page with the new preview."""
    names = {column.header: menu.name for column, menu in editor.get(address).context["form"].menus}
    menus = {names[header]: destination for header, destination in (columns or {}).items()}
    editor.post(address, import_form(editor, address) | menus | settings | {"action": "preview"})
    run_all()
    return editor.get(address)


def confirm(editor, address):
    editor.post(address, import_form(editor, address))
    run_all()


def test_each_change_keeps_the_earlier_ones_and_the_import_uses_them_all(editor, upload):
    address = upload(b"Title,Author,Box,Price,Rating\nDune,Frank Herbert,A1,9,4\n")
    choose(editor, address, {"Box": "tags"})
    choose(editor, address, rating_scale=10)
    choose(editor, address, {"Price": "nowhere"})
    confirm(editor, address)
    [book] = all_books()
    assert (book["authors"], book["tags"], book["extra"]) == (["Frank Herbert"], ["A1"], {})
    assert Reading.objects.get().rating == 2


def test_a_column_can_go_back_to_a_place_that_only_its_format_has(editor, upload):
    address = upload(b"Book Id,Title,Bookshelves,Exclusive Shelf\n7,Dune,,read\n")
    choose(editor, address, {"Book Id": "extra"})
    choose(editor, address, {"Book Id": "source_id"})
    confirm(editor, address)
    assert [(book["source_id"], book["extra"]) for book in all_books()] == [("goodreads:7", {})]


def test_a_file_with_no_title_column_can_be_given_a_header_row_and_a_title(editor, upload):
    address = upload(b"Meine;Liste;2024;neu\nDing;Wer\nMomo;Ende\n")
    choose(editor, address, {"Liste": "tags"})
    page = choose(editor, address, header_row=2, delimiter=";")
    assert [column.header for column, _ in page.context["form"].menus] == ["Ding", "Wer"]
    choose(editor, address, {"Ding": "title"})
    confirm(editor, address)
    assert titles() == ["Momo"]


def test_a_tab_that_shows_other_columns_imports_nothing_and_moves_none(editor, upload):
    address = upload(b"Title,Box\nTitel,Autor\nMomo,Ende\n")
    stale = import_form(editor, address)
    choose(editor, address, header_row=2)
    page = editor.post(address, stale)
    assert "Nothing was imported" in page.text
    assert [menu.value() for _, menu in page.context["form"].menus] == ["title", "authors"]


def test_a_wrong_encoding_can_be_taken_back(editor, upload):
    address = upload("Title,Author\nLalka,Bolesław Prus\n".encode("cp1250"))
    assert 'value="import"' not in choose(editor, address, encoding="utf-8").text
    assert "read as Central European (Windows-1250)" in choose(editor, address, encoding="cp1250").text


def test_rows_with_accents_are_shown_however_late_they_come(editor, upload):
    rows = "".join(f"Book {number},Someone\n" for number in range(30))
    page = editor.get(upload(f"Title,Author\n{rows}Lalka,Bolesław Prus\n".encode()))
    assert "Row 32</span> <bdi>Bolesław Prus" in page.text


def test_an_encoding_that_is_only_a_guess_is_said_to_be(editor, upload):
    [warning] = editor.get(upload(b"Title\n\xe0\xfe\n")).context["warnings"]
    assert "encoding" in warning


def test_a_hidden_sheet_can_be_chosen(editor, upload):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for name, state in (("Dune", "visible"), ("Emma", "hidden")):
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = state
        sheet.append(["Title"])
        sheet.append([name])
    workbook.save(content)
    address = upload(content.getvalue())
    assert "Emma (hidden)" in choose(editor, address, sheets=["Emma"]).text
    confirm(editor, address)
    assert titles() == ["Emma"]


def test_a_very_wide_file_can_be_imported(editor, upload):
    confirm(editor, upload(f"Title,{','.join(f'c{n}' for n in range(1200))}\nDune\n".encode()))
    assert titles() == ["Dune"]


def test_only_editors_have_import_in_the_navigation(editor, sign_in):
    assert [">Import</a>" in browser.get("/tags/").text for browser in (editor, sign_in(Role.READER))] == [True, False]


def test_a_hidden_sheet_is_offered_when_the_visible_ones_are_empty(editor, upload):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Old")
    sheet.sheet_state, sheet["A1"], sheet["A2"] = "hidden", "Title", "Emma"
    workbook.save(content := io.BytesIO())
    address = upload(content.getvalue())
    assert "Old (hidden)" in editor.get(address).text
    choose(editor, address, sheets=["Old"])
    confirm(editor, address)
    assert titles() == ["Emma"]


def test_a_table_with_no_header_keeps_its_first_row(editor, upload):
    address = upload(b"Dune;Herbert, Frank\nEmma;Jane Austen;9780141439587\nUlysses;James Joyce\n")
    choose(editor, address, header_row=NO_HEADER)
    choose(editor, address, {"Column 1": "title", "Column 2": "authors"})
    confirm(editor, address)
    assert [(book["title"], book["authors"], book["isbn"]) for book in all_books()] == [
        ("Dune", ["Herbert, Frank"], None),
        ("Emma", ["Jane Austen"], "9780141439587"),
        ("Ulysses", ["James Joyce"], None),
    ]


def test_the_next_file_starts_from_the_same_choices_and_its_missing_books_are_listed(editor, upload):
    choose(editor, address := upload(b"Werk,Kiste\nDune,A1\nEmma,A2\n"), {"Werk": "title", "Kiste": "tags"})
    confirm(editor, address)
    address = upload(b"Werk,Kiste\nDune,A1\nUbik,B1\n")
    assert "the settings that you chose for" in editor.get(address).text
    confirm(editor, address)
    assert [book["tags"] for book in all_books()] == [["A1"], ["A2"], ["B1"]]
    missing = editor.get(link(editor.get("/import/"), "1 book no longer in it")).text
    assert ("Emma" in missing, "Dune" in missing) == (True, False)
