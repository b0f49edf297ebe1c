"""Decides which of a file's records are books that the catalogue has, or that an earlier row gave.

`candidates` loads the books that a batch could match. `BookFinder.find` then takes the first of these that it finds:

1. The book with the record's source id, such as goodreads:234225. If it was deleted, one from step 3 may replace it.
2. The book that an equal row matched before, in this file or in an earlier import (see `row_matches`).
3. A book with the same ISBN, or the same title and authors, that differs in no identifying field that both have.
4. Such a book that does differ, as after an edit here, if no other row has matched it.
5. A book with the same title whose authors are spelled another way: "Herbert, Frank" for Frank Herbert.

Say that the catalogue has Dune (1965), and a file has Dune (1984) and then Dune (1965), with no ids or ISBNs. The
second row agrees with the book, so the book is reserved for it. The first cannot take it by step 4, and becomes a new
book. Alone in its file, it would have matched.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy, deepcopy
from dataclasses import replace
from itertools import chain, combinations, filterfalse

from django.db.models import Exists, OuterRef, QuerySet

from library import sql
from library.importing.row_matches import RowMatches
from library.models import Book, Entry, SourceId
from library.operations.own_edits import OwnEdits
from library.operations.signatures import COMPARED_FIELDS, Checksums, Name, Signature, agree, checksums_of
from library.text.matching import Strictness, name_key, same_people, same_title
from library.text.untitled import is_untitled

# The books that a file's rows have matched so far, with those rows' checksums, or None if they equal the book's own.
Seen = dict[int, Checksums | None]


class ChecksumIndex:
    """Indexes a growing list of books by their checksums. A set of books is an integer, with a bit for each."""

    def __init__(self, books: list[Signature]) -> None:
        self._books, self._noted = books, 0
        self._with_checksum: dict[str, int] = defaultdict(int)
        self._with_value: dict[tuple[str, int], int] = defaultdict(int)

    def agreeing(self, checksums: Checksums) -> Iterator[Signature]:
        """The books that agree with these checksums, and perhaps some that have gained a checksum and no longer do."""
        for place in range(self._noted, len(self._books)):
            for name, value in self._books[place].checksums.items():
                self._with_checksum[name] |= 1 << place
                self._with_value[name, value] |= 1 << place
        self._noted = len(self._books)
        left = (1 << self._noted) - 1
        for name, value in checksums.items():
            left &= ~self._with_checksum[name] | self._with_value[name, value]
        while left:
            place = left.bit_length() - 1
            left ^= 1 << place
            yield self._books[place]


def made_up_id_prefix() -> str:
    """The start of the source ids that exports make up. It has the journal's first stamp, which a restore keeps."""
    first_stamp = Entry.objects.filter(revision=1).values_list("stamp", flat=True).first() or ""
    return f"{SourceId.OWN_EXPORT}:{first_stamp[:8]}-"


