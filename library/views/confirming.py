from typing import Any

from django.contrib import messages
from django.http import HttpRequest

from library.journal.writing import Outcome


def confirm(request: HttpRequest, outcome: Outcome[Any]) -> None:
    """Says on the next page what was done."""
    if outcome.change:
        messages.success(request, f"{outcome.change.summary}.")
    else:
        messages.info(request, "Nothing needed changing.")
