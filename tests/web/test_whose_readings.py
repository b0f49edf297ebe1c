"""Nothing shows one account's readings as another's, or any to the public but the mean rating."""

import json
import re
from contextlib import closing
from urllib.request import urlopen

import pytest
from django.test import Client

from library.browsing.shelves import save_shelf
from library.models import Role
from library.operations.readings import edit_reading, set_status
from library.search.matching import understand
from library.web.tokens import create_token
from tests.support.catalogue import add, listed_titles


@pytest.fixture
def people(sign_in, settings):
    """Ann has read Dune and Bob wants to. The third is a visitor."""
    settings.PUBLIC_READING = True
    ann, bob = sign_in(Role.ADMINISTRATOR, "ann"), sign_in(Role.READER, "bob")
    add("Dune", "sf")
    for person, status, rating in ((ann, "read", 5.0), (bob, "to-read", 2.0)):
        set_status(person.account, 1, status)
        edit_reading(person.account, 1, {"rating": rating, "review": f"A review worth {rating:g}"})
    save_shelf(None, "Done", understand("tag:read"))
    save_shelf(None, "Best", understand("rating:4.."))
    return ann, bob, Client()


def cached(browser, address):
    browser.get(address)
    response = browser.get(address)
    assert response["X-Cache"] == "hit"
    return response


def pressed(response):
    """The first book's status and stars, by its row or by the buttons on its page."""
    if row := re.search(r'formaction="/books/1/" value="([^"]*)" data-rating="0?(\d?)', response.text):
        return list(filter(None, row.groups()))
    return re.findall(r'value="1:([^"]*)" aria-pressed="true"', response.text)


def shelf_counts(response):
    return dict(re.findall(r'(Done|Best) <span class="count">(\d+)', response.text))


def readers(response):
    return re.findall(r'class="reader">([^<]*)', response.text)


def test_cached_pages_and_shelf_counts_are_each_accounts_own(people):
    for address in ("/", "/books/1/"):
        pages = [cached(person, address) for person in people]
        assert list(map(pressed, pages)) == [["read", "5"], ["to-read", "2"], []]
        assert [shelf_counts(page)["Done"] for page in pages] == ["1", "0", "0"]
        assert "★ 3.5" in pages[2].text
        assert not re.search(r"\bann\b|\bbob\b|review worth|to-read|Finished", pages[2].text)
        assert people[1].get(address, headers={"If-None-Match": pages[0]["ETag"]}).status_code == 200
    assert list(map(readers, pages)) == [["ann (you)", "bob"], ["bob (you)", "ann"], []]
    assert [listed_titles(cached(person, "/?q=tag:read")) for person in people] == [["Dune"], [], []]


def test_exports_and_the_api_give_each_account_its_own(people):
    expected = [("A review worth 5", ["read", "sf"], 1), ("A review worth 2", ["sf", "to-read"], 0), ("", ["sf"], 0)]
    # Every download is begun before any is read.
    downloads = [person.get("/export/?format=jsonl") for person in people]
    exported = [json.loads(b"".join(download.streaming_content)) for download in downloads]
    tokens = [{"Authorization": f"Bearer {create_token(person.account, 'test')}"} for person in people[:2]]
    answered = [people[0].get("/api/books", headers=token).json()["items"][0] for token in (*tokens, {})]
    for books in (exported, answered):
        assert [(book["review"], book["tags"], len(book["read"])) for book in books] == expected
        assert [book["rating"] for book in books] == [5, 2, 3.5]


def test_cached_pages_follow_a_renamed_or_deleted_account(people, sign_in):
    ann, bob, visitor = people
    assert readers(cached(ann, "/books/1/")) == ["ann (you)", "bob"]
    bob.account.username = "robert"
    bob.account.save()
    assert readers(cached(ann, "/books/1/")) == ["ann (you)", "robert"]
    assert shelf_counts(cached(visitor, "/"))["Best"] == "0"

    bob.account.delete()
    page = cached(visitor, "/")
    assert ("★ 5" in page.text, shelf_counts(page)["Best"]) == (True, "1")
    namesake = sign_in(Role.READER, "robert")
    page = cached(namesake, "/books/1/")
    assert (pressed(page), readers(page)) == ([], ["ann"])
    assert "review worth 2" not in page.text + namesake.get("/history/?book=1").text


def test_a_live_event_about_a_reading_is_just_a_revision(install):
    installation = install(BOOKTAGS_PUBLIC="true", BOOKTAGS_WORKERS="1")
    with closing(urlopen(f"{installation.serve()}/events/", timeout=30)) as stream:
        installation.add_books([{"title": "Dune", "rating": 4, "review": "Dry.", "tags": ["read"]}])
        for line in stream:
            assert re.fullmatch(rb"(retry: \d+|data: \d+-[0-9a-f]+)?\n", line)
            if line.startswith(b"data: 1-"):
                return
    pytest.fail("The change was not announced")
