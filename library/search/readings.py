"""Searches readings, in each process's copies of a reader's ratings, days read and reviews.

A copy is loaded on first use, and patched for the books that the journal has touched since. It holds only the books
that have a value, so all the copies together are no larger than the readings. The public's ratings are the means.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from library import sql, text
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.journal.copies import ProcessCopy
from library.journal.history import books_changed_since
from library.journal.readers import PUBLIC
from library.journal.reads import acting_now, read
from library.journal.vocabulary import vocabulary_at
from library.query.parser import QueryError, parse
from library.query.tree import DateRange, Query, Range, Tag, Term, Theirs, Unrated, Words, accounts_in
from library.search import columns
from library.text import phrases, sign_in_name

# Patching reads up to 500 books for each entry, so a copy that is far behind for its size is loaded again.
ENTRIES_ALWAYS_PATCHED = 20
VALUES_PER_FURTHER_ENTRY = 1000
_MEAN = "CAST(round(CAST(avg(rating) AS numeric), 2) AS double precision)"
# The accounts that still exist, and an owner who has none yet.
_COUNTED = "reader IN (SELECT reader FROM library_account UNION SELECT owner_reader FROM library_catalogue)"


def readers_named(names: Collection[str]) -> dict[str, str]:
    """The reader of each name that an account has, in any case. Between "Ann" and "ann", the exact name decides."""
    exact = dict(sql.rows("SELECT username, reader FROM library_account ORDER BY id DESC") if names else ())
    caseless = {sign_in_name(name): reader for name, reader in exact.items()}
    return {name: reader for name in names if (reader := exact.get(name) or caseless.get(sign_in_name(name)))}


def check_names(typed: str, query: Query) -> None:
    """Refuses an @name that no account has, unless a shelf uses it. Visitors are not told which names exist."""
    names = accounts_in(query)
    if not names or not acting_now():
        return
    known = readers_named(names)
    if unknown := [name for name in names if name not in known]:
        shelves = read(vocabulary_at).shelves.values()
        on_shelves = {name for shelf in shelves for name in accounts_in(parse(shelf.target))}
        for name in unknown:
            if name not in on_shelves:
                raise QueryError(
                    f"There is no account named {text.quoted(name)}", typed.find(f"@{name}:"), len(name) + 1
                )


class Values(NamedTuple):
    """Books and their values, side by side. A book that was read twice comes twice."""

    books: Ids
    values: NDArray[Any]

    def among(self, books: BookSet) -> "Values":
        kept = books.contains(self.books)
        return Values(self.books[kept], self.values[kept])

    def between(self, low: float | None, high: float | None) -> Ids:
        """The books with a value in this range, ends included."""
        return self.books[columns.is_between(self.values, low, high)]


_copies: dict[str, ProcessCopy[Values]] = defaultdict(ProcessCopy)  # by names such as "rating@<reader>"


def books_matching_each(snapshot: Snapshot, terms: Collection[Term]) -> dict[Term, BookSet]:
    """Answers personal terms. One about an unknown account matches nothing."""
    if not terms:
        return {}
    readers = readers_named({term.account for term in terms if isinstance(term, Theirs)})

    @cache
    def books_of(reader: str | None, term: Term) -> BookSet:
        if reader is None:
            return BookSet.from_ids([], snapshot.highest_book)
        if isinstance(term, Tag):
            return snapshot.books_with_own_tag(reader, term.name)
        books = BookSet.from_ids(_with_a_value(snapshot, reader, term), snapshot.highest_book)
        return snapshot.all_books() - books if isinstance(term, Unrated) else books

    @cache  # Reviews are searched once for words that differ only in case, accents or punctuation.
    def reviewed_with(reader: str, phrase: phrases.Phrase) -> list[int]:
        [needle] = phrases.required_substrings(phrase, in_a_row=True)
        return [book for book, words in zip(*_reviews(snapshot, reader), strict=True) if needle in words]

    def answer(term: Term) -> BookSet:
        reader, asked = (readers.get(term.account), term.term) if isinstance(term, Theirs) else (snapshot.reader, term)
        if reader is None or not isinstance(asked, Words):
            return books_of(reader, asked)
        found = [book for phrase in phrases.query_forms(asked.text) for book in reviewed_with(reader, phrase)]
        return BookSet.from_ids(found, snapshot.highest_book)

    return {term: answer(term) for term in terms}


def _with_a_value(snapshot: Snapshot, reader: str, term: Term) -> Ids:
    match term:
        case Range():
            return ratings(snapshot, reader).between(term.low, term.high)
        case DateRange():
            return days_read(snapshot, reader).between(*term.bounds)
        case _:
            return ratings(snapshot, reader).books


def rating_column(reader: str) -> tuple[str, list[str]]:
    """SQL and parameters for the rating that a reader sees on the row called `book`."""
    if reader == PUBLIC:
        return f"(SELECT {_MEAN} FROM library_reading WHERE book_id = book.id AND {_COUNTED})", []
    return "(SELECT rating FROM library_reading WHERE book_id = book.id AND reader = %s)", [reader]


def mean_ratings(books: Collection[int]) -> dict[int, float | None]:
    column, parameters = rating_column(PUBLIC)
    subquery, ids = sql.subquery(books)
    return dict(sql.rows(f"SELECT id, {column} FROM library_book book WHERE id IN ({subquery})", [*parameters, *ids]))


def by_book(snapshot: Snapshot, field: str) -> columns.Numbers:
    """The acting reader's "rating", or last day "read", by book id, with NaN for none."""
    books, values = {"rating": ratings, "read": days_read}[field](snapshot, snapshot.reader)
    highest = np.full(max(snapshot.highest_book, books.max(initial=0)) + 1, np.nan)
    np.fmax.at(highest, books, values)
    return highest


