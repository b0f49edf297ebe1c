"""No route shows an account's private tags or notes to anyone else."""

import re

import pytest
from django.contrib import admin
from django.test import Client

from library import urls
from library.api import api
from library.importing.files.records import Raw
from library.importing.importer import import_books
from library.index import keys
from library.models import Change, Role
from library.operations.books import add_book, delete_books, edit_book, retag_books
from library.operations.tags import merge_tags, nest_tag, rename_tag, set_privacy
from library.operations.undo import undo
from library.proposals.operations import decide_stack
from library.search.matching import understand
from library.tidying.duplicates.merging import merge_books
from library.tidying.rules.operations import make_rule
from library.web.tokens import create_token
from tests.proposals.test_guesses import guess
from tests.support.catalogue import add, file_of, found
from tests.support.tags import delete_tag
from tests.web.test_access import ROUTES
from tests.web.test_notes_are_for_accounts import sent

SECRET = "zebrafish"  # No address has all of it, so no page has it as an echo.
SEARCHES = """
    /?q=zebra /?q=zebra* /?q=zebrafsh /?q=my:zebra /?q=private_note:zebra* /books/2/ /books/1/delete/ /history/?book=1
    /offers/?q=zebra&name=zebra /offers/?q=my:&name=my: /tags/complete/?q=zebra /tags/complete/?q=my: /tags/?q=zebra
    /tags/?view=private /tags/?view=aliases /tags/?view=tree /tags/?view=once /tag/?name=my:taken /?q=my:taken
    /tags/clean/?action=delete&all=tags /export/?format=csv /export/?format=jsonl /accounts/login/
    /admin/library/book/1/history/ /admin/library/book/1/delete/ /admin/library/book/?q=zebra
"""
READS = """
    /api/books /api/books/1 /api/books/1/similar /api/books/1/suggestions /api/books/1/cover /api/compare?book=1&book=2
    /api/random?q=title:emma /api/tags /api/tags?q=my: /api/groups /api/proposals?tag=a /api/rules /api/changes
"""
PAGES, API = [*(address for _, address in ROUTES.values()), *SEARCHES.split()], READS.split()


def test_the_walk_leaves_out_no_route():
    ways_in_and_out = {"login", "logout", "setup", "invitation", "single-sign-on"}
    assert {each.name for each in urls.urlpatterns} - ROUTES.keys() == ways_in_and_out
    readable = {path for path, methods in api.get_openapi_schema()["paths"].items() if "get" in methods}
    assert readable == {address.partition("?")[0].replace("/1", "/{id}") for address in API}
    admin.autodiscover()
    assert {model.__name__ for model in admin.site._registry} == {"Book", "Account"}


@pytest.fixture
def people(sign_in, settings, api_works_out_proposals):
    """An editor with secrets, and then an administrator, a reader and a visitor."""
    settings.PUBLIC_READING = True
    browsers = [sign_in(role) for role in (Role.ADMINISTRATOR, Role.EDITOR, Role.READER)]
    for each in browsers:
        each.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(each.account, 'test')}"
    for title in ("Dune", "Emma", "Dune", "Dune", "Ubik"):
        add(title, "a", "taken", authors=["Someone"])
    return browsers[1], [browsers[0], browsers[2], Client()]


def change_only_private_things(account):
    edit_book(account, 1, {"private_note": f"{SECRET} note"}, [f"my:{SECRET} 1"])
    retag_books(account, [1, 2, 3, 4], [f"my:{SECRET} 2", f"my:{SECRET} 3", f"my:{SECRET} 4"])
    rename_tag(account, f"my:{SECRET} 2", f"my:{SECRET} 5")
    merge_tags(account, [f"my:{SECRET} 3"], f"my:{SECRET} 5")
    undo(account, delete_tag(account, f"my:{SECRET} 4").change.pk)


def change_shared_things_too(account):
    mixed = edit_book(account, 2, {"year": 1815, "private_note": SECRET}, ["b", f"my:{SECRET} 6"]).change
    edit_book(account, 2, {"private_note": f"{SECRET} again"})
    undo(account, undo(account, mixed.pk).change.pk)
    retag_books(account, [1, 2], ["read", f"my:{SECRET} 7"], [f"my:{SECRET} 4"])
    add_book(account, {"title": "Kim", "private_note": SECRET}, [f"my:{SECRET} 8"])
    rows = [Raw("Nana", tags=["c", f"my:{SECRET} 9"], private_note=SECRET)]
    import_books(account, file_of(rows), "a file")
    undo(account, merge_books(account, 3, [1]).change.pk)
    merge_books(account, 1, [4])
    undo(account, delete_books(account, [2]).change.pk)
    nest_tag(account, "taken", "a")
    set_privacy(account, "taken", is_private=True)
    rename_tag(account, "my:taken", f"my:{SECRET} 10")


def test_no_route_or_event_has_another_accounts_private_tag_or_note(people, redis):
    keeper, others = people
    with redis.pubsub(ignore_subscribe_messages=True) as events:  # The live stream passes on what this channel says.
        events.subscribe(keys.LAYOUT["announcements"])
        change_only_private_things(keeper.account)
        change_shared_things_too(keeper.account)
        heard = [message["data"] for _ in range(40) if (message := events.get_message())]
    assert heard
    assert all(re.fullmatch(rb"[0-9a-f -]+", each) for each in heard)
    addresses = [*PAGES, *API, *(f"/history/{change}/" for change in Change.objects.values_list("id", flat=True))]
    addresses += [f"/admin/library/account/{keeper.account.pk}/{page}/" for page in ("change", "delete", "history")]
    own = ["/", "/books/1/", "/tags/", "/history/", "/tags/complete/?q=zebra", "/export/?format=csv", "/api/books/1"]
    assert [address for address in own if SECRET not in sent(keeper, address)[2]] == []
    assert keeper.get("/tags/")["X-Cache"] == "hit"
    for browser in others:
        assert [address for address in addresses if SECRET in str(sent(browser, address)).lower()] == []


def test_private_changes_alter_no_count_or_list_for_an_administrator(people):
    keeper, (administrator, *_) = people
    # These pick at random, or count page views.
    addresses = [each for each in (*PAGES, *API) if not each.startswith(("/random/", "/activity/", "/healthz"))]
    before = {address: sent(administrator, address) for address in addresses}
    change_only_private_things(keeper.account)
    assert [address for address in addresses if sent(administrator, address) != before[address]] == []


def test_a_summary_names_a_private_tag_only_if_the_change_is_private(people):
    account, private = people[0].account, f"my:{SECRET}"
    guess(1, "fantasy"), guess(2, "fantasy")
    changes = [
        edit_book(account, 1, {}, ["fantasy", private]).change,
        decide_stack(account, [2], [private], ["fantasy"], "").change,
        decide_stack(account, [3], [private], [], "").change,
    ]
    assert [(each.summary, bool(each.private_to)) for each in changes] == [
        ("Confirmed “fantasy” for “Dune”", False),
        ("Rejected “fantasy” for 1 book", False),
        (f"Added “{private}” to 1 book", True),
    ]


def test_a_rules_word_does_not_find_its_makers_private_tag(people):
    account = people[0].account
    edit_book(account, 1, {}, ["my:emma"])
    make_rule(account, understand("emma"), ["with"])
    make_rule(account, understand("-emma"), ["without"])
    assert (found("tag:with").count, found("tag:without").count) == (1, 4)
