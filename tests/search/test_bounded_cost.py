"""Huge and repetitive input costs little. Work is counted, never timed."""

import json
import sys
import tracemalloc
import unicodedata
from contextlib import contextmanager
from itertools import pairwise, product

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from library import text
from library.books.forms import BookForm
from library.browsing.shelves import save_shelf
from library.errors import InvalidInput
from library.fields import parsing, rules
from library.importing.files import cells, opening
from library.importing.files.records import Raw, checked
from library.journal.reads import read
from library.models import Book, Change
from library.query.parser import QueryError, parse
from library.search import words
from library.search.matching import matching
from library.search.shelves import shelves
from library.text import tags
from library.web.tokens import create_token
from tests.support.catalogue import add, add_many, all_books, import_file, json_lines, titles

ACUTE, DOT_BELOW = "\u0301", "\u0323"


def marks(count):
    """In the order that takes longest to sort."""
    return "a" + ACUTE * (count // 2) + DOT_BELOW * (count // 2)


@contextmanager
def memory_within(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()


@pytest.fixture
def short_sorts_only(monkeypatch):
    """Fails if Python's insertion sort is given a long run of marks that is out of order."""
    normalize = unicodedata.normalize

    def watched(form, typed):
        run, in_order = 0, True
        decomposed = "".join(normalize("NFKD" if "K" in form else "NFD", each) for each in typed)
        for before, after in pairwise(map(unicodedata.combining, decomposed)):
            run, in_order = (run + 1, in_order and before <= after) if after else (0, True)
            assert in_order or run < 200
        return normalize(form, typed)

    monkeypatch.setattr(unicodedata, "normalize", watched)


@pytest.fixture
def asked(catalogue, monkeypatch):
    """Every word that the database's word index is asked for."""
    seen = []
    name = "_in_sqlite" if connection.vendor == "sqlite" else "_in_postgresql"
    ask = getattr(words, name)
    monkeypatch.setattr(words, name, lambda wanted, *rest: seen.extend(wanted) or ask(wanted, *rest))
    return seen


@pytest.fixture
def post(editor):
    client = Client(headers={"Authorization": f"Bearer {create_token(editor.account, 'test')}"})
    client.get("/api/books")  # What the first request loads is not the cost of a body.
    return lambda path, body: client.post(f"/api{path}", body, "application/json")


AWKWARD = f"{ACUTE}{DOT_BELOW}\u0344\u0345\u0f73\u0f71\u3099\uff9e\u05b0\u0338\u0bbe\u0b3e= ≠´…"


@pytest.mark.parametrize("form", ["NFC", "NFKD"])
@given(st.lists(st.text("aéᾴか각ﬁ", max_size=2) | st.text(AWKWARD, min_size=30, max_size=80)).map("".join))
def test_normalising_gives_what_unicode_says(form, typed):
    assert text.normalized(form, typed) == unicodedata.normalize(form, typed)


def test_a_run_of_any_mark_is_put_in_order_beforehand(request):
    every = map(chr, range(sys.maxunicode + 1))
    found = [each for each in every if unicodedata.combining(unicodedata.normalize("NFKD", each)[0])]
    request.getfixturevalue("short_sorts_only")
    for mark in found:
        assert text.normalized("NFKD", f"\u0345{mark}\u0334" * 70)


def test_marks_within_the_limits_are_kept_and_found(catalogue, short_sorts_only):
    add_many([Raw(title=marks(4000), authors=[marks(998)], tags=[marks(254)], isbn=[marks(4000)], year=marks(4000))])
    [book] = all_books()
    assert [len(name) for name in (book["title"], *book["authors"], *book["tags"])] == [4000, 998, 254]
    assert titles(marks(4000)) == titles(f"tag:{marks(254)}") == [book["title"]]


@pytest.mark.parametrize(
    "rule",
    [rules.title, rules.isbn, tags.clean, tags.identity, parsing.year, parsing.rating, text.one_line],
)
def test_huge_text_is_refused_unread(rule, short_sorts_only):
    huge = marks(500_000)
    with memory_within(1), pytest.raises(InvalidInput, match="500,001 characters"):
        rule(huge)


@pytest.mark.parametrize(
    ("path", "field", "others", "status"),
    [
        ("/books/add/", "title", {}, 200),
        ("/books/add/", "authors", {"title": "Dune"}, 200),
        ("/books/1/tags/", "add", {}, 400),
        ("/books/1/tags/", "remove", {}, 400),
        ("/tag/change/", "other", {"name": "sf", "action": "rename"}, 400),
        ("/tag/change/", "name", {"action": "rename", "other": "new"}, 400),
        ("/shelves/save/", "name", {"q": "dune"}, 200),
        ("/accounts/", "token_name", {}, 400),
        ("/accounts/login/", "username", {"password": "wrong"}, 200),
        ("/admin/library/account/add/", "username", {}, 200),
    ],
)
def test_a_form_refuses_huge_text(owner, short_sorts_only, path, field, others, status):
    add("Dune", "sf")
    assert owner.post(path, {field: marks(100_000), **others}).status_code == status
    assert Change.objects.count() == 1


@pytest.mark.parametrize("path", ["/", "/tags/", "/tags/complete/", "/api/tags", "/api/books"])
def test_a_huge_search_is_refused(catalogue, settings, short_sorts_only, path):
    settings.PUBLIC_READING = True
    assert Client().get(path, {"q": marks(100_000)}).status_code == 400


@pytest.mark.parametrize("field", ["authors", "tags"])
def test_a_field_of_a_million_lines_is_refused_unsplit(field):
    typed = "ab\n" * 1_000_000 + "c"
    with memory_within(2), pytest.raises(Exception, match="at most 1,000"):
        BookForm.base_fields[field].clean(typed)


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("/books", lambda: {"title": "x", "authors": [1] * 500_000}, None),
        ("/books", lambda: {"title": "x", "authors": [1] * 100_000}, "authors.0"),
        ("/books", lambda: {"title": "x", "authors": ["a"] * 1001}, "authors"),
        ("/books", lambda: {"title": "x", "tags": [[]] * 500_000}, None),
        ("/books", lambda: {"title": "x", **{f"k{n}": 1 for n in range(50_000)}}, "k0"),
        ("/books", lambda: {"title": "x", "k" * 100_000: 1}, "k" * 59 + "…"),
        ("/books/retag", lambda: {"ids": [0] * 100_000}, "ids.0"),
        ("/tags/merge", lambda: {"tags": [1] * 100_000, "into": "a"}, "tags.0"),
    ],
)
def test_a_huge_body_is_refused_cheaply(post, path, body, field):
    sent = json.dumps(body())
    with memory_within(15):
        response = post(path, sent)
    assert (response.status_code, response.json().get("field")) == (400, field)


