"""Changing one reader's status, rating, review and days read.

Pressing Read records today as a day read. Leaving Read within a day is taken for a correction, and takes that day back.
"""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from library import text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.writes import Outcome, write
from library.models import Account, Change, Entry
from library.models.books import get_book
from library.models.readings import journal_name
from library.text import tags

# Any later, leaving Read is taken to start a rereading, and the day of the first reading must stay.
TIME_TO_CORRECT = timedelta(days=1)


def edit_reading(account: Account | None, book_id: int, values: dict[str, Any]) -> Outcome[None]:
    """Changes the rating, the review or the days read, which have passed library.fields."""

    def plan(draft: Draft) -> None:
        book = get_book(book_id)
        draft.edit(book, values)
        title = text.quoted(book.title)
        if values.keys() != {"rating"}:
            draft.summary = f"Edited a reading of {title}"
        elif stars := values["rating"]:
            draft.summary = f"Rated {title} {stars:g} out of 5"
        else:
            draft.summary = f"Cleared the rating of {title}"

    return write(account, plan)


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
        draft.is_status_press = True
        title = text.quoted(book.title)
        label = tags.STATUS_LABELS.get(status)
        draft.summary = f"Marked {title} as “{label}”" if label else f"Cleared the status of {title}"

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
    """Whether pressing Read only corrects a recent press of another status, and so must record no new day."""
    status, days = (journal_name(name, draft.snapshot.reader) for name in ("status", "read"))
    presses = [press for book, press in _recent_presses(draft) if book == book_id]
    if not presses or days in presses[-1]:
        return False
    old, new = presses[-1][status]
    return bool(old == "read" and new == draft.status_of(book_id) != "currently-reading")


def _recent_presses(draft: Draft) -> list[tuple[int, dict[str, list[Any]]]]:
    """The reader's presses of a status that can still be corrected, oldest first: a book, and its [old, new] values."""
    since = timezone.now() - TIME_TO_CORRECT
    entries = Entry.objects.filter(change__at__gte=since, change__kind=Change.Kind.EDIT, records__has_key="pressed")
    status = journal_name("status", draft.snapshot.reader)
    # In any other order, SQLite would go through the whole journal.
    edits = entries.order_by("change__at").values_list("records__edited", flat=True)
    return [(book, edit) for edited in edits for book, edit in edited or () if status in edit]
