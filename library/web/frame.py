"""What the base template needs on every page: the installation's name, the shelves, the viewer and the sign-in link."""

from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.template.backends.utils import csrf_input
from django.urls import reverse
from django.utils.functional import SimpleLazyObject

from library.errors import Unavailable
from library.journal import head
from library.journal.reads import read
from library.models import Role
from library.models.journal import DEFAULT_NAME
from library.search.shelves import Shelf, shelves
from library.web import addresses
from library.web.access import account_of, allows

ONE_TIME_LINKS = ("setup", "invitation")


class Frame(NamedTuple):
    name: str
    shelves: list[Shelf]


def frame_of(request: HttpRequest | None, *, with_shelves: bool) -> Frame:
    """Reads the name and the shelves from one snapshot. A page has no request when SQL is out of reach."""
    if not request:
        return Frame(DEFAULT_NAME, [])
    if with_shelves and allows(account_of(request), Role.READER):
        with suppress(Unavailable):  # A form that needs no tags still opens.
            return read(lambda snapshot: Frame(snapshot.name, shelves(snapshot)))
    return Frame(head.latest().name, [])


def viewer(request: HttpRequest) -> dict[str, object]:
    """The context processor of our pages: who is looking, and the CSRF field for their forms."""
    account = account_of(request) if hasattr(request, "user") else None  # An earlier middleware may have failed.
    return {
        "account": account,
        "is_editor": bool(account and account.is_editor),
        # Django's own is masked anew for each form. `acts_once` knows a page by its one token.
        "csrf_input": SimpleLazyObject(lambda: csrf_input(request)),
    }


# Stands in for the context processors when SQL is out of reach, and with it the account.
NO_VIEWER = {"request": None, "account": None, "is_editor": False, "csrf_input": "", "messages": ()}


def sign_in_address(request: HttpRequest | None) -> str:
    """The sign-in page, set to come back here, or after a form to the page that it was on."""
    login = reverse("login")
    if not request or (request.resolver_match and request.resolver_match.url_name in ONE_TIME_LINKS):
        return login
    if request.path == login:
        return request.get_full_path()
    back = request.get_full_path()
    if request.method == "POST":
        back = ""
        with suppress(ValueError):
            back = urlsplit(request.headers.get("Referer", ""))._replace(scheme="", netloc="").geturl()
    return addresses.with_parameters(login, next=back)
