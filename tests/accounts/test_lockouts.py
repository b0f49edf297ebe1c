import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from library.models import Account
from library.web.access import address_behind_the_proxy
from tests.support.installation import PASSWORD

NEW = "a new pass phrase"


def sign_in_as(name, password):
    return Client().post("/accounts/login/", {"username": name, "password": password}).status_code


def lock_out(name):
    assert [sign_in_as(name, "a guess") for _ in range(5)][-1] == 429


@pytest.mark.parametrize("way", ["command", "admin", "account page"])
def test_a_new_password_lifts_the_lockout_of_that_name_alone(reader, owner, monkeypatch, way):
    lock_out("reader")
    lock_out("administrator")
    if way == "command":
        monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
        call_command("changepassword", "reader")
    elif way == "admin":
        owner.post(f"/admin/library/account/{reader.account.pk}/password/", {"password1": NEW, "password2": NEW})
    else:
        reader.post(reverse("account"), {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW})
    assert (sign_in_as("reader", NEW), sign_in_as("administrator", PASSWORD)) == (302, 429)


def test_other_changes_to_an_account_lift_no_lockout(reader):
    lock_out("reader")
    account = Account.objects.get()
    account.email = "reader@example.org"
    account.save()
    assert sign_in_as("reader", PASSWORD) == 429


@pytest.mark.parametrize(
    ("peer", "is_a_proxy"), [("100.64.0.1", True), ("10.0.0.1", True), ("fd00::1", True), ("100.128.0.1", False)]
)
def test_a_proxy_is_believed_from_any_address_that_is_not_public(rf, peer, is_a_proxy):
    request = rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR="192.0.2.7")
    assert address_behind_the_proxy(request) == ("192.0.2.7" if is_a_proxy else peer)
