import re
from datetime import date, timedelta
from html import unescape

import pytest
from django.utils import timezone

from library.index import usage
from library.operations import tags
from library.operations.books import edit_book
from tests.support.catalogue import add, link

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.mark.parametrize("oldest", ["2024-01-31", "2021-06-01", "1990-01-01"])
@pytest.mark.parametrize("query", ["", "dune OR emma"])
def test_every_bar_and_cell_leads_to_as_many_books_as_it_shows(reader, query, oldest):
    add("Dune", "sf", "sand", added="2024-03-09")
    add("Ubik", "sf", "odd, very", added="2024-03-31")
    add("Emma", added=oldest)
    tags.nest_tag(None, "sf", "fiction")
    page = reader.get("/insights/", {"q": query}).text
    shown = [
        *re.findall(r'href="(/\?q=[^"]*)" title="[^"]*: (\d+) books?"', page),
        *re.findall(r'class="bar" href="(/\?q=[^"]*)">\s*<span>[^<]*</span> <span class="count">(\d+)', page),
        *re.findall(r'href="(/\?q=[^"]*)">(\d+) \(', page),
    ]
    assert len(shown) >= 14
    for address, books in shown:
        assert re.search(rf"<h1[^>]*>{books} books?<", reader.get(unescape(address)).text), address
    assert sum(int(books) for address, books in shown if "added" in address) == (2 if query else 3)


def test_edits_are_counted_by_day_and_account_for_accounts_only(editor, client, settings):
    edit_book(editor.account, add("Dune"), {}, add=["sand"])
    page = editor.get("/insights/")
    assert editor.get(link(page, ": 2 edits")).text.count('class="summary"') == 2
    assert editor.get(link(page, r'"bar"[\s\S]*>editor<')).text.count('class="summary"') == 1
    assert ("Added “sand” to “Dune”" in page.text, "Page views" in page.text) == (True, False)
    settings.PUBLIC_READING = True
    assert "editor" not in client.get("/insights/").text


def test_views_readers_and_cache_hits_are_counted_and_expire(owner, reader, redis):
    for browser in (reader, reader, reader, owner):
        browser.get("/tags/")
    reader.get("/tags/", headers={"X-Requested-With": "fetch"})
    reader.get("/tags/complete/?q=a")
    assert usage.usage(timezone.localdate(), 1) == (2, 2, 0, 2)
    assert "answered 50% of" in owner.get("/insights/").text
    assert [0 < redis.ttl(key) <= 90 * 86400 for key in redis.keys("booktags:usage:*")] == [True, True]


def test_a_reader_counts_once_in_a_week():
    monday = date(2024, 3, 4)
    for day, account in [(0, 1), (0, 1), (3, 1), (6, 2), (6, None), (7, 3)]:
        usage.count_view(monday + timedelta(day), None, account)
    assert (usage.usage(monday, 7).views, usage.usage(monday, 7).readers) == (5, 2)
