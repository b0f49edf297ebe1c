"""Word search. Words are split and folded in Python, so that both databases find the same books."""

import operator
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from django.db import connection

from library import sql, text
from library.fields import SEARCHED_BY_WORDS
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.query.tree import Words
from library.search.word_index import TOO_LONG, lexemes_of
from library.text import phrases
from library.text.phrases import Phrase

# The index reads a word's books again each time that it comes in a phrase. Past this, phrases are checked here.
MOST_REPEATS = 5
# Checking this many books costs less than looking up another word.
FEW_BOOKS = 200
BOOKS_PER_CHECK = 10_000
_IN_A_ROW = {term for term, field in SEARCHED_BY_WORDS.items() if field.kind.keeps_word_order}


class _Lookup(NamedTuple):
    """What to ask the index. Terms that differ only in case, accents or punctuation ask the same."""

    words: Phrase
    fields: tuple[str, ...]

    @classmethod
    def each_of(cls, term: Words) -> list["_Lookup"]:
        return [cls(phrase, term.fields) for phrase in phrases.query_forms(term.text)]


def books_matching_each(terms: Iterable[Words], highest_book: int) -> dict[Words, BookSet]:
    """Answers the terms that have words, at a cost that repeating a word does not raise."""
    lookups = {term: forms for term in terms if (forms := _Lookup.each_of(term))}
    every = {lookup for forms in lookups.values() for lookup in forms}
    longer = {lookup for lookup in every if len(lookup.words) > 1}
    found = {}
    if longer and max(Counter(word for lookup in longer for word in lookup.words).values()) > MOST_REPEATS:
        fields = {field for lookup in longer for field in lookup.fields}
        by_field = [_narrowed_and_checked(longer, field, highest_book) for field in fields]
        found = {lookup: reduce(operator.or_, (books[lookup] for books in by_field)) for lookup in longer}
    for lookup in every - found.keys():
        found[lookup] = BookSet.from_ids(_from_the_index(lookup), highest_book)
    return {term: reduce(operator.or_, (found[lookup] for lookup in forms)) for term, forms in lookups.items()}


def books_matching(term: Words, limit: int = 2**31, *, only_in_a_row: bool = False) -> Ids:
    """Gives the ids of up to `limit` books that have the term's words. Text that ends in "*" is a prefix.

    An author's or subject's words may be in any order, which is slow to check, unless `only_in_a_row` is set.
    """
    found = [_from_the_index(lookup, limit, only_in_a_row) for lookup in _Lookup.each_of(term)]
    return np.sort(reduce(np.union1d, found))[:limit] if found else np.empty(0, np.int64)


def sample_books(term: Words, limit: int) -> list[int]:
    """Gives up to `limit` books that have the term's words, for a limit that is small."""
    with _without_table_scans():
        books: list[int] = books_matching(term, limit).tolist()
    return books


def books_with_any(words: Collection[str], fields: Collection[str], limit: int = 2**31) -> Ids:
    """Gives up to `limit` books that have any of these folded words in any of the fields. "dun*" is a prefix."""
    columns = list(map(_column, fields))
    if not words or not columns:
        return np.empty(0, np.int64)
    if connection.vendor == "sqlite":
        select = "SELECT group_concat(rowid) FROM (SELECT rowid FROM library_book_words(%s) LIMIT %s)"
        parameters = [f"{{{' '.join(columns)}}} : ({' OR '.join(map(_token, words))})"]
    else:
        conditions = " OR ".join(f"{lexemes_of(column)} @@ %s::tsquery" for column in columns)
        select = (
            f"SELECT string_agg(id::text, ',') FROM (SELECT id FROM library_book WHERE {conditions} LIMIT %s) found"
        )
        parameters = [" | ".join(map(_lexeme, words))] * len(columns)
    with _without_table_scans():
        [(ids,)] = sql.rows(select, [*parameters, limit])
    return np.fromstring(ids or "", np.int64, sep=",")


def as_prefix(snapshot: Snapshot, term: Words) -> Words | None:
    """Turns `dun` into `dun*`. Gives None if it is a prefix already, or too short for a library of this size.

    Whatever the limit, the index reads every word with a prefix. Each letter cuts that about tenfold.
    """
    last = "".join(text.words(term.text)[-1:])
    letters = len(text.normalized("NFKD", last))  # A Korean syllable has several.
    if term.text.endswith("*") or letters < min(4, max(1, len(str(snapshot.highest_book)) - 2)):
        return None
    return Words(f"{term.text}*", term.field)


@contextmanager
def _without_table_scans() -> Iterator[None]:
    """Keeps PostgreSQL from reading the whole table, as it would in the hope of reaching a small limit early."""
    if connection.vendor == "postgresql":
        sql.rows("SELECT set_config('enable_seqscan', 'off', true)")
    yield
    if connection.vendor == "postgresql":
        sql.rows("SELECT set_config('enable_seqscan', NULL, true)")


