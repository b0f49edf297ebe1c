"""Which books would exist."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from library.journal.replay.source_ids import SourceIds
from library.journal.replay.stretch import Stretch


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
