"""A form that could not be saved, kept so that it can be sent again."""

from contextlib import suppress
from typing import NamedTuple

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, QueryDict
from django.http.multipartparser import MultiPartParserError

_NOT_TYPED = ("initial-", "_", "next", "shown", "books", "sure", "post", "index", "select_across")


class SentField(NamedTuple):
    name: str
    value: str
    was_typed: bool

    @property
    def rows(self) -> int:
        return min(10, sum(1 + len(line) // 60 for line in self.value.splitlines()))


def unsent_form(request: HttpRequest) -> QueryDict:
    """What was posted, unless it holds a password."""
    with suppress(SuspiciousOperation, MultiPartParserError):
        if "unsent" in request.POST:  # It is being carried through signing in.
            return QueryDict(request.POST["unsent"])
        if not any("password" in name for name in request.POST):
            form = request.POST.copy()
            form.pop("csrfmiddlewaretoken", None)
            return form
    return QueryDict()


def fields_of(form: QueryDict) -> list[SentField]:
    return [
        SentField(name, value, bool(value) and not name.startswith(_NOT_TYPED))
        for name, values in form.lists()
        for value in values
    ]
