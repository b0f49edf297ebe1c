"""A press of Read that was a mistake leaves no day behind, and a real day is never lost."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from library.models import Change, Reading
from library.operations.books import edit_book
from library.operations.readings import set_status
from library.operations.undo import undo
from library.web.tokens import create_token
from tests.support.catalogue import add, form_values

LONG_AGO = "2019-05-01"


def in_form(browser, address):
    opened = form_values(browser.get(address))
    browser.post(address, opened | {"tags": "sf", "read": opened["initial-read"].split()})


def in_bulk(browser):
    form = {"action": "retag", "add": "paused"}
    browser.post("/bulk/?q=", form | {"shown": form_values(browser.post("/bulk/?q=", form))["shown"]})


def by_api(browser, method, path, body):
    client = Client(headers={"Authorization": f"Bearer {create_token(browser.account, 'test')}"})
    getattr(client, method)(f"/api/books/{path}", body, "application/json")


CORRECTIONS = {
    "pressed again": lambda browser: browser.post("/books/mark/", {"clear": "1:read"}),
    "another button": lambda browser: browser.post("/books/mark/", {"set": "1:currently-reading"}),
    "tag editor": lambda browser: browser.post("/books/1/tags/", {"add": "to-read"}),
    "form": lambda browser: in_form(browser, "/books/1/edit/"),
    "admin": lambda browser: in_form(browser, "/admin/library/book/1/change/"),
    "bulk": in_bulk,
    "api": lambda browser: by_api(browser, "patch", "1", {"remove": ["read"]}),
    "api in bulk": lambda browser: by_api(browser, "post", "retag", {"ids": [1], "add": ["did-not-finish"]}),
}


@pytest.fixture
def me(editor):
    edit_book(editor.account, add("Dune", "sf"), {"read": [LONG_AGO]})
    return editor.account


@pytest.fixture
def today():
    return timezone.localdate().isoformat()


def days(account):
    return Reading.objects.get(reader=account.reader).read


def let_a_day_pass():
    Change.objects.update(at=timezone.now() - timedelta(hours=25))


@pytest.mark.parametrize("way", CORRECTIONS)
def test_correcting_a_press_takes_back_its_day_and_no_other(editor, me, reader, today, way):
    for account in (me, reader.account):
        set_status(account, 1, "read")
    CORRECTIONS[way](editor)
    assert (days(me), days(reader.account)) == ([LONG_AGO], [today])
    undo(me, Change.objects.latest("id").pk)
    assert days(me) == [LONG_AGO, today]
    CORRECTIONS[way](editor)
    assert days(me) == [LONG_AGO]


def test_a_press_is_known_whatever_its_summary_says(me):
    set_status(me, 1, "read")
    Change.objects.update(summary="Finished “Dune”")
    set_status(me, 1, "paused")
    assert days(me) == [LONG_AGO]


def test_a_later_rereading_keeps_the_day(me, today):
    set_status(me, 1, "read")
    let_a_day_pass()
    set_status(me, 1, "currently-reading")
    assert days(me) == [LONG_AGO, today]


def test_a_typed_day_stays(me, today):
    edit_book(me, 1, {"read": [today]}, add=["read"])
    for status in ("currently-reading", "read", ""):
        set_status(me, 1, status)
    assert days(me) == [today]


@pytest.mark.parametrize(("between", "is_reread"), [("", False), ("paused", False), ("currently-reading", True)])
def test_going_straight_back_to_read_is_no_rereading(me, today, between, is_reread):
    edit_book(me, 1, {}, add=["read"])
    set_status(me, 1, between)
    set_status(me, 1, "read")
    assert days(me) == [LONG_AGO] + [today] * is_reread


def test_read_pressed_on_off_and_on_records_the_day(me, today):
    for status in ("read", "", "read"):
        set_status(me, 1, status)
    assert days(me) == [LONG_AGO, today]
