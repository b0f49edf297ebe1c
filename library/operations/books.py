"""Adding, editing, tagging and deleting books. `values` are fields that have passed library.fields."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from library import text
from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.draft import Draft
from library.journal.vocabulary import vocabulary_at
from library.journal.writing import Outcome, write
from library.models import Account, Book, Cover, Entry
from library.models.books import get_book
from library.models.readings import journal_name
from library.query.tree import Query
from library.search.matching import matching
from library.text import tags

Selection = Query | Sequence[int]
# Any later, leaving Read is taken to start a rereading, and the day of the first reading must stay.
TIME_TO_CORRECT = timedelta(days=1)
# How the summaries of set_status start, which is what tells a press from a day that was typed.
_MARKED, _CLEARED = "Marked", "Cleared"


def add_book(account: Account | None, values: dict[str, Any], typed_tags: Sequence[str] = ()) -> Outcome[Book]:
    def plan(draft: Draft) -> Book:
        book = Book(id=draft.next_book_id())
        book.assign(values)
        draft.create([book])
        draft.retag(book.id, add=draft.register_tags(typed_tags))
        draft.summary = f"Added {text.quoted(book.title)}{despite_blocks(draft, typed_tags)}"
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
        draft.retag(book.id, draft.register_tags(add), map(draft.vocabulary.resolve, remove))
        take_back_days(draft)
        draft.summary = (
            f"Edited {text.quoted(book.title)}" if is_edited else retagging(add, remove, text.quoted(book.title))
        ) + despite_blocks(draft, add)
        return book

    return write(account, plan)


def retag_books(
    account: Account | None, selection: Selection, add: Sequence[str] = (), remove: Sequence[str] = ()
) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        added, removed = draft.register_tags(add), list(map(draft.vocabulary.resolve, remove))
        books = to_retag(draft.snapshot, selection, add, remove).ids.tolist()
        draft.load_tags(books)
        draft.readings.load(books if {*added, *removed}.intersection(tags.STATUSES) else ())
        for book in books:
            draft.retag(book, added, removed)
        take_back_days(draft)
        draft.summary = retagging(add, remove, text.counted(len(books), "book")) + despite_blocks(draft, add)

    return write(account, plan)


def delete_books(account: Account | None, selection: Selection) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        books = selected(draft.snapshot, selection).ids.tolist()
        what = text.quoted(get_book(books[0]).title) if len(books) == 1 else text.counted(len(books), "book")
        draft.delete(books)
        draft.summary = f"Deleted {what}"

    return write(account, plan)


def selected(snapshot: Snapshot, selection: Selection) -> BookSet:
    if isinstance(selection, Sequence):
        ids = [book for book in selection if 0 < book <= snapshot.highest_book]
        return BookSet.from_ids(ids, snapshot.highest_book) & snapshot.all_books()
    return matching(snapshot, selection)


def to_retag(snapshot: Snapshot, selection: Selection, add: Sequence[str], remove: Sequence[str]) -> BookSet:
    """The selected books that adding and removing these tags would change."""
    added, removed = (set(map(vocabulary_at(snapshot).resolve, names)) for names in (add, remove))
    books = selected(snapshot, selection)
    untouched = books & snapshot.books_tagged_directly(added, "AND") if added else books
    if removed - added:
        untouched -= snapshot.books_tagged_directly(removed - added)
    return books - untouched


def despite_blocks(draft: Draft, added: Sequence[str]) -> str:
    """The end of a summary, if blocked tags were added by hand. That is allowed, and leaves them blocked."""
    if not (blocked := list(filter(draft.vocabulary.is_blocked, added))):
        return ""
    return f". The block on {text.quoted_names(blocked, 'tag')} still holds for imports and proposals"


def retagging(add: Sequence[str], remove: Sequence[str], target: str) -> str:
    added, removed = (text.quoted_names(spellings, "tag") for spellings in (add, remove))
    if added and removed:
        return f"Added {added} and removed {removed} on {target}"
    return f"Removed {removed} from {target}" if removed else f"Added {added} to {target}"


def set_status(account: Account | None, book_id: int, status: str) -> Outcome[None]:
    """Sets the status, or clears it if that is empty. Finishing adds today to the days read."""
    if status and status not in tags.STATUSES:
        raise InvalidInput(f"A status is one of {', '.join(tags.STATUSES)}.", field="status")

    def plan(draft: Draft) -> None:
        book, values = get_book(book_id), dict[str, Any](status=status)
        now = draft.readings.of(book_id, draft.snapshot.reader)
        if status == "read" and now["status"] != "read" and not _left_read_by_mistake(draft, book_id):
            values["read"] = sorted({*now["read"], timezone.localdate().isoformat()})
        draft.edit(book, values)
        take_back_days(draft)
        title = text.quoted(book.title)
        draft.summary = f"{_MARKED} {title} as {status}" if status else f"{_CLEARED} the status of {title}"

    return write(account, plan)


def take_back_days(draft: Draft) -> None:
    """Removes the day that a recent press of Read recorded, from each book that the draft takes out of Read."""
    status, days = (journal_name(name, draft.snapshot.reader) for name in ("status", "read"))
    left = {book for book, edit in draft.edited.items() if edit.get(status, [""])[0] == "read" and days not in edit}
    for book, press in _recent_presses(draft) if left else ():
        if book in left and days in press:
            recorded = set(press[days][1]) - set(press[days][0])
            held = draft.readings.of(book, draft.snapshot.reader)["read"]
            draft.edit_reading(book, {"read": [day for day in held if day not in recorded]})


def _left_read_by_mistake(draft: Draft, book_id: int) -> bool:
    """Whether the last press took the book out of Read and left its days, so that Read now only puts that right."""
    status, days = (journal_name(name, draft.snapshot.reader) for name in ("status", "read"))
    presses = [press for book, press in _recent_presses(draft) if book == book_id]
    if not presses or days in presses[-1]:
        return False
    old, new = presses[-1][status]
    return bool(old == "read" and new == draft.status_of(book_id) != "currently-reading")


def _recent_presses(draft: Draft) -> list[tuple[int, dict[str, list[Any]]]]:
    """The reader's presses of a status that can still be corrected, oldest first: a book, and its [old, new] values."""
    entries = Entry.objects.filter(
        change__at__gte=timezone.now() - TIME_TO_CORRECT, change__summary__regex=f"^({_MARKED}|{_CLEARED}) "
    )
    status = journal_name("status", draft.snapshot.reader)
    edits = entries.order_by("change_id").values_list("records__edited", flat=True)
    return [(book, edit) for edited in edits for book, edit in edited or () if status in edit]


def edit_reading(account: Account | None, book_id: int, values: dict[str, Any]) -> Outcome[None]:
    """Changes the rating, the review or the days read, which have passed library.fields."""

    def plan(draft: Draft) -> None:
        book = get_book(book_id)
        draft.edit(book, values)
        title, stars = text.quoted(book.title), values.keys() == {"rating"} and values["rating"]
        draft.summary = f"Rated {title} {stars:g} out of 5" if stars else f"Edited a reading of {title}"

    return write(account, plan)


def store_cover(content: bytes) -> str:
    """Keeps a picture, and returns the value for a book's `cover`."""
    digest = hashlib.sha256(content).hexdigest()
    Cover.objects.bulk_create([Cover(digest, content)], ignore_conflicts=True)
    return digest


def set_cover(account: Account | None, book_id: int, content: bytes | None) -> Outcome[None]:
    """Gives a book this cover, or with None takes its cover away. The old one is kept, for undo."""

    def plan(draft: Draft) -> None:
        book = get_book(book_id)
        done = "Removed the cover of" if not content else "Changed the cover of" if book.cover else "Added a cover to"
        draft.edit(book, {"cover": store_cover(content) if content else ""})
        draft.summary = f"{done} {text.quoted(book.title)}"

    return write(account, plan)
