import pytest
from django.core.exceptions import PermissionDenied

from library.errors import InvalidInput
from library.journal.readers import PUBLIC, acting_as
from library.journal.reads import read
from library.journal.verifying import verify
from library.models import Account, Change, Reading, Role
from library.operations import tags
from library.operations.books import add_book, delete_books, edit_book, retag_books
from library.operations.readings import edit_reading, set_status
from library.operations.undo import undo
from library.query.parser import parse
from library.search.results import random_book
from tests.support.catalogue import add, add_numbered, all_books, found, tags_of, titles
from tests.support.tags import delete_tag

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.fixture
def ann(catalogue):
    return Account.objects.create_user("ann", role=Role.READER)


@pytest.fixture
def bob(catalogue):
    return Account.objects.create_user("bob", role=Role.EDITOR)


def reading(account):
    with acting_as(account.reader if account else PUBLIC):
        [book] = all_books()
    return book["tags"], book["rating"], book["review"]


def test_a_status_is_a_tag_of_ones_own_that_replaces_the_last(ann, bob, redis):
    book = add("Dune", "sand")
    edit_book(bob, book, {"rating": 2}, add=["To-Read"])
    edit_book(bob, book, {}, add=["paused"])
    set_status(ann, book, "read")
    edit_reading(ann, book, {"rating": 5, "review": "Grand"})
    redis.flushall()
    assert reading(ann) == (["read", "sand"], 5, "Grand")
    assert reading(bob) == (["paused", "sand"], 2, "")
    assert (tags_of(book), reading(None)[::2], verify()) == (["sand"], (["sand"], ""), [])


def test_statuses_are_searched_bulk_edited_and_picked_but_say_nothing_about_a_book():
    add_numbered(4)
    assert retag_books(None, [1, 2, 3], add=["to-read"]).books == 3
    assert retag_books(None, [1, 4], remove=["to-read"]).books == 1
    assert (titles("tag:to-read"), titles("-to-read")) == (["Book 2", "Book 3"], ["Book 1", "Book 4"])
    assert read(lambda snapshot: random_book(snapshot, parse("tag:to-read"), avoid=2)) == 3
    assert (found("is:untagged").count, found().facets) == (4, [])


def test_finishing_records_the_day_and_rereading_adds_one():
    book = add("Dune", read=["2019-05-01"])
    for status in ("read", "currently-reading", "read"):
        set_status(None, book, status)
    first, today = Reading.objects.get().read
    assert (first, today > first) == ("2019-05-01", True)


def test_the_first_administrator_gets_what_was_read_before_there_was_an_account():
    add("Dune", "read", rating=4)
    owner, second = (Account.objects.create_superuser(name) for name in ("owner", "second"))
    assert (reading(owner), reading(second)) == ((["read"], 4, ""), ([], None, ""))


def test_only_its_account_or_an_administrator_can_undo_a_reading(ann, bob):
    book = add("Dune")
    first, second = (set_status(ann, book, status).change.pk for status in ("to-read", "paused"))
    for account, change in ((bob, second), (ann, first - 1)):
        with pytest.raises(PermissionDenied):
            undo(account, change)
    undo(ann, first)
    assert reading(ann)[0] == ["paused"]
    undo(Account.objects.create_superuser("owner"), second)
    assert (reading(ann)[0], Reading.objects.count()) == ([], 0)


def test_a_deleted_book_comes_back_with_everyones_readings(ann, bob):
    book = add("Dune")
    edit_book(ann, book, {"rating": 5}, add=["read"])
    edit_book(bob, book, {"review": "Long"}, add=["paused"])
    delete_books(bob, [book])
    with acting_as(ann.reader):
        assert (found("tag:read").count, Reading.objects.count()) == (0, 0)
    undo(bob, Change.objects.latest("id").pk)
    assert (reading(ann), reading(bob), verify()) == ((["read"], 5, ""), (["paused"], None, "Long"), [])


@pytest.mark.parametrize(
    "change",
    [
        lambda: tags.rename_tag(None, "Read", "finished"),
        lambda: tags.rename_tag(None, "sand", "read"),
        lambda: tags.merge_tags(None, ["sand"], "paused"),
        lambda: tags.merge_tags(None, ["read"], "sand"),
        lambda: tags.nest_tag(None, "read", "sand"),
        lambda: tags.nest_tag(None, "sand", "to-read"),
        lambda: tags.add_alias(None, "paused", "sand"),
        lambda: delete_tag(None, "read"),
    ],
)
def test_the_five_names_cannot_be_tended(change):
    add("Dune", "sand", "read")
    with pytest.raises(InvalidInput, match="is a reading status"):
        change()


def test_undoing_an_adding_takes_its_reading_off_a_book_that_another_reader_keeps(ann, bob):
    added = add_book(bob, {"title": "Dune", "rating": 2, "review": "Dry"}, ["sand", "paused"])
    marked = set_status(ann, added.result.id, "read").change
    undone = undo(bob, added.change.pk)
    assert undone.result == "Owing to other changes: “Dune” is kept."
    assert (reading(ann), reading(bob)) == ((["read", "sand"], None, ""), (["sand"], None, ""))
    undo(None, undo(None, marked.pk).change.pk)  # The book goes, and comes back.
    assert reading(bob) == (["sand"], None, "")
    undo(bob, undone.change.pk)
    assert (reading(bob), verify()) == ((["paused", "sand"], 2, "Dry"), [])


def test_a_reader_neither_deletes_nor_restores_a_book_by_undoing_a_reading(ann, bob):
    added = add_book(bob, {"title": "Dune"})
    marked = set_status(ann, added.result.id, "read").change
    undo(bob, added.change.pk)
    with pytest.raises(PermissionDenied, match="would delete"):
        undo(ann, marked.pk, is_sure=True)
    assert titles() == ["Dune"]
    undone = undo(None, marked.pk).change
    with pytest.raises(PermissionDenied, match="would bring back"):
        undo(ann, undone.pk)
    assert titles() == []
