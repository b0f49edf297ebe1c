from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db import transaction
from django.db.models import F

from library.errors import Unavailable
from library.index.snapshot import Snapshot
from library.journal.catch_up import catch_up
from library.journal.draft import Draft
from library.journal.entries import entries_of
from library.journal.reading import exclusively
from library.models import Account, Catalogue, Change

T = TypeVar("T")


@dataclass(frozen=True)
class Outcome(Generic[T]):
    change: Change | None  # None when all was as asked for already
    books: int
    result: T


def write(
    account: Account | None,
    plan: Callable[[Draft], T],
    *,
    kind: Change.Kind = Change.Kind.EDIT,
    continuing: Change | None = None,
) -> Outcome[T]:
    """Saves what `plan` does to a draft in one transaction, whose commit is the promise to the user.

    `plan` is called again, with the first try rolled back, if Redis is wiped while it reads.
    """

    def save(snapshot: Snapshot) -> Outcome[T]:
        draft = Draft(snapshot)
        result = plan(draft)
        change, last = continuing, None
        for revision, last in enumerate(entries_of(draft), snapshot.revision + 1):
            change = change or Change.objects.create(
                account=account, username=account.username if account else "", kind=kind
            )
            last.revision, last.change = revision, change
            last.save(force_insert=True)
        books = len(draft.changed_books())
        if change and last:
            change.summary = draft.summary
            Change.objects.filter(pk=change.pk).update(summary=draft.summary, books=F("books") + books)
            Catalogue.objects.update(revision=last.revision, stamp=last.stamp, highest_book=draft.highest_book)
            transaction.on_commit(_update_index)
        return Outcome(change, books, result)

    return exclusively(save)


def _update_index() -> None:
    # The change is safe in the journal. If Redis cannot take it now, the next read brings it there.
    with suppress(Unavailable):
        catch_up()
