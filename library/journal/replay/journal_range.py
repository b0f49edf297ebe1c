"""The part of the journal that one undo has to look at."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Min, Q

from library import sql
from library.journal.history import Undos
from library.journal.vocabulary import Kind, Pair
from library.models import Change, Entry
from library.text.tags import identity


class Step(NamedTuple):
    """A journal entry, cut down to the books in question. It lacks the records of deleted books, which are large."""

    revision: int
    change: int
    is_undo: bool
    books: set[int]
    tagging: dict[str, Any]
    records: dict[str, Any]

    def tags(self, action: str) -> Iterator[tuple[str, set[int]]]:
        """Each spelling that was added, removed or confirmed, with its books."""
        for spelling, books in (self.records if action == "confirmed" else self.tagging).get(action, ()):
            if wanted := self.books.intersection(books):
                yield spelling, wanted

    def worked_on(self) -> set[int]:
        """The books whose direct tags or fields changed. A nesting changes only what they inherit."""
        retagged = (books for action in ("add", "remove", "confirmed") for _, books in self.tags(action))
        return self.books.intersection(book for book, _ in self.records.get("edited", ())).union(*retagged)

    def links(self, action: str) -> list[Pair]:
        """The links that the entry "linked", or "unlinked"."""
        return list(map(Pair._make, self.records.get(action, ())))


class JournalRange:
    """The entries from one change to the journal's end, and what a replay must know about their changes.

    It starts earlier if a later undo concerns an earlier change, since that change must then be replayed too.
    """

    def __init__(self, change: int, undos: Undos) -> None:
        self._undos = undos
        entries = Entry.objects.filter(change__in=sql.any_of({change, *undos.targets, *undos.targets.values()}))
        first = dict(entries.values_list("change").annotate(Min("revision")))
        self.change_start = start = first[change]
        self._undone_and_redone_at: dict[int, list[int]] = defaultdict(list)  # change -> revisions
        for undo in reversed(undos.targets):
            if first[undo] > start:
                start = min(start, first[undos.original(undo)])
                self._undone_and_redone_at[undos.original(undo)].insert(0, first[undo])
        self._entries = Entry.objects.filter(revision__gte=start).order_by("revision")

        # Changes whose effect follows from tags' names, whichever books had them at the time.
        self.moves: dict[int, list[Pair]] = {}  # renames, merges and new aliases, as the aliases that they made
        self.deleted_tags: dict[int, list[str]] = {}
        self.moved_up: dict[int, list[list[str]]] = {}  # deleted tags, each with a parent that got its books
        self.book_merges: dict[int, dict[int, int]] = {}  # change -> book -> the one that it went into
        for step in self.steps(set()):
            if not step.is_undo and "as_recorded" not in step.records:
                old = {identity(pair.source) for pair in step.links("unlinked") if pair.kind == Kind.ALIAS}
                if new := [p for p in step.links("linked") if p.kind == Kind.ALIAS and identity(p.source) not in old]:
                    self.moves[step.change] = new
                if merged := {int(p.source): int(p.target) for p in step.links("linked") if p.kind == Kind.MERGED}:
                    self.book_merges[step.change] = merged
                if "deleted_tags" in step.records:
                    self.deleted_tags[step.change] = step.records["deleted_tags"]
                if "moved_up" in step.records:
                    self.moved_up[step.change] = step.records["moved_up"]
        with_books = Change.objects.filter(id__in=sql.any_of(self.moves), books__gt=0)
        self.moves_with_books = set(with_books.values_list("id", flat=True))
        self.look_ups = set(Change.objects.filter(kind=Change.Kind.LOOK_UP).values_list("id", flat=True))

    def is_in_effect(self, change: int, revision: float = float("inf")) -> bool:
        """Whether the change is not undone: now, or as of that revision."""
        return bisect(self._undone_and_redone_at.get(change, ()), revision) % 2 == 0

    def was_ever_undone(self, change: int) -> bool:
        return change in self._undone_and_redone_at

    def is_by_name(self, change: int) -> bool:
        """Whether the change renamed, merged or deleted tags. It is replayed on whichever books have them by then."""
        return change in self.moves or change in self.deleted_tags

    def steps(self, books: set[int], *, change: int | None = None, backwards: bool = False) -> Iterator[Step]:
        """The entries that touch these books, and those that are about no book."""
        near = Q(first_book__lte=max(books, default=0), last_book__gte=min(books, default=0))
        entries = self._entries.filter(near | Q(first_book=None), Q(change=change) if change else Q())
        rows = (entries.reverse() if backwards else entries).values_list(
            "revision", "change", "books", "tagging", sql.without_member("records", "deleted")
        )
        for revision, change, touched, tagging, records in rows.iterator(chunk_size=50):
            if (wanted := books.intersection(map(int, touched.split()))) or not touched:
                yield Step(revision, change, change in self._undos.targets, wanted, tagging, records)

    def deleted_records(self, revisions: dict[int, int]) -> dict[int, dict[str, Any]]:
        """The record of each book, as the entry with its revision deleted it."""
        if not revisions:
            return {}
        entries = self._entries.filter(revision__in=sql.any_of(set(revisions.values())))
        rows = entries.values_list("revision", sql.member("records", "deleted")).iterator(chunk_size=50)
        return {book: record for revision, pairs in rows for book, record in pairs if revisions.get(book) == revision}

    def with_merged(self, books: set[int]) -> set[int]:
        """These books, and all that merges have ever joined them to."""
        families = [{*merged, *merged.values()} for merged in self.book_merges.values()]
        while more := {book for family in families if not books.isdisjoint(family) for book in family} - books:
            books = books | more
        return books

    def conflicting_merges(self, change: int) -> Iterator[int]:
        """The book merges in effect that rule out redoing this one.

        Merge A into B, undo that, and merge B into A: redoing the first would leave neither book.
        """
        own = self.book_merges.get(change, {})
        for other, merged in self.book_merges.items():
            is_shared = own.keys() & {*merged, *merged.values()} or merged.keys() & own.values()
            if is_shared and other != change and self.is_in_effect(other):
                earlier, later = sorted([change, other])
                if bisect(self._undos.chain(earlier), later) % 2 == 0:
                    yield other

    def books_affected_by_name(self, change: int) -> set[int]:
        """The books that gained or lost the tags that this change renamed, merged or deleted, under any name."""
        names = {tag for pair in self.moves.get(change, ()) for tag in pair.key[1:]}
        names.update(map(identity, self.deleted_tags.get(change, ())))
        ends = [set(pair.key[1:]) for pairs in self.moves.values() for pair in pairs]
        ends += [set(map(identity, pair)) for pairs in self.moved_up.values() for pair in pairs]
        while more := {tag for pair in ends if pair & names for tag in pair} - names:
            names |= more
        found = set[int]()
        for tagging in self._entries.values_list("tagging", flat=True).iterator(chunk_size=50) if names else ():
            for spelling, books in [*tagging.get("add", ()), *tagging.get("remove", ())]:
                if identity(spelling) in names:
                    found.update(books)
        return found
