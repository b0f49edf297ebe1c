"""Where reading is public, nothing that a visitor is sent depends on a book's notes or other columns."""

import re
from urllib.parse import urlencode

import pytest
from django.test import Client

from library.api import api
from library.browsing.shelves import save_shelf
from library.models import Role
from library.operations.books import edit_book
from library.search.matching import understand
from library.tidying.rules.operations import make_rule
from library.web import page_cache
from library.web.tokens import create_token
from tests.support.catalogue import add, all_books, listed_titles
from tests.web.test_access import ROUTES

PRIVATE = {"notes": "Borrowed from Wilhelmina at the lighthouse", "extra": {"Lender": "Wilhelmina"}}
SEARCHES = [
    "",
    "notes:wilhelmina",
    "-notes:wilhelmina",
    "notes:wilh*",
    'notes:"borrowed from"',
    "wilhelmina",  # Guessed in other fields.
    "lighthouse",  # A description has it too.
    "notes:wilhelmena",  # Respelled.
    "notes:wilhel",  # Completed.
    "notes:borrowedfrom",  # Parted.
    "note:wilhelmina",  # Corrected.
    "emma OR notes:wilhel",
    # These guesses would have books, thanks to their other half.
    "emmma OR notes:wilhelmena",
    "emm OR notes:wilhel",
    "em ma OR notes:wilhel notes:mina",
]
SEARCHING = ["/", "/random/", "/insights/", "/export/", "/api/books", "/api/random"]


@pytest.fixture
def visitor(catalogue, settings, api_works_out_proposals):
    settings.PUBLIC_READING = True
    add("Dune", "a", authors=["Frank Herbert"], **PRIVATE)
    add("Emma", "a", "b", description="No lighthouse here.")
    return Client()


def every_address():
    yield from (address for _, address in ROUTES.values())
    for path, methods in api.get_openapi_schema()["paths"].items():
        if "get" in methods:
            yield from (f"{path.replace('{id}', book)}?book=1&book=2&tag=b&avoid=2" for book in "12")
    yield from ("/books/2/", "/export/?format=csv", "/export/?format=jsonl")
    yield from (f"/offers/?name=wilh&q=wilh&field={field}" for field in ("", "notes"))
    for path in SEARCHING:
        yield from (f"{path}?{urlencode({'q': search, 'not': 2, 'avoid': 2})}" for search in SEARCHES)


def sent(browser, address):
    """The answer, without the catalogue's version and the tokens of forms."""
    response = browser.get(address)
    browser.cookies.pop(page_cache.LAYOUT_COOKIE, None)  # One route sets it, which would change the pages that follow.
    assert response.status_code < 500, address
    body = re.sub(r"\b\d+-[0-9a-f]{8,}\b|\b[A-Za-z0-9]{64}\b", "", response.getvalue().decode())
    return response.status_code, response.get("Location"), body


def test_no_route_tells_a_visitor_anything_of_the_notes(visitor, reader, monkeypatch):
    monkeypatch.setattr("random.sample", lambda places, count: list(places)[:count])
    save_shelf(None, "On loan", understand("notes:borrowed"))
    addresses = list(every_address())
    for address in ("/", "/books/1/", "/?q=notes:wilhelmina"):
        reader.get(address)  # Fills the caches with what an account sees.
    with_notes = {address: sent(visitor, address) for address in addresses}
    edit_book(None, 1, {"notes": "", "extra": {}})
    assert [address for address in addresses if sent(visitor, address) != with_notes[address]] == []


def test_shelves_and_rules_that_search_notes_are_listed_only_for_accounts(visitor, reader):
    for name, search in (("On loan", "tag:a notes:wilhelmina"), ("Herberts", "author:herbert")):
        save_shelf(None, name, understand(search))
        make_rule(None, understand(search), ["c"])
    assert 'On loan <span class="count">1' in reader.get("/").text
    page = visitor.get("/").text
    assert "Herberts" in page
    assert not re.search("On loan|wilhelmina|<code>notes:", page)
    token = {"Authorization": f"Bearer {create_token(reader.account, 'test')}"}
    assert visitor.get("/api/rules", headers=token).json()["count"] == 2
    assert visitor.get("/api/rules").json() == {"count": 1, "items": [{"q": "author:herbert", "add": ["c"]}]}


def test_every_account_and_the_command_line_still_have_the_notes(visitor, sign_in):
    assert all_books("notes:wilhelmina")[0]["notes"] == PRIVATE["notes"]  # before there is any account
    reader = sign_in(Role.READER)
    for address in ("/books/1/", "/export/?format=csv", "/export/?format=jsonl"):
        assert PRIVATE["notes"] not in sent(visitor, address)[2]
        assert PRIVATE["notes"] in sent(reader, address)[2]
    for search in ("notes:wilhelmina", "wilhelmina", "notes:wilhelmena"):
        assert [listed_titles(each.get("/", {"q": search})) for each in (visitor, reader)] == [[], ["Dune"]]
    token = {"Authorization": f"Bearer {create_token(reader.account, 'test')}"}
    assert visitor.get("/api/books/1", headers=token).json()["notes"] == PRIVATE["notes"]
