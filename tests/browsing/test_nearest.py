"""What a search that finds nothing, or little, shows beside its own answer."""

import re
from html import unescape

import pytest

from library.browsing import spelling
from library.importing.files.records import Raw
from tests.support.catalogue import add, add_many, all_books, link, listed_titles, titles


@pytest.fixture
def library(catalogue):
    return add_many(
        [
            Raw(title="Norwegian Wood", authors=["Haruki Murakami"], tags=["japan"]),
            Raw(title="The Idiot", authors=["Fyodor Dostoyevsky"]),
            Raw(title="Бесы", authors=["Фёдор Достоевский"]),
            Raw(title="Solaris", authors=["Stanisław Lem"], tags=["science fiction"], notes="Bought in Kraków"),
            Raw(title="Mort", authors=["Terry Pratchett"], series="Discworld"),
            Raw(title="Moby-Dick", authors=["Herman Melville"], description="A whale, admired by Dostoevsky."),
            Raw(title="While Paris Slept", notes="Kraków again", description="Kept in a lighthouse."),
            Raw(title="The Waves", authors=["Virginia Woolf"], notes="Read by a lighthouse."),
            Raw(title="Catalogue 9780441172718"),
        ]
    )


def above_the_books(page):
    part = re.search(r'id="before-books".*?>(.*?)class="books', page.text, re.DOTALL)[1]
    return " ".join(unescape(re.sub("<[^>]*>?", "", part)).split())


@pytest.mark.parametrize(
    ("typed", "shown", "expected"),
    [
        ("murakam", "murakam*", ["Norwegian Wood"]),
        ("tag:japan haru murak", "tag:japan haru* murak*", ["Norwegian Wood"]),
        ("dostoevsky", "dostoyevsky", ["The Idiot"]),
        ("dostoevski", "dostoyevsky", ["The Idiot"]),
        ("достаевский", "достоевскии", ["Бесы"]),
        ("nrowegian wod*", None, []),
        ("nrowegian wuod", "norwegian wood", ["Norwegian Wood"]),
        ("norwegian woolf", None, []),
        ('author:"terry pratchet"', 'author:"terry pratchet*"', ["Mort"]),
        ('author:"terri pratchett"', 'author:"terry pratchett"', ["Mort"]),
        ("science fiction", 'tag:"science fiction"', ["Solaris"]),
        ("tag:japn", "tag:japan", ["Norwegian Wood"]),
        ("wood tag:japan tag:read", None, []),
        ("whale", "description:whale", ["Moby-Dick"]),
        ("lighthouse", "description:lighthouse OR notes:lighthouse", ["The Waves", "While Paris Slept"]),
        ("lem krakow", "lem notes:krakow", ["Solaris"]),
        ("discworld", "series:discworld", ["Mort"]),
        ("autor:melville", "author:melville", ["Moby-Dick"]),
        ("autor:melvil", "author:melvil*", ["Moby-Dick"]),
        ("murakam -tag:japan", None, []),
        ("9780441172719", None, []),
        ("zzzzzz", None, []),
    ],
)
def test_the_nearest_books_are_listed_under_the_search_that_gives_them(reader, library, typed, shown, expected):
    page = reader.get("/", {"q": typed})
    assert ">0 books<" in page.text
    assert listed_titles(page) == expected
    assert ("These are the nearest" in page.text) == bool(shown)
    if shown:
        assert f": {shown} ({len(expected)} book" in above_the_books(page).partition("Or try")[0]
        assert titles(shown) == expected


@pytest.mark.parametrize(
    ("title", "typed", "shown"),
    [
        ("Spiderman", "spider man", "spiderman"),
        ("Spiderman Returns", "the spider man returns", "the spiderman returns"),
        ("Spiderman Returns", 'title:"spider man returns"', 'title:"spiderman returns"'),
        ("Spider Man", "spiderman", '"spider man"'),
        ("Fahrenheit 451", "title:fahrenheit451", 'title:"fahrenheit 451"'),
        ("Lavinia", "ursula leguin", 'ursula "le guin"'),
        ("Lavinia", 'author:"ursula leguin"', 'author:"ursula le guin"'),
        ("Lavinia", "scifi", '"sci fi"'),
    ],
)
def test_a_space_too_many_or_too_few_is_mended(reader, catalogue, title, typed, shown):
    add(f"The {title}", "sci fi", authors=["Ursula K. Le Guin"])
    add("Spider Mania")
    page = reader.get("/", {"q": typed})
    assert listed_titles(page) == titles(shown) == [f"The {title}"]
    assert f": {shown} (1 book" in above_the_books(page).partition("Or try")[0]


