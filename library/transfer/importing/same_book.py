"""Decides which records are books that the catalogue has, or that an earlier row gave."""

import re
from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy

from django.db.models import Exists, OuterRef

from library import sql
from library.models import Book, Entry, SourceId
from library.transfer.importing.own_edits import OwnEdits
from library.transfer.importing.signatures import TRAIT_FIELDS, Signature, Traits, agree, traits_of

# The books of a file's rows so far, with what those rows said. To save memory, that is None if the book says the same.
Seen = dict[int, Traits | None]


def twin_prefix() -> str:
    """The start of the source ids that we make up. It has the journal's first stamp, which a restore keeps."""
    first_stamp = Entry.objects.filter(revision=1).values_list("stamp", flat=True).first() or ""
    return f"{SourceId.TWIN}:{first_stamp[:8]}-"


class Matcher:
    """Finds the books of one batch of records. Rows that disagree never get the same book, unless by its source id."""

    def __init__(self, known: Iterable[Signature], wanted: Iterable[Signature], earlier: Seen, edits: OwnEdits) -> None:
        self.seen: Seen = {}  # in this batch
        self._earlier, self._edits = earlier, edits
        self._by_source_id: dict[str, Signature] = {}
        self._by_isbn: dict[str, list[Signature]] = defaultdict(list)
        self._by_name: dict[int, list[Signature]] = defaultdict(list)
        for signature in sorted(known, key=lambda signature: not signature.is_deleted):
            self._index(signature)
        # A book waits for the row that is plainly its own, rather than go to an earlier one that only resembles it.
        self._promised: dict[int, Signature] = {}
        unidentified = []
        for record in wanted if self._by_name else ():
            if book := self._identified(record):
                self._promised.setdefault(book.book, record)
            else:
                unidentified.append(record)
        for record in unidentified:
            if (book := self.find(record)) and agree(book.traits, record.traits):
                self._promised.setdefault(book.book, record)

    def has_seen(self, book: Signature) -> bool:
        return book.book in self.seen or book.book in self._earlier

    def find(self, record: Signature) -> Signature | None:
        """The book that fits best. Among equals the oldest wins, so that importing again picks the same one."""
        identified = self._identified(record)
        if identified and not identified.is_deleted:
            return identified
        free = [book for book in self._sharing_a_key(record) if self._is_free(book, record)]
        if not free:
            return identified
        if identified:  # It was deleted, perhaps because the catalogue had it twice.
            free = [book for book in free if not book.is_deleted and agree(book.traits, record.traits)]

        def distance(book: Signature) -> tuple[int, ...]:
            is_renamed = record.name_key in book.former_name_keys
            return (
                not agree(book.traits, record.traits),
                book.traits["title"] != record.traits["title"] and not is_renamed,
                book.is_deleted,
                bool(record.isbn) and book.isbn != record.isbn,
                book.book,
            )

        return min(free, key=distance, default=identified)

    def has_namesake(self, record: Signature) -> bool:
        """Whether there is a book that the record could be, but for the file's other rows and the person's copies."""
        books = self._sharing_a_key(record)
        return any(not book.is_deleted and book.may_be(record, as_another_copy=True) for book in books)

    def add(self, book: Signature) -> None:
        """Notes a record that has become a new book."""
        self.seen[book.book] = None
        self._index(book)

    def learn(self, book: Signature, record: Signature) -> list[str]:
        """Adds what a matching record knows. Returns the source ids that are new."""
        said = record.traits | self._said_of(book)
        self.seen[book.book] = None if said == book.traits else said
        if book.is_deleted:
            return []
        if lacking := record.traits.keys() - book.traits.keys():
            filled = lacking.difference(self._edits.fields.get(book.book, ()))
            book.traits = book.traits | {name: record.traits[name] for name in filled}
            if "authors" in filled and book.traits["title"] == record.traits["title"]:
                book.name_key = record.name_key
                self._by_name[record.name_key].append(book)
        if record.isbn and not book.isbn:
            book.isbn = record.isbn
            self._by_isbn[record.isbn].append(book)
        new_ids = [source_id for source_id in record.source_ids if source_id not in book.source_ids]
        book.source_ids += new_ids
        self._by_source_id |= dict.fromkeys(new_ids, book)
        return new_ids

    def _index(self, book: Signature) -> None:
        self._by_source_id |= dict.fromkeys(book.source_ids, book)
        for key in {book.name_key, *book.former_name_keys}:
            self._by_name[key].append(book)
        if book.isbn:
            self._by_isbn[book.isbn].append(book)

    def _sharing_a_key(self, record: Signature) -> list[Signature]:
        return [*self._by_isbn.get(record.isbn, ()), *self._by_name.get(record.name_key, ())]

    def _identified(self, record: Signature) -> Signature | None:
        return self._by_source_id.get(record.source_ids[0]) if record.source_ids else None

    def _said_of(self, book: Signature) -> Traits:
        """What the file's rows so far have said of the book."""
        return self.seen.get(book.book, self._earlier.get(book.book, {})) or (
            book.traits if self.has_seen(book) else {}
        )

    def _is_free(self, book: Signature, record: Signature) -> bool:
        """Whether the book may be the record, and is neither another row's nor the importer's other copy."""
        rival = self._promised.get(book.book, record)
        if not agree(self._said_of(book), record.traits) or not agree(rival.traits, record.traits):
            return False
        if not book.may_be(record, as_another_copy=True):
            return False
        if book.may_be(record):
            return True
        return rival is record and not self.has_seen(book) and book.book not in self._edits.imported_books


