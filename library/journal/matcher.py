"""Answers a query for a few books in Python, from tags and rows that may not be committed yet.

Rules need this: Redis learns of a change only after its commit, but a rule's tags are part of that change.
`library.search.matching` answers the same queries for the whole catalogue, and the two must agree.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Any

from library import fields, sql, text
from library.journal.origins import BooksByTag
from library.journal.vocabulary import Vocabulary
from library.models import Book, SourceId
from library.query.tree import And, DateRange, Exactly, Isbn, Not, Or, Query, Range, Tag, Untagged, Words
from library.text import phrases


class Matcher:
    """Finds which of some books match a query. It ignores tags that rules gave, so that no rule triggers another."""

    def __init__(
        self,
        tags: Mapping[int, list[str]],
        by_rules: BooksByTag,
        vocabulary: Vocabulary,
        rows: Collection[Book] | None = None,  # to look at instead of those in the database
    ) -> None:
        self._tags = {book: [tag for tag in held if book not in by_rules.get(tag, ())] for book, held in tags.items()}
        self._vocabulary, self._rows = vocabulary, rows
        self._answers: dict[Query, set[int]] = {}
        self._columns: dict[str, list[tuple[int, Any]]] = {}
        self._values: dict[str, dict[str, set[int]]] = {}

    def books(self, query: Query) -> set[int]:
        if query not in self._answers:
            self._answers[query] = self._work_out(query)
        return self._answers[query]

    def with_text(self, term: Words | Exactly) -> set[int]:
        """Gives the books whose own row has the words or the value, whatever else the text may mean."""
        return self._with_words(term) if isinstance(term, Words) else self._with_value(term.field, term.value)

    def _work_out(self, query: Query) -> set[int]:
        match query:
            case And():
                return set(self._tags).intersection(*map(self.books, query.parts))
            case Or():
                return set[int]().union(*map(self.books, query.parts))
            case Not():
                return self._tags.keys() - self.books(query.part)
            case Tag():
                return self._holders[self._vocabulary.resolve(query.name)]
            case Untagged():
                return {book for book, held in self._tags.items() if not held}
            case Words():
                named = () if query.field else self._vocabulary.named_by(query.text, self._holders)
                tagged = (self._holders[tag] for tag in named)
                return self.with_text(query).union(*tagged, *map(self.books, query.other_meanings))
            case Exactly():
                return self.with_text(query)
            case Isbn():
                return self._with_isbn(query.digits)
            case Range():
                return _between(self._column(fields.SEARCHED[query.field].name), query.low, query.high)
            case DateRange():
                days = self._column(fields.SEARCHED[query.field].name)
                return _between(((book, int(str(day).replace("-", ""))) for book, day in days), *query.bounds)
        raise AssertionError(f"No rule can be made of {query}")

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        holders = defaultdict(set)
        for book, held in self._tags.items():
            for tag in [*held, *self._vocabulary.inherited(held)]:
                holders[tag].add(book)
        return holders

    def _with_words(self, term: Words) -> set[int]:
        if not (forms := phrases.query_forms(term.text)):
            return self._with_value("title", term.text) if term.may_be_a_title else set()
        found = set[int]()
        for field in map(fields.SEARCHED_BY_WORDS.__getitem__, term.fields):
            rows = self._column(field.words_column)
            for phrase in forms:
                wanted = phrases.required_substrings(phrase, field.kind.keeps_word_order)
                found.update(book for book, stored in rows if phrases.matches(stored, wanted))
        return found

    def _with_isbn(self, digits: str) -> set[int]:
        """Gives the books that have the ISBN, or that a book with it was merged into."""
        merged = SourceId.objects.filter(name=SourceId.of_isbn(digits)).values_list("book_id", flat=True)
        return {book for book, isbn in self._column("isbn") if isbn == digits} | (self._tags.keys() & merged)

    def _with_value(self, term: str, value: str) -> set[int]:
        if term not in self._values:
            self._values[term] = defaultdict(set)
            for book, held in self._column(fields.SEARCHED_BY_WORDS[term].name):
                for item in held if isinstance(held, list) else [held]:
                    self._values[term][text.caseless(item)].add(book)
        return self._values[term][text.caseless(value)]

    def _column(self, name: str) -> list[tuple[int, Any]]:
        """Gives (book, value) for the books that have one."""
        if name not in self._columns:
            stored = Book.objects.filter(id__in=sql.any_of(self._tags)).values_list("id", name)
            pairs = stored if self._rows is None else [(row.id, getattr(row, name)) for row in self._rows]
            self._columns[name] = [(book, value) for book, value in pairs if value not in (None, "")]
        return self._columns[name]


def _between(values: Iterable[tuple[int, float]], low: float | None, high: float | None) -> set[int]:
    return {book for book, value in values if (low is None or low <= value) and (high is None or value <= high)}
