"""Questions about past changes: which there were, which books they touched, and which have been undone."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
from django.db.models import QuerySet

from library import sql
from library.errors import NotFound
from library.index.bookset import Ids
from library.journal.reads import acting_now
from library.journal.vocabulary import Kind, Pair
from library.models import Change, Entry


def changes(*, book: int | None = None, username: str | None = None, day: date | None = None) -> QuerySet[Change]:
    """Finds the changes that the acting reader may know of, newest first. The command line's username is empty."""
    found = Change.objects.filter(private_to__in=["", acting_now()]).order_by("-id")
    if book is not None:
        found = found.filter(id__in=entries_of_book(book).values("change"))
    if username is not None:
        found = found.filter(username=username)
    return found.filter(at__date=day) if day else found


def get_change(change_id: int) -> Change:
    if not (change := changes().filter(pk=change_id).first()):
        raise NotFound("There is no such change.")
    return change


def note_of(change: Change) -> str:
    """Gives the note that an undo left about what other changes kept it from doing, if any."""
    first = change.entries.order_by("revision").values_list("records", flat=True)
    return str(first[0].get("note", "")) if change.undoes_id else ""


def merged_books(change: Change) -> dict[int, int]:
    """The books that the change merged away, each with the one that it went into."""
    links = change.entries.filter(first_book=None).values_list("records__linked", flat=True)
    return {int(gone): int(kept) for linked in links for kind, gone, kept in linked or () if kind == Kind.MERGED}


def books_changed_by(change: int) -> Ids:
    return books_in(sql.rows("SELECT books FROM library_entry WHERE change_id = %s", [change]))


def books_changed_since(revision: int) -> Ids:
    return books_in(sql.rows("SELECT books FROM library_entry WHERE revision > %s", [revision]))


def books_in(entries: Iterable[tuple[Any, ...]]) -> Ids:
    """The books that these entries list, each once and in order. A row is just the `books` column."""
    ids = np.sort(np.fromstring("".join(books for (books,) in entries), np.int64, sep=" "))
    return np.compress(np.diff(ids, prepend=0) != 0, ids)


def entries_near(books: Collection[int]) -> QuerySet[Entry]:
    """The entries whose range of ids may hold any of these books."""
    return Entry.objects.filter(first_book__lte=max(books, default=0), last_book__gte=min(books, default=0))


def entries_of_book(book: int) -> QuerySet[Entry]:
    return entries_near([book]).filter(books__contains=f" {book} ")


class Undos:
    """Knows which changes are undone.

    A redo is the undo of an undo, so they form chains. If 9 undoes 5 and 12 undoes 9, the chain is 5, 9, 12: its
    original is 5, which is in effect again.
    """

    def __init__(self) -> None:
        undos = Change.objects.exclude(undoes=None).order_by("id").values_list("id", "undoes")
        self.targets: dict[int, int] = {undo: target for undo, target in undos if target}  # oldest first
        self._undo_of = {target: undo for undo, target in self.targets.items()}

    def original(self, change: int) -> int:
        """The change at the start of this one's chain."""
        while change in self.targets:
            change = self.targets[change]
        return change

    def chain(self, change: int) -> list[int]:
        """The change and all that follow it in its chain."""
        chain = [change]
        while chain[-1] in self._undo_of:
            chain.append(self._undo_of[chain[-1]])
        return chain

    def undone_by(self, change: int) -> int | None:
        """The undo that keeps this change undone, or None while it is in effect."""
        chain = self.chain(change)
        return None if len(chain) % 2 else chain[-1]

    def undone(self) -> set[int]:
        return set(filter(self.undone_by, self._undo_of))


@dataclass
class Effects:
    """The tags, fields and links that some entries changed, without inherited tags, which follow from the rest."""

    added: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))  # spellings
    removed: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    confirmed: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))  # guesses
    created: set[int] = field(default_factory=set)
    edited: dict[int, dict[str, list[Any]]] = field(default_factory=lambda: defaultdict(dict))  # [old, new]
    deleted: dict[int, dict[str, Any]] = field(default_factory=dict)
    by_rules: dict[int, list[Pair]] = field(default_factory=lambda: defaultdict(list))  # each rule that gave a tag
    linked: list[Pair] = field(default_factory=list)
    unlinked: list[Pair] = field(default_factory=list)

    @classmethod
    def of(cls, entries: QuerySet[Entry], only: set[int] | None = None) -> "Effects":
        effects = cls()

        def wanted(book: int) -> bool:
            return only is None or book in only

        for tagging, records in entries.values_list("tagging", "records").iterator(chunk_size=50):
            for pairs, by_book in (
                (tagging.get("add"), effects.added),
                (tagging.get("remove"), effects.removed),
                (records.get("confirmed"), effects.confirmed),
            ):
                for spelling, books in pairs or ():
                    for book in filter(wanted, books):
                        by_book[book].append(spelling)
            for spelling, query, books in records.get("by_rules", ()):
                for book in filter(wanted, books):
                    effects.by_rules[book].append(Pair(Kind.RULE, spelling, query))
            effects.created.update(filter(wanted, tagging.get("created", ())))
            effects.deleted.update(pair for pair in records.get("deleted", ()) if wanted(pair[0]))
            for book, changes in records.get("edited", ()):
                if wanted(book):
                    effects.edited[book] |= changes
            effects.linked += map(Pair._make, records.get("linked", ()))
            effects.unlinked += map(Pair._make, records.get("unlinked", ()))
        return effects
