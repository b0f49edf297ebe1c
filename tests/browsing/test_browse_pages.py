import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from library import sql
from library.models import Book
from tests.support.catalogue import add, add_numbered, link, listed_titles, titles


@pytest.fixture
def shelf(catalogue):
    return [add("Dune", "sf", "sand"), add("Emma", "romance"), add("Solaris", "sf", "ocean")]


def test_clicks_include_combine_exclude_and_drop_tags(reader, shelf):
    page = reader.get("/")
    for pattern, expected in [
        (r'include".*>sf<', ["Dune", "Solaris"]),
        (r'include".*>sand<', ["Dune"]),
        ("Any of these", ["Dune", "Solaris"]),
        ("without ocean", ["Dune"]),
        ("Drop not ocean", ["Dune", "Solaris"]),
        ("All of these", ["Dune"]),
    ]:
        page = reader.get(link(page, pattern))
        assert listed_titles(page) == expected


@pytest.mark.parametrize("tag", ["C#", "C++", "hiv/aids", "..", 'say "hi" \\', "a, b & c", "🚀", "<b>", "-x", "OR"])
def test_every_tag_has_a_working_link(reader, tag):
    add("This", tag)
    add("Other", "C")
    page = reader.get(link(reader.get("/books/1/"), "q=tag"))
    assert listed_titles(page) == ["This"]
    assert "<b>" not in page.text


def test_pages_cover_a_result_once_and_a_page_past_the_end_leads_to_the_last(reader):
    add_numbered(120)
    seen = [title for page in (1, 2, 3) for title in listed_titles(reader.get("/", {"page": page}))]
    assert seen == [f"Book {number}" for number in range(1, 121)]
    assert reader.get("/?page=99")["Location"] == "/?page=3"


@pytest.mark.parametrize(
    "address",
    [
        *(
            "/?page=-1&sort=x",
            "/?page=²",
            f"/?page={'9' * 15}",
            "/?q=%00",
            "/?q=a%00b",
            f"/tags/?page={'9' * 15}",
        ),
        *(
            "/tags/?q=%00%25",
            "/random/?not=x",
            f"/compare/?book=1&book={'9' * 30}",
            "/compare/?book=1&book=x",
        ),
        *("/compare/", f"/books/{'9' * 30}/", "/books/0/", "/tags/complete/"),
    ],
)
def test_odd_addresses_get_an_answer(reader, shelf, address):
    assert reader.get(address, follow=True).status_code in (200, 400, 404)


def test_a_malformed_search_marks_the_place(reader, shelf):
    page = reader.get("/", {"q": "dune (sf"})
    assert (page.status_code, listed_titles(page)) == (400, [])
    assert "dune <mark>(</mark>sf" in page.text


def test_no_match_offers_tags_with_a_similar_name(reader, shelf):
    assert link(reader.get("/?q=tag:roman"), ">tag:romance<") == "/?q=tag:romance"
    assert link(reader.get("/random/?q=tag:roman"), ">tag:romance<") == "/?q=tag:romance"


def test_another_one_never_repeats_the_last_pick(reader, shelf):
    page, picks = reader.get("/random/?q=tag:sf", follow=True), []
    for _ in range(6):
        picks.append(page.request["PATH_INFO"])
        page = reader.get(link(page, "Another one"), follow=True)
    assert picks[:2] * 3 == picks
    assert set(picks) == {"/books/1/", "/books/3/"}


def test_the_tags_page_sorts_by_count_or_name(reader, shelf):
    by_count, by_name = reader.get("/tags/").text, reader.get("/tags/?sort=name").text
    assert by_count.index(">sf<") < by_count.index(">ocean<") < by_count.index(">sand<")
    assert by_name.index(">ocean<") < by_name.index(">sand<") < by_name.index(">sf<")


@pytest.mark.parametrize("address", ["/", "/admin/library/book/"])
def test_queries_and_redis_calls_do_not_grow_with_the_rows(editor, redis, address):
    def cost(books):
        add_numbered(books, lambda number: [f"tag {number}"])
        editor.get(address, {"q": "book"})
        calls = redis.info("commandstats")["cmdstat_evalsha"]["calls"]
        with CaptureQueriesContext(connection) as queries:
            assert f"Book {books}" in editor.get(address).text
        return len(queries), redis.info("commandstats")["cmdstat_evalsha"]["calls"] - calls

    assert cost(3) == cost(20)


def test_plain_sql_counts_as_a_query(catalogue):
    with CaptureQueriesContext(connection) as queries:
        assert sql.rows("SELECT 1 + %s", [1]) == [(2,)]
    assert [query["sql"] for query in queries] == ["SELECT 1 + 1"]


def test_the_demo_comes_and_goes_without_touching_other_books(editor):
    assert "Load the demo" in editor.get("/").text
    add("Dune", "mine", authors=["Frank Herbert"])
    editor.post("/demo/load/")
    editor.post("/demo/load/")
    assert Book.objects.count() == 101
    editor.post(link(editor.get("/"), "Remove them"))
    assert titles() == titles("tag:mine") == ["Dune"]


@pytest.mark.parametrize(
    ("typed", "offer", "expected"),
    [
        ("dune or emma", "dune OR emma", ["Dune", "Emma"]),
        ("tags:ocean", "tag:ocean", ["Solaris"]),
        ("tag:deep space", 'tag:"deep space"', ["Ubik"]),
        ("deep space", 'tag:"deep space"', ["Ubik"]),
        ("ubik (Ubik, #1)", "ubik", ["Ubik"]),
        ("ubik by dick", "ubik dick", ["Ubik"]),
        ("tag:romanse", "tag:romance", ["Emma"]),
    ],
)
def test_a_common_slip_is_offered_its_correction(reader, shelf, typed, offer, expected):
    add("Ubik", "deep space", authors=["Philip K. Dick"])
    assert listed_titles(reader.get(link(reader.get("/", {"q": typed}), f">{offer}<"))) == expected


def test_words_that_name_a_tag_offer_it_even_when_a_title_has_them(reader):
    add("Coming of Age in Samoa", "old")
    add("Emma", "coming of age", "old")
    add("Normal People", "coming of age")
    page = reader.get("/", {"q": "tag:old coming of age"})
    assert listed_titles(page) == ["Coming of Age in Samoa"]
    assert listed_titles(reader.get(link(page, '>tag:old tag:"coming of age"<'))) == ["Emma"]
    assert "Did you mean" not in reader.get("/", {"q": "normal people"}).text
