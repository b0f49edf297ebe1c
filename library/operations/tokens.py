"""API tokens. Each acts with its account's role."""

import hashlib
import secrets

from library import text
from library.errors import InvalidInput
from library.models import Account, ApiToken

MOST_TOKENS = 50
LONGEST_NAME = 60


def create_token(account: Account, name: str) -> str:
    """The only time that the token itself is seen."""
    if account.tokens.count() >= MOST_TOKENS:
        raise InvalidInput(f"An account can have at most {MOST_TOKENS} tokens: revoke one first.")
    token = f"bt_{secrets.token_urlsafe(32)}"
    account.tokens.create(name=text.shortened(text.one_line(name), LONGEST_NAME) or "Unnamed", digest=_digest(token))
    return token


def revoke_token(account: Account, token_id: int) -> None:
    account.tokens.filter(pk=token_id).delete()


def account_with(token: str) -> Account | None:
    found = ApiToken.objects.select_related("account").filter(digest=_digest(token), account__is_active=True).first()
    return found.account if found else None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
