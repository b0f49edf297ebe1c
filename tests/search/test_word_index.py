import sqlite3
from contextlib import closing

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from library.models import Book
from library.search import word_index
from tests.support.catalogue import add, titles

only_sqlite = pytest.mark.skipif(bool(settings.POSTGRES), reason="Only SQLite has triggers to lose")


@only_sqlite
def test_books_are_found_after_a_migration_remakes_their_table(catalogue):
    add("Dune")
    with connection.schema_editor() as editor:
        editor._remake_table(Book)
    add("Emma")
    assert titles("emma") == []
    call_command("migrate", verbosity=0)
    add("Ulysses")
    assert titles("dune OR emma OR ulysses") == ["Dune", "Emma", "Ulysses"]


def test_an_index_that_differs_is_mended(catalogue):
    add("Dune")
    with connection.cursor() as cursor:
        if settings.POSTGRES:
            cursor.execute(f"ALTER INDEX book_title_words_{word_index.EDITION} RENAME TO book_gone_words")
        else:
            cursor.execute("DROP TABLE library_book_words")
            cursor.execute("CREATE VIRTUAL TABLE library_book_words USING fts5(gone_words)")
    assert not word_index.is_current()
    call_command("migrate", verbosity=0)
    assert (word_index.is_current(), titles("dune")) == (True, ["Dune"])


def test_an_index_that_is_right_is_left_alone(catalogue):
    with CaptureQueriesContext(connection) as queries:
        word_index.repair()
    assert not [query for query in queries if query["sql"].startswith(("DROP", "CREATE", "INSERT", "UPDATE"))]


@only_sqlite
def test_a_command_mends_the_index_that_a_killed_migrate_left(installation):
    installation.run("migrate")
    [path] = installation.folder.glob("*.sqlite3")
    with closing(sqlite3.connect(path)) as database:
        database.execute("DROP TRIGGER book_words_insert")
    installation.add_books([{"title": "Dune"}])
    assert [book["title"] for book in installation.books("dune")] == ["Dune"]


def test_words_and_sort_keys_of_an_earlier_edition_are_renewed(catalogue, monkeypatch):
    add("Ivanhoe", authors=["Ursula K. Le Guin"])
    add("The Hobbit's Tale", authors=["Franz Kafka"])
    columns = ("title_words", "title_key", "author_key", "name_key")
    right = list(Book.objects.order_by("id").values_list(*columns))
    with monkeypatch.context() as earlier:
        earlier.setattr(word_index, "EDITION", 1)
        word_index.repair()
    Book.objects.update(title_words="the hobbit s tale", title_key=b"the", author_key=b"guin", name_key=1)
    assert not word_index.is_current()
    call_command("migrate", verbosity=0)
    assert list(Book.objects.order_by("id").values_list(*columns)) == right
    assert (word_index.is_current(), titles("hobbits")) == (True, ["The Hobbit's Tale"])
