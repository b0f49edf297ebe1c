"""What a form asks of the write that it causes. Both are checked under the write lock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from library import text
from library.errors import BooktagsError, Stale
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.history import Undos
from library.journal.vocabulary import vocabulary_at
from library.models import Change
from library.query.parser import parse
from library.text.tags import identity

T = TypeVar("T")
Check = Callable[[Snapshot], None]
_checks: ContextVar[tuple[Check, ...]] = ContextVar("checks", default=())


class Sending(NamedTuple):
    """One sending of a form, as two hashes."""

    form_page: str = ""  # the same for all that is sent from one loaded page
    form_content: str = ""


NO_FORM = Sending()
sending: ContextVar[Sending] = ContextVar("sending", default=NO_FORM)


class SentAlready(BooktagsError):
    pass


@contextmanager
def only_if(*checks: Check) -> Iterator[None]:
    """Has the block's write call each check first, which raises Stale if things are not as a page showed them."""
    with _set(_checks, (*_checks.get(), *checks)):
        yield


@contextmanager
def only_once(this: Sending) -> Iterator[None]:
    """Marks the block's change as made by this sending, and raises SentAlready rather than make a second one."""
    with _set(sending, this):
        yield


def changes_from_this_page() -> list[Change]:
    """What the page of the form that is being sent has saved before, oldest first, unless it was undone."""
    page = sending.get().form_page
    changes = list(Change.objects.filter(form_page=page).order_by("id")) if page else []
    undone = Undos().undone() if changes else set()
    return [change for change in changes if change.pk not in undone]


def first_result() -> Change | None:
    """The change that this very form made, if it is the last that its page sent."""
    last = changes_from_this_page()[-1:]
    return last[0] if last and last[0].form_content == sending.get().form_content else None


def check_conditions(snapshot: Snapshot) -> None:
    if first_result():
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


def same_books(find: Callable[[Snapshot], BookSet], fingerprint: str) -> Check:
    def check(snapshot: Snapshot) -> None:
        if find(snapshot).fingerprint != fingerprint:
            raise Stale("These are no longer the books that you saw.")

    return check


def same_tag(name: str, books: int | None = None) -> Check:
    """Checks that the name is still the tag's own, and no alias of another, and that it has that many books."""

    def check(snapshot: Snapshot) -> None:
        if alias := vocabulary_at(snapshot).aliases.get(identity(name)):
            raise Stale(f"{text.quoted(name)} has been renamed to {text.quoted(alias.target)}, or merged into it.")
        known = snapshot.describe([identity(name)]).get(identity(name))
        if books is not None and books != (now := known.books if known else 0):
            raise Stale(f"{text.quoted(name)} has {text.counted(now, 'book')} now, not {books:,}.")

    return check


def same_shelf(name: str, query: str) -> Check:
    def check(snapshot: Snapshot) -> None:
        vocabulary = vocabulary_at(snapshot)
        shelf = vocabulary.shelves.get(identity(name))
        if shelf and vocabulary.respelled(parse(shelf.target)) != vocabulary.respelled(parse(query)):
            raise Stale(f"The shelf {text.quoted(name)} stands for another search now.")

    return check
