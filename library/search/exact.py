"""Finds the books with exactly some value, as in `author:="Henry James"`."""

from collections import defaultdict
from collections.abc import Iterator

from library import sql, text
from library.fields import SEARCHED_BY_WORDS
from library.fields.field import Field, Kind
from library.index.bookset import BookSet
from library.query.tree import Exactly
from library.search.words import BOOKS_PER_CHECK


def books_matching_each(candidates: dict[Exactly, BookSet | None], highest_book: int) -> dict[Exactly, BookSet]:
    """Gives the books with each term's value, reading none twice.

    `candidates` has the books with each value's words, or None for a value that has no words, such as "?".
    """
    found: dict[Exactly, BookSet] = {}
    for field in {term.field for term in candidates}:
        terms = {term: books for term, books in candidates.items() if term.field == field}
        by_spelling, by_value = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for book, value in _values(SEARCHED_BY_WORDS[field], terms, highest_book):
            by_spelling[value].append(book)
        for value, books in by_spelling.items():
            by_value[text.caseless(value)] += books
        found |= {term: BookSet.from_ids(by_value[text.caseless(term.value)], highest_book) for term in terms}
    return found


def _values(field: Field, terms: dict[Exactly, BookSet | None], highest_book: int) -> Iterator[tuple[int, str]]:
    """Gives (book, value) for every value that may be one of the terms'."""
    value, items = ("item.value", f", {sql.items_of(field.name)}") if field.kind is Kind.LIST else (field.name, "")
    select = f"SELECT book.id, {value} FROM library_book book{items}"
    to_read = BookSet.from_ids([], highest_book)
    for books in filter(None, terms.values()):
        to_read |= books
    for batch in sql.batches(to_read.ids.tolist(), BOOKS_PER_CHECK):
        subquery, parameters = sql.subquery(batch)
        yield from sql.rows(f"{select} WHERE book.id IN ({subquery})", parameters)
    if wordless := [term.value for term, books in terms.items() if books is None]:
        subquery, parameters = sql.subquery(wordless)
        yield from sql.rows(f"{select} WHERE {value} IN ({subquery})", parameters)
