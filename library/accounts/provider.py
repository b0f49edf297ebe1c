"""Talks to the OpenID provider: where to send someone, and who came back.

mozilla-django-oidc exchanges the code, finds the signing key and checks the nonce. It has no discovery, and checks
neither a token's audience nor its issuer, so those are here. Its views know people by email address, and are not used.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import jwt
import requests
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from mozilla_django_oidc.utils import generate_code_challenge

from library import text
from library.errors import InvalidInput
from library.models import Identity

SECONDS_TO_WAIT = 5
SECONDS_THAT_CLOCKS_MAY_DIFFER = 60
# The library checks RS and ES against the provider's published keys, and HS against the client secret.
ALGORITHMS = ("RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "HS256")
DOWN = "Single sign-on is not answering. Try again later, or use a password."
FAILED = "Single sign-on did not work. Try again, or use a password. The server's log has the reason."
logger = logging.getLogger(__name__)


def sign_in_address(callback: str, state: str, nonce: str, verifier: str) -> str:
    """The provider's page for signing in. It sends the person on to `callback`, with a code."""
    with _in_plain_words():
        address = urlsplit(_discover()["authorization_endpoint"])
    query = {
        "response_type": "code",
        "scope": "openid profile",
        "client_id": settings.OIDC_CLIENT_ID,
        "redirect_uri": callback,
        "state": state,
        "nonce": nonce,
        "code_challenge": generate_code_challenge(verifier, "S256"),
        "code_challenge_method": "S256",
    }
    return str(address._replace(query=f"{address.query}&{urlencode(query)}".lstrip("&")).geturl())


def identify(code: str, callback: str, nonce: str, verifier: str) -> Identity:
    """Exchanges a code for an ID token, checks that, and gives the identity in it, unsaved. No token is kept."""
    with _in_plain_words():
        client = _Client(_discover())
        secret = settings.OIDC_CLIENT_SECRET
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "redirect_uri": callback,
            "code_verifier": verifier,
            "client_id": settings.OIDC_CLIENT_ID,
            # RFC 6749 has the secret encoded for Basic authentication, which the library leaves out.
            "client_secret": quote(secret, safe="") if client.get_settings("OIDC_TOKEN_USE_BASIC_AUTH") else secret,
        }
        claims = client.verify_token(client.get_token(form)["id_token"], nonce=nonce)
        if not re.fullmatch(r"[^\0\ud800-\udfff]{1,255}", claims["sub"]):
            raise ValueError("The token's subject is empty, too long or not text")
    name = text.shortened(text.one_line(text.storable(str(claims.get("preferred_username") or ""))), 150)
    return Identity(issuer=claims["iss"], subject=claims["sub"], name=name)


def refusal(error: str) -> InvalidInput:
    """What to say when the provider sends someone back with an error in place of a code."""
    if error == "access_denied":
        return InvalidInput("Single sign-on was cancelled, or the provider does not let you use this library.")
    logger.warning("Single sign-on failed: the provider answered %s", _error_code(error))
    return InvalidInput(FAILED)


def _discover() -> dict[str, Any]:
    """Fetches the provider's description. It is not kept, so nobody is sent to a provider that is down."""
    response = requests.get(f"{settings.OIDC_URL}/.well-known/openid-configuration", timeout=SECONDS_TO_WAIT)
    response.raise_for_status()
    described: dict[str, Any] = response.json()
    if described["issuer"].rstrip("/") != settings.OIDC_URL:
        raise ValueError(f"The provider's issuer is {described['issuer']!r}: set BOOKTAGS_OIDC_URL to that")
    for name in ("authorization_endpoint", "token_endpoint", "jwks_uri"):
        if urlsplit(described[name]).scheme not in ("https", urlsplit(settings.OIDC_URL).scheme):
            raise ValueError(f"The provider's {name} is not an https address")
    return described


class _Client(OIDCAuthenticationBackend):  # type: ignore[misc]
    """The library's client, set up from the provider's description.

    It is not among Django's backends: sessions name only the password's, so they outlive these settings.
    """

    def __init__(self, described: dict[str, Any]) -> None:
        self.described = described
        methods = described.get("token_endpoint_auth_methods_supported") or ["client_secret_basic"]
        self.options = {
            "OIDC_OP_TOKEN_ENDPOINT": described["token_endpoint"],
            "OIDC_OP_JWKS_ENDPOINT": described["jwks_uri"],
            "OIDC_RP_CLIENT_ID": settings.OIDC_CLIENT_ID,
            "OIDC_RP_CLIENT_SECRET": settings.OIDC_CLIENT_SECRET,
            "OIDC_TOKEN_USE_BASIC_AUTH": "client_secret_basic" in methods,
            "OIDC_TIMEOUT": SECONDS_TO_WAIT,
        }
        super().__init__()

    def get_settings(self, name: str, default: Any = None) -> Any:
        return self.options.get(name, default)

    def verify_token(self, token: str, **expected: str) -> Any:
        algorithm = jwt.get_unverified_header(token).get("alg")
        if algorithm not in ALGORITHMS or algorithm not in self.described["id_token_signing_alg_values_supported"]:
            raise ValueError(f"The token is signed with {algorithm!r}: have the provider use RS256")
        self.OIDC_RP_SIGN_ALGO = algorithm
        return super().verify_token(token, **expected)

    def get_payload_data(self, token: str, key: Any) -> dict[str, Any]:
        claims: dict[str, Any] = jwt.decode(
            token,
            key,
            algorithms=[self.OIDC_RP_SIGN_ALGO],
            audience=settings.OIDC_CLIENT_ID,
            issuer=self.described["issuer"],
            leeway=SECONDS_THAT_CLOCKS_MAY_DIFFER,
            options={"require": ["exp", "iat", "sub"]},
        )
        if claims.get("azp", settings.OIDC_CLIENT_ID) != settings.OIDC_CLIENT_ID:
            raise ValueError("The token was issued to another client")
        return claims


@contextmanager
def _in_plain_words() -> Iterator[None]:
    """Turns whatever the provider does wrong into a message, and a line in the log that quotes no code or token."""
    try:
        yield
    except requests.HTTPError as error:  # Its own text holds the whole reply.
        reply, code = error.response, ""
        assert reply is not None
        with suppress(ValueError, LookupError, TypeError):
            code = _error_code(reply.json()["error"])
        logger.warning("Single sign-on failed: %s answered %s %s", reply.url, reply.status_code, code)
        raise InvalidInput(DOWN if reply.status_code >= 500 else FAILED) from None
    except (OSError, jwt.PyJWTError, SuspiciousOperation, ValueError, LookupError, TypeError, AttributeError) as error:
        logger.warning("Single sign-on failed: %s: %s", type(error).__name__, error)
        raise InvalidInput(DOWN if isinstance(error, requests.ConnectionError | requests.Timeout) else FAILED) from None


def _error_code(error: str) -> str:
    return error if re.fullmatch("[a-z_]{1,40}", error) else "an unknown error"
