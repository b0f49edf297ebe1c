import gzip
import html
import re
import threading
import time
from secrets import token_hex
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.contrib.sessions.models import Session
from django.test import Client

from library.accounts import invitations, single_sign_on
from library.accounts import provider as protocol
from library.backups.backup import back_up, restore
from library.models import Account, Identity, Role
from tests.support.installation import PASSWORD, free_port
from tests.support.provider import CLIENT_ID, SECRET, running_provider

LOGIN, ACCOUNT, CALLBACK = "/accounts/login/", "/accounts/", "/accounts/oidc/callback/"
PRESS = {"_single_sign_on": ""}
NEW_PASSWORD = {"new_password1": PASSWORD, "new_password2": PASSWORD}


@pytest.fixture(scope="module")
def running():
    with running_provider() as provider, httpx.Client() as provider.browser:
        yield provider


@pytest.fixture
def provider(running, catalogue, settings):
    running.behave()
    settings.OIDC_URL, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = running.url, CLIENT_ID, SECRET
    return running


@pytest.fixture
def ann(provider, sign_in):
    """A signed-in editor who has linked the subject "ann"."""
    browser = sign_in(Role.EDITOR, "ann")
    assert "You can now use" in trip(provider, browser, "ann", ACCOUNT, {"_link": ""}).text
    return browser


@pytest.fixture
def invitation(owner):
    return f"/invitation/{invitations.invite(owner.account, Role.EDITOR)}/"


def way_back(provider, browser, subject, address=LOGIN, form=PRESS):
    """Presses the button and signs in at the provider. Gives the address that it sends the browser to."""
    onward = browser.post(address, form)["Refresh"].removeprefix("0; url=")
    answer = provider.browser.post(onward, data={"sub": subject} if subject else {"action": "deny"})
    return answer.headers["Location"].removeprefix("http://testserver")


def trip(provider, browser, *arguments):
    return browser.get(way_back(provider, browser, *arguments), follow=True)


def who(browser):
    found = re.search("<h1>(.*)</h1>", browser.get(ACCOUNT).text)
    return found and found[1]


def said(page):
    return html.unescape(" ".join(re.findall(r'<div class="notice[^>]*>\s*<p>(.*)</p>', page.text)))


@pytest.mark.parametrize(
    ("asked", "reached"),
    [
        ("/?q=tag%3Asf+" + "dune+" * 3000,) * 2,
        (f"/tags/?q={token_hex(4000)}", "/"),
        *((elsewhere, "/") for elsewhere in ("//example.org/", "https://example.org/", "/\\example.org", "")),
    ],
    ids=range(6),
)
def test_a_linked_identity_signs_in_and_goes_on_within_the_site(provider, ann, client, asked, reached):
    back = way_back(provider, client, "ann", LOGIN, PRESS | {"next": asked})
    assert not client.cookies.get("sessionid")
    assert (client.get(back)["Location"], who(client)) == (reached, "ann")


@pytest.mark.parametrize("subject", ["Ann", "ann ", "stranger"])
def test_a_matching_name_or_email_address_gets_no_account(provider, ann, client, subject):
    Account.objects.update(email="ann@example.org")
    provider.claims = {"preferred_username": "ann", "email": "ann@example.org", "email_verified": True}
    assert "ask an administrator for an invitation" in said(trip(provider, client, subject))
    assert (who(client), Account.objects.count()) == (None, 1)


