"""Keeping a reading through the pages."""

import re

import pytest
from django.utils import timezone

from library.journal.writes import write
from library.models import Change, Reading, Role
from library.models.books import get_book
from library.operations.books import edit_book
from library.operations.readings import edit_reading, set_status
from tests.support.catalogue import add, form_values, link, listed_titles

FORMS = ["/books/1/reading/", "/books/1/edit/", "/admin/library/book/1/change/"]


@pytest.fixture(autouse=True)
def dune(catalogue):
    add("Dune", "sf")


def held(browser, *names):
    return Reading.objects.filter(reader=browser.account.reader).values_list(*names).first()


def undoable(response):
    return [int(change) for change in re.findall(r"/history/(\d+)/undo/", response.text)]


def test_a_reader_sets_clears_and_undoes_with_plain_forms(reader):
    today = [timezone.localdate().isoformat()]
    assert reader.post("/books/mark/", {"set": "1:read", "next": "/?q=dune"})["Location"] == "/?q=dune"
    reader.post("/books/mark/", {"set": "1:4"})
    reader.post("/books/mark/", {"set": "1:4"})
    assert (held(reader, "status", "rating", "read"), Change.objects.count()) == (("read", 4, today), 3)
    assert re.findall(r'name="clear" value="([^"]*)"', reader.get("/books/1/").text) == ["1:read", "1:4"]
    assert 'value="read" data-rating="4.0">Read<' in reader.get("/").text
    assert "Cleared the rating of “Dune”" in reader.post("/books/mark/", {"clear": "1:4"}, follow=True).text
    page = reader.post("/books/mark/", {"clear": "1:read"}, follow=True)
    assert not Reading.objects.exists()
    reader.post(f"/history/{undoable(page)[-1]}/undo/")
    assert held(reader, "status", "rating", "read") == ("read", None, today)


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        *(({"set": mark}, 400) for mark in ("", "1:sf", "1:6", "x:read", "1:\0", "1:read\n", f"{'9' * 30}:1")),
        ({"set": "1:1", "clear": "1:2"}, 400),
        ({"set": "7:read"}, 404),
    ],
)
def test_a_bad_mark_changes_nothing(reader, sent, status):
    assert (reader.post("/books/mark/", sent).status_code, Change.objects.count()) == (status, 1)


def test_the_reading_form_changes_nothing_else(reader):
    reader.post(FORMS[0], {"review": "Dry.", "title": "Mine", "tags": "mine", "year": "1"})
    assert (held(reader, "review"), get_book(1).title, get_book(1).year) == (("Dry.",), "Dune", None)
    page = reader.post(FORMS[0], {"review": "A long review", "read": "soon"}).text
    assert ("is not a date" in page, "A long review" in page) == (True, True)


@pytest.mark.parametrize("address", FORMS)
def test_a_form_shows_your_reading_and_saves_only_what_you_changed(editor, owner, address):
    edit_reading(owner.account, 1, {"rating": 1.0, "review": "Not yours."})
    edit_reading(editor.account, 1, {"rating": 3.5, "read": ["2020-01-02", "2021-03-04"]})
    page = editor.get(address)
    assert re.findall(r'name="read" value="([^"]*)"', page.text) == ["2020-01-02", "2021-03-04"]
    values = form_values(page) | {"read": ["2020-01-02", "2021-03-04", ""]}
    assert (values["rating"], values["review"]) == ("3.5", "")
    edit_reading(editor.account, 1, {"rating": 5.0, "read": ["2022-01-01"]})
    editor.post(address, values | {"review": "Mine."})
    assert held(editor, "rating", "review", "read") == (5, "Mine.", ["2022-01-01"])
    assert held(owner, "rating", "review") == (1, "Not yours.")


@pytest.mark.parametrize("address", FORMS)
def test_days_changed_meanwhile_stop_the_form_once(editor, address):
    values = form_values(editor.get(address)) | {"read": ["2020-01-02", "2021-03-04"]}
    edit_reading(editor.account, 1, {"read": ["2022-01-01"]})
    page = editor.post(address, values)
    assert "just changed this to “2022-01-01”" in page.text
    editor.post(address, form_values(page) | {"read": re.findall(r'name="read" value="([^"]*)"', page.text)})
    assert held(editor, "read") == (["2020-01-02", "2021-03-04"],)


