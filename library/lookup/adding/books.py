"""Adds books by their ISBNs or from a search of Open Library, and never one that the catalogue has."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from enum import StrEnum, auto
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from django.conf import settings
from django.db.models import Q

from library import sql, text
from library.errors import InvalidInput
from library.index.bookset import Ids
from library.journal.catch_up import catch_up
from library.journal.draft import Draft
from library.journal.head import write_lock
from library.journal.history import books_changed_by
from library.journal.writing import Outcome, write
from library.lookup import filling
from library.lookup.open_library import asking
from library.lookup.open_library.fetching import LookUpFailed, Refused, Setback
from library.lookup.open_library.matching import Question, by_isbn, by_words, crowded_out
from library.lookup.open_library.works import read_pages, read_reply
from library.lookup.pacing import SEARCHES
from library.models import Account, Book, SourceId
from library.models.books import with_isbn
from library.operations.books import despite_blocks
from library.operations.own_edits import OwnEdits
from library.query.tree import Words
from library.search.words import books_matching
from library.text import untitled
from library.text.matching import Citation, Strictness, name_key, same_people

T = TypeVar("T")
MOST_CHOICES = 10
SECONDS_FOR_A_TURN = 2
SECONDS_FOR_AN_ANSWER = 5
SHORTEST_SEARCH = 3  # Open Library's own limit
# Fewer than a worker has threads for writing, so that a silent Open Library holds up nobody else.
_waiting = threading.BoundedSemaphore(2)
Values = dict[str, Any]


def find_by_isbn(isbns: Sequence[str]) -> dict[str, dict[str, Any]]:
    """The values of those books that Open Library knows, by ISBN. It may raise LookUpFailed."""
    found: dict[str, dict[str, Any]] = {}
    questions = [Question(isbn, "", ()) for isbn in isbns]
    while questions:
        works = _ask(read_reply, asking.search, asking.isbn_query(questions)).works
        for each in questions:
            if isinstance(values := by_isbn(each, works), dict) and "title" in values:
                found[each.isbn] = values
        again = crowded_out(questions, works, is_by_isbn=True)
        questions = again if again != questions else []
    with suppress(LookUpFailed):  # The book is worth having without them.
        for isbn, pages in (_ask(read_pages, asking.editions, list(found)) if found else {}).items():
            found.get(isbn, {})["pages"] = pages
    return found


def find_by_words(typed: str) -> list[dict[str, Any]]:
    """The values of the best few books with these words in their titles or authors. It may raise LookUpFailed."""
    if len(words := asking.plain_words(typed)) < SHORTEST_SEARCH or words == "the":
        raise InvalidInput("Type an ISBN, or more of the title.")
    try:
        works = _ask(read_reply, asking.search, words, MOST_CHOICES).works
    except Refused:
        raise Refused("Open Library refused this search (error 403). Try other words, or the ISBN.") from None
    return [values for work in works if "title" in (values := by_words(words, work))]


def _ask(read: Callable[[bytes], T], send: Callable[..., Future[bytes]], *arguments: object) -> T:
    busy = Setback("Open Library is busy: try again in a moment.")
    if not _waiting.acquire(blocking=False):
        raise busy
    try:
        if not SEARCHES.wait_for_turn(SECONDS_FOR_A_TURN):
            raise busy
        return _answer(read, send(*arguments))
    finally:
        _waiting.release()


def _answer(read: Callable[[bytes], T], request: Future[bytes]) -> T:
    try:
        return read(request.result(SECONDS_FOR_AN_ANSWER))
    except TimeoutError:
        raise Setback("Open Library took too long to answer.") from None
    except Setback as setback:
        SEARCHES.pause(setback.seconds)
        raise


class Fate(StrEnum):
    ADDED = auto()
    HAD = auto()  # It was in the catalogue already.
    UNKNOWN = auto()  # to Open Library
    UNANSWERED = auto()  # The look-up failed, or is turned off.


class Scan(NamedTuple):
    """What came of one ISBN or choice, and the changes that it has led to, oldest first."""

    book: int
    fate: Fate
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
            scans.append(_fill(account, had[isbn], values) if values else Scan(had[isbn].id, Fate.HAD))
            continue
        fate = Fate.ADDED if values else Fate.UNANSWERED if answers is None else Fate.UNKNOWN
        values = {"title": untitled.title_for(isbn), "isbn": isbn} | (values or {})
        scans.append(_add(account, values, tags, partial(with_isbn, isbn), fate))
    return scans


def add_chosen(account: Account | None, values: Values, tags: Sequence[str]) -> Scan:
    """Adds a book that a search by title found."""
    return _add(account, values, tags, partial(namesakes, Book.of(values)), Fate.ADDED)


def add_listed(account: Account | None, isbns: Sequence[str], tags: Sequence[str]) -> Outcome[list[int]]:
    """Adds the new ones of many ISBNs untitled, as one change. Its result is all of them that lack their titles."""

    def plan(draft: Draft) -> list[int]:
        had = books_by_isbn(isbns)
        new = [{"title": untitled.title_for(isbn), "isbn": isbn} for isbn in isbns if isbn not in had]
        books = _create(draft, new, tags)
        draft.summary = f"Added {text.counted(len(books), 'book')} by ISBN{despite_blocks(draft, tags)}"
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
    account: Account | None, values: Values, tags: Sequence[str], same: Callable[[], Iterable[Book]], fate: Fate
) -> Scan:
    """Adds a book, unless `same` finds one by the time that the write has its turn."""

    def plan(draft: Draft) -> int:
        if had := [book.id for book in same()]:
            return min(had)
        [book] = _create(draft, [values], tags)
        draft.summary = f"Added {text.quoted(values['title'])}{despite_blocks(draft, tags)}"
        if fate is not Fate.UNANSWERED:
            filling.remember([book], [book] if fate is Fate.ADDED else [], {})
        return book

    outcome = write(account, plan)
    return Scan(outcome.result, fate, (outcome.change.pk,)) if outcome.change else Scan(outcome.result, Fate.HAD)


def _create(draft: Draft, new: list[Values], tags: Sequence[str]) -> list[int]:
    books = [Book(id=draft.next_book_id(), **values) for values in new]
    for book in books:
        book.cover = book.cover if settings.COVERS_URL else ""
    draft.create(books)
    identities = draft.register_tags(tags)
    for book in books:
        draft.retag(book.id, identities)
    return [book.id for book in books]


def _fill(account: Account | None, book: Book, values: Values) -> Scan:
    asked, tally, edits = filling.questions_about([book.id]), filling.Tally(), OwnEdits()
    edits.catch_up(catch_up())
    with write_lock():
        filling.fill(account, asked, dict.fromkeys(asked.values(), values), tally, edits)
    return Scan(book.id, Fate.HAD, (tally.change,) if tally.change else ())


def untitled_in(change: int | None) -> list[int]:
    """The books of a change that still lack their titles."""
    changed = books_changed_by(change or 0).tolist()
    titles = Book.objects.filter(id__in=sql.any_of(changed)).order_by("id").values_list("id", "title")
    return [book for book, title in titles if untitled.is_untitled(title)]
