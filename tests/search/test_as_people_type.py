"""A search finds a book however its words are punctuated, accented or cut short."""

import pytest

from tests.support.catalogue import add, titles


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("neuroman*", True),
        ("neuromancer*", True),
        ("neuroman", False),
        ("romancer*", False),
        ("author:gibs*", True),
        ("title:gibs*", False),
        ('author:"gibson will*"', True),
        ('description:"dead chan*"', True),
        ('description:"dea channel*"', False),
        ("review:grip*", True),
        ('review:"a grip*"', True),
        ("review:grip", False),
        ("-neuro*", False),
    ],
)
def test_a_star_finds_words_that_start_so(editor, typed, found):
    add("Neuromancer", authors=["William Gibson"], description="A dead channel.", review="A gripping read")
    assert titles(typed) == ["Neuromancer"] * found
