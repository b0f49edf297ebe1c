"""The sidebar's links and counts, and the sort that they keep."""

import random
import re
from collections import Counter
from html import unescape

import pytest

from library.importing.files.records import Raw
from library.journal.reads import read
from library.models import Book, Change
from library.operations.books import delete_books, edit_book
from library.operations.readings import set_status
from library.operations.undo import undo
from library.query.tree import Exactly
from library.search import facets, field_facets
from tests.support.catalogue import add, add_many, add_numbered, found, link, listed_titles

AUTHORS = ["Ann Lee", "ANN LEE", "Lee Ann", "Ann", "Émile", "Emile", "Strauß", "STRAUSS", 'A "B" \\ <C>', "?", "李白"]
SERIES = ["", "", "Earthsea", "earthsea", "Earthsea II", "…", "OR"]
LANGUAGES = ["", "English", "english", "English, French", "French"]


def offered(response):
    """Each link of the sidebar that has a count, by its label."""
    rows = re.findall(
        r'class="include"[^>]* href="([^"]*)"><span>(.*?)</span> <span class="count">(\d+)', response.text
    )
    return {unescape(label): (int(count), unescape(url)) for url, label, count in rows}


def counts(response):
    return {label: count for label, (count, _) in offered(response).items()}


def click(browser, response, label):
    return browser.get(offered(response)[label][1])


def hidden(response, form):
    inside = re.search(rf"<form [^>]*{form}.*?</form>", response.text, re.DOTALL)[0]
    return {name: unescape(value) for name, value in re.findall(r'"hidden" name="(\w+)" value="([^"]*)"', inside)}


def some_values(chance):
    return {
        "authors": chance.sample(AUTHORS, chance.randrange(4)),
        "series": chance.choice(SERIES),
        "language": chance.choice(LANGUAGES),
    }


def top_values(query, limit):
    books = found(query).matches
    return read(lambda snapshot: field_facets.top_values(snapshot, books, limit))


@pytest.mark.parametrize("seed", range(3))
def test_values_are_counted_as_queries_find_them_through_edits_deletes_and_undo(owner, seed, monkeypatch):
    monkeypatch.setattr(field_facets, "ROWS_PER_FETCH", 7)
    chance = random.Random(seed)
    add_many(Raw(title=f"Book {n}", tags=chance.sample("abc", 1), **some_values(chance)) for n in range(25))
    for step in range(20):
        query = chance.choice(["", "tag:a", "-tag:b", "author:ann"])
        for field, values in zip(("author", "series", "language"), (AUTHORS, SERIES, LANGUAGES), strict=True):
            by_query = {each.casefold(): found(f"{query} {Exactly(field, each)}").count for each in values if each}
            counted = top_values(query, 99)[field]
            assert sorted((value.casefold(), books) for value, books in counted) == sorted(
                (value, books) for value, books in by_query.items() if books
            )
            assert [books for _, books in top_values(query, 2)[field]] == [books for _, books in counted[:2]]
        books = list(Book.objects.order_by("id").values_list("id", flat=True))
        chance.choice(
            [
                lambda books, title: add(title, "a", **some_values(chance)),
                lambda books, title: edit_book(None, chance.choice(books), {"title": title, **some_values(chance)}),
                lambda books, title: delete_books(None, chance.sample(books, 2)),
            ]
        )(books, f"Step {step}")
        if chance.random() < 0.4:
            top_values("", 1)
            undo(owner.account, Change.objects.latest("id").id)


def test_an_edit_reads_only_its_own_row_again(catalogue, monkeypatch):
    books = [add(title, authors=["Ann"]) for title in ("One", "Two", "Three")]
    assert top_values("", 5)["author"] == [("Ann", 3)]
    pairs, read_again = field_facets._pairs, set()
    monkeypatch.setattr(field_facets, "_pairs", lambda *given: read_again.update(given[1].tolist()) or pairs(*given))
    edit_book(None, books[1], {"authors": ["Bob", "Ann"]})
    assert (top_values("", 5)["author"], read_again) == ([("Ann", 3), ("Bob", 1)], {books[1]})


@pytest.mark.parametrize(
    "query",
    [
        "",
        "tag:a",
        "tag:read",
        "tag:a OR tag:b",
        "(tag:a OR tag:b) tag:READ -tag:c",
        "(tag:a OR tag:b) tag:c",
        "tag:read OR tag:a",
        'author:="ann lee" -series:=Earthsea',
        "?",
        "? tag:read",
    ],
)
def test_every_count_is_the_number_of_books_behind_its_link(reader, query):
    chance = random.Random(1)
    add_many(Raw(title=f"Book {n}", tags=chance.sample("abcde", 2), **some_values(chance)) for n in range(30))
    add("?", "a", authors=["Ann"])
    for book in range(10, 32):
        set_status(reader.account, book, chance.choice(["read", "to-read", "paused"]))
    links = offered(reader.get("/", {"q": query}))
    assert len(links) >= 3
    assert {label: reader.get(url).context["count"] for label, (_, url) in links.items()} == {
        label: count for label, (count, _) in links.items()
    }