def ratings(snapshot: Snapshot, reader: str) -> Values:
    if reader == PUBLIC:
        # Deleting an account changes the means with no entry, but it renews the links' stamp.
        means = f"SELECT book_id, {_MEAN} FROM library_reading WHERE rating > 0 AND {_COUNTED} {{}} GROUP BY book_id"
        return _copy(snapshot, "rating", means, [], _numbers, depends_on=snapshot.links_stamp)
    statement = "SELECT book_id, rating FROM library_reading WHERE rating > 0 AND reader = %s {}"
    return _copy(snapshot, f"rating@{reader}", statement, [reader], _numbers)


def days_read(snapshot: Snapshot, reader: str) -> Values:
    """Each day that the reader finished a book, as YYYYMMDD."""
    day = "CAST(replace(item.value, '-', '') AS INTEGER)"
    statement = f"SELECT book_id, {day} FROM library_reading, {sql.items_of('read')} WHERE reader = %s {{}}"
    return _copy(snapshot, f"read@{reader}", statement, [reader], _numbers)


def _reviews(snapshot: Snapshot, reader: str) -> Values:
    statement = "SELECT book_id, review FROM library_reading WHERE review <> '' AND reader = %s {}"
    return _copy(snapshot, f"review@{reader}", statement, [reader], _words)


def _numbers(statement: str, parameters: list[Any]) -> Values:
    books, values = columns.array(statement, parameters, np.float64).reshape(-1, 2).T
    return Values(books.astype(np.int64), values.copy())


def _words(statement: str, parameters: list[Any]) -> Values:
    books, texts = columns.array(statement, parameters, np.object_).reshape(-1, 2).T
    return Values(books.astype(np.int64), np.array([f" {phrases.index_forms(each)} " for each in texts], np.object_))


def _copy(
    snapshot: Snapshot,
    name: str,
    statement: str,
    parameters: list[Any],
    load: Callable[[str, list[Any]], Values],
    depends_on: Hashable = None,
) -> Values:
    """Gives the current copy of a statement's rows. Its `{}` takes the condition that picks the books to patch."""

    def refresh(old: Values | None, since: int) -> Values:
        behind = snapshot.revision - since
        if old is None or behind > ENTRIES_ALWAYS_PATCHED + len(old.books) // VALUES_PER_FURTHER_ENTRY:
            return load(statement.format(""), parameters)
        # The journal says which books, since a reading that was emptied leaves no row to find.
        touched = books_changed_since(since).tolist()
        subquery, ids = sql.subquery(touched)
        new = load(statement.format(f"AND book_id IN ({subquery})"), [*parameters, *ids])
        kept = ~np.isin(old.books, touched)
        return Values(np.concatenate([old.books[kept], new.books]), np.concatenate([old.values[kept], new.values]))

    return _copies[name].at(snapshot, refresh, depends_on)
