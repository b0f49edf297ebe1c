"""Books' covers. Their content has passed library.formats.images."""

import hashlib

from library import text
from library.journal.draft import Draft
from library.journal.writing import Outcome, write
from library.models import Account, Cover
from library.models.books import get_book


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
