import pytest
from django.test import Client

from library import urls
from library.accounts.operations import setup_token
from library.models import Account, Role
from tests.support.catalogue import add, tags_of
from tests.support.installation import PASSWORD

ANYONE, SIGNED_IN = -1, 0
# Route name -> the role it needs, and an address.
ROUTES = {
    "browse": (Role.READER, "/"),
    "selection": (Role.READER, "/selection/?books=1+x+99999999999999999999"),
    "compare": (Role.READER, "/compare/?book=1&book=2"),
    "layout": (Role.READER, "/layout/?layout=grid"),
    "random": (Role.READER, "/random/"),
    "book": (Role.READER, "/books/1/"),
    "tags": (Role.READER, "/tags/"),
    "offers": (Role.READER, "/offers/?q=a&name=a"),
    "complete-tag": (Role.READER, "/tags/complete/?q=a"),
    "add-book": (Role.EDITOR, "/books/add/"),
    "scan-books": (Role.EDITOR, "/books/scan/"),
    "edit-book": (Role.EDITOR, "/books/1/edit/"),
    "delete-book": (Role.EDITOR, "/books/2/delete/"),
    "deleted-books": (Role.READER, "/books/deleted/?among=1+x+99999999999999999999"),
    "retag-book": (SIGNED_IN, "/books/1/tags/"),
    "edit-cover": (Role.EDITOR, "/books/1/cover/"),
    "cover": (Role.READER, "/books/1/cover/0a.jpg"),
    "edit-reading": (SIGNED_IN, "/books/1/reading/"),
    "mark-book": (SIGNED_IN, "/books/mark/"),
    "import": (Role.EDITOR, "/import/"),
    "calibre": (Role.EDITOR, "/calibre/"),
    "missing-books": (Role.EDITOR, "/import/sources/1/"),
    "upload": (Role.EDITOR, "/import/1/"),
    "look-up": (Role.EDITOR, "/look-up/?q="),
    "look-up-job": (Role.EDITOR, "/look-up/1/"),
    "backups": (Role.ADMINISTRATOR, "/backups/"),
    "download-backup": (Role.ADMINISTRATOR, "/backups/none.backup"),
    "export": (Role.READER, "/export/"),
    "tidy": (Role.EDITOR, "/tags/tidy/"),
    "duplicate-books": (Role.EDITOR, "/books/duplicates/"),
    "merge-books": (Role.EDITOR, "/books/merge/?book=1&book=2"),
    "clean-tags": (Role.EDITOR, "/tags/clean/?action=delete&tag=x"),
    "tag": (Role.READER, "/tag/?name=a"),
    "change-tag": (SIGNED_IN, "/tag/change/"),
    "groups": (Role.EDITOR, "/tags/groups/"),
    "keep-one-tag": (Role.EDITOR, "/tags/tidy/keep/"),
    "proposals": (Role.EDITOR, "/proposals/"),
    "guesses": (Role.EDITOR, "/proposals/guesses/"),
    "inbox": (Role.EDITOR, "/proposals/inbox/"),
    "review-tag": (Role.EDITOR, "/proposals/tag/?name=a"),
    "next-proposals": (Role.EDITOR, "/proposals/next/"),
    "rejections": (Role.EDITOR, "/proposals/rejected/?name=a"),
    "bulk-edit": (SIGNED_IN, "/bulk/?q="),
    "save-shelf": (Role.EDITOR, "/shelves/save/"),
    "remove-shelf": (Role.EDITOR, "/shelves/remove/"),
    "rules": (Role.EDITOR, "/rules/"),
    "make-rule": (Role.EDITOR, "/rules/make/"),
    "remove-rule": (Role.EDITOR, "/rules/remove/"),
    "history": (SIGNED_IN, "/history/"),
    "change": (SIGNED_IN, "/history/1/"),
    "undo": (SIGNED_IN, "/history/99/undo/"),
    "ask-llm": (Role.EDITOR, "/proposals/ask/"),
    "ask-llm-job": (Role.EDITOR, "/proposals/ask/1/"),
    "model": (Role.EDITOR, "/model/"),
    "fetch-model": (Role.ADMINISTRATOR, "/model/fetch/"),
    "read-again": (Role.EDITOR, "/model/read/"),
    "load-demo": (Role.EDITOR, "/demo/load/"),
    "remove-demo": (Role.EDITOR, "/demo/remove/"),
    "account": (SIGNED_IN, "/accounts/"),
    "insights": (Role.READER, "/insights/"),
    "activity": (Role.ADMINISTRATOR, "/activity/"),
    "name-installation": (Role.ADMINISTRATOR, "/name/"),
    "manifest": (ANYONE, "/manifest.webmanifest"),
    "healthz": (ANYONE, "/healthz"),
    "admin": (Role.EDITOR, "/admin/"),
    "admin-books": (Role.EDITOR, "/admin/library/book/"),
    "admin-book": (Role.EDITOR, "/admin/library/book/1/change/"),
    "admin-accounts": (Role.ADMINISTRATOR, "/admin/library/account/"),
    "admin-add-account": (Role.ADMINISTRATOR, "/admin/library/account/add/"),
}


