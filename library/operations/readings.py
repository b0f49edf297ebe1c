"""An account's own reading of a book. Any account may change its own, and no one else's."""

from typing import Any

from django.utils import timezone

from library import tags, text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.writing import Outcome, write
from library.models import Account
from library.models.books import get_book


def set_status(account: Account | None, book_id: int, status: str) -> Outcome[None]:
    """Sets the status, or clears it if that is empty. Finishing adds today to the days read."""
    if status and status not in tags.STATUSES:
        raise InvalidInput(f"A status is one of {', '.join(tags.STATUSES)}.", field="status")

    def plan(draft: Draft) -> None:
        book, values = get_book(book_id), dict[str, Any](status=status)
        now = draft.readings.of(book_id, draft.snapshot.reader)
        if status == "read" and now["status"] != "read":
            values["read"] = sorted({*now["read"], timezone.localdate().isoformat()})
        draft.edit(book, values)
        title = text.quoted(book.title)
        draft.summary = f"Marked {title} as {status}" if status else f"Cleared the status of {title}"

    return write(account, plan)


def edit_reading(account: Account | None, book_id: int, values: dict[str, Any]) -> Outcome[None]:
    """Changes the rating, the review or the days read, which have passed library.book_fields."""

    def plan(draft: Draft) -> None:
        book = get_book(book_id)
        draft.edit(book, values)
        title, stars = text.quoted(book.title), values.keys() == {"rating"} and values["rating"]
        draft.summary = f"Rated {title} {stars:g} out of 5" if stars else f"Edited a reading of {title}"

    return write(account, plan)
