"""The one-time link that creates the owner."""

import secrets

from library.errors import NotFound
from library.journal.head import write_lock
from library.models import Account, Catalogue, Role
from library.models.journal import new_token


def setup_token() -> str | None:
    """The token of the one-time link, or None once there is an administrator."""
    if _has_owner():
        return None
    Catalogue.objects.filter(setup_token="").update(setup_token=new_token())
    return Catalogue.objects.get().setup_token


def check_setup_token(token: str) -> None:
    expected = Catalogue.objects.get().setup_token
    if not expected or _has_owner() or not secrets.compare_digest(token.encode(), expected.encode()):
        raise NotFound("This link has been used, or is not the one that Booktags printed when it started.")


def create_owner(token: str, account: Account) -> None:
    with write_lock():
        check_setup_token(token)
        account.role = Role.ADMINISTRATOR
        account.save()
        Catalogue.objects.update(setup_token="")


def _has_owner() -> bool:
    return Account.objects.filter(role=Role.ADMINISTRATOR, is_active=True).exists()
