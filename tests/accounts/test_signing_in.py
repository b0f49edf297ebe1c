"""Signing in returns to the page that you were on."""

import re
from html import unescape

import pytest

from tests.support.catalogue import add, form_values, link
from tests.support.installation import PASSWORD

PAGE = "/?q=tag%3Asf+dune&sort=-title"


def sign_in_at(browser, page, password=PASSWORD):
    action = unescape(re.search(r'<form method="post" action="([^"]*)"', page.text)[1])
    return browser.post(action, form_values(page) | {"username": "editor", "password": password})


@pytest.mark.parametrize("address", [PAGE, "/books/1/", "/tags/?view=tree"])
def test_the_headers_link_on_a_public_catalogue_comes_back_even_after_a_slip(editor, client, settings, address):
    settings.PUBLIC_READING = True
    add("Dune", "sf")
    refused = sign_in_at(client, client.get(link(client.get(address), "Sign in")), "a slip")
    assert sign_in_at(client, refused)["Location"] == address


@pytest.mark.parametrize("address", [PAGE, "/accounts/", "/admin/library/book/?q=a"])
def test_a_page_that_needs_an_account_comes_back(editor, client, address):
    assert sign_in_at(client, client.get(address, follow=True))["Location"] == address


@pytest.mark.parametrize(
    ("referer", "back"),
    [(f"http://testserver{PAGE}", PAGE), ("http://testserver//example.org/", "/"), ("http://[", "/"), ("", "/")],
)
def test_a_bare_button_pressed_while_signed_out_comes_back_to_its_page(editor, client, referer, back):
    refused = client.post("/demo/load/", headers={"Referer": referer})
    assert sign_in_at(client, client.get(link(refused, "Sign in<")))["Location"] == back


def test_a_lockout_remembers_the_page(editor, client):
    form = client.get(PAGE, follow=True)
    locked = [sign_in_at(client, form, "a guess") for _ in range(6)][-1]
    assert (locked.status_code, form_values(client.get(link(locked, "Sign in<")))["next"]) == (429, PAGE)


def test_a_second_tabs_form_goes_on_to_its_own_page(editor, client):
    client.handler.enforce_csrf_checks = True
    first, second = client.get("/tags/", follow=True), client.get(PAGE, follow=True)
    assert [sign_in_at(client, tab)["Location"] for tab in (first, second)] == ["/tags/", PAGE]


def test_a_used_invitation_is_not_come_back_to(catalogue, client):
    assert link(client.get("/invitation/used/"), "Sign in<") == "/accounts/login/"