def test_the_same_subject_at_another_issuer_is_someone_else(provider, ann, client):
    Identity.objects.update(issuer="https://old.example.org")
    assert "No account here" in said(trip(provider, client, "ann"))
    assert re.search("no longer uses that provider.*Link my account", ann.get(ACCOUNT).text, re.DOTALL)
    trip(provider, ann, "ann", ACCOUNT, {"_link": ""})
    assert Identity.objects.get().issuer == f"{provider.url}/"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"claims": {"aud": "another app"}}, "Audience"),
        ({"claims": {"aud": None}}, '"aud"'),
        ({"claims": {"aud": [CLIENT_ID, "another app"], "azp": "another app"}}, "another client"),
        ({"claims": {"iss": "https://example.org/"}}, "Invalid issuer"),
        ({"claims": {"exp": 1_700_000_000}}, "expired"),
        ({"claims": {"exp": None}}, '"exp"'),
        ({"claims": {"nonce": "another"}}, "Nonce"),
        ({"claims": {"nonce": None}}, "Nonce"),
        *(({"claims": {"sub": subject}}, "ubject") for subject in ("", "a\0", "\ud800", "a" * 256, 7)),
        ({"signing": {"key": rsa.generate_private_key(65537, 2048)}}, "Signature verification failed"),
        ({"signing": {"headers": {"kid": "unknown"}}}, "JWKS"),
        ({"signing": {"key": None, "algorithm": "none"}}, "signed with 'none'"),
        ({"signing": {"key": SECRET, "algorithm": "HS256"}}, "signed with 'HS256'"),
        ({"replies": {"token": lambda: ({"error": "invalid_client", "sent": SECRET}, 401)}}, "401 invalid_client"),
        ({"replies": {"token": lambda: ({"error": SECRET}, 400)}}, "400 an unknown error"),
        ({"replies": {"token": lambda: {"access_token": SECRET}}}, "id_token"),
        ({"replies": {"token": lambda: f"<p>{SECRET}"}}, "JSON"),
        ({"replies": {"jwks": lambda: ["no keys"]}}, "TypeError"),
    ],
)
def test_a_bad_answer_signs_nobody_in_and_only_its_reason_is_logged(provider, ann, client, caplog, changes, reason):
    vars(provider).update(changes)
    page = trip(provider, client, "ann", LOGIN, PRESS | {"next": "/tags/"})
    assert (said(page), page.context["next"], who(client)) == (protocol.FAILED, "/tags/", None)
    (logged,) = (record.getMessage() for record in caplog.records if record.name.startswith("library"))
    assert reason in logged
    assert not [secret for secret in provider.secrets if secret in logged + page.text]


@pytest.mark.parametrize("kind", ["fast clock", "two audiences", "secret in the form", "HS256", "query"])
def test_other_kinds_of_provider_work(provider, ann, client, kind):
    if kind == "fast clock":
        provider.claims = {"iat": int(time.time()) + 30}
    elif kind == "two audiences":
        provider.claims = {"aud": ["project", CLIENT_ID], "azp": CLIENT_ID}
    elif kind == "secret in the form":
        provider.description = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    elif kind == "HS256":
        provider.description = {"id_token_signing_alg_values_supported": ["HS256"]}
        provider.signing = {"key": SECRET, "algorithm": "HS256"}
    else:
        provider.description = {"authorization_endpoint": f"{provider.url}/oauth2/authorize?policy=home"}
    trip(provider, client, "ann")
    assert who(client) == "ann"


@pytest.mark.parametrize("how", ["wrong state", "no state", "another browser", "too late", "again"])
def test_a_return_that_this_browser_is_not_waiting_for_is_ignored(provider, ann, client, monkeypatch, how):
    back = way_back(provider, client, "ann")
    if how == "another browser":
        client = Client()
    elif how == "too late":
        monkeypatch.setattr(single_sign_on, "LIFETIME", -1)
    elif how == "again":
        client.get(back)
        del client.cookies["sessionid"]
    else:
        back = back.replace("state=", "state=é" if how == "wrong state" else "other=")
    assert (said(client.get(back, follow=True)), who(client)) == (single_sign_on.IGNORED, None)


