"""Finds the book for a row that its source has not had before, among the catalogue's books and the earlier rows.

It is the book with the row's source id, such as goodreads:234225, or else the nearest with its ISBN or with its title
and authors. Two rows of one file are one book only if they differ in nothing, such as the year or the notes.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import combinations

from django.db.models import Exists, OuterRef

from library import sql
from library.importing.signatures import COMPARED_FIELDS, Signature
from library.models import Book, Entry, SourceId
from library.text.matching import Strictness, same_people
from library.text.untitled import is_untitled

MOST_COMPARED = 20
# The books that this file's rows have so far, each with any details in which its row differs from it.
Taken = dict[int, dict[str, int] | None]


def made_up_id_prefix() -> str:
    """The start of the source ids that exports make up. It has the journal's first stamp, which a restore keeps."""
    first_stamp = Entry.objects.filter(revision=1).values_list("stamp", flat=True).first() or ""
    return f"{SourceId.OWN_EXPORT}:{first_stamp[:8]}-"


class Namesakes:
    """The books with one name or ISBN. Of many, only those that share a row's rarest detail are compared with it."""

    def __init__(self) -> None:
        self.books: list[Signature] = []
        self._by_detail: dict[str, dict[int, list[Signature]]] = {}
        self._indexed = 0

    def near(self, row: Signature) -> list[Signature]:
        if len(self.books) <= MOST_COMPARED:
            return self.books
        for book in self.books[self._indexed :]:
            for name, value in book.details.items():
                self._by_detail.setdefault(name, defaultdict(list))[value].append(book)
        self._indexed = len(self.books)
        sharing = (self._by_detail[name][value] for name, value in row.details.items() if name in self._by_detail)
        return min(sharing, key=len, default=self.books)[:MOST_COMPARED]


class BookFinder:
    """Finds the books of one batch of rows."""

    def __init__(
        self, known: Iterable[Signature], rows: Sequence[Signature], taken: Taken, own: Container[int], is_export: bool
    ) -> None:
        """`own` has the source's books. `is_export` says that Booktags wrote the file, and told its books apart."""
        self.taken: Taken = {}  # in this batch
        self._earlier, self._own, self._is_export = taken, own, is_export
        self._by_source_id: dict[str, Signature] = {}
        self._by_key: dict[str | int, Namesakes] = defaultdict(Namesakes)
        self._spellings: dict[int, list[Signature]] = defaultdict(list)
        for row in rows:
            self._spellings[row.name_key].append(row)
        for book in known:
            if of_its_row := taken.get(book.book):
                book.details |= of_its_row
            self._index(book, book.shared_keys)
        # A book is kept for the row that fits it, so that an earlier row which only resembles it cannot take it.
        self._kept_for: dict[int, Signature] = {}
        for row in sorted(rows, key=lambda row: not self._by_id(row)) if self._by_key else ():
            if (found := self.find(row)) and (self._by_id(row) or not found.differences(row) - {"authors"}):
                self._kept_for.setdefault(found.book, row)

    def find(self, row: Signature) -> Signature | None:
        """The book that fits the row best, and of equals the oldest."""
        if book := self._by_id(row):
            return book
        if not (lookalikes := self._lookalikes(row)):
            return None

        def distance(book: Signature) -> tuple[int, ...]:
            return (
                book.details.get("title") != row.details.get("title"),
                len(book.differences(row)),
                (book.isbn, book.details) != (row.isbn, row.details),
                book.isbn != row.isbn,
                book.book,
            )

        return min((book for book in lookalikes if self._fits(book, row)), key=distance, default=None)

    def has_lookalike(self, row: Signature) -> bool:
        """Whether a row that fits no book has the name or ISBN of one, with no id or ISBN to show that they differ."""
        return any(
            book.may_be(row, as_another_copy=True)
            and (book.isbn == row.isbn != "" or same_people(book.authors, row.authors, Strictness.SAFE))
            for book in self._lookalikes(row)
        )

    def is_taken(self, book: int) -> bool:
        return book in self.taken or book in self._earlier

    def is_free(self, source_id: str) -> bool:
        return source_id not in self._by_source_id

    def add(self, book: Signature) -> None:
        """Notes a row that has become a new book."""
        self.taken[book.book] = None
        self._index(book, book.shared_keys)

    def take(self, book: Signature, row: Signature) -> list[str]:
        """Notes that the book has this row, which fills its empty fields. Returns the source ids that it gains."""
        if not self.is_taken(book.book):
            self.taken[book.book] = {name: row.details[name] for name in book.differences(row)} or None
            book.details |= row.details
        book.details, old_keys = row.details | book.details, book.shared_keys
        filled = {name: value for name, value in book.values.items() if value or value == 0}
        book.values = {**row.values, **filled} | ({"title": row.title} if is_untitled(book.title) else {})
        del book.name_key
        gained = list(filter(self.is_free, row.source_ids))
        book.source_ids += gained
        self._index(book, [key for key in book.shared_keys if key not in old_keys])
        return gained

    def _index(self, book: Signature, keys: Iterable[str | int]) -> None:
        for source_id in book.source_ids:
            self._by_source_id[source_id] = book
        for key in keys:
            self._by_key[key].books.append(book)

    def _by_id(self, row: Signature) -> Signature | None:
        """The book with the row's source id, or the one that a book with its ISBN was merged into."""
        names = [*row.source_ids, SourceId.of_isbn(row.isbn)] if row.isbn else row.source_ids
        return next(filter(None, map(self._by_source_id.get, names)), None)

    def _lookalikes(self, row: Signature) -> list[Signature]:
        return [book for key in row.shared_keys if key in self._by_key for book in self._by_key[key].near(row)]

    def _fits(self, book: Signature, row: Signature) -> bool:
        other_row = self._kept_for.get(book.book, row)
        # Calibre and LibraryThing number each copy. Someone else's is the same book, and your own second is not.
        is_free = other_row is row and not self.is_taken(book.book)
        if not book.may_be(row, as_another_copy=is_free and book.book not in self._own):
            return False
        if not (book.has_isbn_of(row) or (book.has_name_of(row) and self._is_one_author(book, row))):
            return False
        if is_free:
            return True
        holder = book if other_row is row or self.is_taken(book.book) else other_row
        is_respelled = not self._is_export and same_people(holder.authors, row.authors, Strictness.SAFE)
        return holder.may_be(row) and holder.differences(row) <= ({"authors"} if is_respelled else set())

    def _is_one_author(self, book: Signature, row: Signature) -> bool:
        """Whether two spellings are surely one author. George Bush is unsure where there are a W. and an H. W."""
        if same_people(book.authors, row.authors, Strictness.EXACT):
            return True
        namesakes = (*self._by_key[row.name_key].books, *self._spellings[row.name_key])
        alike = [
            authors
            for authors in {tuple(each.authors) for each in namesakes}
            if any(same_people(authors, each.authors, Strictness.SAFE) for each in (book, row))
        ]
        return all(same_people(one, other, Strictness.SAFE) for one, other in combinations(alike, 2))


