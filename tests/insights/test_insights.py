import re
from datetime import date, timedelta
from html import unescape
from urllib.parse import parse_qs

import pytest
from django.utils import timezone

from library.index import usage
from library.journal.readers import acting_as
from library.operations import tags
from library.operations.books import edit_book
from tests.support.catalogue import add, all_books, link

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


def reading_bars(browser, query=""):
    """Each chart of "Your reading" by its heading, as (text, address) for each bar."""
    part = browser.get("/insights/", {"q": query}).text.partition("Your reading")[2].partition("The catalogue")[0]
    return {
        heading: [
            (" ".join(unescape(title or re.sub("<[^>]*>", "", inside)).split()), unescape(address))
            for address, title, inside in re.findall(r'(?s)href="([^"]*)"(?: title="([^"]*)")?>(.*?)</a>', chart)
        ]
        for heading, chart in re.findall(r"(?s)<h3>(.*?)</h3>(.*?)</section>", part)
    }


@pytest.fixture
def read_books(reader, editor):
    books = [
        ("Dune", ["Frank Herbert"], 400, 4.75, ["1990-01-01", "1995-01-01", "2023-01-01", "2023-12-31"], ["sf"]),
        ("Messiah", ["FRANK HERBERT", "Frank Herbert"], 200, 4, ["2023-05-01", "2024-01-01"], ["sf", "sand"]),
        ("Ubik", ["Herbert Frank", 'P. "K." Dick'], None, 5, ["2024-02-02"], ["sf", "odd"]),
        ("Emma", ["Jane Austen"], 300, 0.25, [], ["odd"]),
        ("Odd", ["?"], 100, 3.99, [], ["odd", "sf"]),
    ]
    for title, authors, pages, rating, days, names in books:
        book = add(title, *names, authors=authors, pages=pages)
        edit_book(reader.account, book, {"rating": rating, "read": days}, add=["read"])
    unread = add("Unread", "sf", authors=["Frank Herbert"], pages=50)
    edit_book(editor.account, unread, {"rating": 1, "read": ["2023-01-01"]}, add=["read"])
    tags.nest_tag(None, "sf", "fiction")


@pytest.mark.parametrize("query", ["", "tag:sf -ubik", "dune OR odd", "read:2023 rating:4.5.."])
def test_every_bar_of_your_reading_leads_to_the_books_that_it_counts(read_books, reader, query):
    charts = reading_bars(reader, query)
    assert sum(map(len, charts.values())) >= 30
    for heading, bars in charts.items():
        for shown, address in bars:
            count = re.search(r"(\d+)(?: books?\b.*)?$", shown.partition(": ")[0] if "Pages" in heading else shown)[1]
            assert re.search(rf"<h1[^>]*>{count} books?<", reader.get(address).text), (shown, address)
            with acting_as(reader.account.reader):
                books = all_books(parse_qs(address[2:])["q"][0])
            if "Pages" in heading:
                assert f": {sum(book['pages'] or 0 for book in books)} page" in shown
            if "Tags" in heading:
                assert float(shown[-4:]) == pytest.approx(sum(b["rating"] for b in books) / len(books), abs=0.0051)


def test_your_reading_is_yours_alone(read_books, reader, owner, client, settings):
    shown = {heading: [text for text, _ in bars] for heading, bars in reading_bars(reader).items()}
    assert [text for text in shown["Pages read"] if " 0 books" not in text] == [
        "2013 and before, 1 book: 400 pages",
        "2023, 2 books: 600 pages",
        "2024, 2 books: 200 pages",
    ]
    assert shown["Your ratings"] == ["5 stars 1", "4 stars 2", "3 stars 1", "2 stars 0", "1 star 0", "Under 1 star 1"]
    assert shown["Authors you read most"][:2] == ["Frank Herbert 2", "? 1"]
    assert [text.split()[0] for text in shown["Tags you rate highest"]][2:] == ["odd"]
    assert reading_bars(owner) == {}
    settings.PUBLIC_READING = True
    assert "Your reading" not in client.get("/insights/").text


def test_pages_read_are_charted_only_once_a_finished_book_has_some(owner):
    add("Emma", read=["2024-01-01"])
    assert "Pages read" not in owner.get("/insights/").text
    add("Ubik", read=["2024-01-02"], pages=200)
    assert "Pages read" in owner.get("/insights/").text


def test_the_oldest_years_together_do_not_flatten_the_others(owner):
    for year in (1990, 1991, 1992, 1993, 2023, 2024, 2024):
        add(f"Of {year}", read=[f"{year}-01-01"])
    chart = owner.get("/insights/").text.partition("Authors you read most")[0]
    assert re.findall(r'<rect [^>]*height="([^0][^"]*)"', chart) == ["100%", "50%", "100%"]


@pytest.mark.parametrize(
    ("real", "strays", "expected"),
    [
        ("2024-01", ["2991-01"], ["January 2024", "March 2024", "January 2991 and after"]),
        ("2024-01", ["0001-01"], ["March 2023 and before", "January 2024", "March 2024"]),
        ("2020-01", ["0001-01", "2991-01", "9999-12"], ["2013 and before", "2020", "2024", "2991 and after"]),
    ],
)
def test_stray_dates_get_bars_of_their_own_and_leave_the_others_theirs(reader, real, strays, expected):
    for number, month in enumerate([real, "2024-03", "2024-03", *strays]):
        add(f"Book {number}", added=f"{month}-01")
    bars = re.findall(r'href="([^"]*added[^"]*)" title="([^"]*): ([1-9]) book', reader.get("/insights/").text)
    assert [label for _, label, _ in bars] == expected
    assert sum(int(books) for *_, books in bars) == 3 + len(strays)
    for address, _, books in bars:
        assert re.search(rf"<h1[^>]*>{books} books?<", reader.get(unescape(address)).text), address


def test_edits_are_counted_by_day_and_account_away_from_insights(editor, owner):
    edit_book(editor.account, add("Dune"), {}, add=["sand"])
    page = owner.get("/activity/")
    assert editor.get(link(page, ": 2 edits")).text.count('class="summary"') == 2
    assert editor.get(link(page, r'"bar"[\s\S]*>editor<')).text.count('class="summary"') == 1
    assert ("Added “sand” to “Dune”" in page.text, "Page views" in page.text) == (True, True)
    assert not re.search("editor|Edits|Page views", owner.get("/insights/").text)


def test_views_readers_and_cache_hits_are_counted_and_expire(owner, reader, redis):
    for browser in (reader, reader, reader, owner):
        browser.get("/tags/")
    reader.get("/tags/", headers={"X-Requested-With": "fetch"})
    reader.get("/tags/complete/?q=a")
    assert usage.usage(timezone.localdate(), 1) == (2, 2, 0, 2)
    assert "answered 50% of" in owner.get("/activity/").text
    assert [0 < redis.ttl(key) <= 90 * 86400 for key in redis.keys("booktags:usage:*")] == [True, True]


def test_a_reader_counts_once_in_a_week():
    monday = date(2024, 3, 4)
    for day, account in [(0, 1), (0, 1), (3, 1), (6, 2), (6, None), (7, 3)]:
        usage.count_view(monday + timedelta(day), None, account)
    assert (usage.usage(monday, 7).views, usage.usage(monday, 7).readers) == (5, 2)
