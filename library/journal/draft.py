"""A change in the making: what an operation wants, turned into exactly what differs."""

from collections.abc import Iterable
from typing import Any

from library import sql, tags, text
from library.errors import InvalidInput
from library.index.snapshot import Snapshot
from library.models import Book, SourceId

BOOKS_PER_QUERY = 2000


class Draft:
    """Book rows are saved at once, inside the write's transaction. Tags change once it has committed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.summary = ""
        self.highest_book = snapshot.highest_book
        self.spellings: dict[str, str] = {}
        # Identities by book, for the books that were looked at and those that were changed.
        self.tags_before: dict[int, list[str]] = {}
        self.tags_after: dict[int, list[str]] = {}
        self.created: set[int] = set()
        self.edited: dict[int, dict[str, list[Any]]] = {}  # field -> [old, new]
        self.deleted: dict[int, dict[str, Any]] = {}

    def name(self, typed: Iterable[str]) -> list[str]:
        """The identities of tags that are about to be added. A new tag keeps its first spelling."""
        identities = []
        for spelling in map(tags.clean, typed):
            identities.append(tags.identity(spelling))
            self.spellings.setdefault(identities[-1], spelling)
        return identities

    def load_tags(self, books: Iterable[int]) -> None:
        """Saves a Redis call a book in `tags_of` and `retag`."""
        self.tags_before |= self.snapshot.identities_on(b for b in books if b not in self.tags_before)

    def tags_of(self, book: int) -> list[str]:
        if book not in self.tags_before:
            self.load_tags([book])
        return self.tags_after.get(book, self.tags_before[book])

    def retag(self, book: int, add: Iterable[str] = (), remove: Iterable[str] = ()) -> None:
        """Takes identities. A tag that is in both lists ends up on the book."""
        dropped = set(remove)
        wanted = list(dict.fromkeys([*(tag for tag in self.tags_of(book) if tag not in dropped), *add]))
        if len(wanted) > tags.MOST_TAGS_ON_A_BOOK:
            raise InvalidInput(f"A book can have at most {text.counted(tags.MOST_TAGS_ON_A_BOOK, 'tag')}.")
        if set(wanted) == set(self.tags_before[book]):
            self.tags_after.pop(book, None)
        else:
            self.tags_after[book] = wanted

    def next_book_id(self) -> int:
        self.highest_book += 1
        self.tags_before[self.highest_book] = []
        return self.highest_book

    def create(self, books: list[Book]) -> None:
        for book in books:
            self._prepare(book)
            self.created.add(book.id)
        sql.insert(Book, books)

    def edit(self, book: Book, values: dict[str, Any]) -> None:
        before = book.values()
        book.assign(values)
        differences = {name: [before[name], new] for name, new in book.values().items() if new != before[name]}
        if differences:
            earlier = self.edited.setdefault(book.id, {})
            earlier |= {name: [earlier.get(name, pair)[0], pair[1]] for name, pair in differences.items()}
            self._prepare(book)
            book.save(force_update=True)

    def delete(self, ids: Iterable[int]) -> None:
        for batch in sql.batches(ids, BOOKS_PER_QUERY):
            self.load_tags(batch)
            books = Book.objects.filter(id__in=sql.listed(batch))
            for book in books:
                self.deleted[book.id] = book.values() | {"source_ids": []}
                self.retag(book.id, remove=self.tags_of(book.id))
            source_ids = SourceId.objects.filter(book_id__in=sql.listed(batch))
            for book_id, name in source_ids.order_by("id").values_list("book_id", "name"):
                self.deleted[book_id]["source_ids"].append(name)
            source_ids.delete()
            books.delete()

    def changed_books(self) -> list[int]:
        return sorted({*self.tags_after, *self.created, *self.edited, *self.deleted})

    def _prepare(self, book: Book) -> None:
        book.derive_keys()
        book.revision = self.snapshot.revision + 1