def candidates(wanted: list[Signature], edits: OwnEdits) -> list[Signature]:
    """The books that these records could be, also by a name or an ISBN that was edited here, or deleted ones."""
    names = sql.any_of(source_id for signature in wanted for source_id in signature.source_ids)
    by_source_id = dict(SourceId.objects.filter(name__in=names).values_list("name", "book_id"))
    own_twins = _own_twins(wanted)
    by_source_id |= own_twins
    unknown = [signature for signature in wanted if by_source_id.keys().isdisjoint(signature.source_ids)]
    formerly: dict[int, tuple[int, ...]] = defaultdict(tuple)
    for key in edits.former_names.keys() & {signature.name_key for signature in unknown}:
        formerly[edits.former_names[key]] += (key,)
    former_isbns = {edits.former_isbns[i.isbn]: i.isbn for i in unknown if i.isbn in edits.former_isbns}

    namesakes = Book.objects.filter(name_key__in=sql.any_of(signature.name_key for signature in unknown))
    # Thousands of "Poems" are each a different book: leave out those that `may_be` would turn down.
    if all(signature.isbn for signature in unknown):
        namesakes = namesakes.exclude(isbn__gt="")  # As isbn="", SQLite would walk every book that has none.
    for source in (
        set.intersection(*(signature.sources for signature in unknown)) - SourceId.PER_COPY if unknown else ()
    ):
        same_source = SourceId.objects.filter(book=OuterRef("pk"), name__startswith=f"{source}:")
        namesakes = namesakes.exclude(Exists(same_source))
    same_isbn = Book.objects.filter(isbn__in=sql.any_of(signature.isbn for signature in unknown if signature.isbn))
    same_id = Book.objects.filter(id__in=sql.any_of([*by_source_id.values(), *formerly, *former_isbns]))

    found = {
        values["id"]: Signature(values["isbn"], values["name_key"], [], values["id"], traits_of(values))
        for books in (namesakes, same_isbn, same_id)
        for values in books.values("id", "isbn", "name_key", *TRAIT_FIELDS)
    }
    deleted = {*edits.deleted.known_by(unknown), *own_twins.values(), *formerly, *former_isbns}
    found |= {
        book: deepcopy(edits.deleted.books[book]) for book in (deleted - found.keys()) & edits.deleted.books.keys()
    }
    for book, signature in found.items():
        signature.isbn, signature.former_name_keys = former_isbns.get(book, signature.isbn), formerly.get(book, ())
    for book, name in SourceId.objects.filter(book_id__in=sql.any_of(found)).values_list("book_id", "name"):
        found[book].source_ids.append(name)
    for name, book in own_twins.items():
        if book in found:
            found[book].source_ids.append(name)
    return list(found.values())


def _own_twins(wanted: list[Signature]) -> dict[str, int]:
    """The ids that an export of this very catalogue made up, which name their books."""
    names = [name for signature in wanted if SourceId.TWIN in signature.sources for name in signature.source_ids]
    books = {name: int(number[0]) for name in names if (number := re.search("[0-9]{1,15}$", name))}
    prefix = twin_prefix() if books else ""
    return {name: book for name, book in books.items() if name == f"{prefix}{book}"}