class BookFinder:
    """Finds the books of one batch of records. Rows that disagree never get the same book, unless by its source id."""

    def __init__(
        self,
        known: Iterable[Signature],
        wanted: Iterable[Signature],
        earlier: Seen,
        edits: OwnEdits,
        before: RowMatches,
        *,
        is_export: bool,
    ) -> None:
        """`is_export` says that Booktags wrote the file, and so has already told its books apart."""
        self._wanted, self._is_export = list(wanted), is_export
        self.seen: Seen = {}  # in this batch
        self._earlier, self._edits, self._before = earlier, edits, before
        self._matched: dict[int, tuple[Signature, Signature]] = {}  # by fingerprint: the book and the record
        self._by_id = {each.book: each for each in known}
        self._by_source_id: dict[str, Signature] = {}
        self._by_key: dict[str | int, list[Signature]] = defaultdict(list)  # by name key and by ISBN
        self._indexes: dict[str | int, ChecksumIndex] = {}
        # Books that no row has matched yet. A row may match one even if a field differs, as after an edit here.
        self._unclaimed: dict[str | int, list[Signature]] = defaultdict(list)
        # The last to have an id gets it: a merged book's row is told from that of the book that stayed.
        for each in sorted(self._by_id.values(), key=lambda book: (bool(book.merged_into), not book.is_deleted)):
            self._by_source_id |= dict.fromkeys(each.source_ids, each)
            self._index(each, {*each.shared_keys, *(key for key, _ in each.former_names)})
        # Each book is reserved for a row that clearly matches it, so that an earlier, looser match cannot take it.
        self._reserved: dict[int, Signature] = {}
        unidentified = []
        for record in filterfalse(self._has_no_candidates, self._wanted) if self._by_key else ():
            if book := self._find_by_source_id(record) or self._previous_match(record):
                self._reserved.setdefault(book.book, record)
            else:
                unidentified.append(record)
        for record in unidentified:
            if book := self._closest(self._agreeing(record), record):
                self._reserved.setdefault(book.book, record)

    def has_seen(self, book: Signature) -> bool:
        return book.book in self.seen or book.book in self._earlier

    def find(self, record: Signature) -> Signature | None:
        """The book that fits best. That is the one that the row had before, and among equals the oldest."""
        if self._has_no_candidates(record):
            return None
        identified = self._find_by_source_id(record)
        if identified and not identified.is_unwanted:
            return identified
        if book := self._previous_match(record):
            return book
        agreeing = self._agreeing(record)
        if identified:  # It was deleted, perhaps because the catalogue had it twice.
            return self._closest((book for book in agreeing if not book.is_unwanted), record) or identified
        unclaimed = (book for key in record.shared_keys for book in self._unclaimed.get(key, ()))
        return self._closest(agreeing, record) or self._closest(unclaimed, record) or self._spelled_otherwise(record)

    def has_lookalike(self, record: Signature) -> bool:
        """Whether a record that matched nothing still looks like a book here, by its ISBN or its title and authors.

        That book may belong to another row, or be another copy that the person has.
        """
        books = self._lookalikes(record)
        return any(not book.is_deleted and book.may_be(record, as_another_copy=True) for book in books)

    def is_certain(self, book: Signature, record: Signature) -> bool:
        """Whether the record is this book even if others look like it: by an id, equal values or an earlier match."""
        return bool(record.source_ids) or book.is_same_as(record) or self._before.get(record.fingerprint) == book.book

    def other_candidates(self, book: Signature, record: Signature) -> Iterator[Signature]:
        """The other books that the record could be taken for."""
        return (other for other in self._lookalikes(record) if other is not book and other.may_be(record))

    def ambiguous_matches(self) -> RowMatches:
        """The matches so far that are worth storing, because the next import could choose another book for the row."""
        return {
            row: book.book
            for row, (book, record) in self._matched.items()
            if (row in self._before or not book.is_same_as(record)) and any(self.other_candidates(book, record))
        }

    def add(self, book: Signature) -> None:
        """Notes a record that has become a new book."""
        self.seen[book.book] = None
        self._by_source_id |= dict.fromkeys(book.source_ids, book)
        self._index(book, book.shared_keys)

    def learn(self, book: Signature, record: Signature) -> list[str]:
        """Adds what a matching record knows. Returns the source ids that are new."""
        from_rows = record.checksums | self._row_checksums(book)
        if book.is_deleted:
            self.seen[book.book] = from_rows
            return self._learn_source_ids(book, record) if book.merged_into else []
        if book.book not in self._by_id and book.fingerprint not in self._matched:
            self._note_match(book, copy(book))  # A new book stands for its own row, until it is filled.
        self._note_match(book, record)
        if self._is_known_by_title_alone(book, record):
            # Were a later row to give it authors, the next import would not find it by that title.
            from_rows["authors"] = 0
        self._fill(book, record)
        self.seen[book.book] = None if from_rows == book.checksums else from_rows
        if record.isbn and not book.isbn:
            book.isbn = record.isbn
            self._index(book, [record.isbn])
        return self._learn_source_ids(book, record)

    def _has_no_candidates(self, record: Signature) -> bool:
        """Whether no book has the record's name, ISBN or source id, which is so for most rows of a first import."""
        return self._by_key.keys().isdisjoint(record.shared_keys) and self._by_source_id.keys().isdisjoint(
            record.source_ids
        )

    def _lookalikes(self, record: Signature) -> Iterator[Signature]:
        """The books with the record's ISBN, or with its title and authors now or formerly."""
        for book in self._by_key.get(record.name_key, ()):
            if record.name in (book.name, *book.former_names) or _has_its_authors(book, record, Strictness.SAFE):
                yield book
        yield from self._by_key.get(record.isbn, ())

    def _spelled_otherwise(self, record: Signature) -> Signature | None:
        """The book with the record's title and authors in another spelling, as "Herbert, Frank" is Frank Herbert.

        It is the last resort, so that books which an earlier release kept apart each keep their own rows.
        """
        if not record.authors:
            return None
        by_title = replace(
            record, checksums={name: value for name, value in record.checksums.items() if name != "authors"}
        )
        books = [
            book
            for book in chain(self._agreeing(by_title), self._unclaimed.get(record.name_key, ()))
            if not (self._is_export and (self.has_seen(book) or book.book in self._reserved))
            and _has_its_authors(book, record, Strictness.SAFE)
        ]
        if books and self._could_be_several_people(record, books):
            books = [book for book in books if _has_its_authors(book, record, Strictness.EXACT)]
        return self._closest(books, by_title)

    def _could_be_several_people(self, record: Signature, books: list[Signature]) -> bool:
        """Whether a name is short for two others, as George Bush is where there are both a W. and an H. W."""
        ours = {tuple(each.authors) for each in (record, *books)}
        rows = (row for row in self._wanted if row.name_key == record.name_key)
        spellings = {tuple(each.authors) for each in chain(self._by_key[record.name_key], rows)}
        alike = [each for each in spellings if any(same_people(each, own, Strictness.SAFE) for own in ours)]
        return not all(same_people(one, other, Strictness.SAFE) for one, other in combinations(alike, 2))

    def _learn_source_ids(self, book: Signature, record: Signature) -> list[str]:
        owners = ((source_id, self._by_source_id.get(source_id)) for source_id in record.source_ids)
        new_ids = [source_id for source_id, owner in owners if not owner or owner.is_unwanted]
        book.source_ids += new_ids
        self._by_source_id |= dict.fromkeys(new_ids, book)
        return new_ids

    def _note_match(self, book: Signature, record: Signature) -> None:
        if not record.source_ids:
            self._matched[record.fingerprint] = book, record

    def _previous_match(self, record: Signature) -> Signature | None:
        """The book that an equal row went to, in this batch or an earlier import, if it is still available."""
        if record.source_ids or not (self._matched or self._before):
            return None
        if matched := self._matched.get(record.fingerprint):
            return matched[0]
        book = self._by_id.get(self._before.get(record.fingerprint, 0))
        return self._closest([book], record) if book else None

    def _is_known_by_title_alone(self, book: Signature, record: Signature) -> bool:
        """Whether the book has an ISBN or gets one now, and some row has only its title to find it by."""
        if record.source_ids or "authors" in book.checksums or bool(book.isbn) == bool(record.isbn):
            return False
        return not record.isbn or self.has_seen(book)

    def _fill(self, book: Signature, record: Signature) -> None:
        """Gives the book the checksums that it lacks, as the import fills its empty fields."""
        edited = self._edits.fields.get(book.book)
        given = record.checksums
        if edited:
            given = {name: value for name, value in given.items() if name.partition(":")[0] not in edited}
        if is_untitled(book.title):
            book.title = record.title
        if "authors" in given.keys() - book.checksums.keys() and book.title:
            book.name_key, book.authors = name_key(book.title, record.authors), record.authors
            self._index(book, [book.name_key])
        book.checksums = given | book.checksums

    def _index(self, book: Signature, keys: Iterable[str | int]) -> None:
        is_claimed = self._row_checksums(book) is book.checksums
        for key in keys:
            self._by_key[key].append(book)
            if not is_claimed:
                self._unclaimed[key].append(book)

    def _agreeing(self, record: Signature) -> Iterator[Signature]:
        """The books with the record's name or ISBN that differ from it in nothing."""
        for key in record.shared_keys:
            books = self._by_key.get(key, [])
            found = (
                self._indexes.setdefault(key, ChecksumIndex(books)).agreeing(record.checksums)
                if len(books) > 1
                else books
            )
            yield from (book for book in found if agree(book.checksums, record.checksums))

    def _closest(self, books: Iterable[Signature], record: Signature) -> Signature | None:
        """The one that is most like the record, of those that are available to it."""

        def distance(book: Signature) -> tuple[int, ...]:
            is_renamed = record.name in book.former_names
            return (
                book.checksums.get("title") != record.checksums.get("title") and not is_renamed,
                book.is_unwanted,
                not book.is_same_as(record),
                bool(record.isbn) and book.isbn != record.isbn,
                sum(book.checksums.get(name, value) != value for name, value in record.checksums.items()),
                # The book that stayed in a merge may have become just like the other's row, and unlike its own.
                book.is_deleted != book.is_same_as(record),
                book.book,
            )

        available = (book for book in books if self._is_available(book, record) and self._has_title_of(book, record))
        return min(available, key=distance, default=None)

    def _has_title_of(self, book: Signature, record: Signature) -> bool:
        """Whether the book has or had the record's title, more or less. An ISBN alone may be a whole box set's."""
        if "title" not in book.checksums or "title" not in record.checksums:
            return True  # One is untitled, and the ISBN is all there is to go by.
        if book.checksums["title"] == record.checksums["title"] or record.name in book.former_names:
            return True
        titles = (book.title, *self._edits.former_titles.get(book.book, ()))
        return any(same_title(title, record.title, Strictness.POSSIBLE) for title in titles)

    def _find_by_source_id(self, record: Signature) -> Signature | None:
        books = filter(None, map(self._by_source_id.get, record.source_ids))
        return min(books, key=lambda book: book.is_unwanted, default=None)

    def _row_checksums(self, book: Signature) -> Checksums:
        """The checksums of the rows that have matched the book so far. It is empty if none has."""
        return self.seen.get(book.book, self._earlier.get(book.book, {})) or (
            book.checksums if self.has_seen(book) else {}
        )

    def _is_available(self, book: Signature, record: Signature) -> bool:
        """Whether the book may be the record, and is neither another row's nor the importer's other copy."""
        names = (book.name, (book.name_key, None), *book.former_names)  # The second is for `_spelled_otherwise`.
        if record.name not in names and not book.isbn == record.isbn != "":
            return False
        reserved_for = self._reserved.get(book.book, record)
        if not all(agree(each, record.checksums) for each in (self._row_checksums(book), reserved_for.checksums)):
            return False
        if not book.may_be(record, as_another_copy=True):
            return False
        if book.may_be(record):
            return True
        return reserved_for is record and not self.has_seen(book) and book.book not in self._edits.imported_books