def test_deep_nesting_and_countless_parameters_are_refused_in_json(post, settings):
    settings.PUBLIC_READING = True
    assert "must be JSON" in post("/books", "[" * 50_000 + "]" * 50_000).json()["error"]
    assert "1,000 parameters" in Client().get("/api/compare", {"book": [1] * 1001}).json()["error"]


def test_the_largest_bodies_are_accepted(post):
    notes = '[{",\\' * 100_000
    assert post("/books", {"title": "x", "notes": notes}).json()["notes"] == notes
    many = [f"tag {number}" for number in range(1000)]
    assert post("/books/retag", {"ids": list(range(1, 100_001)), "add": many, "remove": many}).json()["books"] == 1


def test_a_rows_huge_lists_make_few_problems():
    many = [f"item {number}" for number in range(200_000)]
    with memory_within(2):
        record = checked(1, Raw(title="Dune", authors=many, tags=many, isbn=many))
    assert (len(record.problems), record.tags[:2]) == (3, many[:2])


def test_an_import_goes_on_past_huge_values(catalogue, tmp_path, short_sorts_only):
    books = [{"title": marks(100_000)}, {"title": "Lists", "tags": [[]] * 200_000}, {"title": "Dune"}]
    import_file(tmp_path / "a.jsonl", json_lines(*books))
    import_file(tmp_path / "b.csv", f"title,year,{marks(60_000)}\nEmma,{marks(60_000)},,{marks(60_000)}\n")
    assert titles() == ["Dune", "Emma"]


