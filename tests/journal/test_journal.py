import pytest
from django.db import transaction

from library.errors import InvalidInput, Unavailable
from library.index import state, writes
from library.index.keys import LAYOUT
from library.journal import draft, entries, head
from library.journal.catch_up import catch_up, start_again
from library.journal.joining import joined_after
from library.journal.verifying import verify
from library.models import Book, Catalogue, Change, Entry
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.undo import undo
from library.query.tree import EVERYTHING
from tests.support.catalogue import add, add_numbered, all_books, found, tags_of

pytestmark = pytest.mark.usefixtures("catalogue")


def test_wiping_redis_loses_nothing(redis):
    book = add("Dune", "Sand", "spice")
    edit_book(None, book, {}, add=["worms"], remove=["spice"])
    redis.flushall()
    redis.script_flush()
    assert tags_of(book) == ["Sand", "worms"]


def test_a_repeated_or_early_entry_is_harmless():
    edit_book(None, add("Dune", "a"), {}, remove=["a"])
    first = Entry.objects.get(revision=1)
    assert not writes.apply(head.latest().catalogue, first.stamp, 1, writes.encode(first.tagging, 1))
    assert not writes.apply("a stamp still to come", "next", 9, writes.encode(first.tagging, 1))
    assert (tags_of(1), verify()) == ([], [])


def test_a_write_that_changes_nothing_adds_no_entry():
    book = add("Dune", "a")
    assert edit_book(None, book, {"title": "Dune"}, add=["A"], remove=["b"]).change is None
    assert Entry.objects.count() == 1


def test_a_refused_write_leaves_nothing_behind():
    with pytest.raises(InvalidInput, match="256 characters"):
        add("Dune", "fine", "x" * 256)
    assert (Book.objects.count(), found().facets) == (0, [])


def test_a_rolled_back_write_never_reaches_redis(redis):
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        add("Dune", "a")
        raise ZeroDivisionError
    assert not redis.exists("tag:a")


def test_a_large_change_is_cut_into_bounded_entries():
    add_numbered(2000)
    change = retag_books(None, EVERYTHING, add=["all"]).change
    sizes = [len(entry.tagging["add"][0][1]) for entry in change.entries.all()]
    assert sum(sizes) == 2000
    assert max(sizes) <= 750


def test_entries_are_joined_unless_a_tag_could_be_spelled_anew_between_them(monkeypatch):
    monkeypatch.setattr(entries, "ENTRY_SIZE", 1)
    add_numbered(3, lambda number: ["old"] * (number == 1))
    retag_books(None, [1], remove=["old"])
    retag_books(None, [2, 3], add=["OLD"])
    assert [row.revision for row in joined_after(0, 10)] == [3, 4, 6]
    Entry.objects.update(change=Change.objects.earliest("id"))
    assert [row.revision for row in joined_after(0, 10)] == [3, 4, 6]
    start_again()
    assert (tags_of(2), verify()) == (["OLD"], [])


def test_an_entry_may_have_more_items_than_lua_can_pass_at_once(monkeypatch):
    monkeypatch.setattr(entries, "ENTRY_SIZE", 10_000)
    add_numbered(9, lambda number: [f"{number} {each}" for each in range(1000)])
    assert (Entry.objects.count(), verify()) == (1, [])
    delete_books(None, EVERYTHING)
    assert (found().facets, verify()) == ([], [])


def test_books_deleted_in_many_batches_all_come_back(monkeypatch):
    monkeypatch.setattr(draft, "BOOKS_PER_QUERY", 3)
    add_numbered(20, lambda number: ["all", f"tag {number % 4}", *["read"] * (number % 2)])
    before = all_books()
    deleted = delete_books(None, range(19, 1, -1))
    assert (deleted.books, all_books(), verify()) == (18, [before[0], before[-1]], [])
    undo(None, deleted.change.pk)
    assert (all_books(), verify()) == (before, [])


def test_redis_on_another_history_is_rebuilt(redis):
    book = add("Dune", "kept")
    before = Catalogue.objects.values().get()
    edit_book(None, book, {}, add=["lost"])
    Entry.objects.filter(revision=2).delete()
    Catalogue.objects.update(**before)
    assert tags_of(book) == ["kept"]
    assert not redis.exists("tag:lost")


def test_a_script_that_stops_halfway_is_followed_by_a_rebuild(redis):
    book = add("Dune")
    redis.set("tag:b", "not a set")
    edit_book(None, book, {}, add=["a", "b"])
    assert state.current().stamp == "interrupted"
    assert (tags_of(book), verify()) == (["a", "b"], [])


@pytest.mark.parametrize(
    ("key", "message"),
    [("tag:theirs", "someone else's keys"), (LAYOUT["state"], "another Booktags catalogue")],
)
def test_a_redis_in_other_use_is_refused_and_untouched(redis, settings, key, message):
    settings.PRIVATE_REDIS = False
    redis.hset(key, mapping={"catalogue": "other", "stamp": "other"})
    for attempt in (lambda: add("Dune", "a"), found, start_again):
        with pytest.raises(Unavailable, match=message):
            attempt()
    assert (redis.keys(), redis.hlen(key), Book.objects.count()) == ([key.encode()], 2, 0)


def test_a_rebuild_keeps_unrelated_keys(redis):
    add("Dune", "a")
    redis.mset({"session:1": "x", "book:1:price": "9"})
    start_again()
    catch_up()
    assert redis.mget("session:1", "book:1:price") == [b"x", b"9"]


@pytest.mark.parametrize(
    "damage",
    [
        ("SREM", "tag:all", 1),
        ("SADD", "tag:stray", 1),
        ("SADD", "book:1:tags", "stray"),
        ("SADD", "book:999:tags", "all"),
        ("ZINCRBY", LAYOUT["counts"], 1, "all"),
        ("ZREM", LAYOUT["by_name"], "all\0all"),
        ("ZINCRBY", LAYOUT["by_use"], 1, "all\0all"),
        ("HSET", LAYOUT["spellings"], "all", "ALL"),
        ("HSET", LAYOUT["numbered"], 1, "other"),
        ("HDEL", LAYOUT["packed"], b"\5\0\0\0"),
        ("SETBIT", LAYOUT["bitmap"] % "all", 5, 0),
        ("SETBIT", LAYOUT["books"], 5, 0),
        ("SETBIT", LAYOUT["untagged"], 5, 1),
    ],
)
def test_verifying_finds_damage_and_rebuilding_mends_it(redis, damage):
    add_numbered(70, lambda number: ["all"])
    assert verify() == []
    redis.execute_command(*damage)
    assert any(damage[1] in difference for difference in verify())
    start_again()
    assert verify() == []
