"""From a query to the set of books that it means."""

import operator
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce

import numpy as np

from library import book_fields, text
from library.errors import InvalidInput
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.journal.reading import kept_between_tries
from library.models import Book, Entry
from library.query.parser import QueryError, parse
from library.query.tree import Added, And, ChangedBy, Isbn, Not, Or, Query, Range, Tag, Untagged, Words
from library.search import columns, words
from library.vocabulary import vocabulary_at

_LIKE_AN_ISBN = re.compile("[0-9][-0-9]{8,15}[0-9Xx]")


def understand(typed: str) -> Query:
    """Parses a search. Text that is no valid query but is exactly a book's title finds that book."""
    try:
        return parse(typed)
    except QueryError:
        if text.storable(typed) == typed and _titled(typed):
            return Words(text.one_line(typed), "title")
        raise


def matching(snapshot: Snapshot, query: Query) -> BookSet:
    match query:
        case Tag():
            return snapshot.books_with([vocabulary_at(snapshot).resolve(query.name)])
        case Words():
            ids = kept_between_tries(query, lambda: _with_words(query))
            found = BookSet.from_ids(ids, snapshot.highest_book)
            if query.field:
                return found
            return reduce(operator.or_, (matching(snapshot, term) for term in _other_readings(query.text)), found)
        case Isbn():
            books = Book.objects.filter(isbn=query.digits)
            return BookSet.from_ids(list(books.values_list("id", flat=True)), snapshot.highest_book)
        case Range():
            return _in_range(snapshot, query.field, query.low, query.high)
        case Added():
            return _in_range(snapshot, "added", *query.bounds)
        case Untagged():
            return snapshot.untagged_books()
        case ChangedBy():
            lists = Entry.objects.filter(change_id=query.change).exclude(books="").values_list("books", flat=True)
            touched = np.fromstring(" ".join(lists), np.int64, sep=" ")
            return BookSet.from_ids(touched, snapshot.highest_book) & snapshot.all_books()
        case Not():
            return snapshot.all_books() - matching(snapshot, query.part)
        case Or():
            return reduce(operator.or_, _operands(snapshot, query))
        case And():
            return _all_of(snapshot, query)


def _with_words(query: Words) -> Ids | list[int]:
    return words.books_matching(query) if text.words(query.text) else _titled(query.text)


def _other_readings(word: str) -> Iterator[Query]:
    yield Tag(word)
    if _LIKE_AN_ISBN.fullmatch(word):
        with suppress(InvalidInput):
            yield Isbn(book_fields.isbn(word))


def _all_of(snapshot: Snapshot, query: And) -> BookSet:
    parts = [part for part in query.parts if not _is_punctuation(snapshot, part)] or query.parts
    wanted = And(tuple(part for part in parts if not isinstance(part, Not)))
    unwanted = Or(tuple(part.part for part in parts if isinstance(part, Not)))
    books = reduce(operator.and_, _operands(snapshot, wanted) or [snapshot.all_books()])
    return reduce(operator.sub, _operands(snapshot, unwanted), books)


def _operands(snapshot: Snapshot, group: And | Or) -> list[BookSet]:
    """Redis combines the group's plain tags in one call."""
    operands = [matching(snapshot, part) for part in group.parts if not isinstance(part, Tag)]
    resolve = vocabulary_at(snapshot).resolve
    if identities := [resolve(part.name) for part in group.parts if isinstance(part, Tag)]:
        operands.append(snapshot.books_with(identities, "AND" if isinstance(group, And) else "OR"))
    return operands


def _is_punctuation(snapshot: Snapshot, query: Query) -> bool:
    """The "&" of a pasted "Pride & Prejudice", as opposed to an emoji that is a tag."""
    return (
        isinstance(query, Words)
        and not query.field
        and not text.words(query.text)
        and not snapshot.describe([vocabulary_at(snapshot).resolve(query.text)])
    )


def _in_range(snapshot: Snapshot, field: str, low: float | None, high: float | None) -> BookSet:
    values = columns.numbers(snapshot, field)[: snapshot.highest_book + 1]
    inside = (values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))
    return BookSet.from_bitmap(np.packbits(inside).tobytes(), snapshot.highest_book) & snapshot.all_books()


def _titled(typed: str) -> list[int]:
    title = text.caseless(typed)
    alike = Book.objects.filter(title_key=text.sort_key(title)).values_list("id", "title")
    return [book for book, other in alike if text.caseless(other) == title]
