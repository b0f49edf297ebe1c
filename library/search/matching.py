"""From a query to the set of books that it means."""

import operator
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import chain
from typing import TypeGuard

import numpy as np

from library import text
from library.fields import filing
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.history import books_changed_by, changes
from library.journal.origins import guessed
from library.journal.reads import kept_between_tries
from library.journal.vocabulary import vocabulary_at
from library.models import Book
from library.models.books import with_isbn
from library.query import tree
from library.query.parser import QueryError, parse
from library.query.tree import (
    And,
    ChangedBy,
    DateRange,
    Exactly,
    Isbn,
    Not,
    Or,
    Query,
    Range,
    Tag,
    Term,
    Untagged,
    Words,
)
from library.search import columns, exact, readings, words
from library.search.groups import books_in_group
from library.text.tags import PRIVATE, STATUSES, identity

Known = dict[Query, BookSet]  # the terms that have been worked out


def understand(typed: str) -> Query:
    """Parses a search. Text that is no valid query but is exactly a book's title finds that book."""
    try:
        query = parse(typed)
        readings.check_names(typed, query)
        return query
    except QueryError:
        if len(typed) <= text.LONGEST_LINE and text.storable(typed) == typed and _titled(typed):
            return Words(text.one_line(typed), "title")
        raise


def matching(snapshot: Snapshot, query: Query) -> BookSet:
    """Gives the books that match the query."""
    return next(matching_each(snapshot, [query]))


def matching_each(snapshot: Snapshot, queries: Sequence[Query], ready: Known | None = None) -> Iterator[BookSet]:
    """Answers several queries, working out each term once. `ready` has what `books_by_text` would give for some.

    For a visitor, a term that needs signing in matches nothing.
    """
    every = {term for query in queries for term in tree.terms(query)}
    hidden = set() if snapshot.reader else set(filter(tree.needs_sign_in, every))
    every -= hidden
    personal = set(filter(tree.is_personal, every))
    texts = frozenset(filter(is_text, every))
    wanted = texts.difference(ready or ())
    known = (ready or {}) | kept_between_tries(wanted, lambda: books_by_text(wanted, snapshot.highest_book))
    loose = [term for term in texts if isinstance(term, Words)]
    alike = snapshot.tags_named_alike({term.text for term in loose if not term.field})
    known |= {term: _with_other_meanings(snapshot, term, known.get(term), alike) for term in loose}
    known.update(readings.books_matching_each(snapshot, personal).items())
    known |= {term: BookSet.from_ids([], snapshot.highest_book) for term in hidden}
    return (_books(snapshot, query, known) for query in queries)


def without_punctuation(snapshot: Snapshot, query: Query) -> Query:
    """The query without the terms that a search passes over."""
    if isinstance(query, And | Or):
        parts = _parts_but_punctuation(snapshot, query) if isinstance(query, And) else query.parts
        return tree.joined(type(query), (without_punctuation(snapshot, part) for part in parts))
    return Not(without_punctuation(snapshot, query.part)) if isinstance(query, Not) else query


def is_text(term: Term) -> TypeGuard[Words | Exactly]:
    """Whether the term asks for words or an exact value in the books' own rows."""
    return isinstance(term, Words | Exactly) and not tree.is_personal(term)


def books_by_text(terms: Collection[Words | Exactly], highest_book: int) -> Known:
    """Answers terms for words or an exact value. The word index narrows down the books to check for a value."""
    as_words = {term: Words(term.value, term.field) for term in terms if isinstance(term, Exactly)}
    loose = [term for term in terms if isinstance(term, Words)]
    found = words.books_matching_each([*loose, *as_words.values()], highest_book)
    candidates = {term: found.get(same_words) for term, same_words in as_words.items()}
    return dict([*found.items(), *exact.books_matching_each(candidates, highest_book).items()])


def _books(snapshot: Snapshot, query: Query, known: Known) -> BookSet:
    match query:
        case Not():
            return snapshot.all_books() - _books(snapshot, query.part, known)
        case Or():
            return reduce(operator.or_, _operands(snapshot, query, known))
        case And():
            return _all_of(snapshot, query, known)
        case _:
            if query not in known:
                known[query] = _of_a_term(snapshot, query)
            return known[query]


