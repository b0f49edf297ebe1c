"""Adds books by their ISBNs or from a search of Open Library, and never one that the catalogue has."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import StrEnum, auto
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from django.conf import settings
from django.db.models import Q

from library import sql, text
from library.index.bookset import Ids
from library.journal.catch_up import catch_up
from library.journal.draft import Draft
from library.journal.head import write_lock
from library.journal.history import books_changed_by
from library.journal.writes import Outcome, write
from library.lookup import filling
from library.lookup.adding.quick_search import find_by_isbn
from library.lookup.open_library.client import LookUpFailed
from library.models import Account, Book, SourceId
from library.models.books import with_isbn
from library.operations.books import blocked_tags_note
from library.query.tree import Words
from library.search.words import books_matching
from library.text import untitled
from library.text.matching import Citation, Strictness, name_key, same_people

Values = dict[str, Any]


class ScanStatus(StrEnum):
    """What happened to a scanned book. The values appear in the page's address."""

    ADDED = auto()
    HAD = auto()  # It was in the catalogue already.
    UNKNOWN = auto()  # to Open Library
    UNANSWERED = auto()  # The look-up failed, or is turned off.


class Scan(NamedTuple):
    """What came of one ISBN or choice, and the changes that it has led to, oldest first."""

    book: int
    status: ScanStatus
    changes: tuple[int, ...] = ()


def add_scanned(account: Account | None, isbns: Sequence[str], tags: Sequence[str]) -> list[Scan]:
    """Looks a few ISBNs up and adds each as a change of its own, untitled if there is no answer.

    A book that is here untitled is asked about again.
    """
    had = books_by_isbn(isbns)
    wanted = [isbn for isbn in isbns if isbn not in had or untitled.is_untitled(had[isbn].title)]
    answers = None
    if wanted and settings.OPENLIBRARY_URL:
        with suppress(LookUpFailed):
            answers = find_by_isbn(wanted)
    scans = []
    for isbn in isbns:
        values = (answers or {}).get(isbn)
        if isbn in had:
            scans.append(_fill(account, had[isbn], values) if values else Scan(had[isbn].id, ScanStatus.HAD))
            continue
        status = ScanStatus.ADDED if values else ScanStatus.UNANSWERED if answers is None else ScanStatus.UNKNOWN
        values = {"title": untitled.title_for(isbn), "isbn": isbn} | (values or {})
        scans.append(_add(account, values, tags, partial(with_isbn, isbn), status))
    return scans


def add_chosen(account: Account | None, values: Values, tags: Sequence[str]) -> Scan:
    """Adds a book that a search by title found."""
    return _add(account, values, tags, partial(namesakes, Book.of(values)), ScanStatus.ADDED)


def add_listed(account: Account | None, isbns: Sequence[str], tags: Sequence[str]) -> Outcome[list[int]]:
    """Adds the new ones of many ISBNs untitled, as one change. Its result is all of them that lack their titles."""

    def plan(draft: Draft) -> list[int]:
        had = books_by_isbn(isbns)
        new = [{"title": untitled.title_for(isbn), "isbn": isbn} for isbn in isbns if isbn not in had]
        books = _create(draft, new, tags)
        draft.summary = f"Added {text.counted(len(books), 'book')} by ISBN{blocked_tags_note(draft, tags)}"
        return books + sorted({book.id for book in had.values() if untitled.is_untitled(book.title)})

    return write(account, plan)


def books_by_isbn(isbns: Sequence[str]) -> dict[str, Book]:
    """The oldest book with each ISBN, or else the one that such a book was merged into, with just its title."""
    by_name = {SourceId.of_isbn(isbn): isbn for isbn in isbns}
    ids = SourceId.objects.filter(name__in=sql.any_of(by_name)).select_related("book").only("name", "book__title")
    merged = {by_name[each.name]: each.book for each in ids}
    books = Book.objects.filter(isbn__in=sql.any_of(isbns)).only("isbn", "title")
    return merged | {book.isbn: book for book in sorted(books, key=lambda book: -book.id)}


def namesakes(book: Book, *, but_for_a_subtitle: bool = False) -> list[Book]:
    """The other books with this one's title and author, as the page of duplicates compares them, oldest first.

    "The Giver" is "The Giver (The Giver, #1)". A subtitle that only one of them has may name another book, as in
    "Mistborn: Secret History", so that counts only if asked for.
    """
    one, key = _citation(book), name_key(book.title, book.authors)

    def is_alike(other: Book) -> bool:
        if other.name_key == key and same_people(book.authors, other.authors, Strictness.SAFE):
            return True
        cited = _citation(other)
        return bool(cited.people) and one.may_be(cited, but_for_a_subtitle=but_for_a_subtitle)

    similar = sql.any_of(_sharing_words(one).tolist())
    candidates = Book.objects.filter(Q(name_key=key) | Q(id__in=similar)).order_by("id")
    return [each for each in candidates if each.id != book.id and is_alike(each)]


def _citation(book: Book) -> Citation:
    return Citation.of(book.title, book.authors, book.series, book.series_number)


def _sharing_words(book: Citation) -> Ids:
    """The books that have one of this one's surnames, and a word of its main title."""

    def with_any(words: Iterable[str], field: str) -> Ids:
        return np.concatenate([np.empty(0, np.int64), *(books_matching(Words(word, field)) for word in set(words))])

    if not book.title.work:
        return np.empty(0, np.int64)
    words = [word for word in text.words(book.written_title) if word in book.title.work] or [book.written_title]
    by_title = with_any(sorted(words, key=len)[-2:], "title")
    return np.intersect1d(by_title, with_any((person.surname for person in book.people), "author"))


def _add(
    account: Account | None, values: Values, tags: Sequence[str], same: Callable[[], Iterable[Book]], status: ScanStatus
) -> Scan:
    """Adds a book, unless `same` finds one once the write lock is held."""

    def plan(draft: Draft) -> int:
        if had := [book.id for book in same()]:
            return min(had)
        [book] = _create(draft, [values], tags)
        draft.summary = f"Added {text.quoted(values['title'])}{blocked_tags_note(draft, tags)}"
        if status is not ScanStatus.UNANSWERED:
            filling.record_results([book], [book] if status is ScanStatus.ADDED else [], {})
        return book

    outcome = write(account, plan)
    return (
        Scan(outcome.result, status, (outcome.change.pk,)) if outcome.change else Scan(outcome.result, ScanStatus.HAD)
    )


def _create(draft: Draft, new: list[Values], tags: Sequence[str]) -> list[int]:
    books = [Book(id=draft.next_book_id(), **values) for values in new]
    for book in books:
        book.cover = book.cover if settings.COVERS_URL else ""
    draft.create(books)
    identities = draft.resolve_tags(tags)
    for book in books:
        draft.give(book.id, identities)
    return [book.id for book in books]


def _fill(account: Account | None, book: Book, values: Values) -> Scan:
    """Fills in a book that was added untitled, now that Open Library has answered."""
    asked, tally = filling.questions_about([book.id]), filling.Tally()
    catch_up()
    with write_lock():
        filling.fill(account, asked, dict.fromkeys(asked.values(), values), tally)
    return Scan(book.id, ScanStatus.HAD, (tally.change,) if tally.change else ())


def untitled_in(change: int | None) -> list[int]:
    """The books of a change that still lack their titles."""
    changed = books_changed_by(change or 0).tolist()
    titles = Book.objects.filter(id__in=sql.any_of(changed)).order_by("id").values_list("id", "title")
    return [book for book, title in titles if untitled.is_untitled(title)]
