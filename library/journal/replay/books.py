"""Which books exist in a replay, and which source ids each has.

Import a book, rate it, and leave the import out: the book stays, since someone has worked on it.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from library.journal.replay.journal_range import JournalRange, Step
from library.models import SourceId

# Book -> source id -> whether the book has it, for only the ids that some step changes.
SourceIdsByBook = dict[int, dict[str, bool]]


class BookHistories:
    """Which changes added, worked on and deleted each of some books. It can be asked only about those books."""

    def __init__(self, journal_range: JournalRange, books: set[int]) -> None:
        # A change for each book id, or 0. A dict would take 70 MB for an import of a million.
        self._added_by = array("q", [0]) * (max(books, default=0) + 1)
        self._deleted_by: dict[int, list[int]] = defaultdict(list)
        self._journal_range = journal_range
        self._last_deleted_at: dict[int, int] = {}  # a revision
        self._worked_on_by: dict[int, set[int]] = defaultdict(set)
        # Books in use although no change in effect added them, as the first release's undo could leave them.
        self._kept_by_an_old_undo: set[int] = set()
        self.source_ids = SourceIds(journal_range)
        for step in journal_range.steps(books):
            self.source_ids.note(step)
            created, deleted = (step.books.intersection(step.tagging.get(what, ())) for what in ("created", "deleted"))
            self._last_deleted_at |= dict.fromkeys(deleted, step.revision)
            # A look-up is nobody's work, so it keeps no book whose import is undone.
            if step.is_undo or journal_range.is_by_name(step.change) or step.change in journal_range.look_ups:
                continue
            for book in created:
                self._added_by[book] = step.change
            worked_on = step.worked_on() if step.books - created - deleted else set()
            for book in (worked_on | deleted) - created:
                if self._added_by[book] not in (0, step.change):
                    if not self.exists(book, partial(journal_range.is_in_effect, revision=step.revision)):
                        self._kept_by_an_old_undo.add(book)
                    if book not in deleted:
                        self._worked_on_by[book].add(step.change)
                if book in deleted:
                    self._deleted_by[book].append(step.change)

    def was_added_by(self, change: int, book: int) -> bool:
        return self._added_by[book] == change

    def was_deleted_by(self, change: int, book: int) -> bool:
        return change in self._deleted_by.get(book, ())

    def last_records(self, books: Iterable[int]) -> dict[int, dict[str, Any]]:
        """Reads how each of these books was when it was last deleted, if it ever was."""
        revisions = {book: self._last_deleted_at[book] for book in books if book in self._last_deleted_at}
        return self._journal_range.deleted_records(revisions)

    def exists(self, book: int, is_in_effect: Callable[[int], bool]) -> bool:
        """Whether the book exists if just those changes are in effect.

        It does unless one of them deleted it, as long as one of them added it or worked on it.
        """
        if any(map(is_in_effect, self._deleted_by.get(book, ()))):
            return False
        if not self._added_by[book] or book in self._kept_by_an_old_undo:
            return True
        return is_in_effect(self._added_by[book]) or any(map(is_in_effect, self._worked_on_by.get(book, ())))


class _SourceIdEdit(NamedTuple):
    change: int
    is_undo: bool
    book: int
    lost: list[str]
    gained: list[str]
    merged_into: int | None = None


class SourceIds:
    """Replays which book has each source id, such as a Goodreads id. An id belongs to one book, and moves with a merge.

    Merge B into A, then A into C, and leave the first merge out: B has its id, and C gets only A's.
    """

    def __init__(self, journal_range: JournalRange) -> None:
        self._journal_range = journal_range
        self._edits: list[_SourceIdEdit] = []

    def note(self, step: Step) -> None:
        """Takes the next step, oldest first."""
        for book, changes in step.records.get("edited", ()):
            if book in step.books and "source_ids" in changes:
                self._edits.append(_SourceIdEdit(step.change, step.is_undo, book, *changes["source_ids"]))
        if merged := self._journal_range.book_merges.get(step.change):
            deleted = step.books.intersection(step.tagging.get("deleted", ()))
            for book, record in self._journal_range.deleted_records(dict.fromkeys(deleted, step.revision)).items():
                self._edits.append(_SourceIdEdit(step.change, False, book, record["source_ids"], [], merged[book]))

    def outcomes(self, *each: Callable[[int, int], bool]) -> Iterator[SourceIdsByBook]:
        """Gives the books' ids once for each function, which says whether a change applies to a book."""
        start = self._wound_back()
        moved = {(edit.change, name) for edit in self._edits if edit.merged_into for name in edit.lost}
        for is_in_effect in each:
            held = deepcopy(start)
            for change, is_undo, book, lost, gained, merged_into in self._edits:
                if is_undo or not is_in_effect(change, book):
                    continue
                if merged_into:
                    names = SourceId.lasting(name for name, has_it in held[book].items() if has_it)
                    held[book] |= dict.fromkeys(names, False)
                    held[merged_into] |= dict.fromkeys(names, True)
                else:
                    held[book] |= dict.fromkeys(lost, False)
                    held[book] |= {name: True for name in gained if (change, name) not in moved}
            yield held

    def _wound_back(self) -> SourceIdsByBook:
        held: SourceIdsByBook = defaultdict(dict)
        merged_with: dict[str, int] = {}  # the book that had each id at its last merge so far
        for edit in reversed(self._edits):
            held[edit.book] |= dict.fromkeys(edit.gained, False) | dict.fromkeys(edit.lost, True)
            for name in edit.lost if edit.merged_into else ():
                if (later := merged_with.get(name, edit.book)) != edit.book:
                    held[later][name] = False
                merged_with[name] = edit.book
        return held
