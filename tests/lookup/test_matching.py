import json

import httpx
import pytest

from booktags import environment
from library.lookup.open_library import endpoints
from library.lookup.open_library.client import may_follow
from library.lookup.open_library.matching import Question, by_isbn, by_name
from library.lookup.open_library.works import read_reply
from tests.support.open_library import work

ISBN = "9780441172719"


def read(*documents):
    return read_reply(json.dumps({"numFound": len(documents), "docs": documents}).encode()).works


@pytest.mark.parametrize(
    ("ours", "theirs", "is_match"),
    [
        ("The Colour of Magic (Discworld, #1; Rincewind, #1)", "Colour of magic", True),
        ("Sapiens: A Brief History of Humankind", "Sapiens", True),
        ("Beloved", "Beloved: a novel", True),
        ("Pride & Prejudice", "Pride and Prejudice", True),
        ("Mistborn: Secret History", "Mistborn", False),
        ("Foundation (Foundation, #1-3)", "Foundation", False),
        ("Dune", "Dune Messiah", False),
        ("C++", "C", False),
        ("???", "!!!", False),
    ],
)
def test_titles_must_be_the_same(ours, theirs, is_match):
    assert bool(by_name(Question("", ours, ["Ann Lee"]), read(work(theirs, "Ann Lee")))) == is_match


@pytest.mark.parametrize(
    ("ours", "theirs", "is_match"),
    [
        ("Le Guin, Ursula K.", "Ursula K. Le Guin", True),
        ("J.R.R. Tolkien", "John Ronald Reuel Tolkien", True),
        ("Kurt Vonnegut Jr.", "Kurt Vonnegut", True),
        ("Brian Herbert", "Frank Herbert", False),
        ("Homer", "Winslow Homer", False),
        (",", ".", False),
    ],
)
def test_authors_must_be_the_same(ours, theirs, is_match):
    assert bool(by_name(Question("", "Poems", [ours]), read(work("Poems", theirs)))) == is_match


@pytest.mark.parametrize(("editions", "pages"), [((1, 40, 2), 40), ((3, 3), None)])
def test_of_namesakes_only_one_that_outweighs_the_rest_is_certain(editions, pages):
    works = read(*(work("Poems", "Ann Lee", edition_count=n, number_of_pages_median=n) for n in editions))
    assert (by_name(Question("", "Poems", ["Ann Lee"]), works) or {}).get("pages") == pages


def with_edition(document, **fields):
    return read(document | {"editions": {"docs": [fields]}})


def test_words_that_mean_no_value_are_left_out():
    nameless = work("__None__", "Ann Lee", isbn=[ISBN])
    works = with_edition(nameless, isbn=[ISBN], publisher=["Sine nomine"], language=["und", "fre"])
    assert by_isbn(Question(ISBN, "Dune", ["Ann Lee"]), works) == {"authors": ["Ann Lee"], "language": "French"}


@pytest.mark.parametrize(("title", "cover"), [("Dune", "openlibrary-7"), ("Der Wüstenplanet", None)])
def test_the_works_cover_stands_in_only_under_the_same_title(title, cover):
    works = with_edition(work("Dune", isbn=[ISBN], cover_i=7), title=title, isbn=[ISBN])
    assert by_isbn(Question(ISBN, title, []), works).get("cover") == cover


@pytest.mark.parametrize(
    ("title", "authors", "is_match"),
    [
        ("Emma", ["Jane Austen"], False),
        ("The Art of Dune", ["Frank Lapointe"], False),
        ("Emma", [], False),
        ("Der Wüstenplanet", ["Herbert"], True),
        ("Der Wüstenplanet", ["Ronald Hahn", "Herbert, F."], True),
        ("Dune (Penguin Galaxy)", ["Фрэнк Герберт"], True),
        ("My old Dune", [], True),
        (f"Untitled, ISBN {ISBN}", [], True),
    ],
)
def test_an_isbn_needs_the_title_or_an_author_to_bear_it_out(title, authors, is_match):
    answer = by_isbn(Question(ISBN, title, authors), read(work("Dune", "Frank Herbert", isbn=[ISBN])))
    assert isinstance(answer, dict) == is_match


def test_places_and_periods_are_subjects_however_many_others_there_are():
    [found] = read(work("A", subject=list(map(str, range(300))), place=["Spain"], time=["1930s"]))
    assert found.values["subjects"][197:] == ["197", "Spain", "1930s"]


@pytest.mark.parametrize("odd", [None, True, -1, 10**30, 1.5, {"a": 1}, [None, [], 3], ["x" * 60_000], "\0\ud800"])
def test_values_of_the_wrong_kind_are_left_out(odd):
    [found] = read(dict.fromkeys(endpoints.FIELDS.split(","), odd), "no work")
    assert (found.values, found.edition) == ({}, None)
    [found] = with_edition({}, **dict.fromkeys(("title", "isbn", "cover_i", "language", "publisher"), odd))
    assert found.edition.values == {}


def test_long_values_are_cut_and_a_description_loses_its_links():
    long = work("A", subject=list(map(str, range(5000))), description="x" * 10**6)
    linked = work("B", description="See [Dune](/works/OL1W).\r\n\r\n----------\r\nAlso contained in")
    first, second = (each.values for each in read(long, linked))
    assert (len(first["subjects"]), len(first["description"]), second["description"]) == (200, 10_000, "See Dune.")


def test_a_title_cannot_change_the_query():
    query = endpoints.name_query([Question("", 'A") OR (b*\\', ['X "Y"'])])
    assert query == '((title:"a or b" AND author:"y"))'


def test_only_open_library_may_redirect_to_the_archive():
    """Compares addresses, and requests none."""
    start = httpx.URL("https://covers.openlibrary.org/")
    assert may_follow(start, httpx.URL("https://ia1.us.archive.org/a"))
    assert not may_follow(start, httpx.URL("http://archive.org/a"))
    assert not may_follow(start, httpx.URL("https://archive.org.example/a"))
    assert not may_follow(httpx.URL("https://mirror.example/"), httpx.URL("https://archive.org/a"))


def test_an_unset_address_is_the_default_and_an_empty_one_is_off(monkeypatch):
    assert environment.service_url("BOOKTAGS_COVERS_URL", "https://default.example") == ""
    monkeypatch.delenv("BOOKTAGS_COVERS_URL")
    assert environment.service_url("BOOKTAGS_COVERS_URL", "https://default.example") == "https://default.example"
