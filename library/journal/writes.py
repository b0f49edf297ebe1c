"""The one way to change the library: plan on a draft, then append what differs to the journal."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from django.core.exceptions import PermissionDenied
from django.db import OperationalError, transaction
from django.db.models import F

from library import sql
from library.errors import Unavailable
from library.index.connection import Moved
from library.index.snapshot import Snapshot
from library.journal import head
from library.journal.catch_up import catch_up
from library.journal.conditions import check_conditions
from library.journal.draft import Draft
from library.journal.entries import entries_of
from library.journal.idempotency import SentAlready, current_key, first_result
from library.journal.readers import acting_as, reader_of
from library.journal.rules import apply_rules
from library.journal.vocabulary import Pair
from library.models import Account, Catalogue, Change, Entry, Link
from library.models.journal import new_token

T = TypeVar("T")
ATTEMPTS = 4
_FOR_EDITORS = (Change.Kind.EDIT, Change.Kind.ORGANISING, Change.Kind.GUESS)  # An undo has its own check.


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """What a write did: its change, how many books that touched, and what `plan` returned."""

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
    """Calls `plan` with a draft, and saves what it did there as one change, in one transaction.

        write(account, lambda draft: draft.retag(7, add=draft.resolve_tags(["Poetry"])))

    Once SQL has committed the change cannot be lost, and Redis is updated after that. `plan` holds the write lock, so
    it must do nothing slow. If Redis is wiped while it reads, it is rolled back and called again.

    `continuing` is a change to add to, as an import does with each batch. It must never have been undone.
    """

    def save(snapshot: Snapshot) -> Outcome[T]:
        if not continuing:
            if first_result():
                raise SentAlready
            check_conditions(snapshot)
        draft = Draft(snapshot)
        result = plan(draft)
        if account and not account.is_editor and kind in _FOR_EDITORS and not draft.is_personal:
            raise PermissionDenied("Only editors can change more than their own readings and private tags.")
        # Undo replays merges and tag deletions from the tags' names alone, so it would miss what rules added to them.
        if kind not in (Change.Kind.UNDO, Change.Kind.ORGANISING) and not draft.deleted_tags:
            apply_rules(draft)
        draft.readings.save()
        entries = entries_of(draft)
        if not (first := next(entries, None)):
            return Outcome(continuing, 0, result)
        change = continuing
        if not change:
            username = account.username if account else ""
            change = Change.objects.create(
                account=account, username=username, kind=kind, undoes_id=draft.undoes, **current_key.get()._asdict()
            )
        change.summary, change.private_to = draft.summary, _private_to(draft, continuing)
        books = _append(change, chain([first], entries), draft)
        transaction.on_commit(_update_index)
        return Outcome(change, books, result)

    with acting_as(reader_of(account)):
        return in_write_transaction(save)


def in_write_transaction(work: Callable[[Snapshot], T]) -> T:
    """Calls `work` in a transaction that holds the write lock, with Redis at the journal's end."""
    for _ in range(ATTEMPTS):
        catch_up(is_writer=True)  # Any long wait is better spent without the lock.
        with suppress(Moved), head.write_lock():
            return work(catch_up(is_writer=True))
    raise Unavailable("Redis keeps losing its data: check that nothing else empties it.")


def _private_to(draft: Draft, continuing: Change | None) -> str:
    """The reader who alone may know of the change, if any. An undo is as private as what it undoes."""
    if draft.undoes:
        return Change.objects.get(pk=draft.undoes).private_to
    return draft.snapshot.reader if draft.is_private and (not continuing or continuing.private_to) else ""


def _append(change: Change, entries: Iterable[Entry], draft: Draft) -> int:
    """Saves the entries and the links, moves the journal's end, and returns the number of books changed."""
    end: dict[str, object] = {"highest_book": draft.highest_book}
    books = 0
    for revision, entry in enumerate(entries, draft.snapshot.revision + 1):
        entry.revision, entry.change = revision, change
        entry.save(force_insert=True)
        books += len(entry.books.split())
        end |= {"revision": revision, "stamp": entry.stamp}
    linked, unlinked = draft.link_differences()
    if linked or unlinked:
        _delete_links(set(unlinked))
        sql.insert_rows(Link, Pair._fields, [(str(kind), source, target) for kind, source, target in linked])
        end["links_stamp"] = new_token()
    Change.objects.filter(pk=change.pk).update(
        summary=change.summary, private_to=change.private_to, books=F("books") + books
    )
    Catalogue.objects.update(**end)
    return books


def _delete_links(pairs: set[Pair]) -> None:
    if pairs:
        near = Link.objects.filter(source__in=sql.any_of({pair.source for pair in pairs}))
        ids = [row[0] for row in near.values_list("id", *Pair._fields) if row[1:] in pairs]
        Link.objects.filter(id__in=sql.any_of(ids)).delete()


def _update_index() -> None:
    # The change is safe in the journal. If Redis cannot take it now, the next read brings it there.
    with suppress(Unavailable, OperationalError):
        catch_up(is_writer=True)
