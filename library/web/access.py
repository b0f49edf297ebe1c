"""Who may do what. Every view states the role that it needs."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth import login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.http.response import HttpResponseBase

from library.models import Account, Role
from library.text import sign_in_name
from library.web.redirects import redirect_to_sign_in

View = Callable[..., HttpResponseBase]


def account_of(request: HttpRequest) -> Account | None:
    return request.user if request.user.is_authenticated else None


def sign_in_as(request: HttpRequest, account: Account) -> None:
    """Starts the account's session, which is the same however the account was proved."""
    login(request, account, "django.contrib.auth.backends.ModelBackend")


def is_scripted(request: HttpRequest) -> bool:
    """Whether the request is a fetch by a page's own JavaScript, rather than a link or a form."""
    return request.META.get("HTTP_X_REQUESTED_WITH") == "fetch"


def is_in_background(request: HttpRequest) -> bool:
    """Whether nobody may ever see the answer: a script fetches it, or the browser does so ahead of a click."""
    return is_scripted(request) or "Sec-Purpose" in request.headers or request.headers.get("Sec-Fetch-Dest") == "empty"


def address_behind_the_proxy(request: HttpRequest) -> str:
    """The visitor's address: the last in X-Forwarded-For, which the proxy saw. A visitor can make up the others."""
    peer: str = request.META["REMOTE_ADDR"]
    with suppress(ValueError):
        # Wider than is_private, which leaves out the 100.64.0.0/10 of Tailscale and of some container networks.
        if not ip_address(peer).is_global:
            return str(ip_address(request.META.get("HTTP_X_FORWARDED_FOR", "").rpartition(",")[2].strip()))
    return peer


def name_to_lock_out(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """The name that a wrong password counts against, which is the same however its capitals were typed."""
    typed = (credentials or request.POST).get("username") or ""
    try:
        return Account.objects.get_by_natural_key(typed).username
    except Account.DoesNotExist:
        return sign_in_name(typed)


def allows(account: Account | None, role: Role) -> bool:
    """Whether the account has at least this role. A visitor counts as a reader if the library is public."""
    if account is None:
        return role == Role.READER and bool(settings.PUBLIC_READING)
    return account.is_active and account.role >= role


def requires(role: Role, *, signed_in: bool = False) -> Callable[[View], View]:
    """Guards a view. With `signed_in`, it is closed to visitors even where reading is public."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            account = account_of(request)
            if allows(account, role) and (account or not signed_in):
                return view(request, **arguments)
            if account:
                raise PermissionDenied(f"Only {role.label.lower()}s can do this. Ask an administrator.")
            if request.method == "POST":
                # A redirect would lose what was typed.
                raise PermissionDenied("You are signed out, so nothing was saved. Sign in and try again.")
            return redirect_to_sign_in(request.get_full_path())

        return guarded

    return decorate
