"""Checks that what a form is about to change is still what its page showed. Each goes with `only_if`."""

from collections.abc import Callable

from library import text
from library.analysis import side_by_side
from library.errors import Stale
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.conditions import Check
from library.journal.vocabulary import vocabulary_at
from library.query.parser import parse
from library.tags import identity


def same_books(find: Callable[[Snapshot], BookSet], fingerprint: str) -> Check:
    def check(snapshot: Snapshot) -> None:
        if find(snapshot).fingerprint != fingerprint:
            raise Stale("These are no longer the books that you saw.")

    return check


def same_in_all(books: list[int], shown: str) -> Check:
    """Checks that the books' fields, tags, readings and source ids still have that fingerprint."""

    def check(snapshot: Snapshot) -> None:
        if side_by_side.fingerprint(side_by_side.whole_books(snapshot, books).values()) != shown:
            raise Stale("One of these books has been changed, merged or deleted since you saw it.")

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
