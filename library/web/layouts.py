"""Whether someone sees books as a list, a grid of covers or a table."""

from django.http import HttpRequest

from library.models.accounts import Layout
from library.web.access import account_of

COOKIE = "booktags_layout"


def layout_of(request: HttpRequest) -> str:
    """The layout that the account has chosen, or that a visitor's cookie names."""
    account = account_of(request)
    chosen = account.layout if account else request.COOKIES.get(COOKIE, "")
    return chosen if chosen in Layout.values else Layout.LIST.value
