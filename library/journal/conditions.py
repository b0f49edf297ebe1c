"""Refuses a write if the catalogue is no longer as the person saw it.

"Delete these 12 books" must not delete 13 because someone has added one since the page was loaded:

    with only_if(same_books(find, fingerprint_from_the_form)):
        delete_books(account, query)
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from library import text
from library.errors import Stale
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.query.parser import parse
from library.text.tags import identity

Check = Callable[[Snapshot], None]
_checks: ContextVar[tuple[Check, ...]] = ContextVar("checks", default=())


@contextmanager
def only_if(*checks: Check) -> Iterator[None]:
    """Has the block's write call each check first, which raises Stale to stop it."""
    token = _checks.set((*_checks.get(), *checks))
    try:
        yield
    finally:
        _checks.reset(token)


def check_conditions(snapshot: Snapshot) -> None:
    """Runs the checks. `write` calls it with the write lock held, so nothing can change between check and save."""
    for check in _checks.get():
        check(snapshot)


def same_books(find: Callable[[Snapshot], BookSet], fingerprint: str) -> Check:
    """Checks that `find` still gives the books that had this `BookSet.fingerprint`."""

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
    """Checks that the shelf of this name, if there is one, still holds this search."""

    def check(snapshot: Snapshot) -> None:
        vocabulary = vocabulary_at(snapshot)
        shelf = vocabulary.shelves.get(identity(name))
        if shelf and vocabulary.respelled(parse(shelf.target)) != vocabulary.respelled(parse(query)):
            raise Stale(f"The shelf {text.quoted(name)} stands for another search now.")

    return check
