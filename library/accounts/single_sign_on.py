"""Sends someone to the OpenID provider, and on their return signs them in, links their account or lets them join.

Meanwhile the attempt waits in a signed cookie, so a visitor whom nobody has vouched for stores nothing here.
"""

import secrets
from datetime import timedelta
from typing import Literal, NamedTuple

from django.conf import settings
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.encoding import iri_to_uri
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from library.accounts import identities
from library.errors import InvalidInput
from library.models import Identity
from library.web.access import account_of, sign_in_as
from library.web.redirects import redirect, redirect_to_sign_in
from library.web.tokens import digest_of

COOKIE = "single_sign_on"
LONGEST_COOKIE = 3800  # Browsers drop one of over 4 KB.
LIFETIME = timedelta(minutes=30)
IGNORED = "That single sign-on was already used, took too long, or began in another tab or browser, so it was ignored."
Purpose = Literal["sign in", "link", "join"]


class Attempt(NamedTuple):
    purpose: Purpose
    address: str  # where it ends: the page that was asked for, the account's, or the invitation's
    reader: str  # of the account that began it, if any
    state: str
    nonce: str
    verifier: str


def is_on() -> bool:
    return bool(settings.OIDC_URL)


def start(request: HttpRequest, purpose: Purpose, address: str) -> HttpResponse:
    """Answers a form with a page that goes on to the provider by itself.

    A redirect would not do: browsers hold each redirect after a form to the content security policy's form-action,
    and a provider may redirect to any host.
    """
    if not is_on():
        raise InvalidInput("Single sign-on is not set up here.")
    from library.accounts import provider  # Slow to import, and most installations have no need of it.

    state, nonce, verifier = (secrets.token_urlsafe(32) for _ in range(3))
    account = account_of(request)
    attempt = Attempt(purpose, address, account.reader if account else "", state, nonce, verifier)
    try:
        onward = iri_to_uri(provider.sign_in_address(_callback_address(request), state, nonce, verifier))
    except InvalidInput as error:
        return _go_back(request, attempt, str(error))
    if len(_signed(attempt)) > LONGEST_COOKIE:
        attempt = attempt._replace(address=reverse("browse"))
    response = render(request, "accounts/leaving.html", {"onward": onward})
    response["Refresh"] = f"0; url={onward}"
    path, secure = reverse("single-sign-on"), settings.SESSION_COOKIE_SECURE
    response.set_cookie(COOKIE, _signed(attempt), LIFETIME, path=path, secure=secure, httponly=True, samesite="Lax")
    return response


@require_GET
@never_cache
def callback(request: HttpRequest) -> HttpResponse:
    """Where the provider sends people back. It always redirects, since a page would hold its own address and code."""
    attempt, state = _attempt(request), request.GET.get("state", "")
    if not attempt or not is_on():
        messages.error(request, IGNORED)
        return redirect("browse" if account_of(request) else "login")
    from library.accounts import provider

    if error := request.GET.get("error"):  # Some providers send no state with it, and it changes nothing.
        return _go_back(request, attempt, str(provider.refusal(error)))
    if not constant_time_compare(state, attempt.state):
        return _go_back(request, attempt, IGNORED)
    try:
        code = request.GET.get("code", "")
        _finish(request, attempt, provider.identify(code, _callback_address(request), attempt.nonce, attempt.verifier))
        response: HttpResponse = redirect(attempt.address)
    except InvalidInput as refusal:
        response = _go_back(request, attempt, str(refusal))
    response.delete_cookie(COOKIE, request.path)
    return response


def joining_as(request: HttpRequest) -> Identity | None:
    """On an invitation's page, the identity that the visitor has come back with to accept it."""
    invitation, fields = request.session.get("joining", ("", {}))
    return Identity(**fields) if invitation == digest_of(request.path) and is_on() else None


def _finish(request: HttpRequest, attempt: Attempt, identity: Identity) -> None:
    if attempt.purpose == "sign in":
        sign_in_as(request, identities.account_with(identity))
    elif attempt.purpose == "join":
        identities.check_is_free(identity)
        fields = {"issuer": identity.issuer, "subject": identity.subject, "name": identity.name}
        request.session.cycle_key()  # As on signing in: whoever knew the old key must not get the identity.
        request.session["joining"] = (digest_of(attempt.address), fields)
    elif (account := account_of(request)) and account.reader == attempt.reader:
        identities.link(account, identity)
        messages.success(request, "You can now use single sign-on.")
    else:
        raise InvalidInput("You were signed out meanwhile, so nothing was linked.")


def _go_back(request: HttpRequest, attempt: Attempt, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect_to_sign_in(attempt.address) if attempt.purpose == "sign in" else redirect(attempt.address)


def _callback_address(request: HttpRequest) -> str:
    return request.build_absolute_uri(f"{settings.PUBLIC_URL}{reverse('single-sign-on')}")


def _signed(attempt: Attempt) -> str:
    return signing.dumps(attempt, salt=COOKIE, compress=True)


def _attempt(request: HttpRequest) -> Attempt | None:
    try:
        return Attempt(*signing.loads(request.COOKIES.get(COOKIE, ""), salt=COOKIE, max_age=LIFETIME))
    except signing.BadSignature:
        return None
