"""Redis loses a key, or the journal holds entries that were written after it had."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from library.browsing.comparing import compare
from library.index import keys, state, writes
from library.index.audit import Audit
from library.index.expected import Expected
from library.journal import head
from library.journal.catch_up import catch_up, start_again
from library.journal.reads import read
from library.journal.verifying import verify
from library.models import Entry
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.tags import merge_tags, nest_tag
from library.operations.undo import undo
from library.proposals.scope import without_genre
from library.search.matching import understand
from library.search.results import random_book
from tests.support.catalogue import add, all_books, found, tags_of

pytestmark = pytest.mark.usefixtures("catalogue")

TAGS = ["common", "fiction", "fantasy", "rare"]
READS = [
    all_books,
    *(lambda query=query: found(query) for query in ["", "is:untagged", "tag:rare OR tag:fiction", "-tag:common"]),
    *(lambda tag=tag: found(f"tag:{tag}") for tag in TAGS),
    *(lambda tag=tag: read(lambda index: index.books_tagged_directly([tag]).ids.tolist()) for tag in TAGS),
    *(lambda sort=sort: read(lambda index: index.list_tags(sort, "", 0, 10)) for sort in ["name", "count"]),
    lambda: read(lambda index: index.count_tags()),
    lambda: read(lambda index: compare(index, [1, 2])),
    lambda: read(lambda index: random_book(index, understand("tag:rare"))),
    lambda: read(lambda index: without_genre(index).ids.tolist()),
]
WRITES = {
    "delete books": lambda: delete_books(None, [1, 2, 5]),
    "add tags": lambda: retag_books(None, [1, 3, 5], add=TAGS),
    "remove tags": lambda: edit_book(None, 1, {}, remove=TAGS),
    "merge": lambda: merge_tags(None, ["rare", "fiction"], "common"),
    "nest": lambda: nest_tag(None, "rare", "fiction"),
}


@pytest.fixture
def saved(redis, settings, monkeypatch):
    """Every key of a small catalogue with nesting and bitmaps, in a Redis that is not the private one."""
    settings.PRIVATE_REDIS = False
    monkeypatch.setattr(writes, "BITMAP_FROM_BOOKS", 4)
    nest_tag(None, "fantasy", "fiction")
    for number, tags in enumerate([["fantasy", "rare"], ["fantasy"], ["fiction"], []]):
        add(f"Book {number}", "common", *tags)
    add("Untagged")
    dumps = {name: redis.dump(name) for name in sorted(redis.keys())}
    assert {b"booktags:index:bitmap:common", b"booktags:index:inherited:fiction"} <= dumps.keys()
    return dumps


def put_back_all_but(redis, saved, lost):
    redis.flushall()
    for name in saved.keys() - {lost}:
        redis.restore(name, 0, saved[name])


def test_no_lost_key_changes_an_answer(redis, saved):
    answers = [look() for look in READS]
    for lost in saved:
        for number, look in enumerate(READS):
            put_back_all_but(redis, saved, lost)
            assert look() == answers[number], (lost, number)
        for look in READS:
            look()
        assert verify() == [], lost


@pytest.mark.parametrize("name", WRITES)
def test_no_lost_key_changes_what_a_write_saves_or_its_undo(redis, saved, name):
    def write_and_undo():
        change = WRITES[name]().change
        entries = list(change.entries.order_by("revision").values_list("tagging", flat=True))
        after = all_books(), found().facets
        undo(None, change.pk)
        return [{action: sorted(items) for action, items in entry.items()} for entry in entries], after, all_books()

    before = all_books()
    right = write_and_undo()
    assert right[-1] == before
    for lost in saved:
        catch_up()
        redis.delete(lost)
        assert write_and_undo() == right, lost
        for look in READS:
            look()
        assert verify() == [], lost


def test_a_key_lost_while_redis_is_behind_is_not_made_anew_in_part(redis, saved):
    retag_books(None, [4, 5], add=["fantasy", "rare"])
    retag_books(None, [1], add=["new"])
    answers = [look() for look in READS if look is not READS[-2]]
    for lost in saved:
        put_back_all_but(redis, saved, lost)
        catch_up()
        assert [look() for look in READS if look is not READS[-2]] == answers, lost
        assert verify() == [], lost


def test_an_index_that_does_not_count_its_keys_is_rebuilt(redis, saved):
    redis.hdel(keys.STATE, "fixed_keys")
    redis.srem("book:1:tags", "rare")
    assert (tags_of(1), verify()) == (["common", "fantasy", "rare"], [])


def test_a_journal_whose_writers_saw_no_tags_on_a_book_rebuilds_soundly():
    nest_tag(None, "fantasy", "fiction")
    kept, gone = add("Kept", "fantasy"), add("Gone", "fantasy", "Rare")
    edit_book(None, kept, {}, add=["other"])
    twice = {"add": [["fantasy", [kept]]], "inherit": [["fiction", [kept]]]}
    Entry.objects.filter(revision=head.latest().revision).update(tagging=twice)
    delete_books(None, [gone])
    Entry.objects.filter(revision=head.latest().revision).update(tagging={"deleted": [gone]})
    start_again()
    assert found().facets == [("fantasy", 1), ("fiction", 1)]
    assert (found("tag:rare").count, found("tag:fiction").count, verify()) == (0, 1, [])
    edit_book(None, kept, {}, remove=["fantasy"])
    assert (found().facets, found("is:untagged").count, verify()) == ([], 1, [])


some_books = st.lists(st.integers(1, 5), min_size=1, unique=True)
some_pairs = st.lists(st.tuples(st.sampled_from(["a", "A", "b", "é"]), some_books), max_size=3)
any_entry = st.fixed_dictionaries(
    {},
    optional=dict.fromkeys(writes.ACTIONS, some_pairs)
    | {"created": some_books, "deleted": st.tuples(st.integers(1, 5)), "respell": st.just(["B"])},
)


@settings(max_examples=150)
@given(entries=st.lists(any_entry, max_size=8))
def test_any_entries_at_all_leave_a_sound_index(redis, monkeypatch, entries):
    monkeypatch.setattr(writes, "BITMAP_FROM_BOOKS", 3)
    redis.flushall()
    catch_up()
    expected = Expected()
    for revision, tagging in enumerate([{"created": [1, 2, 3, 4]}, *entries], 1):
        assert writes.apply(state.current().stamp, f"stamp {revision}", revision, writes.encode(tagging, 5))
        expected.apply(tagging)
        assert list(Audit(expected, lambda revision, stamp: None).differences()) == []
