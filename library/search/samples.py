"""A few books from the word index, for guesses that must cost about the same in any library.

A visitor gets no books by a field that needs signing in, or a guess would give its words away.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db import connection

from library import sql, text
from library.book_fields import SEARCHED_BY_WORDS
from library.index.snapshot import Snapshot
from library.journal.reading import acting_now
from library.query.tree import Words
from library.search.word_index import lexemes_of
from library.search.words import books_matching


def some_with(term: Words, limit: int) -> list[int]:
    """Gives up to `limit` books that have the term's words."""
    if _any_is_hidden(term.fields):
        return []
    with _by_the_index():
        books: list[int] = books_matching(term, limit).tolist()
    return books


def some_with_any(words: Sequence[str], fields: Sequence[str], limit: int) -> list[int]:
    """Gives up to `limit` books that have any of these words, which are folded and hold only letters."""
    if _any_is_hidden(fields):
        return []
    columns = [SEARCHED_BY_WORDS[field].words_column for field in fields]
    if connection.vendor == "sqlite":
        select = "SELECT rowid FROM library_book_words(%s)"
        parameters = [f"{{{' '.join(columns)}}} : ({' OR '.join(words)})"]
    else:
        conditions = " OR ".join(f"{lexemes_of(column)} @@ %s::tsquery" for column in columns)
        select, parameters = f"SELECT id FROM library_book WHERE {conditions}", [" | ".join(words)] * len(columns)
    with _by_the_index():
        return [book for (book,) in sql.rows(f"{select} LIMIT %s", [*parameters, limit])]


def starting_so(snapshot: Snapshot, term: Words) -> Words | None:
    """Gives the term as a prefix, unless it is one or is too short for a library of this size.

    Whatever the limit, the index reads every word with a prefix. Each letter cuts that about tenfold.
    """
    last = "".join(text.words(term.text)[-1:])
    letters = len(text.normalized("NFKD", last))  # A Korean syllable has several.
    if term.text.endswith("*") or letters < min(4, max(1, len(str(snapshot.highest_book)) - 2)):
        return None
    return Words(f"{term.text}*", term.field)


def words_of(books: Iterable[int], fields: Iterable[str]) -> Counter[str]:
    """Counts the words in those fields of the books, as the index has them. Of a long text, only the start counts."""
    columns = ", ".join(f"substr({SEARCHED_BY_WORDS[field].words_column}, 1, 5000)" for field in fields)
    subquery, parameters = sql.subquery(books)
    rows = sql.rows(f"SELECT {columns} FROM library_book WHERE id IN ({subquery}) ORDER BY id", parameters)
    return Counter(word for row in rows for cell in row for word in cell.split())


def _any_is_hidden(fields: Iterable[str]) -> bool:
    return any(SEARCHED_BY_WORDS[field].needs_sign_in for field in fields) and not acting_now()


@contextmanager
def _by_the_index() -> Iterator[None]:
    """Keeps PostgreSQL from reading the whole table, as it would in the hope of reaching a small limit early."""
    if connection.vendor == "postgresql":
        sql.rows("SELECT set_config('enable_seqscan', 'off', true)")
    yield
    if connection.vendor == "postgresql":
        sql.rows("SELECT set_config('enable_seqscan', NULL, true)")
