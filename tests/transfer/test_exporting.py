import csv
import io

import pytest
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st

from library import book_fields, text
from library.formats import cells
from tests.support.catalogue import add, all_books, import_file

AWKWARD = ['a, "b"', "c; d", '"quoted"', "=1+1", "-x", "'tis", "@home", "a|b", "🚀", "\\", ",", '"', "'=x", '="x"']


@settings(max_examples=300)
@given(st.lists(st.text(" ,;\"'=ab").map(text.one_line).filter(bool)), st.sampled_from(",;"))
def test_any_list_comes_back_from_its_cell(items, separator):
    cell = cells.unguarded(cells.guarded(cells.join(items, separator)))
    assert cells.split(cell, separator) == items


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_an_export_imports_back_to_the_same_books(reader, redis, tmp_path, file_format):
    for value in AWKWARD:
        add(
            f"{value} title",
            value,
            authors=[value, "Le Guin, Ursula"],
            notes=book_fields.BY_NAME["notes"].rule(f"{value}\n\u2028<b>"),
        )
    add("Everything", *AWKWARD, isbn="9780441172719", year=-700, rating=3.75, added="2024-03-09")
    add("Twin", "first", added=None)
    add("Twin", "second")
    before = all_books()
    content = b"".join(reader.get("/export/", {"format": file_format}).streaming_content)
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