def _narrowed_and_checked(lookups: Collection[_Lookup], field: str, highest_book: int) -> dict[_Lookup, BookSet]:
    """Finds phrases in one field. However many they are, no word is looked up twice and no book read twice."""

    @cache
    def books_with(word: str) -> BookSet:
        return BookSet.from_ids(_from_the_index(_Lookup((word,), (field,))), highest_book)

    to_read = nothing = BookSet.from_ids([], highest_book)
    candidates = {}
    for phrase in lookups:
        if field in phrase.fields:
            longest, *others = sorted(dict.fromkeys(phrase.words), key=len, reverse=True)  # Long words are rare.
            books = books_with(longest)
            while others and len(books) > FEW_BOOKS:
                books &= books_with(others.pop(0))
            candidates[phrase] = books
            to_read |= books

    found = dict.fromkeys(lookups, nothing)
    for batch in sql.batches(to_read.ids.tolist(), BOOKS_PER_CHECK):
        subquery, parameters = sql.subquery(batch)
        rows = sql.rows(f"SELECT id, {_column(field)} FROM library_book WHERE id IN ({subquery})", parameters)
        ids = np.array([book for book, _ in rows], np.int64)
        for phrase, books in candidates.items():
            wanted = phrases.required_substrings(phrase.words, field in _IN_A_ROW)
            places = [at for at in books.contains(ids).nonzero()[0].tolist() if phrases.matches(rows[at][1], wanted)]
            found[phrase] |= BookSet.from_ids(ids[places], highest_book)
    return found


def _from_the_index(lookup: _Lookup, limit: int = 2**31, only_in_a_row: bool = False) -> Ids:
    in_any_order = [] if only_in_a_row or len(lookup.words) == 1 else [f for f in lookup.fields if f not in _IN_A_ROW]
    ask = _in_sqlite if connection.vendor == "sqlite" else _in_postgresql
    [(ids,)] = ask(lookup.words, lookup.fields, in_any_order, limit)
    return np.fromstring(ids or "", np.int64, sep=",")


def _in_sqlite(words: Phrase, fields: tuple[str, ...], in_any_order: list[str], limit: int) -> list[tuple[str, ...]]:
    tokens = list(map(_token, words))
    in_a_row = f"{{{' '.join(map(_column, fields))}}} : {' + '.join(tokens)}"
    select, parameters = "SELECT rowid FROM library_book_words(%s)", [in_a_row]
    # The index cannot tell whether scattered words are in one item of a list, so those books are read.
    if lists := list(map(_column, in_any_order)):
        checks = " OR ".join(f"' ' || {column} || ' ' REGEXP %s" for column in lists)
        select += f" UNION ALL {select} WHERE {checks}"
        parameters += [f"({{{' '.join(lists)}}} : ({' AND '.join(dict.fromkeys(tokens))})) NOT ({in_a_row})"]
        parameters += [_in_one_item(words)] * len(lists)
    return sql.rows(f"SELECT group_concat(rowid) FROM ({select} LIMIT %s)", [*parameters, limit])


def _in_postgresql(
    words: Phrase, fields: tuple[str, ...], in_any_order: list[str], limit: int
) -> list[tuple[str, ...]]:
    lexemes = " & ".join(map(_lexeme, words))
    conditions: list[str] = []
    parameters: list[object] = []
    for field in fields:
        padded = f"' ' || {_column(field)} || ' '"
        check = f"strpos({padded}, %s) > 0"
        parameters += [f"{lexemes} | '{TOO_LONG}'", *phrases.required_substrings(words, in_a_row=True)]
        if field in in_any_order:
            check += f" OR {padded} ~ %s"
            parameters.append(_in_one_item(words))
        conditions.append(f"{lexemes_of(_column(field))} @@ %s::tsquery AND ({check})")
    return sql.rows(
        "SELECT string_agg(id::text, ',') FROM "
        f"(SELECT id FROM library_book WHERE {' OR '.join(conditions)} LIMIT %s) found",
        [*parameters, limit],
    )


def _token(word: str) -> str:
    return f'"{word[:-1]}"*' if word.endswith("*") else f'"{word}"'


def _lexeme(word: str) -> str:
    return f"'{word[:-1]}':*" if word.endswith("*") else f"'{word}'"


def _in_one_item(words: Phrase) -> str:
    """A pattern, for Python or PostgreSQL, that finds the words in any order with no break between them."""
    return "(?:^|[|])" + "".join(
        f"(?=[^|]*{re.escape(needle)})" for needle in phrases.required_substrings(words, in_a_row=False)
    )


def _column(field: str) -> str:
    return SEARCHED_BY_WORDS[field].words_column
