"""What a form asks of the write that it causes. Both are checked under the write lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from library.errors import BooktagsError
from library.index.snapshot import Snapshot
from library.journal.undos import Undos
from library.models import Change

T = TypeVar("T")
Check = Callable[[Snapshot], None]

_checks: ContextVar[tuple[Check, ...]] = ContextVar("checks", default=())
form_key: ContextVar[str] = ContextVar("form_key", default="")


class SentAlready(BooktagsError):
    pass


@contextmanager
def only_if(check: Check) -> Iterator[None]:
    """Has the block's write call `check` first, which raises Stale if things are not as a page showed them."""
    with _set(_checks, (*_checks.get(), check)):
        yield


@contextmanager
def only_once(key: str) -> Iterator[None]:
    """Marks the block's change with the key, and raises SentAlready rather than make a second one."""
    with _set(form_key, key):
        yield


def change_made_by(key: str) -> Change | None:
    """The change that this form made, unless it has been undone: sending it again is then meant."""
    change = Change.objects.filter(form_key=key).order_by("id").last() if key else None
    return change if change and not Undos().undone_by(change.pk) else None


def check_conditions(snapshot: Snapshot) -> None:
    if change_made_by(form_key.get()):
        raise SentAlready
    for check in _checks.get():
        check(snapshot)


@contextmanager
def _set(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