def test_values_and_a_status_are_chosen_swapped_and_dropped(reader):
    add("Good Omens", "funny", authors=["Terry Pratchett", "Neil Gaiman"], language="English")
    add("Mort", "funny", authors=["Terry Pratchett"], series="Discworld", language="German")
    add("Emma", authors=["Jane Austen"], language="English")
    for book, status in ((1, "read"), (2, "paused"), (3, "read")):
        set_status(reader.account, book, status)
    page = click(reader, reader.get("/"), "Terry Pratchett")
    once = ["Read", "Paused", "Neil Gaiman", "Discworld", "English", "German"]
    assert counts(page) == {"funny": 2, **dict.fromkeys(once, 1)}
    page = click(reader, click(reader, click(reader, page, "funny"), "Read"), "Paused")
    assert (listed_titles(page), "Any of these" in page.text) == (["Mort"], False)
    assert link(page, "Drop status Paused") == "/?q=author:%3D%22Terry+Pratchett%22+tag:funny"
    assert link(page, "Drop author Terry Pratchett") == "/?q=tag:funny+tag:paused"


def test_any_of_these_survives_a_third_tag(reader):
    for title, *tags in (("A", "a"), ("B", "b", "x"), ("AB", "a", "b"), ("C", "c"), ("AC", "a", "c"), ("D", "d")):
        add(title, *tags)
    page = reader.get(link(reader.get("/?q=tag:a tag:b"), "Any of these"))
    assert counts(page) == {"c": 5, "d": 5, "without c": 3, "without x": 3}
    page = click(reader, page, "c")
    assert listed_titles(page) == ["A", "AB", "AC", "B", "C"]
    assert 'aria-current="true">Any of these' in page.text
    assert counts(reader.get("/?q=tag:a OR tag:b&tags=D")) == {"d": 5}


def test_the_tags_of_a_result_are_searched_beyond_the_most_common(reader):
    common = [f"common {number}" for number in range(25)]
    add("One", *common, "Rare Café")
    add("Two", *common)
    add("Other", "cafeteria")
    page = reader.get("/?q=-other&sort=-year")
    assert "Rare Café" not in counts(page)
    page = reader.get("/", hidden(page, "data-tag-finder") | {"tags": " CAFE"})
    assert offered(page) == {"Rare Café": (1, "/?q=-other+tag:%22Rare+Caf%C3%A9%22&sort=-year")}
    for odd in ("zzz", "\x00z", "%[", "z" * 60_000):
        assert "No other tag of these books contains" in reader.get("/", {"tags": odd}).text


@pytest.mark.parametrize("cost_per_call", [0.1, 8, 1000])
def test_each_way_of_searching_tags_is_exact(catalogue, monkeypatch, cost_per_call):
    monkeypatch.setattr(facets, "COST_PER_CALL", cost_per_call)
    monkeypatch.setattr(facets, "ITEMS_PER_CALL", 4)
    chance = random.Random(2)
    tags = {n: {f"é{int(chance.expovariate(0.1))}" for _ in range(4)} | {f"half {n % 2}"} for n in range(1, 121)}
    add_numbered(120, lambda number: sorted(tags[number]))
    books = found('tag:"half 1"').matches
    for typed in ("E", "e1", "7", "none"):
        held = (tag for number in range(1, 121, 2) for tag in tags[number])
        expected = Counter(tag for tag in held if typed.lower() in tag.replace("é", "e"))
        best = read(lambda snapshot, typed=typed: facets.top_tags_containing(snapshot, books, typed, 3))
        assert [count for _, count in best] == [count for _, count in expected.most_common(3)]
        assert all(expected[tag] == count for tag, count in best)


def test_a_chosen_sort_survives_a_new_search_and_a_default_one_does_not(reader):
    add("Mort", "funny", series="Discworld")
    assert hidden(reader.get("/?sort=-year"), 'id="search"') == {"sort": "-year"}
    assert hidden(reader.get("/?q=(oops&sort=-year"), 'id="search"') == {"sort": "-year"}
    assert hidden(reader.get("/?q=series:=Discworld"), 'id="search"') == {}
    assert offered(reader.get("/?q=series:=Discworld&sort=title"))["funny"][1].endswith("&sort=title")