def test_a_word_that_names_a_tag_without_its_accents_is_left_alone(reader, catalogue):
    add("Lavinia", "café")
    assert listed_titles(reader.get("/", {"q": "cafe lavin"})) == ["Lavinia"]


def test_a_search_of_many_words_is_not_loosened_even_if_it_excludes_them(reader, library):
    assert listed_titles(reader.get("/", {"q": "murakam -b* -c*"})) == ["Norwegian Wood"]
    assert listed_titles(reader.get("/", {"q": "murakam -b* -c* -d* -e* -f* -g* -i* -j*"})) == []


def test_a_korean_word_is_not_tried_with_every_syllable(reader, catalogue, monkeypatch):
    add("채식주의자")
    tried, ask = [], spelling.sample_books_with_any
    monkeypatch.setattr(
        spelling, "sample_books_with_any", lambda words, *rest: tried.extend(words) or ask(words, *rest)
    )
    assert listed_titles(reader.get("/", {"q": "채주식의자"})) == ["채식주의자"]
    assert len(tried) < 20


def test_other_near_searches_are_offered(reader, library):
    page = reader.get("/", {"q": "dostoevsky"})
    assert listed_titles(reader.get(link(page, ">description:dostoevsky<"))) == ["Moby-Dick"]


def test_a_slip_that_makes_another_books_word_is_mended_too(reader, library):
    add("Good Omens")
    assert listed_titles(reader.get("/", {"q": "norwegian good"})) == ["Norwegian Wood"]
    assert listed_titles(reader.get("/", {"q": "norwegan good"})) == ["Norwegian Wood"]


def test_a_short_word_is_respelled_only_as_a_last_resort(reader, library):
    assert "Or try" not in above_the_books(reader.get("/", {"q": "whale"}))
    assert listed_titles(reader.get("/", {"q": "whule"})) == ["While Paris Slept"]


def test_a_rare_spelling_is_offered_the_usual_one(reader, catalogue):
    add_many(Raw(title=f"Novel {number}", authors=["Fyodor Dostoyevsky"]) for number in range(4))
    add("Dostoevsky")
    page = reader.get("/", {"q": "dostoevsky"})
    assert listed_titles(page) == ["Dostoevsky"]
    assert above_the_books(page) == "Did you mean dostoyevsky? It finds 4 books."
    assert above_the_books(reader.get("/", {"q": "dostoyevsky"})) == ""


def test_nothing_acts_on_the_nearest_books(editor, library):
    page = editor.get("/", {"q": "murakam"})
    assert listed_titles(page) == ["Norwegian Wood"]
    assert "/random/?q=" not in page.text
    assert "No book matches" in editor.get(link(page, "Edit all 0")).text
    assert "Nothing to pick from" in editor.get("/random/", {"q": "murakam"}).text
    assert all_books("murakam") == []


def test_words_that_only_start_the_same_are_offered(reader, catalogue):
    add("Neuro", "old")
    add("Neuromancer", "old")
    add("Neurology")
    page = reader.get("/", {"q": "tag:old neuro"})
    assert listed_titles(page) == ["Neuro"]
    assert above_the_books(page) == "More words start the same: neuromancer. tag:old neuro* finds 2 books."
    assert listed_titles(reader.get(link(page, ">neuromancer<"))) == ["Neuromancer"]
    assert above_the_books(reader.get("/", {"q": "neuromancer"})) == ""


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("autor:x", "Did you mean author:x?"),
        ('writer:"stanisław lem"', 'Did you mean author:"stanisław lem"?'),
        ('autor:="Herman Melville" yaer:1851', 'Did you mean author:="Herman Melville" year:1851?'),
        ("mort -genre:japan", "Did you mean mort -tag:japan?"),
        ("desc:whale", "Did you mean description:whale?"),
        ("colour:red", "The fields are tag, title, author"),
    ],
)
def test_a_mistyped_field_gets_a_hint(reader, library, typed, hint):
    assert hint in above_the_books(reader.get("/", {"q": typed}))


@pytest.mark.parametrize(
    "typed", ["genre:fantasy", "Re:Zero", "Re:Zero nothing", "Autor: a life", '"autor:x y"', "10:04"]
)
def test_text_with_a_colon_gets_no_hint(reader, catalogue, typed):
    add("Re:Zero", "genre:fantasy")
    assert "no field" not in reader.get("/", {"q": typed}).text
