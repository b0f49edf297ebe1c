"""Who changed what, and when."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import QuerySet

from library import book_fields
from library.errors import NotFound
from library.journal.effects import Effects
from library.models import Change, Entry
from library.vocabulary import Pair

ENTRIES_DETAILED = 60
LINES_DETAILED = 50


@dataclass(frozen=True)
class Details:
    added: list[tuple[str, int]]  # spelling, books
    removed: list[tuple[str, int]]
    fields: list[tuple[str, Any, Any]]  # name, old, new
    linked: list[Pair]
    unlinked: list[Pair]
    is_partial: bool


def changes(*, book: int | None = None, username: str | None = None, day: date | None = None) -> QuerySet[Change]:
    """Newest first. The username is empty for the command line."""
    found = Change.objects.select_related("undone_by").order_by("-id")
    if book is not None:
        found = found.filter(id__in=_entries_of_book(book).values("change"))
    if username is not None:
        found = found.filter(username=username)
    return found.filter(at__date=day) if day else found


def get_change(change_id: int) -> Change:
    if not (change := changes().filter(pk=change_id).first()):
        raise NotFound("There is no such change.")
    return change


def undone_changes() -> set[int]:
    """Those that have been undone and not redone."""
    undone: set[int] = set()
    for number, undoes in Change.objects.exclude(undoes=None).order_by("-id").values_list("id", "undoes"):
        if undoes and number not in undone:
            undone.add(undoes)
    return undone


def details(change: Change, book: int | None = None) -> Details:
    """What the change did, to one book or to all."""
    entries = (_entries_of_book(book) if book else Entry.objects).filter(change=change).order_by("revision")
    effects = Effects.of(entries[:ENTRIES_DETAILED], {book} if book else None)
    added, removed = (
        Counter(tag for tags in by_book.values() for tag in tags) for by_book in (effects.added, effects.removed)
    )
    fields = [
        (name, old, new)
        for edits in effects.edited.values()
        for name, (old, new) in edits.items()
        if name in book_fields.NAMES
    ]
    is_partial = max(len(added), len(removed), len(fields)) > LINES_DETAILED
    return Details(
        added.most_common(LINES_DETAILED),
        removed.most_common(LINES_DETAILED),
        fields[:LINES_DETAILED],
        effects.linked,
        effects.unlinked,
        is_partial or (not book and entries[ENTRIES_DETAILED:].exists()),
    )


def _entries_of_book(book: int) -> QuerySet[Entry]:
    return Entry.objects.filter(first_book__lte=book, last_book__gte=book, books__contains=f" {book} ")
