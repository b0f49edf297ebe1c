"""Groups and private tags in the sidebar, the search box, comparing and random picks."""

import random
import re
from html import unescape

import pytest

from library.journal.reads import read
from library.operations.books import edit_book, retag_books
from library.operations.groups import sort_tags
from library.search import facets
from tests.support.catalogue import add, add_numbered, found, link


def sections(response):
    """Each heading among the sidebar's tags, with its rows as label -> (count, address)."""
    parts = re.split(r"<h3[^>]*>(.*?)</h3>", response.text.partition('id="facets"')[2].partition('id="more-facets"')[0])
    return {heading: rows(part) for heading, part in zip(parts[1::2], parts[2::2], strict=True)}


def rows(html):
    listed = re.findall(r'class="include"[^>]* href="([^"]*)"><span>(.*?)</span> <span class="count">(\d+)', html)
    return {re.sub("<.*?>", "", label): (int(count), unescape(url)) for url, label, count in listed}


def counts(response):
    return [(heading, {label: row[0] for label, row in its.items()}) for heading, its in sections(response).items()]


@pytest.fixture
def sorted_books(reader):
    books = [add("One", "fantasy", "attic", "signed"), add("Two", "fantasy", "hall"), add("Three", "attic")]
    sort_tags(None, ["attic", "hall"], "Place")
    retag_books(reader.account, books[1:], ["my:gift ideas"])
    return books


def test_the_sidebar_lists_groups_then_private_tags_then_the_others(reader, editor, sorted_books):
    assert counts(reader.get("/")) == [
        ("Genre", {"fantasy": 2, "No Genre": 1}),
        ("Place", {"attic": 2, "hall": 1}),
        ("Your private tags", {"gift ideas": 2}),
        ("Other tags", {"signed": 1}),
    ]
    assert "gift" not in editor.get("/").text
    assert counts(reader.get("/?tags=i")) == [
        ("Place", {"attic": 2}),
        ("Your private tags", {"gift ideas": 2}),
        ("Other tags", {"signed": 1}),
    ]
    assert counts(reader.get("/?tags=y")) == [("Genre", {"fantasy": 2})]


@pytest.mark.parametrize("seed", range(2))
def test_every_count_is_the_number_of_books_behind_its_link(reader, seed):
    chance = random.Random(seed)
    add_numbered(30, lambda _: chance.sample("abcdefg", 2))
    sort_tags(None, ["a", "b"], "First")
    sort_tags(None, ["c", "d"], "Second one")
    for tag in ("my:a", "my:b c"):
        retag_books(reader.account, chance.sample(range(1, 31), 12), [tag])
    for query in ("", "my:a", "-group:First", "tag:a OR tag:e", "(my:a OR tag:c) -tag:g"):
        offered = rows(reader.get("/", {"q": query}).text)
        assert len(offered) > 3
        for count, address in offered.values():
            assert reader.get(address).context["count"] == count, address


def test_a_long_group_opens_and_closes(reader):
    add("One", *(names := [f"room {number}" for number in range(30)]), "other")
    sort_tags(None, names, "Place")
    assert len(sections(page := reader.get("/"))["Place"]) == 10
    assert len(sections(page := reader.get(link(page, "More: Place")))["Place"]) == 30
    assert link(page, "Fewer: Place") == "/"


def test_a_large_result_lists_ungrouped_tags_without_reading_every_book(catalogue, monkeypatch):
    add_numbered(20, lambda number: ["fantasy", f"tag {number % 3}"])
    monkeypatch.setattr(facets, "LARGE_RESULT", 10)
    books = found("tag:fantasy").matches
    monkeypatch.setattr(facets, "_count_packed", lambda *_: pytest.fail("It read every book."))

    def top():
        return read(lambda snapshot: facets.top_ungrouped_tags(snapshot, books, "", 2))

    assert top() == [("tag 1", 7), ("tag 2", 7)]
    retag_books(None, list(range(1, 10)), ["new"])
    sort_tags(None, ["tag 1"], "Place")
    assert top() == [("new", 9), ("tag 2", 7)]


def test_a_group_term_can_be_dropped_and_a_wrong_one_is_pointed_out(reader, sorted_books):
    assert link(reader.get("/?q=-group:Genre tag:attic"), "Drop not group Genre") == "/?q=tag:attic"
    assert link(reader.get("/?q=-group:plcae"), ">-group:Place<") == "/?q=-group:Place"
    assert "The groups are Form, Genre, Audience, Topic, Place." in reader.get("/?q=group:binding").text


def test_completions_offer_groups_and_only_your_own_private_tags(reader, editor, sorted_books):
    def offers(browser, typed):
        return [(each["query"], each["count"]) for each in browser.get("/offers/", {"q": typed}).json()["offers"]]

    assert offers(reader, "group:") == [("group:Genre", 2), ("group:Place", 3)]
    assert offers(reader, "pla") == [("group:Place", 3)]
    assert offers(reader, "my:") == offers(reader, "gif") == [('my:"gift ideas"', 2)]
    assert offers(editor, "gif") == []
    [own] = reader.get("/tags/complete/?own&q=gift ideas").json()["tags"]
    assert (own["tag"], own["exact"]) == ("my:gift ideas", True)
    assert reader.get("/tags/complete/?own&q=fant").json()["tags"] == []


def test_comparing_picking_and_the_admin_know_only_your_private_tags(reader, editor, sorted_books):
    edit_book(editor.account, 1, {}, ["my:mine"])
    comparison = reader.get("/compare/?book=2&book=3").context["comparison"]
    assert comparison.shared == ["my:gift ideas"]
    assert dict(editor.get("/compare/?book=1&book=2").context["comparison"].grid)["my:mine"] == [True, False]
    assert editor.get("/compare/?book=2&book=3").context["comparison"].shared == []
    assert editor.get("/random/?q=my:mine")["Location"].startswith("/books/1/")
    assert "Nothing to pick" in reader.get("/random/?q=my:mine").text
    listed = editor.get("/admin/library/book/").text
    assert "my:mine (1)" in listed
    assert "gift" not in listed