def is_refused(response):
    assert response.status_code < 500
    return response.status_code == 403 or "/login/" in response.get("Location", "")


def test_every_route_has_its_role_listed_here():
    ways_in_and_out = {"login", "logout", "setup", "invitation", "single-sign-on"}
    assert {pattern.name for pattern in urls.urlpatterns} - ROUTES.keys() == ways_in_and_out


@pytest.mark.parametrize("role", [None, "public", *Role])
def test_each_role_reaches_just_its_routes(role, sign_in, settings):
    settings.PUBLIC_READING = role == "public"
    browser = sign_in(role) if isinstance(role, Role) else Client()
    add("One", "a")
    add("Two", "a")
    for method in (browser.get, browser.post):
        for needed, address in ROUTES.values():
            if isinstance(role, Role):
                allowed = role >= needed
            else:
                allowed = needed == ANYONE or (role == "public" and needed == Role.READER)
            assert is_refused(method(address)) != allowed, (method.__name__, address)


def test_a_form_from_another_site_is_refused(editor):
    book = add("Dune")
    editor.handler.enforce_csrf_checks = True
    response = editor.post(f"/books/{book}/tags/", {"add": "forged"})
    assert (response.status_code, tags_of(book)) == (403, [])
    assert "Try again" not in response.text


def test_a_form_sent_after_signing_out_shows_its_text(catalogue, client):
    assert "A long note" in client.post("/books/add/", {"title": "Dune", "notes": "A long note"}).text


def test_pages_carry_a_content_security_policy(reader):
    assert "default-src 'self'" in reader.get("/")["Content-Security-Policy"]


def test_guessing_a_password_is_throttled(reader, client):
    for _ in range(5):
        client.post("/accounts/login/", {"username": "reader", "password": "a guess"})
    response = client.post("/accounts/login/", {"username": "reader", "password": PASSWORD})
    assert response.status_code == 429
    assert PASSWORD not in response.text


def test_the_setup_link_makes_one_owner_once(catalogue, client):
    link = f"/setup/{setup_token()}/"
    form = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
    assert client.post("/setup/wrong/", form).status_code == 404
    assert client.post(link, form)["Location"] == "/"
    assert Client().post(link, form | {"username": "eve"}).status_code == 404
    assert list(Account.objects.values_list("username", "role")) == [("ada", Role.ADMINISTRATOR)]
    assert setup_token() is None


def test_an_administrator_cannot_demote_themselves(owner):
    owner.post(f"/admin/library/account/{owner.account.pk}/change/", {"username": "boss", "role": Role.READER})
    assert Account.objects.values_list("username", "role", "is_active").get() == (
        "boss",
        Role.ADMINISTRATOR,
        True,
    )
