"""Remembers which of several similar books a row without a source id matched, so that it matches it again.

Later rows add and fill books, so the one that fits a row best may be another by the end of the import. The note is a
line such as `row 2871910706:` in the `last_imported` of the importer's reading, where undoing the import removes it.
"""

import re
from collections.abc import Iterable

from library.journal.draft import Draft

RowMatches = dict[int, int]  # a row's fingerprint -> its book


def recall(draft: Draft, books: Iterable[int]) -> RowMatches:
    """The matches that earlier imports stored for these books."""
    return {
        int(row): book
        for book in sorted(books)
        for row in re.findall(r"^row (\d+):$", _memory(draft, book), re.MULTILINE)
    }


def remember(draft: Draft, matched: RowMatches, before: RowMatches) -> None:
    """Notes the rows that have a book for the first time, or another one than before."""
    for row, book in sorted(matched.items() - before.items()):
        line = f"row {row}:"
        if row in before:
            others = (each for each in _memory(draft, before[row]).splitlines() if each != line)
            draft.edit_reading(before[row], {"last_imported": "\n".join(others)})
        draft.edit_reading(book, {"last_imported": f"{_memory(draft, book)}\n{line}".lstrip()})


def _memory(draft: Draft, book: int) -> str:
    return str(draft.readings.of(book, draft.snapshot.reader)["last_imported"])
