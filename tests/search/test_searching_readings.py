import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from library.browsing.shelves import save_shelf
from library.journal.readers import PUBLIC, acting_as
from library.journal.reads import read
from library.models import Account, Book, Role
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.undo import undo
from library.proposals.similar import similar_books
from library.query.parser import QueryError, parse
from library.search import readings
from library.search.results import book_rows, random_book
from library.search.shelves import shelves
from library.search.tag_lists import complete_tag
from library.web.tokens import create_token
from tests.support.catalogue import add, add_numbered, found, link, listed_titles, titles
from tests.support.proposals import proposed_for

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.fixture
def ann(sign_in):
    return sign_in(Role.EDITOR, "Ann")


@pytest.fixture
def bob(sign_in):
    return sign_in(Role.EDITOR, "bob+b@é.org")


@pytest.fixture
def books(ann, bob):
    dune, emma, ubik, _ = map(add, ["Dune", "Emma", "Ubik", "Walden"])
    edit_book(
        ann.account, dune, {"rating": 5, "read": ["2019-06-30", "2021-01-01"], "review": "Slow début!"}, add=["read"]
    )
    edit_book(ann.account, emma, {"rating": 3.75}, add=["to-read"])
    edit_book(ann.account, ubik, {}, add=["to-read"])
    edit_book(bob.account, dune, {"rating": 2, "review": "Début, slowly"}, add=["to-read"])
    edit_book(bob.account, ubik, {"rating": 4, "read": ["2019-01-01"]}, add=["to-read"])


def seen_by(browser, query="", **options):
    with acting_as(browser.account.reader if browser else PUBLIC):
        return titles(query, **options)


@pytest.mark.parametrize(
    ("term", "anns", "bobs", "public"),
    [
        ("tag:to-read", ["Emma", "Ubik"], ["Dune", "Ubik"], []),
        ("rating:4..", ["Dune"], ["Ubik"], ["Ubik"]),
        ("rating:3.5", [], [], ["Dune"]),
        ("is:unrated", ["Ubik", "Walden"], ["Emma", "Walden"], ["Walden"]),
        ("read:2019", ["Dune"], ["Ubik"], []),
        ("read:2020", [], [], []),
        ("read:2021-01-01", ["Dune"], [], []),
        ("read:2019-02..2019-06", ["Dune"], [], []),
        ("review:DEBUT", ["Dune"], ["Dune"], []),
        ("review:slow", ["Dune"], [], []),
        ('review:"debut slowly"', [], ["Dune"], []),
        ("review:!", [], [], []),
    ],
)
def test_a_term_is_about_your_own_reading_or_that_of_the_account_it_names(books, ann, bob, term, anns, bobs, public):
    assert seen_by(ann, term) == seen_by(bob, f"@aNN:{term}") == anns
    assert seen_by(bob, term) == seen_by(ann, f"@BOB+b@É.org:{term}") == bobs
    assert seen_by(None, term) == public
    assert seen_by(None, f"@ann:{term}") == seen_by(None, f"@nobody:{term}") == []


def test_what_two_accounts_both_want_is_counted_and_picked(books, bob):
    with acting_as(bob.account.reader):
        assert found("tag:to-read @ann:to-read").count == 1
        assert read(lambda snapshot: random_book(snapshot, parse("tag:to-read @ann:to-read"))) == 3
        assert read(lambda snapshot: random_book(snapshot, parse("@ann:to-read"), avoid=3)) == 2


def test_books_sort_by_the_last_day_that_you_finished_them(books, ann, bob, client, settings):
    edit_book(ann.account, 4, {"read": ["2020-05-05"]})
    token = {"Authorization": f"Bearer {create_token(ann.account, 'test')}"}
    for sort, first in (("-read", ["Dune", "Walden"]), ("read", ["Walden", "Dune"])):
        assert listed_titles(ann.get("/", {"sort": sort})) == [*first, "Emma", "Ubik"]
        listed = client.get("/api/books", {"sort": sort}, headers=token).json()["items"]
        assert [book["title"] for book in listed] == [*first, "Emma", "Ubik"]
    assert seen_by(bob, sort="-read") == ["Ubik", "Dune", "Emma", "Walden"]
    assert seen_by(None, sort="-read") == ["Dune", "Emma", "Ubik", "Walden"]
    settings.PUBLIC_READING = True
    assert ["Date read, newest first" in browser.get("/").text for browser in (ann, client)] == [True, False]


def test_lists_show_and_sort_by_your_own_rating_or_the_mean(books, ann, bob):
    assert seen_by(ann, sort="-rating") == ["Dune", "Emma", "Ubik", "Walden"]
    assert seen_by(bob, sort="-rating") == ["Ubik", "Dune", "Emma", "Walden"]
    assert seen_by(None, sort="-rating") == ["Ubik", "Emma", "Dune", "Walden"]
    for reader, ratings in ((bob.account.reader, [2, None, 4, None]), (PUBLIC, [3.5, 3.75, 4, None])):
        with acting_as(reader), CaptureQueriesContext(connection) as queries:
            assert [row.rating for row in read(lambda _: book_rows([1, 2, 3, 4]))] == ratings
        assert sum("library_book" in query["sql"] or "library_reading" in query["sql"] for query in queries) == 1