@pytest.mark.parametrize("address", FORMS[1:])
def test_after_save_and_back_the_old_reading_is_a_change(editor, address):
    edit_book(editor.account, 1, {"rating": 2.0}, ["paused"])
    values = form_values(editor.get(address))
    editor.post(address, values | {"rating": "4", "tags": "sf\nread", "read": ["2020-01-02", "2021-03-04"]})
    assert held(editor, "status", "rating") == ("read", 4)
    editor.post(address, values)
    assert held(editor, "status", "rating", "read") == ("paused", 2, [])


def test_a_typed_status_is_a_pressed_button_and_no_chip(editor):
    editor.post("/books/1/tags/", {"add": "Read"})
    for address, control in (("/", 'value="read" data-rating'), ("/books/1/", 'name="clear" value="1:read"')):
        page = editor.get(address).text
        assert (control in page, ">read</a>" in page) == (True, False)
    address, typed = "/bulk/?q=dune", {"action": "retag", "add": "paused"}
    editor.post(address, typed | {"shown": form_values(editor.post(address, typed))["shown"]})
    assert listed_titles(editor.get(link(editor.get("/"), r">Paused<.*>1<"))) == ["Dune"]
    page = editor.get("/tag/?name=Paused").text
    assert ("1 book of yours" in page, "/tag/change/" in page) == (True, False)


def test_history_offers_undo_only_where_it_is_allowed(reader, editor, owner, sign_in):
    set_status(reader.account, 1, "paused")
    set_status(editor.account, 1, "to-read")
    book, readers, editors = Change.objects.order_by("id").values_list("id", flat=True)
    offered = [undoable(each.get("/history/")) for each in (reader, editor, owner)]
    assert offered == [[readers], [editors, book], [editors, readers, book]]
    changes = (book, editors, readers)
    assert [undoable(reader.get(f"/history/{change}/")) for change in changes] == [[], [], [readers]]
    assert [reader.post(f"/history/{change}/undo/").status_code for change in changes] == [403, 403, 302]
    assert undoable(reader.get("/history/")) == [Change.objects.latest("id").pk] * 2  # in the message too
    assert undoable(sign_in(Role.READER, "other").get("/history/")) == []


def test_history_says_whose_reading_changed_and_keeps_other_columns_for_editors(reader, editor):
    values = {"rating": 4.0, "cover": "f" * 64, "extra": {"Paid": "9 euros"}}
    change = write(editor.account, lambda draft: draft.edit(get_book(1), values)).change
    for address in ("/history/?book=1", f"/history/{change.pk}/"):
        page = reader.get(address).text
        assert "editor’s rating: <del>(empty)</del> → <ins>4</ins>" in page
        assert "Cover: <ins>added</ins>" in page
        assert not re.search("f{20}|Paid", page)
        assert "Paid: <del>(empty)</del> → <ins>9 euros</ins>" in editor.get(address).text


def test_a_books_page_shows_the_whole_book(reader, editor):
    values = {"series": 'The "Dune" saga', "series_number": 0.0, "publisher": "Ace", "subjects": ["Worms"]}
    edit_book(None, 1, values | {"description": "<b>Spice", "extra": {"items": "9 euros"}})
    page = reader.get("/books/1/")
    assert all(part in page.text for part in ("saga</a>, book 0", "<li>Worms</li>", "&lt;b&gt;Spice"))
    assert link(page, ">Ace<") == "/?q=publisher:%3D%22Ace%22"
    assert ("9 euros" in page.text, "<dt>items</dt><dd>9 euros</dd>" in editor.get("/books/1/").text) == (False, True)


def test_the_admin_lists_and_sorts_by_your_rating(editor, owner):
    add("Emma", rating=1.0)
    edit_reading(editor.account, 2, {"rating": 4.5})
    edit_reading(editor.account, 1, {"rating": 2.0})
    address = "/admin/library/book/" + link(editor.get("/admin/library/book/"), "(?i)your rating").replace("=", "=-")
    assert re.findall("★ ([^<]*)", editor.get(address).text) == ["4.5", "2"]
    assert re.findall("★ ([^<]*)", owner.get(address).text) == ["1"]
