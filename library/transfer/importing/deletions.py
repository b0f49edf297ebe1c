"""The books that were deleted here, which an import does not bring back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Min, QuerySet

from library import sql
from library.models import Book, Entry, SourceId
from library.transfer.importing.signatures import Signature


class Deletions:
    """The signatures of deleted books.

    It leaves out the demo's books, those whose adding was undone, and all from before the catalogue was last empty.
    """

    def __init__(self) -> None:
        self.books: dict[int, Signature] = {}
        self._by_key: dict[str | int, list[int]] = defaultdict(list)

    def note(self, entries: QuerySet[Entry], undone: set[int]) -> Iterator[tuple[int, dict[str, Any]]]:
        """Notes the books that these entries deleted, and yields each with the values that it last had."""
        never_added = None
        for book, values in _since_last_empty(entries):
            if never_added is None:
                added = Entry.objects.filter(change__in=sql.any_of(undone)).values_list("tagging__created")
                never_added = {book for (books,) in added for book in books or ()}
            signature = Signature.of(values, values["source_ids"], book)
            if book not in never_added and SourceId.DEMO not in signature.sources:
                signature.is_deleted = True
                self.books[book] = signature
                for key in signature.keys:
                    self._by_key[key].append(book)
                yield book, values

    def take_source_ids(self, book: int, away_from: Iterable[int]) -> None:
        """Leaves the ids of one deleted book out of those of some others."""
        own = self.books[book].source_ids if book in self.books else []
        for other in filter(None, map(self.books.get, away_from)):
            other.source_ids = [name for name in other.source_ids if name not in own]

    def known_by(self, records: Iterable[Signature]) -> set[int]:
        """The deleted books that share a source id, an ISBN or a name with any of these records."""
        if not self.books:
            return set()
        return {book for record in records for key in record.keys for book in self._by_key.get(key, ())}


def _since_last_empty(entries: QuerySet[Entry]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Walks back through the deletions, for as long as each left some book behind."""
    deletions = entries.filter(records__has_key="deleted").order_by("-revision")
    if not deletions.exists() or not (oldest := Book.objects.aggregate(id=Min("id"))["id"]):
        return
    added_at = _revision_that_added(oldest)
    for revision, deleted in deletions.values_list("revision", "records__deleted").iterator(20):
        if revision < added_at:
            return
        yield from deleted
        if (first := min(book for book, _ in deleted)) < oldest:
            oldest, added_at = first, _revision_that_added(first)


def _revision_that_added(book: int) -> int:
    # Ids only rise, so no earlier entry reaches this far.
    return (
        Entry.objects.filter(last_book__gte=book).order_by("revision").values_list("revision", flat=True).first() or 0
    )
