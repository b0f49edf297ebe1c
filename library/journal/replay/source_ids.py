"""Which book would have which source id."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import NamedTuple

from library.journal.replay.stretch import Step, Stretch
from library.models import SourceId

# Whether a book has an id, for only those that change during the stretch.
Held = dict[int, dict[str, bool]]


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