@pytest.mark.parametrize("fault", ["closed", "hanging", "502", "another issuer", "script"])
def test_without_the_provider_a_password_still_works(provider, ann, client, settings, monkeypatch, caplog, fault):
    released = threading.Event()
    if fault == "closed":
        settings.OIDC_URL = f"http://127.0.0.1:{free_port()}"
    elif fault == "hanging":
        monkeypatch.setattr(protocol, "SECONDS_TO_WAIT", 0.05)
        provider.replies["openid-configuration"] = lambda: str(released.wait(30))
    elif fault == "502":
        provider.replies["openid-configuration"] = lambda: ("Bad gateway", 502)
    elif fault == "script":
        provider.description = {"authorization_endpoint": "javascript:alert(1)"}
    else:
        provider.description = {"issuer": "https://example.org"}
    page = client.post(LOGIN, PRESS, follow=True)
    released.set()
    assert said(page) == (protocol.FAILED if provider.description else protocol.DOWN)
    assert ("set BOOKTAGS_OIDC_URL to that" in caplog.text) == (fault == "another issuer")
    client.post(LOGIN, {"username": "ann", "password": PASSWORD})
    assert who(client) == "ann"


@pytest.mark.parametrize("step", ["token", "jwks"])
def test_the_later_requests_time_out_too(provider, ann, client, monkeypatch, step):
    back, released = way_back(provider, client, "ann"), threading.Event()
    monkeypatch.setattr(protocol, "SECONDS_TO_WAIT", 0.5)
    provider.replies[step] = lambda: str(released.wait(30))
    page = client.get(back, follow=True)
    released.set()
    assert said(page) == protocol.DOWN


def test_the_callback_is_on_the_public_address(provider, client, settings):
    settings.PUBLIC_URL, settings.SESSION_COOKIE_SECURE = "https://books.example.org", True
    page = client.post(LOGIN, PRESS)
    assert parse_qs(urlsplit(page["Refresh"]).query)["redirect_uri"] == [f"https://books.example.org{CALLBACK}"]
    assert all(page.cookies[single_sign_on.COOKIE][flag] for flag in ("secure", "httponly"))


def test_an_identity_belongs_to_one_account_until_it_is_unlinked(provider, ann, reader, client):
    assert "another account" in said(trip(provider, reader, "ann", ACCOUNT, {"_link": ""}))
    assert (who(reader), Identity.objects.get().account) == ("reader", ann.account)
    ann.get(ACCOUNT, {"_unlink": ""})
    reader.post(ACCOUNT, {"_unlink": ""})
    assert Identity.objects.exists()
    assert [ann.post(ACCOUNT, {"_unlink": ""}).status_code for _ in range(2)] == [302, 302]
    assert "No account here" in said(trip(provider, client, "ann"))
    trip(provider, reader, "ann", ACCOUNT, {"_link": ""})
    assert Identity.objects.get().account == reader.account


def test_only_the_account_that_began_a_link_can_end_it(provider, reader, editor):
    back = way_back(provider, reader, "eve", ACCOUNT, {"_link": ""})
    editor.cookies[single_sign_on.COOKIE] = reader.cookies[single_sign_on.COOKIE].value
    assert "nothing was linked" in said(editor.get(back, follow=True))
    assert not Identity.objects.exists()


def test_deactivating_stops_both_ways_in_and_the_session(provider, ann, client):
    trip(provider, client, "ann")
    Account.objects.update(is_active=False)
    assert who(client) is None
    assert "deactivated" in said(trip(provider, client, "ann"))
    assert client.post(LOGIN, {"username": "ann", "password": PASSWORD}).status_code == 200
    assert who(client) is None


def test_a_deleted_account_leaves_its_identity_to_nobody(provider, ann, owner, client):
    address = f"/admin/library/account/{ann.account.pk}/delete/"
    assert (owner.get(address).status_code, owner.post(address, {"post": "yes"}).status_code) == (200, 302)
    Account.objects.create_user("ann", pk=ann.account.pk)
    assert "No account here" in said(trip(provider, client, "ann"))
    assert not who(client) and not who(ann)


def test_a_link_begun_before_a_restore_links_nobody_who_then_has_that_id(provider, reader, tmp_path):
    back = way_back(provider, reader, "bea", ACCOUNT, {"_link": ""})
    Account.objects.filter(pk=reader.account.pk).update(username="another", reader="another")
    back_up(tmp_path / "backup")
    restore(tmp_path / "backup", overwrite=True)
    reader.force_login(Account.objects.get(pk=reader.account.pk), "django.contrib.auth.backends.ModelBackend")
    assert "nothing was linked" in said(reader.get(back, follow=True))
    assert not Identity.objects.exists()


