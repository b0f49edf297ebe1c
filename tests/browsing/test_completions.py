"""Completions in the search box."""

import pytest

from library.browsing import completions
from library.importing.files.records import Raw
from tests.support.catalogue import add, add_many, add_numbered, titles


@pytest.fixture
def offered(reader):
    def ask(name, field=""):
        endings = [] if field else [name, *name.split()[-1:]]
        return reader.get("/offers/", {"q": endings, "name": name, "field": field}).json()["offers"]

    return ask


@pytest.fixture
def library(catalogue):
    add_many(
        [
            Raw(title="The Dispossessed", authors=["Ursula K. Le Guin"], tags=["dissent"]),
            Raw(title="Mort", authors=["Terry Pratchett"], series="Discworld"),
            Raw(title="Sybil", authors=["Disraeli, Benjamin", "Ann Other"], tags=["paradise"]),
            Raw(title="Ender's Game", authors=["Orson Scott Card"]),
        ]
    )


def names(found):
    return [(each["group"], each.get("tag") or each["name"]) for each in found]


def test_each_kind_is_offered_and_leads_to_its_books(reader, offered, library):
    dissent, author, series, book, _ = found = offered("dis")
    assert names(found) == [
        ("Tags", "dissent"),
        ("Authors", "Disraeli, Benjamin"),
        ("Series", "Discworld"),
        ("Books", "The Dispossessed"),
        ("Books", "Sybil"),
    ]
    assert dissent["count"] == len(titles(dissent["query"])) == 1
    assert (author["query"], titles(author["query"])) == ('author:="Disraeli, Benjamin"', ["Sybil"])
    assert (series["query"], titles(series["query"])) == ('series:="Discworld"', ["Mort"])
    assert "Le Guin" in reader.get(book["address"]).text


@pytest.mark.parametrize(
    ("name", "field", "first"),
    [
        ("benjamin disr", "", ("Authors", "Disraeli, Benjamin")),
        ("ursula le g", "", ("Authors", "Ursula K. Le Guin")),
        ("guin disp", "", ("Books", "The Dispossessed")),
        ("the dis", "", ("Books", "The Dispossessed")),
        ("enders ga", "", ("Books", "Ender's Game")),
        ("dis", "series", ("Series", "Discworld")),
    ],
)
def test_the_best_offer_comes_first(offered, library, name, field, first):
    assert names(offered(name, field))[0] == first


@pytest.mark.parametrize("name", ["", " ", "*", '"', "a\0b", "? !", "zzz ?", "x" * 5000, "benjamin other"])
def test_odd_text_offers_no_name(offered, library, name):
    assert [each for each in offered(name) if each["group"] in ("Authors", "Series")] == []


def test_a_large_library_offers_titles_and_surnames_from_their_first_letter(offered, library, monkeypatch):
    monkeypatch.setattr(completions, "as_prefix", lambda snapshot, term: None)
    add("The Dispossessed", authors=["Ursula K. Le Guin"])
    assert names(offered("the d", "title")) == names(offered("d", "title")) == [("Books", "The Dispossessed")]
    assert names(offered("p", "author")) == [("Authors", "Terry Pratchett")]


@pytest.mark.parametrize("name", ["the hob", "The Hob", "tolkien hob", "the hobbit tolk"])
def test_a_title_is_offered_though_many_others_have_its_first_word(offered, monkeypatch, name):
    monkeypatch.setattr(completions, "BOOKS_PER_LOOKUP", 3)
    add_many(Raw(title=f"The Tale {number}", authors=["J.R.R. Tolkien"]) for number in range(12))
    add("The Hobbit", authors=["J.R.R. Tolkien"])
    assert ("Books", "The Hobbit") in names(offered(name))


def test_a_word_repeated_many_times_is_not_looked_up(offered, library):
    assert names(offered("the the", "title")) == [("Books", "The Dispossessed")]
    assert offered("the " * 50, "title") == []


def test_only_a_sample_is_read_and_a_whole_title_is_in_it(offered, monkeypatch):
    add_numbered(300)
    add("Book")
    read, candidates = [], completions._candidates
    monkeypatch.setattr(completions, "_candidates", lambda ids: read.append(len(ids)) or candidates(ids))
    assert names(offered("book"))[0] == ("Books", "Book")
    assert read[0] <= 2 * completions.BOOKS_PER_LOOKUP


def test_a_tag_that_starts_with_the_text_comes_before_one_that_only_contains_it(catalogue, offered):
    add("One", "pharmacology", "old harbours")
    add("Two", "pharmacology")
    assert [offer["tag"] for offer in offered("har")] == ["old harbours", "pharmacology"]


def test_names_that_start_with_the_text_come_first(catalogue, offered):
    add("Harvest", authors=["Harper Lee"])
    add_many(Raw(title=f"Tale {number}", authors=["Thomas Hardy"], tags=["old harbours"]) for number in range(2))
    assert names(offered("har"))[:3] == [("Authors", "Harper Lee"), ("Authors", "Thomas Hardy"), ("Books", "Harvest")]


def test_a_rare_tag_that_starts_with_the_text_comes_before_many_that_have_it(catalogue, offered):
    common = [f"modern art {number}" for number in range(12)]
    add("One", "artists", *common)
    add("Two", *common)
    assert offered("art")[0]["tag"] == "artists"


def test_a_tag_with_the_text_inside_a_word_is_offered_only_where_no_name_fits(library, offered):
    assert ("Tags", "paradise") not in names(offered("dis"))
    assert names(offered("rad")) == [("Tags", "paradise")]


def test_a_status_is_offered_by_its_label(library, offered):
    assert [(each["name"], each["query"]) for each in offered("curr")] == [("Status: Reading", "tag:currently-reading")]
