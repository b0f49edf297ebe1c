"""The navigation, the sorts and the session follow who is asking, and for what."""

import re
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from tests.support.catalogue import add


def main_links(page):
    navigation = re.search(r'<nav aria-label="Main">.*?</nav>', page.text, re.DOTALL)[0]
    found = re.findall(r'<(?:a|span class="visually-hidden")([^>]*)>([\w ]+)<', navigation)
    return [name + "*" * ("aria-current" in link) for link, name in found]


def test_each_role_and_page_gets_its_own_navigation_and_tips(editor, reader, client, settings):
    settings.PUBLIC_READING = True
    add("Dune", "sf")
    for _ in range(2):
        pages = [browser.get("/") for browser in (editor, reader, client)]
        assert [", ".join(main_links(page)) for page in pages] == [
            "Books*, Tags, Proposals, Add, Menu, Random, Insights, Import, Tidy up, History, Admin, Your account",
            "Books*, Tags, Random, Insights, Menu, History, Your account",
            "Books*, Tags, Random, Insights, Sign in, Menu, Sign in",
        ]
        assert ["read:2019" in page.text for page in pages] == [True, True, False]
        assert "Tags*" in main_links(editor.get("/tags/"))
        assert "Proposals*" in main_links(editor.get("/proposals/rejected/?name=sf"))
        assert "*" not in "".join(main_links(editor.get("/proposals/no-such-page/")))


def test_the_menu_of_sorts_shows_each_pages_own(reader):
    add("Dune")
    for sort in ("author", "-year", "author"):
        assert re.findall(r'<option value="([^"]*)" selected', reader.get("/", {"sort": sort}).text) == [sort]


def test_a_session_ends_when_it_expires(reader):
    Session.objects.update(expire_date=timezone.now() + timedelta(minutes=1))
    assert reader.get("/").status_code == 200
    Session.objects.update(expire_date=timezone.now() - timedelta(minutes=1))
    assert reader.get("/").status_code == 302
