"""Word search. Words are split and folded in Python, so that both databases find the same books."""

import operator
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from django.db import connection

from library import sql, text
from library.book_fields import SEARCHED_BY_WORDS
from library.book_fields.field import Kind
from library.index.bookset import BookSet, Ids
from library.query.tree import Words

# The index reads a word's books again each time that it comes in a phrase. Past this, phrases are checked here.
MOST_REPEATS = 5
# Checking this many books costs less than looking up another word.
FEW_BOOKS = 200
BOOKS_PER_CHECK = 10_000
# In a list the words of a phrase may come in any order: "Herbert, Frank" is Frank Herbert.
_IN_A_ROW = {term for term, field in SEARCHED_BY_WORDS.items() if field.kind is not Kind.LIST}


class _Lookup(NamedTuple):
    """What to ask the index. Terms that differ only in case, accents or punctuation ask the same."""

    words: tuple[str, ...]
    fields: tuple[str, ...]

    @classmethod
    def of(cls, term: Words) -> "_Lookup":
        return cls(tuple(text.words(term.text)), term.fields)


def books_matching_each(terms: Iterable[Words], highest_book: int) -> dict[Words, BookSet]:
    """Answers the terms that have words, at a cost that repeating a word does not raise."""
    lookups = {term: lookup for term in terms if (lookup := _Lookup.of(term)).words}
    phrases = {lookup for lookup in lookups.values() if len(lookup.words) > 1}
    found = {}
    if phrases and max(Counter(word for phrase in phrases for word in phrase.words).values()) > MOST_REPEATS:
        fields = {field for phrase in phrases for field in phrase.fields}
        by_field = [_narrowed_and_checked(phrases, field, highest_book) for field in fields]
        found = {phrase: reduce(operator.or_, (books[phrase] for books in by_field)) for phrase in phrases}
    for lookup in set(lookups.values()) - found.keys():
        found[lookup] = BookSet.from_ids(_from_the_index(lookup), highest_book)
    return {term: found[lookup] for term, lookup in lookups.items()}


def books_matching(term: Words, limit: int = 2**31) -> Ids:
    """Gives the ids of up to `limit` books that have the term's words."""
    return _from_the_index(_Lookup.of(term), limit)


def _narrowed_and_checked(phrases: Collection[_Lookup], field: str, highest_book: int) -> dict[_Lookup, BookSet]:
    """Finds phrases in one field. However many they are, no word is looked up twice and no book read twice."""

    @cache
    def books_with(word: str) -> BookSet:
        return BookSet.from_ids(_from_the_index(_Lookup((word,), (field,))), highest_book)

    to_read = nothing = BookSet.from_ids([], highest_book)
    candidates = {}
    for phrase in phrases:
        if field in phrase.fields:
            longest, *others = sorted(dict.fromkeys(phrase.words), key=len, reverse=True)  # Long words are rare.
            books = books_with(longest)
            while others and len(books) > FEW_BOOKS:
                books &= books_with(others.pop(0))
            candidates[phrase] = books
            to_read |= books

    found = dict.fromkeys(phrases, nothing)
    for batch in sql.batches(to_read.ids.tolist(), BOOKS_PER_CHECK):
        subquery, parameters = sql.subquery(batch)
        column = SEARCHED_BY_WORDS[field].words_column
        rows = sql.rows(f"SELECT id, ' ' || {column} || ' ' FROM library_book WHERE id IN ({subquery})", parameters)
        ids = np.array([book for book, _ in rows], np.int64)
        for phrase, books in candidates.items():
            places = books.contains(ids).nonzero()[0].tolist()
            for part in [" ".join(phrase.words)] if field in _IN_A_ROW else set(phrase.words):
                whole = f" {part} "
                places = [place for place in places if whole in rows[place][1]]
            found[phrase] |= BookSet.from_ids(ids[places], highest_book)
    return found


def _from_the_index(lookup: _Lookup, limit: int = 2**31) -> Ids:
    ask = _in_sqlite if connection.vendor == "sqlite" else _in_postgresql
    [(ids,)] = ask(list(lookup.words), list(lookup.fields), limit)
    return np.fromstring(ids or "", np.int64, sep=",")


def _in_sqlite(words: list[str], fields: list[str], limit: int) -> list[tuple[str, ...]]:
    in_a_row, in_any_order = '"{}"'.format(" ".join(words)), "({})".format(" AND ".join(f'"{word}"' for word in words))
    conditions = [
        f"{SEARCHED_BY_WORDS[field].words_column} : {in_a_row if field in _IN_A_ROW else in_any_order}"
        for field in fields
    ]
    return sql.rows(
        "SELECT group_concat(rowid) FROM (SELECT rowid FROM library_book_words(%s) LIMIT %s)",
        [" OR ".join(conditions), limit],
    )


def _in_postgresql(words: list[str], fields: list[str], limit: int) -> list[tuple[str, ...]]:
    conditions: list[str] = []
    parameters: list[object] = []
    for field in fields:
        column = SEARCHED_BY_WORDS[field].words_column
        conditions.append(f"string_to_array({column}, ' ') @> %s::text[]")
        parameters.append(words)
        if field in _IN_A_ROW:
            conditions[-1] += f" AND strpos(' ' || {column} || ' ', %s) > 0"
            parameters.append(f" {' '.join(words)} ")
    return sql.rows(
        "SELECT string_agg(id::text, ',') FROM "
        f"(SELECT id FROM library_book WHERE {' OR '.join(conditions)} LIMIT %s) found",
        [*parameters, limit],
    )