def test_removing_the_settings_hides_it_and_signs_nobody_out(provider, ann, client, settings):
    trip(provider, client, "ann")
    waiting = Client()
    back = way_back(provider, waiting, "ann")
    settings.OIDC_URL = ""
    assert (who(client), said(waiting.get(back, follow=True))) == ("ann", single_sign_on.IGNORED)
    assert "single sign-on" not in Client().get(LOGIN).text.lower()
    assert "not set up" in waiting.post(LOGIN, PRESS).text


def test_an_invitation_outlasts_every_failure_and_is_used_once(provider, ann, invitation, client):
    assert "cancelled" in said(trip(provider, client, None, invitation))
    assert "another account" in said(trip(provider, client, "ann", invitation))
    provider.claims = {"aud": "another app"}
    assert said(trip(provider, client, "bea", invitation)) == protocol.FAILED
    assert "is required" in client.post(invitation, {"username": "Bea"}).text
    provider.claims, rival = {}, Client()
    assert 'value="Bea"' in trip(provider, client, "bea", invitation).text
    trip(provider, rival, "eve", invitation)
    assert "is taken" in client.post(invitation, {"username": "ANN"}).text
    assert "Set a password" in said(client.post(invitation, {"username": "Beatrice"}, follow=True))
    assert client.post(invitation, {"username": "Beatrice"})["Location"] == "/"
    assert [rival.post(invitation, form).status_code for form in ({"username": "Eve"}, PRESS)] == [404, 404]
    account = Identity.objects.get(subject="bea").account
    assert (account.username, account.role, who(client)) == ("Beatrice", Role.EDITOR, "Beatrice")
    assert Account.objects.count() == 3


def test_an_identity_is_held_for_one_invitation_and_checked_again(provider, owner, invitation, client):
    trip(provider, client, "bea", invitation)
    assert "password1" in client.get(f"/invitation/{invitations.invite(owner.account, Role.READER)}/").text
    trip(provider, owner, "bea", ACCOUNT, {"_link": ""})
    assert "another account" in client.post(invitation, {"username": "Bea"}).text
    assert (Account.objects.count(), invitations.open_invitations().count()) == (1, 2)


def test_an_account_with_no_password_keeps_its_way_in_until_it_sets_one(provider, invitation, client):
    trip(provider, client, "bea", invitation)
    client.post(invitation, {"username": "Bea"})
    assert "You have no password" in client.get(ACCOUNT).text
    assert (client.post(ACCOUNT, {"_unlink": ""}).status_code, Identity.objects.count()) == (400, 1)
    assert said(client.post(ACCOUNT, NEW_PASSWORD, follow=True)) == "Your password was set."
    assert "is required" in client.post(ACCOUNT, NEW_PASSWORD).text  # From now on, it takes the old one.
    client.post(ACCOUNT, {"_unlink": ""})
    assert not Identity.objects.exists()
    assert Client().post(LOGIN, {"username": "Bea", "password": PASSWORD}).status_code == 302


def test_a_name_from_the_provider_stays_text(provider, reader, invitation, client):
    provider.claims = {"preferred_username": '"><xss>\0\ud800' + "x" * 200}
    pages = trip(provider, client, "bea", invitation).text, trip(provider, reader, "eve", ACCOUNT, {"_link": ""}).text
    assert all("&lt;xss" in page and "<xss" not in page for page in pages)


def test_a_backup_has_the_identity_and_nothing_stored_has_a_secret(provider, ann, client, tmp_path):
    back_up(tmp_path / "backup")
    stored = gzip.decompress((tmp_path / "backup").read_bytes()).decode()
    stored += str([session.get_decoded() for session in Session.objects.all()])
    assert [secret in stored for secret in provider.secrets] == [False] * 5
    Account.objects.all().delete()
    restore(tmp_path / "backup", overwrite=True)
    trip(provider, client, "ann")
    assert who(client) == "ann"
