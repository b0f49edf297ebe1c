from collections import Counter
from datetime import date

import pytest

from library.browsing.comparing import compare
from library.journal.reads import read
from library.operations.books import edit_book
from library.query.parser import QueryError, parse
from library.search.results import random_book
from library.search.tag_lists import complete_tag
from tests.support.catalogue import add, add_numbered, found, titles

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.mark.parametrize(
    "title",
    [
        "Dune: Messiah",
        "Of Mice and Men",
        "Pride & Prejudice",
        "Frankenstein; Or, The Modern Prometheus",
        "Poems -- Volume 1 (of 2)",
        'The 12" Record',
        "What it is: a memoir",
        "TO BE OR NOT",
        "Series: A History",
        "Read:Write",
        "@War: The Rise of the Military-Internet Complex",
        "三体",
        "कामायनी",
        "?",
    ],
)
def test_a_pasted_title_finds_its_book(title):
    add(title)
    add("Something else")
    assert titles(title) == [title]


@pytest.mark.parametrize("typed", ["9780441172719", "978-0-441-17271-9", "0441172717"])
def test_a_pasted_isbn_finds_its_book(typed):
    add("Dune", isbn="9780441172719")
    add("Without an ISBN")
    assert (titles(typed), titles("9780441172710")) == (["Dune"], [])


def test_a_malformed_query_is_not_excused_by_a_similar_title():
    add("Dune")
    with pytest.raises(QueryError):
        titles("(dune")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("MISERABLES", ["Les Misérables"]),
        ("bronte", ["Jane Eyre"]),
        ('"left hand"', ["The Left Hand of Darkness"]),
        ('"hand left"', []),
        ('author:"victor hugo"', ["Les Misérables"]),
        ("title:hugo", []),
        ("gothic", ["Jane Eyre"]),
        ("🚀 darkness", ["The Left Hand of Darkness"]),
        ("🚀 eyre", []),
        ("&", []),
        ("year:1850..", ["The Left Hand of Darkness", "Les Misérables"]),
        ("rating:4..", ["Jane Eyre"]),
        ("-rating:4..", ["The Left Hand of Darkness", "Les Misérables"]),
        ("isbn:0441478123", ["The Left Hand of Darkness"]),
        ("is:untagged", ["Les Misérables"]),
    ],
)
def test_words_and_fields_find_books(query, expected):
    add("Les Misérables", authors=["Hugo, Victor"], year=1862, rating=3.75)
    add("Jane Eyre", "Gothic", authors=["Charlotte Brontë"], year=1847, rating=4)
    add("The Left Hand of Darkness", "🚀", year=1969, isbn="9780441478125")
    assert titles(query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("series:discworld", ["Mort", "Science"]),
        ('series:="DISCWORLD"', ["Mort"]),
        ('series:="Disc"', []),
        ("publisher:gollancz language:english pages:..300", ["Mort"]),
        ('publisher:="Ebury & Co."', ["Science"]),
        ('publisher:="Ebury Co"', []),
        ("subject:death description:apprentice notes:signed", ["Mort"]),
        ('author:"henry james"', ["Science", "Screw"]),
        ('author:="Henry James"', ["Screw"]),
        ('author:="Henry James" OR author:="James, Henry"', ["Science", "Screw"]),
        ('author:="???"', ["Screw"]),
        ('series:="★"', ["Screw"]),
        ("gollancz", []),
    ],
)
def test_each_field_is_searched_by_its_words_or_exactly(query, expected):
    long_texts = {"description": "An apprentice.", "notes": "Signed", "subjects": ["Death -- Fiction"]}
    edition = {"publisher": "Gollancz", "language": "English", "pages": 272}
    add("Mort", authors=["Henry Ford", "James Joyce"], series="Discworld", **edition, **long_texts)
    add("Science", authors=["James, Henry"], series="Science of Discworld", publisher="Ebury & Co.", pages=400)
    add("Screw", authors=["???", "HENRY JAMES"], series="★")
    assert titles(query) == expected


def test_an_edited_title_is_found_by_its_new_words_only():
    edit_book(None, add("Dune"), {"title": "Emma"})
    assert (titles("dune"), titles("emma")) == ([], ["Emma"])


def test_titles_sort_as_a_reader_expects():
    ordered = ["apple", "Éclair", "Emma", "“Fog”", "Ørsted", "Part 2", "Part 10", "Zoo"]
    for title in reversed(ordered):
        add(title)
    assert titles() == ordered
    assert titles(sort="-title") == ordered[::-1]


@pytest.mark.parametrize("field", ["author", "year", "rating", "added"])
def test_books_without_the_value_come_last_either_way(field):
    add("None", added=None)
    add("High", authors=["Ann Zed Jr."], year=2000, rating=4.5, added=date(2024, 1, 1))
    add("Low", authors=["Zoë Åberg"], year=-700, rating=4.25, added=date(2023, 12, 31))
    assert titles(sort=field) == ["Low", "High", "None"]
    assert titles(sort=f"-{field}") == ["High", "Low", "None"]


def test_tags_that_a_slug_would_confuse_stay_distinct():
    awkward = [
        "C",
        "C#",
        "C++",
        "hiv/aids",
        "..",
        "children's",
        "Landau, Luckman, and Lake",
        "🇬🇧",
        "%s",
        "a*",
    ]
    for tag in awkward:
        add(f"On {tag}", tag)
    assert {facet.tag: facet.books for facet in found().facets} == dict.fromkeys(awkward, 1)


def test_a_tag_is_shown_as_first_spelled(redis):
    add("One", "Siècle  d'Or")
    add("Two", " SIE\u0300CLE D'OR")
    assert found().facets == [("Siècle d'Or", 2)]
    assert redis.smembers("tag:siècle d'or") == {b"1", b"2"}
    assert redis.smembers("book:2:tags") == {"siècle d'or".encode()}


def test_completion_matches_any_part_and_puts_the_exact_tag_first():
    add("One", "art", "Modern Art", "Martí")
    add("Two", "Modern Art", "war")
    assert [tag for tag, _ in read(lambda s: complete_tag(s, "ART"))] == ["art", "Modern Art", "Martí"]
    assert read(lambda s: complete_tag(s, "rti")) == [("Martí", 1)]


def test_a_tag_search_pages_across_redis_calls(monkeypatch):
    monkeypatch.setattr("library.index.snapshot.LABELS_PER_CALL", 7)
    add("One", *(f"{kind} {number:02}" for kind in ("odd", "even") for number in range(20)))
    count, page = read(lambda s: s.list_tags("name", "1", 9, 4))
    assert (count, [tag for tag, _ in page]) == (22, ["even 18", "even 19", "odd 01", "odd 10"])


def test_comparing_gives_shared_tags_and_a_grid():
    books = [add("One", "a", "B"), add("Two", "b", "c")]
    comparison = read(lambda snapshot: compare(snapshot, books))
    assert comparison.shared == ["B"]
    assert comparison.grid == [("B", [True, True]), ("a", [True, False]), ("c", [False, True])]


@pytest.mark.parametrize("query", ["tag:few", "tag:few book"])
def test_random_picks_are_uniform_and_skip_the_last_one(query):
    add_numbered(20, lambda number: ["few"] if number <= 5 else [])
    picks = read(lambda snapshot: Counter(random_book(snapshot, parse(query), avoid=3) for _ in range(1200)))
    assert picks.keys() == {1, 2, 4, 5}
    assert all(200 < count < 400 for count in picks.values())  # over six standard deviations either side
