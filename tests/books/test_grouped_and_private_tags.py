"""A book's tags by group, one-per-book groups, and each role's private tags and notes."""

from datetime import UTC, datetime

import pytest

from library.books.readings import readings_lost
from library.errors import InvalidInput
from library.journal.readers import acting_as
from library.lookup.adding.books import add_listed
from library.models import Book, Change
from library.operations.books import edit_book
from library.operations.groups import save_group
from library.operations.tags import rename_tag
from library.operations.undo import undo
from tests.support.catalogue import add, form_values, tags_of


@pytest.fixture
def book(catalogue):
    save_group(None, "Place", ["attic", "hall"], is_one_per_book=True)
    return add("Mort", "fantasy", "signed")


def shown(browser, book):
    groups = browser.get(f"/books/{book}/").context["tag_groups"]
    return {heading: [(tag, since.year) if since else tag for tag, since in tags] for heading, tags in groups}


def in_year(year, outcome):
    Change.objects.filter(pk=outcome.change.pk).update(at=datetime(year, 6, 1, tzinfo=UTC))
    return outcome.change.pk


def test_a_place_says_since_when_through_moves_undos_and_renames(reader, book):
    in_year(2001, edit_book(None, book, {}, ["attic"]))
    assert shown(reader, book) == {"Genre": ["fantasy"], "Place": [("attic", 2001)], "Other tags": ["signed"]}
    in_year(2002, edit_book(None, book, {}, ["hall"]))
    back = in_year(2003, edit_book(None, book, {}, ["attic"]))
    assert shown(reader, book)["Place"] == [("attic", 2003)]
    undo(None, back)
    assert shown(reader, book)["Place"] == [("hall", 2002)]
    rename_tag(None, "hall", "lobby")
    assert shown(reader, book)["Place"] == [("lobby", 2002)]
    assert "since 1 June 2002" in reader.get(f"/books/{book}/?again").text


def test_what_a_reader_types_is_a_private_tag_or_a_status(reader, editor, book):
    reader.post(f"/books/{book}/tags/", {"add": ["gifts", "My:loved", "to-read"], "remove": "fantasy"})
    assert shown(reader, book)["Private"] == ["my:gifts", "my:loved"]
    assert shown(editor, book) == {"Genre": ["fantasy"], "Other tags": ["signed"]}
    page = reader.get(f"/books/{book}/")
    assert page.context["status"] == "to-read"
    assert "Remove my:gifts" in page.text
    assert "Remove fantasy" not in page.text
    reader.post(f"/books/{book}/tags/", {"remove": "my:gifts"})
    assert shown(reader, book)["Private"] == ["my:loved"]


def test_a_reader_edits_private_tags_in_bulk_and_cannot_delete(reader, editor, book):
    preview = reader.post("/bulk/?q=", {"action": "retag", "add": "gifts", "remove": "signed"})
    assert "Delete these" not in preview.text
    assert reader.post("/bulk/?q=", form_values(preview) | {"action": "retag"}).status_code == 302
    assert shown(reader, book) == {"Genre": ["fantasy"], "Other tags": ["signed"], "Private": ["my:gifts"]}
    assert reader.get("/bulk/?q=").context["common_tags"] == ["my:gifts"]
    assert editor.get("/bulk/?q=").context["common_tags"] == ["fantasy", "signed"]
    assert reader.post("/bulk/?q=", {"action": "delete"}).status_code == 403


@pytest.mark.parametrize(
    ("address", "field"),
    [
        ("/books/1/edit/", "tags"),
        ("/books/add/", "tags"),
        ("/admin/library/book/1/change/", "tags"),
        ("/bulk/?q=", "add"),
    ],
)
def test_two_places_are_refused_and_what_was_typed_is_kept(editor, book, address, field):
    values = form_values(editor.get(address)) | {"title": "Mort", "action": "retag", field: "attic\nhall"}
    refused = editor.post(address, values)
    assert "A book has one tag of “Place”" in refused.text
    assert form_values(refused)[field] == "attic\nhall"
    assert tags_of(book) == ["fantasy", "signed"]


def test_scanned_books_get_one_place(editor, book):
    with pytest.raises(InvalidInput, match="one tag of"):
        add_listed(editor.account, ["9780441172719"], ["attic", "hall"])
    [added] = add_listed(editor.account, ["9780441172719"], ["attic", "my:new"]).result
    assert shown(editor, added).keys() == {"Place", "Private"}


def test_a_reading_of_only_private_things_shows_to_nobody_else(reader, owner, book):
    address = f"/books/{book}/reading/"
    reader.post(address, form_values(reader.get(address)) | {"private_note": "For Ann’s birthday"})
    reader.post(f"/books/{book}/tags/", {"add": "gifts"})
    assert "For Ann’s birthday" in reader.get(f"/books/{book}/").text
    assert owner.get(f"/books/{book}/").context["readings"] == []
    with acting_as(owner.account.reader):
        assert readings_lost(Book.objects.get()) == []
    reader.post("/books/mark/", {"set": f"{book}:4"})
    for page in (f"/books/{book}/", f"/books/{book}/edit/", address, f"/admin/library/book/{book}/change/"):
        assert "birthday" not in owner.get(page).text