def test_one_book_of_a_json_array_is_no_longer_than_a_line(catalogue, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "LONGEST_LINE", 2**16)
    import_file(tmp_path / "a.json", json.dumps([{"title": f"Book {n}", "notes": "x" * 2**14} for n in range(8)]))
    with pytest.raises(InvalidInput, match="A book in the file is longer"):
        import_file(tmp_path / "b.json", json.dumps([{"title": "Lists", "tags": [[]] * 2**16}]))
    assert Book.objects.count() == 8


def test_awkward_cells_are_read_in_one_pass(catalogue, tmp_path):
    """A pattern that started again from each space or bracket would not finish."""
    assert cells.split("a," + " " * 1_000_000 + ",b", ",") == ["a", "b"]
    import_file(tmp_path / "pg.csv", f"Text#,Title,Authors\n1,Dune,{'[' * 1_000_000}\n")
    assert titles() == ["Dune"]


def test_an_endless_character_reference_stays_as_text():
    endless = f"&#{'1' * 5000};"
    assert cells.without_markup(f"&#65;{endless}") == f"A{endless}"


@pytest.mark.parametrize(
    "typed",
    [
        '"' + "of the " * 280 + '"',
        " OR ".join('"{}"'.format(" ".join(phrase)) for phrase in product(["of", "the"], repeat=6)),
        " ".join(f"the{'.' * dots}" for dots in range(50)),
    ],
    ids=["one phrase", "many phrases", "many spellings"],
)
def test_a_repeated_word_is_looked_up_once_a_field(asked, typed):
    add_many(Raw(title=f"Lord of the Flies {number}") for number in range(words.FEW_BOOKS + 1))
    titles(typed)
    assert 1 <= asked.count("the") <= 2


def test_checked_phrases_mean_what_indexed_ones_do(catalogue, monkeypatch):
    texts = [" ".join(each) for size in (1, 2, 3) for each in product(["a", "ab", "é"], repeat=size)]
    add_many(Raw(title=title, authors=author.split(" ", 1)) for title, author in zip(texts, texts[::-1], strict=True))
    queries = [f'{field}"{phrase}"' for field in ("", "title:", "author:") for phrase in texts]
    queries += [
        f"{one} -{other} OR {third}" for one, other, third in zip(queries, queries[::-1], queries[7:], strict=False)
    ]
    monkeypatch.setattr(words, "MOST_REPEATS", 100)
    indexed = list(map(titles, queries))
    for name, value in {"MOST_REPEATS": 0, "FEW_BOOKS": 15, "BOOKS_PER_CHECK": 7}.items():
        monkeypatch.setattr(words, name, value)
    assert list(map(titles, queries)) == indexed
    assert all(indexed[: len(texts)])


@pytest.mark.parametrize("repeats", [50, 250])
def test_a_long_pasted_title_finds_its_book(catalogue, repeats):
    title = "Of the Rise and Fall" * repeats
    add(title)
    add("Of the Rise and Fall")
    assert titles(title) == [title]
    with pytest.raises(QueryError):
        titles(f"{title} again")


def test_a_repeated_term_is_worked_out_once(catalogue):
    add("Dune")
    query = parse(" OR ".join(f"change:{Change.objects.get().pk} -tag:{number}" for number in range(32)))
    with CaptureQueriesContext(connection) as statements:
        assert len(read(lambda snapshot: matching(snapshot, query))) == 1
    assert sum("books FROM library_entry" in each["sql"] for each in statements) == 1


def test_shelves_share_their_lookups(asked):
    add("The Hobbit")
    for number in range(3):
        save_shelf(None, f"Shelf {number}", parse(f"the -{number}"))
    assert ([shelf.books for shelf in read(shelves)], asked.count("the")) == ([1, 1, 1], 1)


@pytest.mark.parametrize("term", ['author:="{}"', 'author:="{}" OR series:="{}"', 'review:"{}"', '@editor:review:"{}"'])
def test_more_exact_or_personal_terms_make_no_more_queries(editor, term):
    add("Dune", authors=["a b"], series="a b", review="a b")
    query = parse(" OR ".join(term.replace("{}", f"a {'.' * dots} b") for dots in range(24)))
    with CaptureQueriesContext(connection) as queries:
        read(lambda snapshot: matching(snapshot, query))
    assert len(queries) < 12
