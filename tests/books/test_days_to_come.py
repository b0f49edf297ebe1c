"""A day read that is in the future is a slip."""

from datetime import timedelta

import pytest
from django.utils import timezone

from library.models import Reading
from library.operations.readings import edit_reading
from tests.support.catalogue import add, form_values


@pytest.fixture(autouse=True)
def dune(catalogue):
    add("Dune", "sf")


@pytest.mark.parametrize("address", ["/books/add/", "/books/1/reading/", "/admin/library/book/1/change/"])
def test_a_day_to_come_is_refused_and_the_review_stays_typed(editor, address):
    typed = {"title": "Dune", "read": "2991-01-02", "review": "Sandy."}
    page = editor.post(address, form_values(editor.get(address)) | typed).text
    assert ("2 January 2991 is still to come" in page, "Sandy." in page, Reading.objects.count()) == (True, True, 0)


def test_tomorrow_and_a_day_that_was_already_there_pass(reader):
    edit_reading(reader.account, 1, {"read": ["2991-01-02"]})
    days = [(timezone.localdate() + timedelta(days=1)).isoformat(), "2991-01-02"]
    reader.post("/books/1/reading/", {"read": days})
    assert Reading.objects.get().read == days


def test_an_imported_day_to_come_leaves_the_real_years_their_bars(reader):
    edit_reading(reader.account, 1, {"read": ["2019-05-01", "2020-05-01", "2991-01-02"]})
    page = reader.get("/insights/").text
    assert ["read:2019" in page, "read:2020" in page, "2991 and after: 1 book" in page] == [True, True, True]