def candidates(rows: list[Signature]) -> list[Signature]:
    """Loads the books that these rows could be."""
    names = [name for row in rows for name in row.source_ids] + [SourceId.of_isbn(r.isbn) for r in rows if r.isbn]
    made_up = _books_by_made_up_id(rows)
    by_source_id = dict(SourceId.objects.filter(name__in=sql.any_of(names)).values_list("name", "book_id")) | made_up
    unknown = [row for row in rows if by_source_id.keys().isdisjoint(row.source_ids)]

    same_name = Book.objects.filter(name_key__in=sql.any_of(row.name_key for row in unknown))
    # Thousands of "Poems" are each a different book: leave out those that `may_be` would turn down.
    if all(row.isbn for row in unknown):
        same_name = same_name.exclude(isbn__gt="")  # As isbn="", SQLite would walk every book that has none.
    for prefix in set.intersection(*(row.prefixes for row in unknown)) - SourceId.PER_COPY if unknown else ():
        same_app = SourceId.objects.filter(book=OuterRef("pk"), name__startswith=f"{prefix}:")
        same_name = same_name.exclude(Exists(same_app))
    same_isbn = Book.objects.filter(isbn__in=sql.any_of(row.isbn for row in unknown if row.isbn))
    same_id = Book.objects.filter(id__in=sql.any_of(by_source_id.values()))

    found = {
        values["id"]: Signature(values, [], values["id"])
        for books in (same_name, same_isbn, same_id)
        for values in books.values("id", *COMPARED_FIELDS)
    }
    held = SourceId.objects.filter(book_id__in=sql.any_of(found)).values_list("name", "book_id")
    for name, book in {*held, *made_up.items()}:
        if book in found:
            found[book].source_ids.append(name)
    return [found[book] for book in sorted(found)]


def _books_by_made_up_id(rows: list[Signature]) -> dict[str, int]:
    """The rows' ids that an export of this very catalogue made up, each with the book whose number it ends in."""
    names = [name for row in rows for name in row.source_ids if name.startswith(f"{SourceId.OWN_EXPORT}:")]
    books = {name: int(number[0]) for name in names if (number := re.search("[0-9]{1,15}$", name))}
    prefix = made_up_id_prefix() if books else ""
    return {name: book for name, book in books.items() if name == f"{prefix}{book}"}
