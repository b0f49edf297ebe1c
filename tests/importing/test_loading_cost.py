"""What keeps a large import quick, and that it changes no result."""

import gc
from dataclasses import replace
from datetime import date

import pytest

from library import sql
from library.errors import InvalidInput
from library.importing import importer
from library.importing.files.records import Record
from library.importing.formats.recognition import open_file
from library.models import Book
from library.search.matching import understand
from library.tidying.rules.operations import make_rule
from tests.support.catalogue import import_file, json_lines, titles

pytestmark = pytest.mark.usefixtures("catalogue")
BOOKS = json_lines(*({"title": f"Book {number}", "tags": ["tag"]} for number in range(30)))


def watched(path, rows_read, failing_row=0):
    path.write_text(BOOKS)
    book_file = open_file(path)

    def records(wanted):
        for record in book_file.read(wanted):
            if record.row == failing_row:
                raise InvalidInput("The file has changed.")
            rows_read.append(record.row)
            yield record

    return replace(book_file, read=records)


def test_a_file_is_read_one_batch_at_a_time(monkeypatch, tmp_path):
    monkeypatch.setattr(importer, "BOOKS_PER_BATCH", 12)
    rows_read, report = [], importer.Report()
    batches = importer.import_batches(None, watched(tmp_path / "books", rows_read), "books", report)
    assert [(report.new, len(rows_read)) for _ in batches] == [(12, 12), (24, 24), (30, 30)]


def test_the_batches_before_an_error_are_saved(monkeypatch, tmp_path):
    monkeypatch.setattr(importer, "BOOKS_PER_BATCH", 12)
    batches = importer.import_batches(None, watched(tmp_path / "books", [], 15), "books", importer.Report())
    assert len(next(batches).new_books) == 12
    with pytest.raises(InvalidInput, match="has changed"):
        next(batches)
    assert len(titles()) == 12


@pytest.mark.parametrize("rules", [[], ["title:book"]])
def test_saved_batches_are_freed_without_the_garbage_collector(tmp_path, monkeypatch, rules):
    for query in rules:
        make_rule(None, understand(query), ["given"])
    monkeypatch.setattr(importer, "BOOKS_PER_BATCH", 5)
    gc.collect()
    gc.disable()
    try:
        before = sum(type(each) is Record for each in gc.get_objects())
        import_file(tmp_path / "books", BOOKS)
        assert sum(type(each) is Record for each in gc.get_objects()) == before
    finally:
        gc.enable()


def test_a_book_made_from_values_is_like_any_other():
    quick, usual = Book.of({"title": "Dune", "year": 1965}), Book(title="Dune", year=1965)
    unsettled = {"_state": None, "added": None}
    assert vars(quick) | unsettled == vars(usual) | unsettled
    assert isinstance(quick.added, date)
    assert quick.authors is not Book.of({}).authors


@pytest.mark.parametrize("filled", [(), (0,), (1,), (0, 1)])
def test_columns_are_inserted_alike_whether_empty_in_some_rows_or_all(filled):
    values = {"notes": "it's 100%s", "year": 0, "authors": ["Ann"], "extra": {"Room": "1"}}
    books = [Book(title="Dune", revision=1, **(values if place in filled else {})) for place in range(2)]
    for book in books:
        book.derive_keys()
    sql.insert(Book, books)
    assert [book.as_json() for book in Book.objects.order_by("id")] == [book.as_json() for book in books]
