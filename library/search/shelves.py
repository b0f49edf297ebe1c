"""Saved searches, with their numbers of books."""

from functools import lru_cache
from typing import NamedTuple

from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.copies import ProcessCopy
from library.journal.matcher import Matcher
from library.journal.vocabulary import vocabulary_at
from library.query.parser import parse
from library.query.tree import Query, needs_sign_in, terms
from library.search.matching import Known, books_by_text, is_text, matching_each
from library.sql import batches, rows
from library.text.tags import identity

# Shelves that are counted together share their terms' books, which are held in memory meanwhile.
COUNTED_TOGETHER = 16
MOST_TERMS_KEPT = 256  # at one bit a book each
MOST_PATCHED = 1000  # With more saved rows than this, the word index is quicker.

_text_matches = ProcessCopy[Known]()


class Shelf(NamedTuple):
    name: str
    query: str
    books: int


# Every page's navigation asks, so the counts are worked out once a revision and reader.
@lru_cache(maxsize=16)
def shelves(snapshot: Snapshot) -> list[Shelf]:
    """Every shelf with the number of books that it has for the reader. Visitors see none that needs signing in."""
    every = {shelf: parse(shelf.target) for shelf in vocabulary_at(snapshot).shelves.values()}
    shown = {shelf: query for shelf, query in every.items() if snapshot.reader or not needs_sign_in(query)}
    groups, by_text = batches(shown.values(), COUNTED_TOGETHER), _kept_matches(snapshot, list(every.values()))
    counts = (len(books) for group in groups for books in matching_each(snapshot, group, by_text))
    return [Shelf(name, query, count) for (_, name, query), count in zip(shown, counts, strict=True)]


def shelves_of(snapshot: Snapshot, query: Query, chosen: str) -> list[Shelf]:
    """The shelves that hold this search, which has no aliases left. If the chosen one is among them, that alone."""
    vocabulary = vocabulary_at(snapshot)
    alike = [shelf for shelf in shelves(snapshot) if vocabulary.respelled(parse(shelf.query)) == query]
    return [shelf for shelf in alike if identity(shelf.name) == identity(chosen)] or alike


def _kept_matches(snapshot: Snapshot, queries: list[Query]) -> Known:
    """The books that have the shelves' words and exact values. After a write, only the rows that it saved are read."""
    every = dict.fromkeys(term for query in queries for term in terms(query) if is_text(term))
    if not (texts := frozenset(list(every)[:MOST_TERMS_KEPT])):
        return {}
    highest = snapshot.highest_book

    def refresh(old: Known | None, since: int) -> Known:
        statement = "SELECT id FROM library_book WHERE revision > %s LIMIT %s"
        if old is None or len(saved := [book for (book,) in rows(statement, [since, MOST_PATCHED + 1])]) > MOST_PATCHED:
            return books_by_text(texts, highest)
        matcher = Matcher({book: [] for book in saved}, {}, vocabulary_at(snapshot))
        unchanged = snapshot.all_books() - BookSet.from_ids(saved, highest)
        return {
            term: BookSet.from_bitmap(old[term].bits.tobytes(), highest) & unchanged
            | BookSet.from_ids(list(matcher.with_text(term)) if saved else [], highest)
            for term in texts & old.keys()
        }

    return _text_matches.at(snapshot, refresh, depends_on=texts)
