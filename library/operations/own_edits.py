"""What people changed here by hand, read from the journal, so that imports and look-ups do not change it back.

Take the tag "sf" off Dune and import its file again: the tag stays off. Clear its publisher and look it up: the
publisher stays empty.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from django.db.models import Min, Q, QuerySet

from library import sql
from library.index.snapshot import Snapshot
from library.journal.history import Undos, books_in
from library.journal.origins import BooksByTag, removed_by_hand
from library.journal.vocabulary import Vocabulary, vocabulary_at
from library.models import Book, Catalogue, Change, Entry, SourceId
from library.models.readings import split_name
from library.operations.signatures import Name, Signature


class Deletions:
    """The books that someone deleted, which importing their file again must not bring back.

    Delete Dune and import its file again: Dune stays deleted. But a book may come back if it was one of the demo's, if
    the change that added it was undone, or if the catalogue has been empty since, as when someone starts over.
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
        """Removes one deleted book's source ids from some other deleted books.

        If A was merged into B and B into C, then B had A's goodreads:1 when it went. That id must still find A.
        """
        own = self.books[book].source_ids if book in self.books else []
        for other in filter(None, map(self.books.get, away_from)):
            other.source_ids = [name for name in other.source_ids if name not in own]

    def known_by(self, records: Iterable[Signature]) -> set[int]:
        """The deleted books that share a source id, an ISBN or a name with any of these records."""
        if not self.books:
            return set()
        return {book for record in records for key in record.keys for book in self._by_key.get(key, ())}


def _since_last_empty(entries: QuerySet[Entry]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields the deleted books and their values, latest first, back to when the catalogue was last empty.

    Delete every book, import a file and delete Dune: this yields only Dune.
    """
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


class OwnEdits:
    """The edits made by hand: everyone's to books, and the importing reader's to their own readings."""

    def __init__(self) -> None:
        self.untagged: BooksByTag = {}  # identity -> books that it was taken off
        self.fields: dict[int, set[str]] = defaultdict(set)
        self.dropped: dict[tuple[int, str], set[str]] = defaultdict(set)  # (book, field) -> items
        self.former_names: dict[Name, int] = {}
        self.former_titles: dict[int, set[str]] = defaultdict(set)
        self.former_isbns: dict[str, int] = {}
        self.deleted = Deletions()
        self.merged_into: dict[int, int] = {}  # after all merges
        self._revision = 0
        self._reader = ""

    @cached_property
    def imported_books(self) -> set[int]:
        """The books that the importing reader's own imports have added or changed."""
        theirs = Q(change__account__reader=self._reader)
        if Catalogue.objects.filter(owner_reader=self._reader).exists():
            theirs |= Q(change__username="")  # the command line
        entries = Entry.objects.filter(theirs, change__kind=Change.Kind.IMPORT)
        in_effect = entries.exclude(change__in=sql.any_of(Undos().undone()))
        return set(books_in(in_effect.values_list("books")).tolist())

    def refresh(self, snapshot: Snapshot) -> None:
        """Takes in the changes since the last call. Between batches those are mostly imports, which edit nothing."""
        since = Entry.objects.filter(revision__gt=self._revision, revision__lte=snapshot.revision)
        self._reader = snapshot.reader
        if since.exclude(change__kind=Change.Kind.IMPORT).exists():
            self._note_edits(since, snapshot)
        self._revision = snapshot.revision

    def _note_edits(self, since: QuerySet[Entry], snapshot: Snapshot) -> None:
        undone = Undos().undone()
        entries = since.filter(change__kind=Change.Kind.EDIT).exclude(change__in=sql.any_of(undone))
        renames = []
        rows = entries.order_by("revision").values_list(sql.member("records", "edited"), flat=True)
        for edited in rows.iterator(100):
            for book, changes in edited or ():
                self._note_fields(book, changes, snapshot.reader)
                if "isbn" in changes and changes["isbn"][0]:
                    self.former_isbns[changes["isbn"][0]] = book
                if "title" in changes:
                    self.former_titles[book].add(changes["title"][0])
                if changes.keys() & {"title", "authors"}:
                    renames.append((book, changes))
        renamed = {book for book, _ in renames}
        last_values = {book: values for book, values in self.deleted.note(entries, undone) if book in renamed}
        self._note_former_names(renames, last_values)
        self._note_merges(vocabulary_at(snapshot))
        self.untagged = removed_by_hand(snapshot, counting_deleted_tags=True)

    def _note_merges(self, vocabulary: Vocabulary) -> None:
        """Passes a merged book's edits on to the book that was kept, and gives each source id to its first owner.

        Clear A's publisher and merge A into B: an import then leaves B's publisher alone too.
        """
        self.merged_into = {book: vocabulary.book_now(book) for book in vocabulary.merged_books}
        for book, kept in self.merged_into.items():
            self.fields[kept] |= self.fields[book]
            self.deleted.take_source_ids(book, vocabulary.merges_of(book)[1:])
        for (book, name), items in list(self.dropped.items()):
            if book in self.merged_into:
                self.dropped[self.merged_into[book], name] |= items

    def _note_fields(self, book: int, changes: dict[str, list[Any]], importing: str) -> None:
        for given, (old, new) in changes.items():
            name, reader = split_name(given)
            if reader in ("", importing):
                self.fields[book].add(name)
                if old and isinstance(old, list | dict):
                    self.dropped[book, name].update(set(old) - set(new))

    def _note_former_names(
        self, renames: list[tuple[int, dict[str, list[Any]]]], deleted: dict[int, dict[str, Any]]
    ) -> None:
        books = Book.objects.filter(id__in=sql.any_of(book for book, _ in renames))
        names = deleted | {values["id"]: dict(values) for values in books.values("id", "title", "authors")}
        for book, changes in reversed(renames):
            if name := names.get(book):
                name |= {field: old for field, (old, _) in changes.items()}
                self.former_names[Signature.of(name | {"isbn": ""}, []).name] = book
