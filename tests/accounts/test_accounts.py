import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from library.accounts.operations import delete_accounts, setup_token
from library.errors import InvalidInput
from library.models import Account, ApiToken, Catalogue, Role
from library.operations.books import edit_book
from tests.support.catalogue import add, tags_of
from tests.support.installation import PASSWORD

pytestmark = pytest.mark.usefixtures("catalogue")
ADMIN = "/admin/library/account"
PASSWORDS = {"password1": PASSWORD, "password2": PASSWORD}


def signs_in_as(name, password=PASSWORD):
    response = Client().post("/accounts/login/", {"username": name, "password": password})
    return response.wsgi_request.user.username if response.status_code == 302 else response.status_code


def edit(browser, account, **changes):
    form = {"username": account.username, "role": account.role, "is_active": True, **changes}
    return browser.post(f"{ADMIN}/{account.pk}/change/", form)


def test_names_ignore_case_in_any_script():
    names = {"Ann": "aNN", "Zoë": "ZOE\u0308", "Ольга": "ольга", "Straße": "STRASSE", "οδυσσεας": "ΟΔΥΣΣΕΑΣ"}
    names |= {"ışık": "IŞIK", "İpek": "ipek", "Zoe": "ｚｏｅ"}
    for name in names:
        Account.objects.create_user(name, password=PASSWORD)
    assert [signs_in_as(typed) for typed in names.values()] == list(names)


@pytest.mark.parametrize("exists", [True, False])
def test_a_change_of_case_gives_no_further_guesses(exists):
    Account.objects.create_user("Ольга" if exists else "Ann", password=PASSWORD)
    assert [signs_in_as(name, "a guess") for name in ("Ольга", "ольга", "ОЛЬГА", "оЛьга", "олЬга")][-2:] == [200, 429]
    assert signs_in_as("ольгА") == 429


def test_older_accounts_that_differ_only_in_case_stay_apart(owner):
    _, second = (Account.objects.create_user(name, password=PASSWORD) for name in ("Ann", "ann"))
    assert [signs_in_as(name) for name in ("Ann", "ann", "ANN")] == ["Ann", "ann", "Ann"]
    assert edit(owner, second, role=Role.EDITOR).status_code == 302
    for _ in range(5):  # The one's signing in does not forgive guesses at the other.
        signs_in_as("Ann", "a guess")
        assert signs_in_as("ann") == "ann"
    assert signs_in_as("Ann") == 429


def test_no_way_in_takes_a_name_again_in_other_capitals(client, sign_in):
    zoe = Account.objects.create_user("Zoë")
    form = {"username": "ZOË", "role": Role.READER, **PASSWORDS}
    assert "is taken" in client.post(f"/setup/{setup_token()}/", form).text
    with pytest.raises(CommandError, match="already taken"):
        call_command("createsuperuser", username="ZOË", email="a@example.org", interactive=False)
    owner = sign_in(Role.ADMINISTRATOR)
    assert "is taken" in owner.post(f"{ADMIN}/add/", form).text
    assert "is taken" in edit(owner, owner.account, username="ZOË").text
    assert edit(owner, zoe, username="ZOË").status_code == 302
    assert owner.post(f"{ADMIN}/add/", form | {"username": "Zoe"}).status_code == 302


def test_commands_find_a_name_in_any_case(monkeypatch):
    account = Account.objects.create_user("Zoë")
    monkeypatch.setattr("getpass.getpass", lambda prompt: PASSWORD)
    call_command("changepassword", "ZOË")
    call_command("create_token", "zoË")
    assert (signs_in_as("Zoë"), ApiToken.objects.get().account) == ("Zoë", account)
    with pytest.raises(CommandError, match="does not exist"):
        call_command("changepassword", "Zoe")


@pytest.mark.parametrize("way", ["its page", "the list"])
def test_the_oldest_administrator_left_takes_a_deleted_owners_place(owner, reader, sign_in, way):
    book = add("Dune", "read")
    heir, youngest = (sign_in(Role.ADMINISTRATOR, name) for name in ("heir", "youngest"))
    edit_book(heir.account, book, {}, ["paused"])
    address, form = f"{ADMIN}/{owner.account.pk}/delete/", {}
    if way == "the list":
        address, form = f"{ADMIN}/", {"action": "delete_selected", "_selected_action": owner.account.pk}
    asked = youngest.post(address, form) if form else youngest.get(address)
    assert "readings go out of sight" in asked.text
    youngest.post(address, form | {"post": "yes"})
    later = Account.objects.create_superuser("later")
    assert Catalogue.objects.get().owner_reader == heir.account.reader
    assert later.reader not in (owner.account.reader, heir.account.reader)
    assert tags_of(book) == ["paused"]


def test_the_last_administrator_cannot_be_deleted(owner):
    with pytest.raises(InvalidInput, match="no administrator"):
        delete_accounts([owner.account])
    assert Account.objects.count() == 1


@pytest.mark.parametrize("change", [{"username": "renamed"}, {"is_active": False}, None])
def test_changing_an_account_makes_cached_pages_miss(owner, reader, editor, change):
    add("Dune", "a")
    assert [editor.get("/books/1/")["X-Cache"] for _ in range(3)][-1] == "hit"
    if change:
        edit(owner, reader.account, **change)
    else:
        owner.post(f"{ADMIN}/{reader.account.pk}/delete/", {"post": "yes"})
    assert editor.get("/books/1/")["X-Cache"] == "miss"
