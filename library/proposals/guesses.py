"""Adds, confirms and removes guesses: proposed tags that were put on books without anyone looking at each."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from library import text
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.draft import Draft
from library.journal.origins import guessed
from library.journal.writes import Outcome, write
from library.models import Account, Change
from library.operations.books import Selection, selected
from library.proposals import scope, store
from library.query.tree import EVERYTHING, Query
from library.search.matching import matching


class GuessTarget(NamedTuple):
    """Which books get guesses: those of a search that have no genre or topic, or with `is_for_all` every match."""

    query: Query = EVERYTHING
    is_for_all: bool = False

    def covered(self, snapshot: Snapshot) -> BookSet:
        return (matching if self.is_for_all else scope.without_confirmed_genre)(snapshot, self.query)

    def additions(self, snapshot: Snapshot) -> dict[str, BookSet]:
        """The books that each tag would be given to, by spelling, with the tag of the most books first."""
        covered = self.covered(snapshot)
        return store.largest_first({tag: books & covered for tag, books in store.proposed(snapshot).items()})

    def books(self, snapshot: Snapshot) -> BookSet:
        return with_any(snapshot, self.additions(snapshot))


def add_guesses(account: Account | None, target: GuessTarget) -> Outcome[None]:
    """Gives the books their proposed tags as guesses, in one change. The caller waits for fresh proposals."""

    def plan(draft: Draft) -> None:
        for book, tags in _load(draft, target.additions(draft.snapshot)).items():
            draft.guess(book, tags)
        draft.summary = f"Added {_described(draft.guessed)}"

    return write(account, plan, kind=Change.Kind.GUESS)


def confirm_guesses(account: Account | None, selection: Selection) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        for book, tags in _load(draft, guesses_among(draft.snapshot, selection)).items():
            draft.confirm(book, tags)
        draft.summary = f"Confirmed {_described(draft.confirmed, 'on')}"

    return write(account, plan)


def remove_guesses(account: Account | None, selection: Selection) -> Outcome[None]:
    """Takes the books' guesses off. Unlike an edit, this refuses nothing, so they can be proposed again."""

    def plan(draft: Draft) -> None:
        going = _load(draft, guesses_among(draft.snapshot, selection))
        for book, tags in going.items():
            draft.retag(book, remove=tags)
        draft.summary = f"Removed {_described(going, 'from')}"

    return write(account, plan, kind=Change.Kind.GUESS)


def guesses_among(snapshot: Snapshot, selection: Selection) -> dict[str, BookSet]:
    """The selected books that have each tag as a guess, by spelling, with the tag of the most books first."""
    books, guesses = selected(snapshot, selection), guessed(snapshot)
    return store.largest_first(
        {
            known.tag: BookSet.from_ids(list(guesses[tag]), snapshot.highest_book) & books
            for tag, known in snapshot.describe(guesses).items()
        }
    )


def with_any(snapshot: Snapshot, by_tag: Mapping[str, BookSet]) -> BookSet:
    found = BookSet.from_ids([], snapshot.highest_book)
    for books in by_tag.values():
        found |= books
    return found


def _load(draft: Draft, by_tag: Mapping[str, BookSet]) -> dict[int, set[str]]:
    """Loads the books' tags into the draft, and gives the identities that each book is listed under."""
    by_book = defaultdict(set)
    for tag, books in zip(draft.resolve_tags(by_tag), by_tag.values(), strict=True):
        for book in books.ids.tolist():
            by_book[book].add(tag)
    draft.load_tags(by_book)
    return by_book


def _described(by_book: Mapping[int, set[str]], preposition: str = "to") -> str:
    pairs = sum(map(len, by_book.values()))
    return f"{text.counted(pairs, 'guessed tag')} {preposition} {text.counted(len(by_book), 'book')}"
