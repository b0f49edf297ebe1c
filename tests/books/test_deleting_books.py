"""Every page that asks before deleting books says what other accounts lose."""

import re

import pytest

from library.importing.demo import load_demo
from library.operations.books import edit_book
from tests.support.catalogue import add

ADMIN = "/admin/library/book/"
ACTION = {"action": "delete_selected", "index": 0}
ONE = ["reader: 1 review, 1 rating, 1 book’s dates read"]
ALL = ["reader: 1 review, 2 ratings, 1 status, 1 book’s dates read"]


@pytest.mark.parametrize(
    ("address", "form", "lost"),
    [
        ("/books/1/delete/", None, ONE),
        ("/books/3/delete/", None, []),
        ("/bulk/?book=1&book=3", {"action": "delete"}, ONE),
        ("/bulk/?q=", {"action": "delete"}, ALL),
        (f"{ADMIN}1/delete/", None, ONE),
        (ADMIN, ACTION | {"_selected_action": [1, 3], "select_across": 0}, ONE),
        (ADMIN, ACTION | {"_selected_action": 3, "select_across": 1}, ALL),
        (f"{ADMIN}?q=tag:a", ACTION | {"_selected_action": 3, "select_across": 1}, ONE),
    ],
)
def test_a_confirmation_names_other_accounts_readings(editor, reader, address, form, lost):
    dune, emma, ubik = add("Dune", "a"), add("Emma"), add("Ubik", "a")
    edit_book(reader.account, dune, {"review": "Sandy", "rating": 4, "read": ["2020-01-01"]})
    edit_book(reader.account, emma, {"rating": 2}, add=["paused"])
    edit_book(editor.account, ubik, {"review": "My own"})
    page = (editor.post(address, form) if form else editor.get(address)).text
    assert ("other accounts" in page, re.findall(r"<br>(\w+: [^<\n]*)", page)) == (bool(lost), lost)


def test_removing_the_demo_names_them_too(editor, reader):
    load_demo(editor.account)
    edit_book(reader.account, 1, {"review": "Good"})
    assert "reader: 1 review" in editor.get("/demo/remove/").text
