"""The links from your books to read to those that someone else wants to read too."""

import html
import re

from library.operations.readings import set_status
from tests.support.catalogue import add, listed_titles


def companions(browser, address="/?q=tag:to-read"):
    found = re.findall(r'href="([^"]*)"><span>With (.*?)</span> <span class="count">(\d+)', browser.get(address).text)
    return [(name, int(books), listed_titles(browser.get(html.unescape(url)))) for url, name, books in found]


def test_each_account_is_led_to_the_books_that_both_want(catalogue, owner, editor, reader):
    for title in ("Dune", "Emma", "Mort"):
        add(title)
    for browser, books in ((owner, [1, 2]), (editor, [2, 3]), (reader, [3])):
        for book in books:
            set_status(browser.account, book, "to-read")
    set_status(reader.account, 1, "read")
    assert companions(owner) == [(editor.account.username, 1, ["Emma"])]
    assert companions(reader) == [(editor.account.username, 1, ["Mort"])]
    assert companions(owner, "/") == []
