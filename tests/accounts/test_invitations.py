import logging
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from django.test import Client
from django.utils import timezone

from booktags.logs import SecretFreeFormatter
from library.accounts import invitations
from library.backups.backup import back_up, restore
from library.models import Account, Invitation, Role
from tests.support.installation import PASSWORD


def invite(browser, role=Role.EDITOR, **form):
    found = re.search(r'id="new-link">([^<]+)', browser.post("/accounts/", {"role": role, **form}).text)
    return found and found[1]


def join(link, name, browser=None):
    return (browser or Client()).post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


@pytest.mark.parametrize("role", Role)
def test_an_invitation_makes_one_account_with_its_role(owner, client, role):
    link = invite(owner, role, invitee="My sister")
    assert "My sister" in owner.get("/accounts/").text
    assert [client.get(link).status_code for _ in range(2)] == [200, 200]
    assert join(link, "Ann", client)["Location"] == "/"
    assert "<h1>Ann</h1>" in client.get("/accounts/").text
    assert (join(link, "Eve").status_code, owner.get(link).status_code) == (404, 404)
    assert list(Account.objects.order_by("id").values_list("username", "role"))[1:] == [("Ann", role)]
    assert "My sister" not in owner.get("/accounts/").text


def test_the_link_is_on_the_public_address_and_is_neither_stored_nor_logged(owner, settings):
    settings.PUBLIC_URL = "https://books.example.org"
    link = invite(owner)
    token = re.fullmatch(r"https://books.example.org/invitation/(\w{40})/", link)[1]
    assert token not in str(Invitation.objects.values().get()) + owner.get("/accounts/").text
    assert token not in SecretFreeFormatter().format(logging.makeLogRecord({"msg": f"Error: {link}"}))


@pytest.mark.parametrize("end", ["revoked", "expired", "inviter demoted", "inviter deactivated", "restored"])
def test_a_link_stops_working(owner, monkeypatch, tmp_path, end):
    link = invite(owner)
    if end == "revoked":
        owner.post("/accounts/", {"revoke_invitation": Invitation.objects.get().pk})
    elif end == "expired":
        later = timezone.now() + invitations.LIFETIME
        monkeypatch.setattr(timezone, "now", lambda: later)
    elif end == "restored":
        back_up(tmp_path / "backup")
        restore(tmp_path / "backup", overwrite=True)
    else:
        Account.objects.update(**{"role": Role.EDITOR} if end == "inviter demoted" else {"is_active": False})
    assert (join(link, "Ann").status_code, Account.objects.count()) == (404, 1)


def test_only_an_administrator_invites_lists_and_revokes(owner, editor):
    invite(owner, invitee="My sister")
    assert "My sister" not in editor.get("/accounts/").text
    for form in ({"role": Role.READER}, {"revoke_invitation": Invitation.objects.get().pk}):
        assert editor.post("/accounts/", form).status_code == 403
    assert owner.post("/accounts/", {"role": 9}).status_code == 400
    assert invitations.open_invitations().count() == 1


def test_each_form_sent_twice_acts_once(owner):
    link = invite(owner, csrfmiddlewaretoken="one page")
    assert invite(owner, csrfmiddlewaretoken="one page") == link
    assert [join(link, "Ann")["Location"] for _ in range(2)] == ["/", "/"]
    assert invite(owner, csrfmiddlewaretoken="one page") is None
    assert (Invitation.objects.count(), Account.objects.count()) == (1, 2)


def test_a_refused_name_leaves_the_link_unused(owner):
    link = invite(owner)
    assert "That name is taken" in join(link, "ADMINISTRATOR").text
    assert join(link, "Ann").status_code == 302


@pytest.mark.parametrize(("names", "links", "refusal"), [(["Ann", "Eve"], 1, 404), (["Zoë", "ZOË"], 2, 200)])
def test_a_race_for_one_link_or_one_name_has_one_winner(owner, monkeypatch, names, links, refusal):
    addresses = [invite(owner) for _ in range(links)] * 2
    both_checked, accept = threading.Barrier(2, timeout=30), invitations.accept
    monkeypatch.setattr(invitations, "accept", lambda *arguments: (both_checked.wait(), accept(*arguments)))

    def race(link, name):
        try:
            return join(link, name).status_code
        finally:
            connections.close_all()

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(race, addresses, names)) == {302, refusal}
    assert Account.objects.count() == 2
