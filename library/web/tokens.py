"""API tokens. Each acts with its account's role."""

import hashlib
import secrets

from django.utils.crypto import salted_hmac

from library import text
from library.errors import InvalidInput
from library.journal.head import write_lock
from library.models import Account, ApiToken

MOST_TOKENS = 50
LONGEST_NAME = 60


def create_token(account: Account, name: str, idempotency_key: str = "") -> str:
    """Makes a token, of which only a hash is kept. The same idempotency key gives the same token again."""
    seed = idempotency_key or secrets.token_urlsafe(32)
    with write_lock():
        rows = list(account.tokens.all())
        if made := next((row for row in rows if row.digest == digest_of(_token(seed, row))), None):
            return _token(seed, made)
        if len(rows) >= MOST_TOKENS:
            raise InvalidInput(f"An account can have at most {MOST_TOKENS} tokens: revoke one first.")
        row = account.tokens.create(name=text.shortened(text.one_line(name), LONGEST_NAME) or "Unnamed")
        row.digest = digest_of(_token(seed, row))
        row.save()
        return _token(seed, row)


def revoke_token(account: Account, token_id: int) -> None:
    account.tokens.filter(pk=token_id).delete()


def account_with(token: str) -> Account | None:
    found = ApiToken.objects.select_related("account").filter(digest=digest_of(token), account__is_active=True).first()
    return found.account if found else None


def _token(seed: str, row: ApiToken) -> str:
    """Derives the token. The row's own time goes in, so that a revoked token never comes back."""
    return "bt_" + salted_hmac("api token", repr((seed, row.created.timestamp())), algorithm="sha256").hexdigest()


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
