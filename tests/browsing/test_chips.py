"""Every part of a search has a chip in plain words, which drops it."""

import re
from html import unescape
from pathlib import Path
from typing import get_args

import pytest

from library.models import Change, Role
from library.operations.books import edit_book
from library.query import refining, tree
from library.query.parser import parse
from tests.support.catalogue import add, import_file

WORDS = {
    "dune": "“dune”",
    '"left ha"*': "“left ha…”",
    'tag:"science fiction"': "science fiction",
    "-tag:war": "not war",
    "tag:Currently-Reading": "status Reading",
    "-tag:did-not-finish": "not status Gave up",
    'my:"gift ideas"': "gift ideas",
    "-group:Genre": "not group Genre",
    'author:"le guin"': "author has “le guin”",
    'series:="Earthsea"': "series Earthsea",
    "isbn:0-441-17271-7": "ISBN 9780441172719",
    "year:1960..1979": "year 1960 to 1979",
    "year:..-1": "year 1 BC or earlier",
    "pages:..300": "pages 300 or less",
    "rating:3.5..": "rating ★ 3.5 or more",
    "added:2024-03..2024-06-05": "date added March 2024 to 5 June 2024",
    "added:0000-02-31..": "date added 31 February 0000 or later",
    "read:2019": "date read 2019",
    "review:gripping": "review has “gripping”",
    "is:untagged": "No tags",
    "-is:untagged": "Has tags",
    "is:unrated": "Not rated",
    "is:guessed": "Has guessed tags",
    "@ann:to-read": "ann’s status To read",
    "-@ann:rating:5": "not ann’s rating ★ 5",
    "@ann:read:..2019": "ann’s date read 2019 or earlier",
    "-@ann:is:unrated": "Rated by ann",
    "change:999": "from a change in the history",
    "tag:read OR tag:paused": "status Read or status Paused",
    "my:a OR -my:b year:1965": "private tag a or (not private tag b and year 1965)",
    "-(tag:a @ann:currently-reading)": "not (a and ann’s status Reading)",
}


@pytest.fixture
def ann(sign_in):
    add("Dune", "sf")
    return sign_in(Role.EDITOR, "ann")


def chips(browser, query):
    """Each chip's words, with the search that it leads to."""
    part = browser.get("/", {"q": query}).text.partition('class="chips chosen"')[2].partition("</ul>")[0]
    found = re.findall(r'(?s)<a href="([^"]*)"[^>]*>(.*?)<span aria-hidden', part)
    return {unescape(re.sub("<.*?>", "", words)).strip(): unescape(address) for address, words in found}


def test_every_kind_of_term_has_its_words(ann):
    assert {type(term) for query in WORDS for term in tree.terms(parse(query))} == set(get_args(tree.Term))
    assert {query: chips(ann, query) for query in WORDS} == {query: {words: "/"} for query, words in WORDS.items()}


def test_every_example_of_the_manual_has_chips_without_syntax(ann):
    rows = [line.split("|") for line in (Path(__file__).parents[2] / "docs/queries.md").read_text().splitlines()]
    examples = [query for row in rows for cell in row[1:-2] for query in re.findall("`(.*?)`", cell)]
    examples += [f"{term}:word" for term in ("series", "publisher", "language", "subject", "description", "notes")]
    assert {name for query in examples for name in re.findall(r"(\w+):", query)} >= set(tree.TERM_NAMES)
    for query in examples:
        shown = chips(ann, query)
        assert len(shown) >= len(refining.clauses(parse(query))), query
        assert not re.search(r"[a-z]:|[@*=]|\.\.|to-read|OR|AND|NOT", " ".join(shown)), query


def test_a_chip_drops_only_its_own_part(ann):
    assert chips(ann, "dune (tag:a OR tag:b) @ann:read") == {
        "“dune”": "/?q=%28tag:a+OR+tag:b%29+%40ann:read",
        "a": "/?q=dune+tag:b+%40ann:read",
        "b": "/?q=dune+tag:a+%40ann:read",
        "ann’s status Read": "/?q=dune+%28tag:a+OR+tag:b%29",
    }


def test_a_change_is_named_only_to_those_who_may_know_of_it(ann, reader, client, settings, tmp_path):
    settings.PUBLIC_READING = True
    import_file(tmp_path / "attic.csv", "Title,Author\nEmma,Jane Austen\n")
    imported = f"change:{Change.objects.latest('id').pk}"
    private = f"change:{edit_book(ann.account, 1, {}, ['my:gifts']).change.pk}"
    assert list(chips(reader, imported)) == ["from the import attic.csv"]
    assert "<title>from the import attic.csv ·" in reader.get("/", {"q": imported}).text
    assert re.fullmatch(r"from a change on \d+ \w+ \d{4}, \d\d:\d\d", *chips(ann, private))
    assert [*chips(client, imported), *chips(reader, private)] == ["from a change in the history"] * 2
