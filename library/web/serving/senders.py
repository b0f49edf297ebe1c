"""Who sent a request that has not been through Django's middleware."""

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest

from library.models import Account
from library.web.access import account_of
from library.web.sessions import SessionStore


def signed_in(cookies: dict[str, str]) -> Account | None:
    request = HttpRequest()
    request.session = SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    request.user = get_user(request)
    return account_of(request)
