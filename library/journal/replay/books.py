"""Which books exist in a replay, and which source ids each has.

Import a book, rate it, and leave the import out: the book stays, since someone has worked on it.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from library.journal.replay.journal_range import Step, Stretch
from library.models import SourceId

# Whether a book has an id, for only those that change during the stretch.
Held = dict[int, dict[str, bool]]


class Lives:
    """Who added, worked on and deleted some books during a stretch. It can be asked only about those."""

    def __init__(self, stretch: Stretch, books: set[int]) -> None:
        # A change for each book id, or 0. A dict would take 70 MB for an import of a million.
        self._added_by = array("q", [0]) * (max(books, default=0) + 1)
        self._deleted_by: dict[int, list[int]] = defaultdict(list)
        self._stretch = stretch
        self._last_deleted_at: dict[int, int] = {}  # a revision
        self._worked_on_by: dict[int, set[int]] = defaultdict(set)
        # In use although no standing change accounts for them, as the first release's undo could leave them.
        self._adopted: set[int] = set()
        self.source_ids = SourceIds(stretch)
        for step in stretch.steps(books):
            self.source_ids.note(step)
            created, deleted = (step.books.intersection(step.tagging.get(what, ())) for what in ("created", "deleted"))
            self._last_deleted_at |= dict.fromkeys(deleted, step.revision)
            # A look-up is nobody's work, so it keeps no book whose import is undone.
            if step.is_undo or stretch.is_by_name(step.change) or step.change in stretch.look_ups:
                continue
            for book in created:
                self._added_by[book] = step.change
            worked_on = step.worked_on() if step.books - created - deleted else set()
            for book in (worked_on | deleted) - created:
                if self._added_by[book] not in (0, step.change):
                    if not self.exists(book, partial(stretch.stood, revision=step.revision)):
                        self._adopted.add(book)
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
        return self._stretch.deleted_records(revisions)

    def exists(self, book: int, stands: Callable[[int], bool]) -> bool:
        """Whether the book exists if just those changes stand. Work on a book outlives the undoing of its adding."""
        if any(map(stands, self._deleted_by.get(book, ()))):
            return False
        if not self._added_by[book] or book in self._adopted:
            return True
        return stands(self._added_by[book]) or any(map(stands, self._worked_on_by.get(book, ())))


class _Edit(NamedTuple):
    change: int
    is_undo: bool
    book: int
    lost: list[str]
    gained: list[str]
    merged_into: int | None = None


class SourceIds:
    """An id has one book, so a merge of books is played as a move of whichever ids the replay has given them.

    Merge B into A, then A into C, and leave the first merge out: B has its id, and C gets only A's.
    """

    def __init__(self, stretch: Stretch) -> None:
        self._stretch = stretch
        self._edits: list[_Edit] = []

    def note(self, step: Step) -> None:
        """Takes the stretch's next step."""
        for book, changes in step.records.get("edited", ()):
            if book in step.books and "source_ids" in changes:
                self._edits.append(_Edit(step.change, step.is_undo, book, *changes["source_ids"]))
        if merged := self._stretch.book_merges.get(step.change):
            deleted = step.books.intersection(step.tagging.get("deleted", ()))
            for book, record in self._stretch.deleted_records(dict.fromkeys(deleted, step.revision)).items():
                self._edits.append(_Edit(step.change, False, book, record["source_ids"], [], merged[book]))

    def outcomes(self, *each: Callable[[int, int], bool]) -> Iterator[Held]:
        """Plays the stretch once for each way of telling whether a change stands for a book."""
        start = self._wound_back()
        moved = {(edit.change, name) for edit in self._edits if edit.merged_into for name in edit.lost}
        for stands in each:
            held = deepcopy(start)
            for change, is_undo, book, lost, gained, merged_into in self._edits:
                if is_undo or not stands(change, book):
                    continue
                if merged_into:
                    names = SourceId.lasting(name for name, has_it in held[book].items() if has_it)
                    held[book] |= dict.fromkeys(names, False)
                    held[merged_into] |= dict.fromkeys(names, True)
                else:
                    held[book] |= dict.fromkeys(lost, False)
                    held[book] |= {name: True for name in gained if (change, name) not in moved}
            yield held

    def _wound_back(self) -> Held:
        held: Held = defaultdict(dict)
        merged_with: dict[str, int] = {}  # the book that had each id at its last merge so far
        for edit in reversed(self._edits):
            held[edit.book] |= dict.fromkeys(edit.gained, False) | dict.fromkeys(edit.lost, True)
            for name in edit.lost if edit.merged_into else ():
                if (later := merged_with.get(name, edit.book)) != edit.book:
                    held[later][name] = False
                merged_with[name] = edit.book
        return held
