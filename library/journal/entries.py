"""Cuts a draft into journal entries, each small enough that applying it never stalls Redis."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from library.journal.draft import Draft
from library.models import Entry

# In books plus (book, tag) pairs. One book is never split, so an entry can run over by that book's tags.
ENTRY_SIZE = 500

Pairs = dict[str, dict[str, list[int]]]  # action -> identity -> books


def entries_of(draft: Draft) -> Iterator[Entry]:
    linked, unlinked = draft.link_differences()
    records = _present(
        linked=linked,
        unlinked=unlinked,
        respelled=draft.respelled,
        renamed=draft.renamed,
        deleted_tags=draft.deleted_tags,
        note=draft.note,
    )
    # An undo is recorded even if other changes hide all its effect, as undoing those will bring it out.
    if records or draft.undoes:
        yield Entry(tagging=_present(respell=[new for _, new in draft.respelled]), records=records)
    books: list[int] = []
    pairs: Pairs = defaultdict(lambda: defaultdict(list))
    size = 0
    spellings = _spellings(draft)
    for book in sorted({*draft.tags_after, *draft.created, *draft.edited, *draft.deleted, *draft.renested}):
        differences = list(_differences(draft, book))
        if differences or book in draft.created or book in draft.edited or book in draft.deleted:
            books.append(book)
            size += 1 + len(differences) + _weight_of_records(draft, book)
        for action, identity in differences:
            pairs[action][identity].append(book)
        if size >= ENTRY_SIZE:
            yield _entry(draft, books, pairs, spellings)
            books, size = [], 0
            pairs.clear()
    if books:
        yield _entry(draft, books, pairs, spellings)


def count_changed_books(draft: Draft) -> int:
    changed = {*draft.tags_after, *draft.created, *draft.edited, *draft.deleted}
    return len(changed) + sum(any(_differences(draft, book)) for book in draft.renested - changed)


def _differences(draft: Draft, book: int) -> Iterator[tuple[str, str]]:
    if book not in draft.tags_before:
        return
    before, after = draft.tags_before[book], draft.tags_of(book)
    had, has = set(before), set(after)
    yield from (("add", identity) for identity in after if identity not in had)
    yield from (("remove", identity) for identity in before if identity not in has)
    if draft.vocabulary_before.parents or draft.vocabulary.parents:
        had, has = draft.vocabulary_before.inherited(before), draft.vocabulary.inherited(after)
        yield from (("inherit", identity) for identity in sorted(has - had))
        yield from (("disinherit", identity) for identity in sorted(had - has))


def _weight_of_records(draft: Draft, book: int) -> int:
    """How much a book's records count towards an entry's size. Notes can be 1 MB each, and an entry is read whole."""
    records = draft.deleted.get(book) or draft.edited.get(book)
    return len(str(records)) // 2000 if records else 0


def _spellings(draft: Draft) -> dict[str, str]:
    """The spelling of each tag involved. A tag that exists keeps its own, however it was typed this time."""
    before, after = draft.vocabulary_before, draft.vocabulary
    held = {identity for book in draft.tags_after for identity in draft.tags_before[book]}
    involved = {*held, *draft.spellings, *before.children, *after.children}
    if draft.renested:
        involved.update(before.parents)
    existing = {identity: known.tag for identity, known in draft.snapshot.describe(involved).items()}
    return draft.spellings | before.spellings | after.spellings | existing | draft.new_spellings()


def _entry(draft: Draft, books: list[int], pairs: Pairs, spellings: dict[str, str]) -> Entry:
    # Lists rather than objects, because PostgreSQL does not keep the order of keys.
    tagging = {
        action: [[spellings[identity], ids] for identity, ids in by_tag.items()] for action, by_tag in pairs.items()
    }
    statuses, by_rules = defaultdict(list), defaultdict(list)
    for book in books:
        for tag_and_query in draft.by_rules.get(book, ()):
            by_rules[tag_and_query].append(book)
        for reader_and_status in draft.readings.new_statuses(book):
            statuses[reader_and_status].append(book)
    return Entry(
        first_book=books[0],
        last_book=books[-1],
        books=f" {' '.join(map(str, books))} ",
        tagging=_present(
            **tagging,
            statuses=[[reader, status, ids] for (reader, status), ids in statuses.items()],
            created=[book for book in books if book in draft.created],
            deleted=[book for book in books if book in draft.deleted],
        ),
        records=_present(
            edited=[[book, draft.edited[book]] for book in books if book in draft.edited],
            deleted=[[book, draft.deleted[book]] for book in books if book in draft.deleted],
            by_rules=[[spellings[tag], query, ids] for (tag, query), ids in by_rules.items()],
        ),
    )


def _present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}
