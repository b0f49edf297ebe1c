import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from library.browsing.shelves import save_shelf
from library.journal.reads import read
from library.operations.books import delete_books, edit_book
from library.operations.undo import undo
from library.query.parser import parse
from library.search import shelves as module
from library.search.shelves import shelves
from tests.support.catalogue import add, found

QUERIES = ["sea", "wolf -sea", '"old man"', "se*", 'author:="Jack London"', "author:london OR series:tales", "?"]
TITLES = ["The Sea-Wolf", "The Old Man and the Sea", "White Fang", "Seals", "Wolf Hall", "?"]


def counts():
    return {shelf.name: shelf.books for shelf in read(shelves)}


@pytest.mark.parametrize("limits", [{}, {"MOST_PATCHED": 1, "MOST_TERMS_KEPT": 3}])
def test_a_shelfs_count_is_its_searchs_after_every_kind_of_change(catalogue, monkeypatch, limits):
    for name, limit in limits.items():
        monkeypatch.setattr(module, name, limit)
    choose = random.Random(1)
    for query in QUERIES:
        save_shelf(None, query, parse(query))

    def values():
        return {
            "authors": choose.choice([["Jack London"], ["jack  LONDON"], []]),
            "series": choose.choice(["", "Tales"]),
        }

    for _ in range(40):
        for _ in range(choose.choice([1, 1, 4])):
            books, roll = found().matches.ids.tolist(), choose.random()
            if roll < 0.5 or not books:
                add(choose.choice(TITLES), **values())
            elif roll < 0.7:
                edit_book(None, choose.choice(books), {"title": choose.choice(TITLES), **values()})
            elif roll < 0.8:
                edit_book(None, choose.choice(books), {}, add=["sea"])
            else:
                deletion = delete_books(None, [choose.choice(books)]).change
                if roll > 0.9:
                    counts()
                    undo(None, deletion.pk)
        assert counts() == {query: found(query).count for query in QUERIES}


def test_an_edit_does_not_send_the_shelves_back_to_the_word_index(catalogue):
    book = add("The Sea-Wolf")
    for word in ("sea", "wolf", "fang"):
        save_shelf(None, word, parse(word))
    counts()
    edit_book(None, book, {"title": "White Fang"})
    with CaptureQueriesContext(connection) as queries:
        assert counts() == {"fang": 1, "sea": 0, "wolf": 0}
    assert not [query for query in queries if "library_book_words" in query["sql"] or "tsquery" in query["sql"]]
