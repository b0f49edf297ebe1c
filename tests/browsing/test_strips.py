"""The strips of covers that start the first page."""

import random
import re

import pytest

from library.importing.files.records import Raw
from library.journal.readers import acting_as
from library.journal.reads import read
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.readings import set_status
from library.search.series import next_books
from library.text.tags import STATUSES
from tests.support.catalogue import add, add_many, add_numbered, link, listed_titles


def strips(page):
    """Each strip's titles, by its heading."""
    found = re.findall(r'(?s)id="strip-\w+" data-live>\s*<h2>(.*?)</h2>(.*?)</ul>', page.text)
    return {re.sub("<.*?>", "", head): re.findall(r'class="caption"[^>]*>([^<]*)', rest) for head, rest in found}


def test_the_strips_are_each_accounts_own_and_follow_every_change(editor, reader, client, settings):
    settings.PUBLIC_READING = True
    one, two, _ = (add(f"Part {n}", "sf", series="Dune", series_number=n) for n in (1, 2, 3))
    assert strips(editor.get("/")) == {}
    add("Old", added="2001-01-01"), add("Young", added="2020-01-01"), add("Older", added="2000-01-01")
    set_status(editor.account, one, "read")
    set_status(reader.account, two, "currently-reading")
    for cache in ("miss", "hit"):
        pages = [browser.get("/") for browser in (editor, reader, client)]
        assert [page["X-Cache"] for page in pages] == [cache] * 3
        assert list(map(strips, pages)) == [
            {"Next in series": ["Part 2"], "Waiting for tags 3": ["Young", "Old", "Older"]},
            {"Reading 1": ["Part 2"], "Next in series": ["Part 3"]},
            {},
        ]
    assert listed_titles(editor.get(link(pages[0], "Waiting for tags"))) == ["Young", "Old", "Older"]
    assert listed_titles(reader.get(link(pages[1], '>Reading <span class="count">'))) == ["Part 2"]
    set_status(reader.account, two, "did-not-finish")
    assert strips(reader.get("/")) == {}


def test_a_strip_is_short_and_only_on_the_first_page_of_no_search(editor):
    add_numbered(51)
    assert {heading: len(books) for heading, books in strips(editor.get("/")).items()} == {"Waiting for tags 51": 10}
    assert strips(editor.get("/?page=2")) == strips(editor.get("/?q=book")) == {}


@pytest.mark.parametrize("seed", range(3))
def test_the_next_books_are_those_of_a_simple_model(reader, seed):
    chance = random.Random(seed)
    books = {n: (chance.choice(["", *"aAbcde"]), chance.choice([None, 0, 0, 1, 1, 1.5, 2, 3, 4])) for n in range(1, 41)}
    books |= {1: ("a", 0), 2: ("b", 0), 3: ("c", 0)}
    typed = {book: (name, "" if number is None else str(number)) for book, (name, number) in books.items()}
    add_many(Raw(title=f"Book {n}", series=name, series_number=number) for n, (name, number) in typed.items())
    statuses, days, longest = dict.fromkeys([1, 2, 3], "read"), {}, 0
    retag_books(reader.account, list(statuses), ["read"])

    def expected():
        for name in "abcde":
            mine = [book for book in books if books[book][0].lower() == name]
            numbers = {book: books[book][1] for book in mine if books[book][1] is not None}
            going_on = [book for book in mine if statuses.get(book) in ("read", "currently-reading")]
            furthest = max((numbers[book] for book in going_on if book in numbers), default=99)
            stopped = [n for book, n in numbers.items() if statuses.get(book) in ("paused", "did-not-finish")]
            later = [(n, book) for book, n in numbers.items() if n > furthest]
            if later and max(stopped, default=-1) < furthest:
                yield -max(days.get(book, 0) for book in going_on), min(later)[1]

    for _ in range(25):
        book = chance.choice(list(books))
        if chance.random() < 0.2:
            delete_books(None, [book])
            del books[book]
        else:
            statuses[book], days[book] = chance.choice([*STATUSES, *["read"] * 5]), chance.choice([0, 2001, 2002])
            read_on = [f"{days[book]}-01-01"] if days[book] else []
            edit_book(reader.account, book, {"read": read_on}, [statuses[book]])
        with acting_as(reader.account.reader):
            found = read(lambda snapshot: next_books(snapshot, 2))
        assert found == [book for _, book in sorted(expected())][:2]
        longest = max(longest, len(found))
    assert longest > 1
