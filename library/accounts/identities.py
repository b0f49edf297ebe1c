"""Which account an identity at the OpenID provider belongs to. An account has at most one."""

from library.errors import InvalidInput
from library.journal.head import write_lock
from library.models import Account, Identity


def identity_of(account: Account) -> Identity | None:
    return Identity.objects.filter(account=account).first()


def account_with(identity: Identity) -> Account:
    """The account that the identity signs in to. Raises InvalidInput if there is none, or it is deactivated."""
    if not (account := _owner(identity)):
        raise InvalidInput(
            "No account here is linked to that sign-in. If you have one, sign in with your password, and link it on "
            "your account page. If not, ask an administrator for an invitation."
        )
    if not account.is_active:
        raise InvalidInput("Your account has been deactivated. Ask an administrator.")
    return account


def check_is_free(identity: Identity, but_for: Account | None = None) -> None:
    if _owner(identity) not in (None, but_for):
        raise InvalidInput("That sign-in is already linked to another account here, so nothing was changed.")


def link(account: Account, identity: Identity) -> None:
    """Gives the account this identity, in place of any other."""
    with write_lock():
        check_is_free(identity, but_for=account)
        fields = {"issuer": identity.issuer, "subject": identity.subject, "name": identity.name}
        Identity.objects.update_or_create(account=account, defaults=fields)


def unlink(account: Account) -> None:
    if not account.has_usable_password():
        raise InvalidInput("Set a password first: single sign-on is your only way in.")
    with write_lock():
        Identity.objects.filter(account=account).delete()


def _owner(identity: Identity) -> Account | None:
    stored = Identity.objects.filter(issuer=identity.issuer, subject=identity.subject).select_related("account").first()
    return stored.account if stored else None
