"""Redirects that can hold the longest search. Django's own refuse an address over 16 KB, and have no setting."""

from typing import Any
from urllib.parse import quote_plus

from django.http import HttpResponseRedirect
from django.shortcuts import resolve_url
from django.urls import reverse
from django.utils.encoding import iri_to_uri


def redirect(to: Any, *arguments: Any) -> HttpResponseRedirect:
    """Redirects to an address, a view's name or a model. Django checks all but the query, which decides no host."""
    path, mark, query = resolve_url(to, *arguments).partition("?")
    response = HttpResponseRedirect(path)
    response["Location"] += iri_to_uri(mark + query)
    return response


def redirect_to_sign_in(then: str) -> HttpResponseRedirect:
    return redirect(f"{reverse('login')}?next={quote_plus(then, safe='/')}")