def test_a_deleted_accounts_ratings_leave_the_mean_at_once(books, bob):
    assert seen_by(None, "rating:4..") == ["Ubik"]
    bob.account.delete()
    assert seen_by(None, "rating:4..") == ["Dune"]


@pytest.mark.parametrize("term", ["rating:5", "read:2019", "review:grand"])
def test_after_a_write_only_the_books_it_touched_are_read_again(term, monkeypatch):
    values = {"rating": 5, "read": ["2019-01-01"], "review": "Grand"}
    dune, emma = add("Dune", **values), add("Emma", **values)
    assert titles(term) == ["Dune", "Emma"]
    loaded, array = [], readings.columns.array
    monkeypatch.setattr(readings.columns, "array", lambda *given: loaded.append(array(*given)) or loaded[-1])
    add("Ubik", **values)
    assert titles(term) == ["Dune", "Emma", "Ubik"]
    edit_book(None, dune, {"rating": None, "read": [], "review": ""})
    assert titles(term) == ["Emma", "Ubik"]
    change = delete_books(None, [emma]).change
    assert titles(term) == ["Ubik"]
    undo(None, change.pk)
    assert titles(term) == ["Emma", "Ubik"]
    assert max(len(cells) for cells in loaded if cells.dtype != "int32") == 2  # one book and its value


def test_an_unknown_name_is_pointed_out_to_accounts_only(books, ann, client, settings):
    with pytest.raises(QueryError, match="no account named “anne”") as raised:
        seen_by(ann, "dune @anne:read")
    assert (raised.value.position, raised.value.end) == (5, 10)
    assert ann.get("/", {"q": "@anne:read"}).status_code == 400
    settings.PUBLIC_READING = True
    save_shelf(None, "Hers", parse("@ann:to-read"))
    assert "@ann" not in (page := client.get("/").text).replace("%40", "@")
    assert "Hers" not in page
    assert [client.get("/", {"q": f"@{name}:read"}).status_code for name in ("ann", "anne")] == [200, 200]


def shelf_counts(browser):
    """As the navigation of a cached page has them."""
    links = re.findall(r'(?s)<a [^>]*shelf=(\w+)"(.*?)</a>', browser.get("/tags/").text)
    return {name: int(re.search(r">(\d+)<", inside)[1]) for name, inside in links}


def test_no_shelf_counts_one_accounts_books_as_anothers(books, ann, bob, reader):
    for name, query in {"Mine": "tag:read", "Hers": "@ann:read", "Others": "-@ann:rating:5"}.items():
        save_shelf(None, name, parse(query))
    assert shelf_counts(ann) == {"Mine": 1, "Hers": 1, "Others": 3}
    assert shelf_counts(bob) == shelf_counts(reader) == {"Mine": 0, "Hers": 1, "Others": 3}

    ann.account.username = "Anne"
    ann.account.save()
    assert shelf_counts(ann) == {"Mine": 1, "Hers": 0, "Others": 4}
    assert shelf_counts(reader) == {"Mine": 0, "Hers": 0, "Others": 4}
    assert len(listed_titles(reader.get(link(reader.get("/"), "shelf=Others")))) == 4

    ann.account.username = "Ann"
    ann.account.save()
    assert shelf_counts(reader)["Hers"] == 1
    ann.account.delete()
    assert shelf_counts(reader)["Hers"] == 0
    with acting_as(Account.objects.create_user("ann").reader):
        assert [shelf.books for shelf in read(shelves)] == [0, 0, 4]


def test_completion_offers_the_statuses_with_the_readers_own_counts(books, ann, bob):
    add("Loaf", "bread")

    def completed(reader, typed):
        with acting_as(reader):
            return read(lambda snapshot: complete_tag(snapshot, typed))

    assert completed(ann.account.reader, "Read") == [
        ("read", 1),
        ("to-read", 2),
        ("currently-reading", 0),
        ("bread", 1),
    ]
    assert completed(bob.account.reader, "read")[0] == ("read", 0)
    assert len(completed(bob.account.reader, "")) == 6
    assert completed(PUBLIC, "read") == [("bread", 1)]


def test_statuses_stay_out_of_proposals_similar_books_and_untagged():
    add_numbered(6, lambda number: {1: ["sf"], 2: ["sf", "sand"], 3: ["sf"]}.get(number, []))
    retag_books(None, [2, 3], add=["to-read"])
    retag_books(None, [1, 4, 5], add=["read"])
    assert not {"read", "to-read"} & set(proposed_for(1))
    similar = read(lambda snapshot: similar_books(snapshot, Book.objects.get(id=1)))
    assert [(other.id, shared) for other, shared, _ in similar] == [(3, ["sf"]), (2, ["sf"])]
    assert read(lambda snapshot: similar_books(snapshot, Book.objects.get(id=4))) == []
    assert titles("is:untagged") == ["Book 4", "Book 5", "Book 6"]
