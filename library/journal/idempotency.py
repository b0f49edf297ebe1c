"""Makes a form that is sent twice, as by a double click or a reload, save only one change.

Each change stores the key of the form that made it. `write` looks for that key while it holds the write lock, so even
two requests that arrive together cannot both save.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from library.errors import BooktagsError
from library.journal.history import Undos
from library.models import Change


class IdempotencyKey(NamedTuple):
    """Two hashes, which are equal only when the same form is sent again with the same content."""

    form_page: str = ""  # the same for all that is sent from one loaded page
    form_content: str = ""


NO_FORM = IdempotencyKey()
current_key: ContextVar[IdempotencyKey] = ContextVar("current_key", default=NO_FORM)


class SentAlready(BooktagsError):
    """This form has been saved before. `first_result` gives its change."""


@contextmanager
def only_once(key: IdempotencyKey) -> Iterator[None]:
    """Marks the block's change with the key, and raises SentAlready rather than make a second one."""
    token = current_key.set(key)
    try:
        yield
    finally:
        current_key.reset(token)


def changes_from_this_page() -> list[Change]:
    """What the page of the form that is being sent has saved before, oldest first, unless it was undone."""
    page = current_key.get().form_page
    changes = list(Change.objects.filter(form_page=page).order_by("id")) if page else []
    undone = Undos().undone() if changes else set()
    return [change for change in changes if change.pk not in undone]


def first_result() -> Change | None:
    """The change that this very form made, if it is the last that its page sent."""
    last = changes_from_this_page()[-1:]
    return last[0] if last and last[0].form_content == current_key.get().form_content else None
