"""Choosing between the list, the grid and the table."""

from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from library.errors import InvalidInput
from library.models import Role
from library.models.accounts import Layout
from library.operations.accounts import set_layout
from library.web.access import account_of, requires
from library.web.confirming import back_or_browse
from library.web.layouts import COOKIE


@requires(Role.READER)
@never_cache
def choose(request: HttpRequest) -> HttpResponse:
    """Remembers a layout and goes back. Visitors share cached pages, which hold no CSRF token, so theirs is a GET."""
    layout = (request.POST or request.GET).get("layout", "")
    if layout not in Layout.values:
        raise InvalidInput(f"A layout is one of {', '.join(Layout.values)}.")
    response = redirect(back_or_browse(request))
    if not (account := account_of(request)):
        secure = settings.SESSION_COOKIE_SECURE
        response.set_cookie(COOKIE, layout, timedelta(days=365), secure=secure, httponly=True, samesite="Lax")
    elif request.method == "POST":
        set_layout(account, layout)
    return response
