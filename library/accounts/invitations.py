"""One-time links with which people make their own accounts."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from library import text
from library.accounts import identities
from library.accounts.operations import save_account
from library.errors import NotFound
from library.journal.head import write_lock
from library.models import Account, Identity, Invitation, Role
from library.web.tokens import LONGEST_NAME, digest_of

LIFETIME = timedelta(days=7)


def invite(inviter: Account, role: Role, note: str = "", idempotency_key: str = "") -> str | None:
    """Makes an invitation, and gives its token.

    The same idempotency key gives the same token again, or None if that has been used, revoked or has expired.
    """
    token = salted_hmac("invitation", idempotency_key or secrets.token_urlsafe(32), algorithm="sha256").hexdigest()[:40]
    note = text.shortened(text.one_line(note), LONGEST_NAME)
    values = {"inviter": inviter, "role": role, "note": note, "expires": timezone.now() + LIFETIME}
    with write_lock():
        invitation, _ = Invitation.objects.get_or_create(digest=digest_of(token), defaults=values)
        return token if open_invitations().contains(invitation) else None


def open_invitations() -> QuerySet[Invitation]:
    """The invitations that can be used, oldest first. One is only as good as its inviter's right to make it."""
    unexpired = Invitation.objects.filter(expires__gt=timezone.now()).select_related("inviter").order_by("id")
    return unexpired.filter(inviter__role=Role.ADMINISTRATOR, inviter__is_active=True)


def get_invitation(token: str) -> Invitation:
    if not (invitation := open_invitations().filter(digest=digest_of(token)).first()):
        raise NotFound("This invitation has been used, revoked or has expired. Sign in, or ask for a new one.")
    return invitation


def accept(token: str, account: Account, identity: Identity | None = None) -> None:
    """Saves a new account with the invitation's role and any identity, and uses the invitation up."""
    with write_lock():
        invitation = get_invitation(token)
        account.role = invitation.role
        save_account(account)
        if identity:
            identities.link(account, identity)
        revoke(invitation.pk)


def revoke(invitation_id: int) -> None:
    with write_lock():
        Invitation.objects.filter(pk=invitation_id).update(expires=None)
