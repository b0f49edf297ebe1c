"""Making, changing and deleting accounts, naming the installation, and the one-time link that creates the owner."""

import secrets
from collections.abc import Iterable

from library.errors import InvalidInput, NotFound
from library.fields import rules
from library.journal.head import write_lock
from library.models import Account, Catalogue, Role
from library.models.accounts import NAME_TAKEN
from library.models.journal import LONGEST_NAME, new_token
from library.text import tags


def clean_name(typed: str) -> str:
    """The name as one line, which is empty if nothing of it would show."""
    return rules.line("name", longest=LONGEST_NAME)(tags.visible(typed))


def name_installation(typed: str) -> None:
    """Sets the name, or goes back to the default for an empty one. The new stamp renews every cached page."""
    with write_lock():
        Catalogue.objects.update(name=clean_name(typed), links_stamp=new_token())


def setup_token() -> str | None:
    """The token of the one-time link, or None once there is an administrator."""
    if _has_an_administrator():
        return None
    Catalogue.objects.filter(setup_token="").update(setup_token=new_token())
    return Catalogue.objects.get().setup_token


def check_setup_token(token: str) -> None:
    expected = Catalogue.objects.get().setup_token
    if not expected or _has_an_administrator() or not secrets.compare_digest(token.encode(), expected.encode()):
        raise NotFound("This link has been used, or is not the one that Booktags printed when it started.")


def create_owner(token: str, account: Account, installation_name: str) -> None:
    with write_lock():
        check_setup_token(token)
        account.role = Role.ADMINISTRATOR
        _save_under_a_free_name(account)
        Catalogue.objects.update(setup_token="")
        name_installation(installation_name)


def save_account(account: Account) -> None:
    with write_lock():
        _save_under_a_free_name(account)
        _check_an_administrator_is_left()


def set_layout(account: Account, layout: str) -> None:
    """Remembers how the account likes to see books. It is no change to the catalogue, so history does not show it."""
    Account.objects.filter(pk=account.pk).update(layout=layout)


def delete_accounts(accounts: Iterable[Account]) -> None:
    """Deletes accounts, which hides their readings. The oldest administrator left takes a deleted owner's place."""
    with write_lock():
        for account in accounts:
            account.delete()
            _check_an_administrator_is_left()
            heir = Account.objects.filter(role=Role.ADMINISTRATOR).order_by("-is_active", "id")[0]
            Catalogue.objects.filter(owner_reader=account.reader).update(owner_reader=heir.reader)


def _save_under_a_free_name(account: Account) -> None:
    # Its form has checked this too, but not under the lock.
    if account.has_a_taken_name():
        raise InvalidInput(NAME_TAKEN, field="username")
    account.save()


def _check_an_administrator_is_left() -> None:
    if not _has_an_administrator():  # Two of them can remove each other at the same moment.
        raise InvalidInput("That would leave no administrator, so nothing was changed.")


def _has_an_administrator() -> bool:
    return Account.objects.filter(role=Role.ADMINISTRATOR, is_active=True).exists()
