"""Shared tags that 0.2.0 let start with "my:" are renamed. my_tags/history.py says what its backup holds."""

from pathlib import Path

import pytest

from library.backups import backup
from library.journal.reads import read
from library.journal.verifying import verify
from library.models import Book, Change, Link, Reading
from library.operations.undo import undo
from library.search.shelves import shelves
from tests.support.catalogue import add, all_books, tags_of, titles
from tests.upgrading.test_upgrading import run_sql, with_the_database_in

HERE = Path(__file__).parent
TAGS = [
    {"my_shelf", "MY- Gift ideas", "my-new", "my-ruled"},
    {"my-shelf", "my-new", "last"},
    {"my_shelf", "my-ruled"},
]


@pytest.fixture
def restored(catalogue):
    backup.restore(HERE / "my_tags/backup.gz", overwrite=False)


def every_books_tags():
    return [set(book["tags"]) for book in all_books()]


def test_they_stay_shared_and_apart_and_their_links_follow(restored):
    assert (every_books_tags(), Reading.objects.count(), verify()) == (TAGS, 0, [])
    assert titles("tag:my-all") == titles("tag:my-twin") == titles("tag:old") == ["Dune", "Emma"]
    assert sorted(read(shelves)) == [
        ("Words", 'my-all -title:"my:all"', 2),
        ("my:picks", 'tag:my_shelf -tag:"my- gift ideas" -tag:my-never', 1),
    ]
    refused = Link.objects.filter(kind__in=["blocked", "rejected"]).values_list("source", "target")
    assert set(refused) == {("my-junk", ""), ("my-new", "3")}
    assert tags_of(add("Kim", "my_shelf", "my:shelf")) == ["my-ruled", "my:shelf", "my_shelf"]


def test_each_old_change_is_undone_and_redone_and_undoing_all_leaves_nothing(restored):
    changes = list(Change.objects.order_by("-id"))
    for change in changes[:-3]:
        undo(None, undo(None, change.pk).change.pk)
        assert every_books_tags() == TAGS
    for change in changes[:-3]:
        undo(None, change.pk)
    assert every_books_tags() == [
        {"my_shelf", "MY- Gift ideas", "old"},
        {"my-shelf", "my-gone", "my-twin"},
        {"my_shelf"},
    ]
    for change in changes[-3:]:
        undo(None, change.pk)
    assert (Book.objects.count(), Link.objects.count(), verify()) == (0, 0, [])


def test_a_database_is_converted_too(install, catalogue, tmp_path):
    old = with_the_database_in(HERE / "second_release", install())
    cast = "jsonb" if "DATABASE_URL" in old.environment else "text"
    for column in ("tagging", "records"):
        renamed = f"""REPLACE(CAST({column} AS text), '"regency"', '"my:regency"')"""
        run_sql(old, f"UPDATE library_entry SET {column} = CAST({renamed} AS {cast})")
    run_sql(old, "UPDATE library_link SET source = 'my:regency' WHERE source = 'regency'")
    counting = "SELECT id FROM library_upload WHERE CAST(findings AS text) LIKE '%private_notes%'"
    assert run_sql(old, counting)
    old.run("backup", tmp_path / "backup")
    assert not run_sql(old, counting)
    backup.restore(tmp_path / "backup", overwrite=False)
    add("Persuasion", authors=["Jane Austen"])
    assert (titles("tag:my-regency"), verify()) == (["Emma", "Persuasion"], [])
