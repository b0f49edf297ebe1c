"""Cuts a draft into journal entries, each small enough that applying it never stalls Redis."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from library.journal.draft import Draft
from library.models import Entry

# In books plus (book, tag) pairs. One book is never split, so an entry can run over by that book's tags.
ENTRY_SIZE = 1500

Pairs = dict[str, dict[str, list[int]]]  # action -> identity -> books


def entries_of(draft: Draft) -> Iterator[Entry]:
    books: list[int] = []
    pairs: Pairs = defaultdict(lambda: defaultdict(list))
    size = 0
    spellings = _spellings(draft)
    for book in draft.changed_books():
        books.append(book)
        size += 1
        for action, identity in _differences(draft, book):
            pairs[action][identity].append(book)
            size += 1
        if size >= ENTRY_SIZE:
            yield _entry(draft, books, pairs, spellings)
            books, size = [], 0
            pairs.clear()
    if books:
        yield _entry(draft, books, pairs, spellings)


def _differences(draft: Draft, book: int) -> Iterator[tuple[str, str]]:
    if book in draft.tags_after:
        before, after = draft.tags_before[book], draft.tags_after[book]
        had, has = set(before), set(after)
        yield from (("add", identity) for identity in after if identity not in had)
        yield from (("remove", identity) for identity in before if identity not in has)


def _spellings(draft: Draft) -> dict[str, str]:
    """A tag that exists keeps its spelling, however it was typed this time."""
    involved = {identity for book in draft.tags_after for identity in draft.tags_before[book]}
    existing = draft.snapshot.describe(involved | draft.spellings.keys())
    return draft.spellings | {identity: known.tag for identity, known in existing.items()}


def _entry(draft: Draft, books: list[int], pairs: Pairs, spellings: dict[str, str]) -> Entry:
    # Lists rather than objects, because PostgreSQL does not keep the order of keys.
    tagging: dict[str, Any] = {
        action: [[spellings[identity], ids] for identity, ids in by_tag.items()] for action, by_tag in pairs.items()
    }
    tagging["created"] = [book for book in books if book in draft.created]
    tagging["deleted"] = [book for book in books if book in draft.deleted]
    records = {
        "edited": [[book, draft.edited[book]] for book in books if book in draft.edited],
        "deleted": [[book, draft.deleted[book]] for book in books if book in draft.deleted],
    }
    return Entry(
        first_book=books[0],
        last_book=books[-1],
        books=f" {' '.join(map(str, books))} ",
        tagging={name: value for name, value in tagging.items() if value},
        records={name: value for name, value in records.items() if value},
    )
