"""Finds some of the books that have a phrase, and about how many have it, without reading all of a common word's."""

import json
from typing import NamedTuple

import numpy as np
from django.db import connection

from library import sql
from library.fields import SEARCHED_BY_WORDS
from library.index.bookset import Ids
from library.query.tree import Words
from library.search.words import books_matching
from library.text.phrases import Phrase

MOST_BOOKS = 300
# SQLite walks the books of a phrase's words in the order of their ids. It stops once it has passed both of these, so a
# rare word is followed to the end.
IDS_ALWAYS_SEARCHED = 3000
BOOKS_OF_A_WORD = 400  # with the phrase's rarest word


class Sample(NamedTuple):
    books: Ids  # in no order
    total: float  # exact if the sample is whole, and otherwise an estimate


def sample_each(phrases: list[tuple[Phrase, str]], highest_book: int) -> list[Sample]:
    """Gives a sample for each phrase and field, such as `(("white", "whale"), "description")`. Words come folded."""
    if connection.vendor == "sqlite":
        last_ids = _last_ids([words for words, _ in phrases], highest_book)
        found = _in_sqlite(phrases, last_ids)
    else:
        last_ids = [highest_book] * len(phrases)
        found = [
            books_matching(Words(" ".join(words), field), MOST_BOOKS, only_in_a_row=True) for words, field in phrases
        ]
    return [
        Sample(ids, len(ids) * highest_book / (ids.max() if len(ids) == MOST_BOOKS else last_id))
        for ids, last_id in zip(found, last_ids, strict=True)
    ]


def _last_ids(phrases: list[Phrase], highest_book: int) -> list[int]:
    """The highest id at which to look for each phrase."""
    if highest_book <= IDS_ALWAYS_SEARCHED:
        return [highest_book] * len(phrases)
    ends = dict(
        sql.rows(
            """SELECT word.value, (SELECT rowid FROM library_book_words('"' || word.value || '"') LIMIT 1 OFFSET %s)
               FROM json_each(%s) word""",
            [BOOKS_OF_A_WORD, json.dumps(list({word for words in phrases for word in words}))],
        )
    )
    return [max(IDS_ALWAYS_SEARCHED, *(ends[word] or highest_book for word in words)) for words in phrases]


def _in_sqlite(phrases: list[tuple[Phrase, str]], last_ids: list[int]) -> list[Ids]:
    searches = [f'{SEARCHED_BY_WORDS[field].words_column} : "{" ".join(words)}"' for words, field in phrases]
    rows = sql.rows(
        """SELECT (SELECT group_concat(rowid) FROM (
               SELECT rowid FROM library_book_words(json_extract(term.value, '$[0]'))
               WHERE rowid <= json_extract(term.value, '$[1]') LIMIT %s
           )) FROM json_each(%s) term ORDER BY term.key""",
        [MOST_BOOKS, json.dumps(list(zip(searches, last_ids, strict=True)))],
    )
    return [np.fromstring(ids or "", np.int64, sep=",") for (ids,) in rows]
