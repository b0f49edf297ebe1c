"""Titles sort without their article, and authors by their surname."""

import pytest

from library import text
from library.fields import filing
from library.operations.books import edit_book
from tests.support.catalogue import add, titles


@pytest.mark.parametrize(
    ("title", "language", "filed"),
    [
        ("The Hobbit", "", "hobbit"),
        ("“A Modest Proposal”", "French", "modest proposal"),
        ("AN ESSAY", "", "essay"),
        ("The", "", "the"),
        ("The ...", "", "the"),
        ("Theory", "", "theory"),
        ("A Is for Alibi", "", "a is for alibi"),
        ("A. Lincoln", "", "a lincoln"),
        ("À rebours", "French", "a rebours"),
        ("Die Hard", "", "die hard"),
        ("Die Hard", "English", "die hard"),
        ("Die Verwandlung", "German", "verwandlung"),
        ("L’Étranger", "fr-FR", "etranger"),
        ("Les Misérables", "Français", "miserables"),
        ("El Aleph", "spa", "aleph"),
    ],
)
def test_a_title_is_filed_without_its_article(title, language, filed):
    assert text.sort_key(filing.without_article(title, language)) == filed.encode()


@pytest.mark.parametrize(
    ("filed", "names"),
    [
        ("le guin ursula k", ["Ursula K. Le Guin", "Le Guin, Ursula K.", "Ursula K. le Guin (Author)"]),
        ("gogh vincent van", ["Vincent van Gogh", "van Gogh, Vincent", "Gogh, Vincent van, 1853-1890"]),
        ("van der post laurens", ["Laurens Van der Post"]),
        ("la fontaine jean de", ["Jean de La Fontaine"]),
        ("du maurier daphne", ["Daphne du Maurier"]),
        ("morrison van", ["Van Morrison"]),
        ("le corbusier", ["Le Corbusier"]),
        ("gawande atul", ["Atul Gawande M.D.", "Atul Gawande, MD, MPH", "Dr. Atul Gawande Ph. D."]),
        ("cormen thomas h", ["Thomas H. Cormen et al.", "Cormen, Thomas H., et al", "Thomas H. Cormen, ed."]),
        ("cormen", ["Cormen et al."]),
        ("king martin luther", ["Martin Luther King, Jr.", "King, Martin Luther, Jr., 1929-1968"]),
        ("austen jane", ["Austen, Jane, 1775-1817 [Editor]", "Jane Austen (Editor)", "Austen,Jane"]),
        ("salinger j d", ["J. D. Salinger", "Salinger, J.D.", "Salinger J.D."]),
        ("ma yo yo", ["Yo-Yo Ma"]),
        ("homer", ["Homer", "Homer, 751? BCE-651? BCE"]),
        ("henry viii", ["Henry VIII"]),
        ("augustine of hippo", ["Augustine of Hippo"]),
        ("royal society", ["The Royal Society"]),
        ("村 上 春 樹", ["村上 春樹"]),
        ("editor", ["(Editor)"]),
    ],
)
def test_a_name_is_filed_by_its_surname(filed, names):
    assert {text.sort_key(filing.surname_first(name)).decode() for name in names} == {filed}


def test_books_sort_by_where_they_are_filed(catalogue):
    by_author = {
        "Emma": "Jane Austen",
        "Introduction to Algorithms": "Thomas H. Cormen et al.",
        "Silas Marner": "George Eliot",
        "Being Mortal": "Atul Gawande M.D.",
        "Neuromancer": "William Gibson",
        "The Trial": "Franz Kafka",
        "The Dispossessed": "Ursula K. Le Guin",
        "White Fang": "Jack London",
    }
    for title, author in sorted(by_author.items()):
        add(title, authors=[author])
    assert titles(sort="author") == list(by_author)
    assert titles()[:3] == ["Being Mortal", "The Dispossessed", "Emma"]


def test_a_book_moves_when_it_gets_a_language_and_its_pasted_title_still_finds_it(catalogue):
    add("Emma")
    book = add('Die 12" Platte')
    add("Die Hard")
    edit_book(None, add("Die Verwandlung"), {"language": "German"})
    assert titles() == ['Die 12" Platte', "Die Hard", "Emma", "Die Verwandlung"]
    edit_book(None, book, {"language": "German"})
    assert titles('Die 12" Platte') == ['Die 12" Platte']
