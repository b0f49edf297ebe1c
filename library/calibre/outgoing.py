"""What waits to be sent: the difference between each book's tags and what Calibre last said they were."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from library.importing.files.records import fingerprint
from library.importing.two_way import sent_identity
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.models import CalibreBook, CalibreLibrary, SourceRow
from library.operations.sources import Memory, field_of, recall
from library.text.tags import is_own


class Difference(NamedTuple):
    book: int
    name: str  # its source id. A book that two of Calibre's were merged into has a difference for each.
    number: int  # Calibre's
    add: list[str]
    remove: list[str]


def differences(snapshot: Snapshot, library: CalibreLibrary) -> list[Difference]:
    """Covers the books that both sides have. Statuses, private tags and tags had only through nesting take no part."""
    vocabulary, books = vocabulary_at(snapshot), _books_of(library)
    now = {book: vocabulary.book_now(book) for book in books}
    held = snapshot.tags_on(set(now.values()).intersection(snapshot.all_books().ids.tolist()))
    numbers, found = dict(CalibreBook.objects.values_list("name", "number")), []
    for row in _rows(library, books):
        book, name = now[row.book], row.said.get("source_id", "")
        if book not in held or name not in numbers:
            continue
        ours = {sent_identity(tag): tag for tag in held[book] if not is_own(tag)}
        theirs = {sent_identity(tag): tag for tag in _tags(row) if not is_own(vocabulary.resolve(tag))}
        if ours.keys() != theirs.keys():
            add = [tag for key, tag in ours.items() if key not in theirs]
            remove = [tag for key, tag in theirs.items() if key not in ours]
            found.append(Difference(book, name, numbers[name], add, remove))
    return sorted(found)


def tags_said(library: CalibreLibrary) -> set[str]:
    """The tags that Calibre last said any book had, each as its `sent_identity`."""
    return {sent_identity(tag) for row in _rows(library, _books_of(library)) for tag in _tags(row)}


def by_tag(found: list[Difference]) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
    """The tags to add and those to remove, each with its number of books, the most first."""
    added = Counter(tag for each in found for tag in each.add)
    return added.most_common(), Counter(tag for each in found for tag in each.remove).most_common()


def stamp_of(found: list[Difference]) -> str:
    """Tells one preview from another."""
    return str(fingerprint(ascii(found).encode()))


def _books_of(library: CalibreLibrary) -> set[int]:
    return set(SourceRow.objects.filter(imported__source=library.source_id or 0).values_list("book", flat=True))


def _rows(library: CalibreLibrary, books: set[int]) -> Iterator[Memory]:
    for rows in recall(books).values():
        yield from (row for row in rows if row.imported and row.imported.source_id == library.source_id)


def _tags(row: Memory) -> Iterator[str]:
    return (key[5:] for key in row.said if field_of(key) == "tags")
