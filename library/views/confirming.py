from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.utils.http import url_has_allowed_host_and_scheme

from library.journal.writing import Outcome


def confirm(request: HttpRequest, outcome: Outcome[Any], note: str = "") -> None:
    """Says on the next page what was done. The message's extra tag is the change that its Undo button undoes."""
    if outcome.change:
        messages.success(request, f"{outcome.change.summary}. {note}".strip(), extra_tags=str(outcome.change.pk))
    else:
        messages.info(request, f"Nothing needed changing. {note}".strip())


def next_url(request: HttpRequest, default: str) -> str:
    """Where the form came from, if that is on this site."""
    url = request.POST.get("next") or request.GET.get("next", "")
    return url if url.startswith("/") and url_has_allowed_host_and_scheme(url, None) else default
