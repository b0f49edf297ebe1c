import gzip
import pickle
import re
from datetime import date

import pytest
from django.core.cache import cache, caches
from django.test import Client
from django_redis import get_redis_connection

from library.index.connection import client
from library.models import Account, Role
from library.operations.books import edit_book
from library.web import page_cache
from tests.support.catalogue import add

PAGES = ["/", "/tags/", "/books/1/", "/compare/?book=1&book=2"]


@pytest.fixture(autouse=True)
def books(catalogue):
    add("Dune", "sand")
    add("Emma", "sand")


@pytest.mark.parametrize("address", PAGES)
def test_a_page_is_cached_until_the_next_write(reader, address):
    first, second = reader.get(address), reader.get(address)
    assert (first["X-Cache"], second["X-Cache"], first.text) == ("miss", "hit", second.text)
    assert reader.get(address, headers={"If-None-Match": first["ETag"]}).status_code == 304
    edit_book(None, 1, {}, add=["worms"])
    third = reader.get(address, headers={"If-None-Match": first["ETag"]})
    assert (third["X-Cache"], "worms" in third.text) == ("miss", True)


@pytest.mark.parametrize("address", [*PAGES, "/history/"])
def test_a_page_is_compressed_once_and_only_for_those_who_ask(reader, address):
    for _ in ("miss", "hit"):
        packed = reader.get(address, headers={"Accept-Encoding": "gzip, br"})
        assert (packed["Content-Encoding"], int(packed["Content-Length"])) == ("gzip", len(packed.content))
        assert "Accept-Encoding" in packed["Vary"]
        assert gzip.decompress(packed.content).startswith(b"<!DOCTYPE html>")
    plain = reader.get(address)
    assert ("Content-Encoding" in plain, plain.text.startswith("<!DOCTYPE html>")) == (False, True)


def test_a_compressed_pages_length_does_not_give_its_text_away():
    assert len({len(page_cache._compressed(b"the same page")) for _ in range(50)}) > 1


def test_accounts_never_get_each_others_page_even_from_one_slot(sign_in, settings, monkeypatch):
    monkeypatch.setattr(page_cache, "SLOTS", 1)
    settings.PUBLIC_READING = True
    assert "Add a tag" in sign_in(Role.EDITOR, "alice").get("/books/1/").text
    for other in (sign_in(Role.READER, "bob"), Client()):
        page = other.get("/books/1/").text
        assert ("alice" in page, "Add a tag" in page) == (False, False)
    assert "csrfmiddlewaretoken" not in page


def test_a_cached_form_works_in_each_browser_of_one_account(editor):
    second = Client()
    second.force_login(editor.account, "django.contrib.auth.backends.ModelBackend")
    for browser in (editor, second):
        browser.get("/books/1/")
    for browser in (editor, second):
        browser.handler.enforce_csrf_checks = True
        page = browser.get("/books/1/")
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
        assert page["X-Cache"] == "hit"
        assert browser.post("/books/1/tags/", {"csrfmiddlewaretoken": token}).status_code == 302


def test_a_changed_role_takes_effect_at_once(editor):
    assert "Add a tag" in editor.get("/books/1/").text
    Account.objects.update(role=Role.READER)
    assert "Add a tag" not in editor.get("/books/1/").text


def test_a_message_is_shown_once(editor):
    assert "Added “new”" in editor.post("/books/1/tags/", {"add": "new"}, follow=True).text
    assert "Added “new”" not in editor.get("/books/1/").text


@pytest.mark.parametrize(
    "headers", [{"Sec-Purpose": "prefetch"}, {"Sec-Fetch-Dest": "empty"}, {"X-Requested-With": "fetch"}]
)
def test_a_page_fetched_in_the_background_leaves_a_message_for_the_next(editor, headers):
    editor.post("/books/1/tags/", {"add": "new"})
    for address in ("/", "/tags/", "/books/1/"):
        assert "Added “new”" not in editor.get(address, headers=headers).text
    assert "Added “new”" in editor.get("/books/1/").text


def test_random_picks_are_never_cached(reader):
    answers = [reader.get("/random/") for _ in range(40)]
    assert len({answer["Location"] for answer in answers}) == 2
    assert "no-store" in answers[0]["Cache-Control"]


def test_a_crawl_cannot_grow_the_cache_past_its_slots(reader, redis, monkeypatch):
    monkeypatch.setattr(page_cache, "SLOTS", 8)
    for number in range(60):
        reader.get("/", {"q": f"word{number}"})
    pages = redis.keys("booktags-cache:*")
    assert 1 < len(pages) <= 8
    assert all(0 < redis.ttl(page) <= page_cache.TTL for page in pages)


def test_the_default_cache_takes_any_value_and_keeps_it_out_of_redis(redis):
    value = {"days": {date(2001, 2, 3)}}
    cache.set("anything", value)
    assert cache.get("anything") == value
    assert redis.keys("*anything*") == []


def test_what_someone_else_wrote_to_redis_is_never_unpickled(reader, redis):
    reader.get("/")
    [slot] = redis.keys("booktags-cache:*")
    redis.set(slot, planted := pickle.dumps(["planted"]))
    assert caches["pages"].get(slot.decode().split(":", 2)[2]) == planted
    assert reader.get("/")["X-Cache"] == "miss"


def test_pages_and_the_index_share_one_connection_pool():
    assert get_redis_connection("pages").connection_pool is client().connection_pool
