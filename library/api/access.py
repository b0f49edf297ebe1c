from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from ninja.security import HttpBearer

from library.journal.readers import acting_reader
from library.models import Account, Role
from library.operations.tokens import account_with
from library.web.access import allows


class Token(HttpBearer):
    """Admits a token's account if it has the role. No cookie counts, so no other site can make a browser call."""

    def __init__(self, role: Role, *, open_to_the_public: bool = False) -> None:
        super().__init__()
        self.role, self.open_to_the_public = role, open_to_the_public

    def __call__(self, request: HttpRequest) -> object:
        if self.header not in request.headers:
            return self.open_to_the_public and allows(None, self.role)
        return super().__call__(request)

    def authenticate(self, request: HttpRequest, token: str) -> Account | None:
        account = account_with(token)
        if account and not allows(account, self.role):
            raise PermissionDenied(f"Only {self.role.label.lower()}s can do this.")
        if account:
            acting_reader.set(account.reader)  # ReaderMiddleware resets it.
        return account


READING = Token(Role.READER, open_to_the_public=True)
SIGNED_IN = Token(Role.READER)
EDITING = Token(Role.EDITOR)


def caller(request: HttpRequest) -> Account:
    account: Account = request.auth  # type: ignore[attr-defined]
    return account
