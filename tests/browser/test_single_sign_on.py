import re

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from playwright.sync_api import expect

from tests.support.installation import PASSWORD, Installation
from tests.support.provider import CLIENT_ID, SECRET, running_provider


@pytest.fixture(scope="module")
def provider():
    with running_provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def home(provider, tmp_path_factory):
    home = Installation(
        tmp_path_factory.mktemp("single-sign-on") / "data",
        DJANGO_SETTINGS_MODULE="tests.browser.site_settings",
        BOOKTAGS_OIDC_URL=f"{provider.url}/",
        BOOKTAGS_OIDC_CLIENT_ID=CLIENT_ID,
        BOOKTAGS_OIDC_CLIENT_SECRET=SECRET,
    )
    home.add_owner()
    home.serve()
    yield home
    home.stop()
    assert not [secret for secret in (*provider.secrets, "Traceback") if secret in home.output.read_text()]


@pytest.fixture
def owner_page(home, provider, open_page):
    """The account page of the owner, who has linked the subject "olive"."""
    page = open_page(home)
    page.goto("/accounts/")
    if page.get_by_role("button", name="Link my account").count():
        press(page, "Link my account")
        authorize(page, "olive")
    expect(page.locator("main")).to_contain_text("linked to Olive at localhost")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def authorize(page, subject):
    page.get_by_placeholder("sub").fill(subject)
    press(page, "Authorize")


def test_signing_in_goes_on_to_the_page_and_survives_a_double_click_and_back(home, owner_page, open_page):
    page = open_page(home, signed_in=False)
    page.goto("/tags/?view=tree")
    page.get_by_role("button", name="Use single sign-on").dblclick()
    page.wait_for_url(re.compile("authorize"))
    page.go_back()
    press(page, "Use single sign-on")
    authorize(page, "olive")
    page.wait_for_url("/tags/?view=tree")
    page.go_back()
    authorize(page, "olive")
    expect(page.locator("#messages")).to_contain_text("already used")
    page.goto("/accounts/")
    expect(page.locator("h1")).to_have_text("owner")


def test_each_wrong_answer_ends_on_the_sign_in_page(home, provider, owner_page, open_page):
    page = open_page(home, signed_in=False)
    page.goto("/accounts/")

    def refused(words):
        expect(page.locator("#messages")).to_contain_text(words)
        expect(page).to_have_url("/accounts/login/?next=/accounts/")

    press(page, "Use single sign-on")
    press(page, "Deny")
    refused("cancelled")
    press(page, "Use single sign-on")
    authorize(page, "stranger")
    refused("No account here")
    press(page, "Use single sign-on")
    page.wait_for_url(re.compile("authorize"))
    page.goto(page.url.replace("state=", "state=wrong"))
    authorize(page, "olive")
    refused("was ignored")
    for provider.claims, provider.signing, reason in [
        ({"aud": "another app"}, {}, "InvalidAudience"),
        ({"iss": "https://example.org"}, {}, "InvalidIssuer"),
        ({"exp": 1_700_000_000}, {}, "ExpiredSignature"),
        ({}, {"key": rsa.generate_private_key(65537, 2048)}, "InvalidSignature"),
    ]:
        press(page, "Use single sign-on")
        authorize(page, "olive")
        refused("did not work")
        assert reason in home.output.read_text().splitlines()[-1]
    provider.signing = {}
    page.goto("/accounts/")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_joining_without_javascript_and_setting_a_password(home, owner_page, chromium):
    press(owner_page, "Invite")
    with chromium.new_context(base_url=home.url, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(owner_page.locator("#new-link").inner_text())
        press(page, "Use single sign-on")
        authorize(page, "bea")
        expect(page.get_by_label("Username")).to_have_value("Bea")
        press(page, "Create account")
        expect(page.locator("#messages")).to_contain_text("Set a password")
        page.goto("/accounts/")
        expect(page.get_by_role("button", name="Unlink")).to_have_count(0)
        for field in page.locator("[type=password]").all():
            field.fill(PASSWORD)
        press(page, "Set password")
        press(page, "Unlink")
        expect(page.get_by_role("button", name="Link my account")).to_be_visible()


def test_a_form_sent_while_signed_out_waits_for_single_sign_on(owner_page):
    page = owner_page
    page.goto("/name/")
    page.get_by_label("Name of this library").fill("The attic")
    page.context.clear_cookies(name="sessionid")
    press(page, "Save")
    with page.context.expect_page() as opened:
        press(page, "Use single sign-on")
    authorize(opened.value, "olive")
    opened.value.wait_for_url("/")
    press(page, "Continue")
    press(page, "Try again")
    expect(page.locator(".brand")).to_have_text("The attic")
