"""Finding words and tags in the library that are spelled like a given one.

There is no dictionary. The word index gives a sample of books with a word that is one typo away or starts the same, and
their words are ranked by edit distance.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db import connection
from rapidfuzz import process
from rapidfuzz.distance import OSA

from library import sql, text
from library.fields import SEARCHED_BY_WORDS
from library.index.snapshot import Snapshot
from library.journal.reads import acting_now
from library.query.tree import Words
from library.search.tag_lists import complete_tag
from library.search.word_index import lexemes_of
from library.search.words import books_matching

BOOKS_PER_LOOKUP = 200
COMMON_TAGS = 1000
SHORTEST, LONGEST = 4, 24


def sample_books(term: Words, limit: int) -> list[int]:
    """Gives up to `limit` books that have the term's words."""
    if _any_is_hidden(term.fields):
        return []
    with _without_table_scans():
        books: list[int] = books_matching(term, limit).tolist()
    return books


def sample_books_with_any(words: Sequence[str], fields: Sequence[str], limit: int) -> list[int]:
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
    with _without_table_scans():
        return [book for (book,) in sql.rows(f"{select} LIMIT %s", [*parameters, limit])]


def as_prefix(snapshot: Snapshot, term: Words) -> Words | None:
    """Turns `dun` into `dun*`. Gives None if it is a prefix already, or too short for a library of this size.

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
def _without_table_scans() -> Iterator[None]:
    """Keeps PostgreSQL from reading the whole table, as it would in the hope of reaching a small limit early."""
    if connection.vendor == "postgresql":
        sql.rows("SELECT set_config('enable_seqscan', 'off', true)")
    yield
    if connection.vendor == "postgresql":
        sql.rows("SELECT set_config('enable_seqscan', NULL, true)")


def spelled_like(snapshot: Snapshot, word: str, field: str | None, most_typos: int = 2) -> list[str]:
    """Gives up to three other words of the field, the nearest and then the most frequent first."""
    if not SHORTEST <= len(word) <= LONGEST or not word.isalpha():
        return []
    fields, typos = Words(word, field).fields, min(most_typos, _typos_allowed(word))
    books = sample_books_with_any(_one_typo_from(word), fields, BOOKS_PER_LOOKUP)
    if typos > 1:
        for start in (word[:6], word[:4]):
            if prefix := as_prefix(snapshot, Words(start, field)):
                books += sample_books(prefix, BOOKS_PER_LOOKUP)
    others = [other for other, _ in words_of(books, fields).most_common() if other != word]
    near = process.extract(word, others, scorer=OSA.distance, score_cutoff=typos, limit=3)
    return [other for other, _, _ in near]


def tags_like(snapshot: Snapshot, typed: str) -> list[str]:
    """Gives the tags with a word that starts with the text, and then the common tags that are spelled like it."""
    start = f" {text.plain(typed)}"
    starting = [tag for tag, _ in complete_tag(snapshot, typed, 5) if start in f" {text.plain(tag)}"]
    common = [tag for tag, _ in snapshot.list_tags("count", "", 0, COMMON_TAGS)[1]]
    near = process.extract(typed, common, scorer=OSA.distance, processor=text.plain, score_cutoff=_typos_allowed(typed))
    return starting + [tag for tag, _, _ in near]


def _typos_allowed(word: str) -> int:
    return 0 if len(word) < SHORTEST else 1 if len(word) < 8 else 2


def _one_typo_from(word: str) -> list[str]:
    """Gives every word with one letter dropped, added or changed, or with two neighbours swapped."""
    block = ord(word[0]) & ~0x7F  # Unicode keeps an alphabet's letters together.
    letters = [each for each in map(chr, range(block, block + 0x80)) if each.isalpha() and text.words(each) == [each]]
    if len(letters) == 0x80:  # These are a few of Korean's thousands of syllables.
        letters = []
    found = set()
    for place in range(len(word) + 1):
        before, after = word[:place], word[place:]
        found |= {before + after[1:], before + after[1:2] + after[:1] + after[2:]}
        found |= {before + letter + rest for letter in letters for rest in (after, after[1:])}
    return sorted(found - {word})
