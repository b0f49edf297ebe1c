"""Cuts a draft into journal entries, each small enough that applying it never stalls Redis.

An entry has two JSON columns. Tagging books 4 and 7 and correcting a year gives:

    tagging   {"add": [["Poetry", [4, 7]]]}                what Redis needs
    records   {"edited": [[4, {"year": [1956, 1965]}]]}    what else history and undo need
"""

import heapq
import pickle
from collections import defaultdict
from collections.abc import Iterator
from itertools import repeat
from typing import Any

from library.journal.draft import Draft
from library.journal.draft_readings import OwnChange
from library.models import Entry

# In books plus (book, tag) pairs. One book is never split, so an entry can run over by that book's tags.
ENTRY_SIZE = 500

Differences = list[tuple[str, list[str]]]  # actions, each with its identities


def entries_of(draft: Draft) -> Iterator[Entry]:
    """Yields unsaved entries for what differs: one for the links if any changed, then the books in order of id."""
    linked, unlinked = draft.link_differences()
    records = _without_empty(
        linked=linked,
        unlinked=unlinked,
        respelled=draft.respelled,
        renamed=draft.renamed,
        deleted_tags=draft.deleted_tags,
        moved_up=draft.moved_up,
        note=draft.note,
    )
    # An undo is recorded even if other changes hide all its effect, as undoing those will bring it out.
    if records or draft.undoes:
        yield Entry(tagging=_without_empty(respell=[new for _, new in draft.respelled]), records=records)
    spellings, builder = _spellings(draft), _EntryBuilder(draft)
    staying = sorted(_changed_and_staying(draft) | _renested_and_staying(draft))
    for book, is_deleted in heapq.merge(zip(staying, repeat(False)), zip(draft.deleted, repeat(True))):
        (builder.add_deleted if is_deleted else builder.add_staying)(book)
        if builder.size >= ENTRY_SIZE:
            yield builder.entry(spellings)
            builder = _EntryBuilder(draft)
    if builder.books:
        yield builder.entry(spellings)


def count_changed_books(draft: Draft) -> int:
    """Counts the books that saving the draft would change, with those that only inherit other tags."""
    changed = _changed_and_staying(draft)
    others = _renested_and_staying(draft) - changed
    inheriting = sum(bool(_differences(draft, draft.tags_before[book], draft.tags_before[book])) for book in others)
    return len(changed) + len(draft.deleted) + inheriting


def _changed_and_staying(draft: Draft) -> set[int]:
    return {*draft.tags_after, *draft.created, *draft.edited, *draft.confirmed}


def _renested_and_staying(draft: Draft) -> set[int]:
    return {book for book in draft.renested if book not in draft.deleted}


class _EntryBuilder:
    """The books of one entry, as they are gathered."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.books: list[int] = []
        self.size = 0
        self.pairs: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))  # by action and identity
        self.own: dict[OwnChange, list[int]] = defaultdict(list)
        self.deleted: dict[int, dict[str, Any]] = {}

    def add_staying(self, book: int) -> None:
        """Takes the book in, if the draft changes anything about it."""
        draft = self.draft
        before, edits = draft.tags_before.get(book, []), draft.edited.get(book)
        differences = _differences(draft, before, draft.tags_after.get(book, before))
        if differences or edits or book in draft.created or book in draft.confirmed:
            self._add(book, differences, draft.readings.own_changes(book), edits)

    def add_deleted(self, book: int) -> None:
        record, held, own = self.draft.deleted[book]
        self.deleted[book] = record
        self._add(book, _differences(self.draft, held, []), own, record)

    def _add(self, book: int, differences: Differences, own: list[OwnChange], record: object) -> None:
        self.books.append(book)
        # Notes can be 1 MB each, and an entry is read whole.
        self.size += 1 + (len(pickle.dumps(record)) // 2000 if record else 0)
        for action, identities in differences:
            self.size += len(identities)
            by_tag = self.pairs[action]
            for identity in identities:
                by_tag[identity].append(book)
        self.size += len(own)
        for change in own:
            self.own[change].append(book)

    def entry(self, spellings: dict[str, str]) -> Entry:
        draft, books = self.draft, self.books
        by_rules = defaultdict(list)
        for book in filter(draft.by_rules.__contains__, books):
            for tag_and_query in draft.by_rules[book]:
                by_rules[tag_and_query].append(book)
        # Lists rather than objects, because PostgreSQL does not keep the order of keys.
        tagging: dict[str, list[Any]] = {
            action: [[spellings[identity], ids] for identity, ids in by_tag.items()]
            for action, by_tag in self.pairs.items()
        }
        for (key, reader, tag), ids in self.own.items():
            tagging.setdefault(key, []).append([reader, tag, ids])
        return Entry(
            first_book=books[0],
            last_book=books[-1],
            books=f" {' '.join(map(str, books))} ",
            tagging=_without_empty(
                **tagging,
                created=[book for book in books if book in draft.created],
                deleted=list(self.deleted),
            ),
            records=_without_empty(
                edited=[[book, draft.edited[book]] for book in books if book in draft.edited],
                deleted=[[book, record] for book, record in self.deleted.items()],
                by_rules=[[spellings[tag], query, ids] for (tag, query), ids in by_rules.items()],
                guessed=_by_tag(draft.guessed, books, spellings),
                confirmed=_by_tag(draft.confirmed, books, spellings),
                pressed=draft.is_status_press,
                by_hand=draft.removes_by_hand and bool(tagging.get("remove")),
            ),
        )


def _by_tag(by_book: dict[int, set[str]], books: list[int], spellings: dict[str, str]) -> list[list[Any]]:
    found = defaultdict(list)
    for book in filter(by_book.__contains__, books):
        for tag in by_book[book]:
            found[tag].append(book)
    return [[spellings[tag], found[tag]] for tag in sorted(found)]


def _differences(draft: Draft, before: list[str], after: list[str]) -> Differences:
    """What a book gains and loses when its direct tags go from these to those."""
    had, found = set(before), []
    if added := [identity for identity in after if identity not in had]:
        found.append(("add", added))
    if len(after) - len(added) < len(before):
        has = set(after)
        found.append(("remove", [identity for identity in before if identity not in has]))
    if draft.vocabulary_before.parents or draft.vocabulary.parents:
        had, has = draft.vocabulary_before.inherited(before), draft.vocabulary.inherited(after)
        if had != has:
            found += [each for each in (("inherit", sorted(has - had)), ("disinherit", sorted(had - has))) if each[1]]
    return found


def _spellings(draft: Draft) -> dict[str, str]:
    """The spelling of each tag involved. A tag that exists keeps its own, however it was typed this time."""
    before, after = draft.vocabulary_before, draft.vocabulary
    involved = {*draft.gained, *draft.spellings, *before.children, *after.children}
    involved.update(*draft.confirmed.values())
    if draft.renested:
        involved.update(before.parents)
    existing = {identity: known.tag for identity, known in draft.snapshot.describe(involved).items()}
    return draft.spellings | before.spellings | after.spellings | existing | draft.new_spellings()


def _without_empty(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
