"""Adding, editing, tagging and deleting books. `edit_book` is the plainest example of a write.

`values` are fields that library.fields has checked. `add` and `remove` are tags as they were typed.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

from library import text
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.draft import Draft
from library.journal.origins import guessed
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome, write
from library.models import Account, Book, Cover
from library.models.books import get_book
from library.operations.readings import take_back_days
from library.query.tree import Query
from library.search.matching import matching
from library.text import tags

Selection = Query | Sequence[int]


def add_book(account: Account | None, values: dict[str, Any], typed_tags: Sequence[str] = ()) -> Outcome[Book]:
    """Adds a book, and gives it as the result."""

    def plan(draft: Draft) -> Book:
        book = Book(id=draft.next_book_id())
        book.assign(values)
        draft.create([book])
        draft.give(book.id, draft.resolve_tags(typed_tags))
        draft.summary = f"Added {text.quoted(book.title)}{blocked_tags_note(draft, typed_tags)}"
        return book

    return write(account, plan)


def edit_book(
    account: Account | None,
    book_id: int,
    values: dict[str, Any],
    add: Sequence[str] = (),
    remove: Sequence[str] = (),
) -> Outcome[Book]:
    """Changes a book's fields and tags. It takes only what was changed, so that two editors keep each other's work."""

    def plan(draft: Draft) -> Book:
        book = get_book(book_id)
        draft.edit(book, values)
        is_edited = bool(draft.edited)
        removed = list(map(draft.vocabulary.resolve, remove))
        replaced = draft.give(book.id, draft.resolve_tags(add), removed)
        gone = [*remove, *(draft.spelling(tag) for tag in sorted(set(replaced).difference(removed)))]
        take_back_days(draft)
        title = text.quoted(book.title)
        if is_edited:
            draft.summary = f"Edited {title}"
        elif draft.confirmed and not draft.tags_after:
            draft.summary = f"Confirmed {text.quoted_names(tags_for_summary(draft, add), 'tag')} for {title}"
        else:
            draft.summary = retag_summary(draft, add, gone, title)
        draft.summary += blocked_tags_note(draft, add)
        return book

    return write(account, plan)


def retag_books(
    account: Account | None, selection: Selection, add: Sequence[str] = (), remove: Sequence[str] = ()
) -> Outcome[None]:
    """Adds and removes tags on a search's books, or on a list of ids, as one change."""

    def plan(draft: Draft) -> None:
        added, removed = draft.resolve_tags(add), list(map(draft.vocabulary.resolve, remove))
        books = books_to_retag(draft.snapshot, selection, add, remove).ids.tolist()
        draft.load_tags(books)
        draft.readings.load(books if any(map(tags.is_own, (*added, *removed))) else ())
        for book in books:
            draft.give(book, added, removed)
        take_back_days(draft)
        target = text.counted(len(books), "book")
        draft.summary = retag_summary(draft, add, remove, target) + blocked_tags_note(draft, add)

    return write(account, plan)


def delete_books(account: Account | None, selection: Selection) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        books = selected(draft.snapshot, selection).ids.tolist()
        what = text.quoted(get_book(books[0]).title) if len(books) == 1 else text.counted(len(books), "book")
        draft.delete(books)
        draft.summary = f"Deleted {what}"

    return write(account, plan)


def set_cover(account: Account | None, book_id: int, content: bytes | None) -> Outcome[None]:
    """Gives a book this cover, or with None takes its cover away. The old one is kept, for undo."""

    def plan(draft: Draft) -> None:
        book = get_book(book_id)
        done = "Removed the cover of" if not content else "Changed the cover of" if book.cover else "Added a cover to"
        draft.edit(book, {"cover": store_cover(content) if content else ""})
        draft.summary = f"{done} {text.quoted(book.title)}"

    return write(account, plan)


def store_cover(content: bytes) -> str:
    """Keeps a picture, and returns the value for a book's `cover`."""
    digest = hashlib.sha256(content).hexdigest()
    Cover.objects.bulk_create([Cover(digest, content)], ignore_conflicts=True)
    return digest


def selected(snapshot: Snapshot, selection: Selection) -> BookSet:
    """The books that match a query, or those of some ids that exist."""
    if isinstance(selection, Sequence):
        ids = [book for book in selection if 0 < book <= snapshot.highest_book]
        return BookSet.from_ids(ids, snapshot.highest_book) & snapshot.all_books()
    return matching(snapshot, selection)


def books_to_retag(snapshot: Snapshot, selection: Selection, add: Sequence[str], remove: Sequence[str]) -> BookSet:
    """The selected books that adding and removing these tags would change."""
    vocabulary = vocabulary_at(snapshot)
    added, removed = (set(map(vocabulary.resolve, names)) for names in (add, remove))
    groups = {vocabulary.one_per_book.get(tag) for tag in added}
    removed.update(tag for tag, group in vocabulary.one_per_book.items() if group in groups)
    books = selected(snapshot, selection)
    untouched = books & snapshot.books_tagged_directly(added, "AND") if added else books
    for tag in added & guessed(snapshot).keys():  # Adding it confirms it.
        untouched -= BookSet.from_ids(list(guessed(snapshot)[tag]), snapshot.highest_book)
    if removed - added:
        untouched -= snapshot.books_tagged_directly(removed - added)
    return books - untouched


def tags_for_summary(draft: Draft, names: Sequence[str]) -> Sequence[str]:
    """Gives the tags that a finished draft's summary may name: private ones only if nobody else sees the change."""
    shared = [name for name in names if not tags.is_private(name)]
    return names if len(shared) == len(names) or draft.is_private else shared


def retag_summary(draft: Draft, add: Sequence[str], remove: Sequence[str], target: str) -> str:
    """Words a finished draft's summary, such as: Added “sf” to 12 books."""
    added, removed = (text.quoted_names(tags_for_summary(draft, names), "tag") for names in (add, remove))
    if added and removed:
        return f"Added {added} and removed {removed} on {target}"
    return f"Removed {removed} from {target}" if removed else f"Added {added} to {target}"


def blocked_tags_note(draft: Draft, added: Sequence[str]) -> str:
    """The end of a summary, if blocked tags were added by hand. That is allowed, and leaves them blocked."""
    if not (blocked := list(filter(draft.vocabulary.is_blocked, added))):
        return ""
    return f". The block on {text.quoted_names(blocked, 'tag')} still holds for imports and proposals"
