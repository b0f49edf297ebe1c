"""What people changed here by hand, read from the journal, so that an import does not change it back."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from library import sql
from library.index.snapshot import Snapshot
from library.journal.history import books_in
from library.journal.origins import BooksByTag, removed_by_hand
from library.journal.undos import Undos
from library.journal.vocabulary import Vocabulary, vocabulary_at
from library.models import Book, Catalogue, Change, Entry
from library.models.books import name_key
from library.models.readings import split_name
from library.transfer.importing.deletions import Deletions


class OwnEdits:
    """Holds everyone's edits of what is shared, and of readings only those of the reader who is importing."""

    def __init__(self) -> None:
        self.untagged: BooksByTag = {}  # identity -> books that it was taken off
        self.fields: dict[int, set[str]] = defaultdict(set)
        self.dropped: dict[tuple[int, str], set[str]] = defaultdict(set)  # (book, field) -> items
        self.former_names: dict[int, int] = {}  # name key -> book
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
        standing = entries.exclude(change__in=sql.any_of(Undos().undone()))
        return set(books_in(standing.values_list("books")).tolist())

    def catch_up(self, snapshot: Snapshot) -> None:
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
        """Lets what was cleared in a merged book stay cleared, and each id name the book that had it first."""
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
                self.former_names[name_key(name["title"], name["authors"])] = book  # type: ignore[arg-type]
