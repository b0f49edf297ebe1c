"""Finds the books that someone deleted by hand, which their source's later files must not bring back."""

from django.db.models import Min

from library import sql
from library.journal.history import Undos
from library.models import Book, Change, Entry


def deleted_by_hand() -> set[int]:
    """The books that were deleted since the catalogue was last empty, since whoever empties it is starting over.

    A book that went because its import was undone is not among them.
    """
    deleted = set[int]()
    if not (oldest := Book.objects.aggregate(id=Min("id"))["id"]):
        return deleted
    entries = Entry.objects.filter(change__kind=Change.Kind.EDIT, tagging__has_key="deleted").order_by("-revision")
    in_effect = entries.exclude(change__in=sql.any_of(Undos().undone()))
    added_at = _revision_that_added(oldest)
    for revision, books in in_effect.values_list("revision", sql.member("tagging", "deleted")).iterator(200):
        if revision < added_at:
            break
        deleted.update(books)
        if min(books) < oldest:
            oldest, added_at = min(books), _revision_that_added(min(books))
    return deleted


def _revision_that_added(book: int) -> int:
    # Ids only rise, so no earlier entry reaches this far.
    revisions = Entry.objects.filter(last_book__gte=book).order_by("revision").values_list("revision", flat=True)
    return revisions.first() or 0