def _of_a_term(snapshot: Snapshot, term: Term) -> BookSet:
    match term:
        case Tag():
            return snapshot.books_including_nested([vocabulary_at(snapshot).resolve(term.name)])
        case tree.InGroup():
            return books_in_group(snapshot, term.name)
        case Isbn():
            books = with_isbn(term.digits)
            return BookSet.from_ids(list(books.values_list("id", flat=True)), snapshot.highest_book)
        case Range():
            return _in_range(snapshot, term.field, term.low, term.high)
        case DateRange():
            return _in_range(snapshot, term.field, *term.bounds)
        case Untagged():
            return snapshot.untagged_books()
        case tree.Guessed():
            return guessed_books(snapshot)
        case ChangedBy():
            changed = books_changed_by(term.change if changes().filter(pk=term.change).exists() else 0)
            return BookSet.from_ids(changed, snapshot.highest_book) & snapshot.all_books()
    raise AssertionError(f"{term} is worked out beforehand, with the others of its kind")


@lru_cache(maxsize=4)
def guessed_books(snapshot: Snapshot) -> BookSet:
    """The books that have a tag as a guess."""
    ids = np.fromiter(chain.from_iterable(guessed(snapshot).values()), np.int64)
    return BookSet.from_ids(ids, snapshot.highest_book) & snapshot.all_books()


def _with_other_meanings(
    snapshot: Snapshot, term: Words, found: BookSet | None, alike: dict[str, list[str]]
) -> BookSet:
    """Adds what the text means as a tag or an ISBN to the books found by its words. With no words, it is a title."""
    if found is None:
        titled = _titled(term.text) if term.may_be_a_title else []
        found = BookSet.from_ids(titled, snapshot.highest_book)
    meanings = [meaning for meaning in term.other_meanings if not isinstance(meaning, Tag)]
    if not term.field:
        named = vocabulary_at(snapshot).named_by(term.text, alike[term.text])
        if identity(term.text) not in (*alike[term.text], *STATUSES):  # Most words are no tag, and need no call.
            named.discard(identity(term.text))
        named.update(snapshot.own_tags().keys() & {PRIVATE + identity(term.text)})
        if named:
            found |= snapshot.books_including_nested(named)
    return reduce(operator.or_, (_of_a_term(snapshot, meaning) for meaning in meanings), found)


def _all_of(snapshot: Snapshot, query: And, known: Known) -> BookSet:
    parts = _parts_but_punctuation(snapshot, query)
    wanted = And(tuple(part for part in parts if not isinstance(part, Not)))
    unwanted = Or(tuple(part.part for part in parts if isinstance(part, Not)))
    books = reduce(operator.and_, _operands(snapshot, wanted, known) or [snapshot.all_books()])
    return reduce(operator.sub, _operands(snapshot, unwanted, known), books)


def _operands(snapshot: Snapshot, group: And | Or, known: Known) -> list[BookSet]:
    """Gives the books of each part of a group. Redis combines its plain tags in one call."""
    operands = [_books(snapshot, part, known) for part in group.parts if not isinstance(part, Tag)]
    resolve = vocabulary_at(snapshot).resolve
    if identities := [resolve(part.name) for part in group.parts if isinstance(part, Tag)]:
        operands.append(snapshot.books_including_nested(identities, "AND" if isinstance(group, And) else "OR"))
    return operands


def _parts_but_punctuation(snapshot: Snapshot, query: And) -> Sequence[Query]:
    """The parts that are more than punctuation, or all of them if none is."""
    return [part for part in query.parts if not _is_punctuation(snapshot, part)] or query.parts


def _is_punctuation(snapshot: Snapshot, query: Query) -> bool:
    """Whether a term is only punctuation, like the "&" of a pasted "Pride & Prejudice", and not an emoji tag."""
    return (
        isinstance(query, Words)
        and not query.field
        and not text.words(query.text)
        and not snapshot.describe([vocabulary_at(snapshot).resolve(query.text)])
    )


def _in_range(snapshot: Snapshot, field: str, low: float | None, high: float | None) -> BookSet:
    values = columns.numbers(snapshot, field)[: snapshot.highest_book + 1]
    inside = columns.is_between(values, low, high)
    return BookSet.from_bitmap(np.packbits(inside).tobytes(), snapshot.highest_book) & snapshot.all_books()


def _titled(typed: str) -> list[int]:
    title = text.caseless(typed)
    keys = [text.sort_key(filed) for filed in filing.each_filing(text.one_line(typed))]
    alike = Book.objects.filter(title_key__in=keys).values_list("id", "title")
    return [book for book, other in alike if text.caseless(other) == title]
