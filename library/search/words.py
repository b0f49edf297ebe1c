"""Word search. Words are split and folded in Python, so that both databases find the same books."""

import numpy as np
from django.db import connection

from library import sql, text
from library.index.bookset import Ids
from library.query.tree import Words


def books_matching(term: Words, limit: int = 2**31) -> Ids:
    """In a title the words must be in a row. In authors they need not be: "Herbert, Frank" is Frank Herbert."""
    words = text.words(term.text)
    fields: list[str] = [term.field] if term.field else ["title", "author"]
    [(ids,)] = (_in_sqlite if connection.vendor == "sqlite" else _in_postgresql)(words, fields, limit)
    return np.fromstring(ids or "", np.int64, sep=",")


def _in_sqlite(words: list[str], fields: list[str], limit: int) -> list[tuple[str, ...]]:
    conditions = {
        "title": 'title_words : "{}"'.format(" ".join(words)),
        "author": "author_words : ({})".format(" AND ".join(f'"{word}"' for word in words)),
    }
    return sql.rows(
        "SELECT group_concat(rowid) FROM (SELECT rowid FROM library_book_words(%s) LIMIT %s)",
        [" OR ".join(conditions[field] for field in fields), limit],
    )


def _in_postgresql(words: list[str], fields: list[str], limit: int) -> list[tuple[str, ...]]:
    conditions = {
        "title": "string_to_array(title_words, ' ') @> %s::text[] AND strpos(' ' || title_words || ' ', %s) > 0",
        "author": "string_to_array(author_words, ' ') @> %s::text[]",
    }
    parameters: dict[str, list[object]] = {"title": [words, f" {' '.join(words)} "], "author": [words]}
    return sql.rows(
        "SELECT string_agg(id::text, ',') FROM "
        f"(SELECT id FROM library_book WHERE {' OR '.join(conditions[field] for field in fields)} LIMIT %s) found",
        [*(parameter for field in fields for parameter in parameters[field]), limit],
    )
