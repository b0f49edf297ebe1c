"""The benchmark must not time a peer that gave a wrong list, an error or its sign-in page."""

from http.client import HTTPMessage

import pytest

from benchmarks.peers import Booktags, CalibreWeb, Wanted, is_right
from benchmarks.visitor import Reply
from tests.support.catalogue import add


def as_reply(page):
    return Reply(200, HTTPMessage(), page.encode(), 0)


@pytest.mark.parametrize(
    ("books", "pages", "is_accepted"),
    [
        (range(1, 51), 3, True),
        (range(1, 51), 2, False),
        (range(1, 50), 3, False),
        (range(72, 122), 3, False),
        ((), 0, False),
    ],
)
def test_a_peers_list_needs_the_right_books_and_count(books, pages, is_accepted):
    links = [f'<a href="/book/{book}">' for book in books] + [f'<a aria-label="to page {pages}">'] * bool(pages)
    tagged = set(range(1, 121))
    assert is_right(CalibreWeb(None, {}).listed(as_reply("".join(links))), Wanted(tagged, tagged)) == is_accepted


def test_our_own_list_is_understood(catalogue, editor):
    tagged = {add("Dune", "desert"), add("Sahara", "desert")}
    other = add("Emma")
    listed = Booktags(None).listed(as_reply(editor.get("/?q=tag:desert").text))
    assert is_right(listed, Wanted(tagged, tagged))
    assert not is_right(listed, Wanted({*tagged, other}, {*tagged, other}))