def _has_its_authors(book: Signature, record: Signature, strictness: Strictness) -> bool:
    return book.name_key == record.name_key and same_people(book.authors, record.authors, strictness)


def candidates(wanted: list[Signature], edits: OwnEdits) -> list[Signature]:
    """The books that these records could be, also by a name or an ISBN that was edited here, or deleted ones."""
    names = sql.any_of(source_id for signature in wanted for source_id in signature.source_ids)
    by_source_id = dict(SourceId.objects.filter(name__in=names).values_list("name", "book_id"))
    by_made_up_id = _books_by_made_up_id(wanted)
    by_source_id |= by_made_up_id
    unknown = [signature for signature in wanted if by_source_id.keys().isdisjoint(signature.source_ids)]
    formerly: dict[int, tuple[Name, ...]] = defaultdict(tuple)
    for key in edits.former_names.keys() & {signature.name for signature in unknown}:
        formerly[edits.former_names[key]] += (key,)
    former_isbns = {edits.former_isbns[i.isbn]: i.isbn for i in unknown if i.isbn in edits.former_isbns}

    same_name = Book.objects.filter(name_key__in=sql.any_of(signature.name_key for signature in unknown))
    # Thousands of "Poems" are each a different book: leave out those that `may_be` would turn down.
    if all(signature.isbn for signature in unknown):
        same_name = same_name.exclude(isbn__gt="")  # As isbn="", SQLite would walk every book that has none.
    for source in (
        set.intersection(*(signature.sources for signature in unknown)) - SourceId.PER_COPY if unknown else ()
    ):
        same_source = SourceId.objects.filter(book=OuterRef("pk"), name__startswith=f"{source}:")
        same_name = same_name.exclude(Exists(same_source))
    same_isbn = Book.objects.filter(isbn__in=sql.any_of(signature.isbn for signature in unknown if signature.isbn))
    same_id = Book.objects.filter(id__in=sql.any_of([*by_source_id.values(), *formerly, *former_isbns]))

    found = _stored(same_name, same_isbn, same_id) if unknown else _stored_without_checksums(same_id)
    deleted = {*edits.deleted.known_by(unknown), *by_made_up_id.values(), *formerly, *former_isbns}
    if edits.merged_into:
        deleted |= edits.deleted.known_by(wanted) & edits.merged_into.keys()
    found |= {
        book: deepcopy(edits.deleted.books[book]) for book in (deleted - found.keys()) & edits.deleted.books.keys()
    }
    kept = {book: edits.merged_into[book] for book in found.keys() & edits.merged_into.keys()}
    living = set(Book.objects.filter(id__in=sql.any_of(kept.values())).values_list("id", flat=True)) if kept else set()
    for book, signature in found.items():
        signature.merged_into = kept[book] if kept.get(book) in living else 0
        signature.isbn, signature.former_names = former_isbns.get(book, signature.isbn), formerly.get(book, ())
    for book, name in SourceId.objects.filter(book_id__in=sql.any_of(found)).values_list("book_id", "name"):
        found[book].source_ids.append(name)
    for name, book in by_made_up_id.items():
        if book in found:
            found[book].source_ids.append(name)
    return list(found.values())


def _stored(*queries: QuerySet[Book]) -> dict[int, Signature]:
    return {
        row["id"]: Signature(
            row["isbn"], row["name_key"], [], row["id"], checksums_of(row), row["title"], authors=row["authors"]
        )
        for books in queries
        for row in books.values("id", "isbn", "name_key", *COMPARED_FIELDS)
    }


def _stored_without_checksums(books: QuerySet[Book]) -> dict[int, Signature]:
    """Saves time where every record has its book's source id, so that nothing will be compared."""
    return {book: Signature(isbn, key, book=book) for book, isbn, key in books.values_list("id", "isbn", "name_key")}


def _books_by_made_up_id(wanted: list[Signature]) -> dict[str, int]:
    """The records' ids that an export of this very catalogue made up, each with the book whose number it ends in."""
    names = [name for signature in wanted if SourceId.OWN_EXPORT in signature.sources for name in signature.source_ids]
    books = {name: int(number[0]) for name in names if (number := re.search("[0-9]{1,15}$", name))}
    prefix = made_up_id_prefix() if books else ""
    return {name: book for name, book in books.items() if name == f"{prefix}{book}"}
