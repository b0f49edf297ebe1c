"""Decides which records are books that the catalogue has, or that an earlier row gave."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef

from library import sql
from library.formats.records import Record
from library.models import Book, Entry, SourceId
from library.models.books import name_key
from library.transfer.importing.own_edits import OwnEdits


@dataclass
class Signature:
    """What a book or a record can be recognised by."""

    isbn: str
    name_key: int
    source_ids: list[str] = field(default_factory=list)
    book: int = 0
    former_name_keys: tuple[int, ...] = ()

    @classmethod
    def of(cls, record: Record) -> "Signature":
        key = name_key(record.values["title"], record.values["authors"])
        return cls(record.values["isbn"], key, [record.source_id] if record.source_id else [])

    @property
    def sources(self) -> set[str]:
        return {source_id.partition(":")[0] if ":" in source_id else "" for source_id in self.source_ids}

    def may_be(self, record: "Signature") -> bool:
        """Whether this book may be a record that has its ISBN or its name, but not its source id."""
        mine, theirs = self.sources, record.sources
        if mine & theirs or SourceId.DEMO in mine | theirs or SourceId.TWIN in theirs:
            return False
        return not self.isbn or not record.isbn or self.isbn == record.isbn


def twin_prefix() -> str:
    """The start of the source ids that we make up. It has the journal's first stamp, which a restore keeps."""
    first_stamp = Entry.objects.filter(revision=1).values_list("stamp", flat=True).first() or ""
    return f"{SourceId.TWIN}:{first_stamp[:8]}-"


class Matcher:
    """Finds a record's book. Where several fit, the oldest wins, so that importing again picks the same one."""

    def __init__(self, known: Iterable[Signature]) -> None:
        self._by_source_id: dict[str, Signature] = {}
        self._by_isbn: dict[str, list[Signature]] = defaultdict(list)
        self._by_name: dict[int, list[Signature]] = defaultdict(list)
        for signature in known:
            self.add(signature)

    def add(self, signature: Signature) -> None:
        self._by_source_id |= dict.fromkeys(signature.source_ids, signature)
        for key in {signature.name_key, *signature.former_name_keys}:
            self._by_name[key].append(signature)
        if signature.isbn:
            self._by_isbn[signature.isbn].append(signature)

    def find(self, wanted: Signature) -> Signature | None:
        for source_id in wanted.source_ids:
            if source_id in self._by_source_id:
                return self._by_source_id[source_id]
        for alike in (self._by_isbn.get(wanted.isbn, ()), self._by_name.get(wanted.name_key, ())):
            if fitting := [signature for signature in alike if signature.may_be(wanted)]:
                return min(fitting, key=lambda signature: signature.book)
        return None

    def learn(self, signature: Signature, record: Signature) -> list[str]:
        """Adds what a matching record knows. Returns the source ids that are new."""
        if record.isbn and not signature.isbn:
            signature.isbn = record.isbn
            self._by_isbn[record.isbn].append(signature)
        new_ids = [source_id for source_id in record.source_ids if source_id not in self._by_source_id]
        signature.source_ids += new_ids
        self._by_source_id |= dict.fromkeys(new_ids, signature)
        return new_ids


def candidates(wanted: list[Signature], edits: OwnEdits) -> list[Signature]:
    """The books that these records could be, also by a name or an ISBN that was edited here."""
    names = sql.any_of(source_id for signature in wanted for source_id in signature.source_ids)
    by_source_id = dict(SourceId.objects.filter(name__in=names).values_list("name", "book_id"))
    own_twins = _own_twins(wanted)
    by_source_id |= own_twins
    unknown = [signature for signature in wanted if not by_source_id.keys() & set(signature.source_ids)]
    formerly: dict[int, tuple[int, ...]] = defaultdict(tuple)
    for key in edits.former_names.keys() & {signature.name_key for signature in unknown}:
        formerly[edits.former_names[key]] += (key,)
    former_isbns = {edits.former_isbns[i.isbn]: i.isbn for i in unknown if i.isbn in edits.former_isbns}

    namesakes = Book.objects.filter(name_key__in=sql.any_of(signature.name_key for signature in unknown))
    # Thousands of "Poems" are each a different book: leave out those that `may_be` would turn down.
    if all(signature.isbn for signature in unknown):
        namesakes = namesakes.exclude(isbn__gt="")  # As isbn="", SQLite would walk every book that has none.
    for source in set.intersection(*(signature.sources for signature in unknown)) if unknown else ():
        same_source = SourceId.objects.filter(book=OuterRef("pk"), name__startswith=f"{source}:")
        namesakes = namesakes.exclude(Exists(same_source))
    same_isbn = Book.objects.filter(isbn__in=sql.any_of(signature.isbn for signature in unknown if signature.isbn))
    same_id = Book.objects.filter(id__in=sql.any_of([*by_source_id.values(), *formerly, *former_isbns]))

    found = {
        book: Signature(former_isbns.get(book, isbn), key, book=book, former_name_keys=formerly.get(book, ()))
        for books in (namesakes, same_isbn, same_id)
        for book, isbn, key in books.values_list("id", "isbn", "name_key")
    }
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
