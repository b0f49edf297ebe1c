"""Near searches: variants of a search that find books when it finds few or none.

A variant joins two words, splits one, respells one, or looks in other fields. It is only ever shown as a suggestion:
counts and bulk edits go by the search as typed.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise, product
from typing import Any, NamedTuple

from library import text
from library.browsing import spelling
from library.browsing.spelling import as_prefix, sample_books, words_of
from library.fields import SEARCHED_BY_WORDS
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.query import tree
from library.query.parser import QueryError
from library.query.tree import And, Isbn, Or, Query, Tag, Words
from library.search.matching import matching, matching_each, understand
from library.text.tags import STATUSES, identity

MOST_WORDS = 8
MOST_RESPELLED = 4
MOST_GUESSES = 12  # of each kind
MOST_PLACES = 20  # where a missing space is tried
LONG_WORD = 7
FEW_BOOKS = 5
_OTHER_FIELDS = sorted(term for term, field in SEARCHED_BY_WORDS.items() if not field.in_plain_search)


class Near(NamedTuple):
    """A near search, and its books."""

    how: str  # follows "Showing" or "Or try"
    query: Query
    books: BookSet


class Longer(NamedTuple):
    """What a search would find if its last word were a prefix."""

    words: list[tuple[str, Query]]
    query: Query
    books: int


def nearest(snapshot: Snapshot, query: Query, corrected: str | None) -> list[Near]:
    """Gives the best search of each kind that has books, the likeliest first, for a search that has none."""
    if corrected:
        with suppress(QueryError):
            query = understand(corrected)
            if books := matching(snapshot, query):
                return [Near("what you may have meant", query, books)]
    terms = _required_words(query)
    unknown = [term for term in terms if not _is_known(snapshot, term)]
    found: list[Near] = []

    def consider(how: str, guesses: Iterator[Query]) -> None:
        tried = list(islice(guesses, MOST_GUESSES))
        answers = zip(tried, matching_each(snapshot, tried), strict=True)
        near = next((Near(how, guess, books) for guess, books in answers if books), None)
        if near and all(near.books - earlier.books for earlier in found):
            found.append(near)

    consider("two words as one", _run_together(query, terms))
    consider("words that start the same", _as_prefixes(snapshot, query, unknown or terms[-1:]))
    consider("one word as two", _split_in_two(snapshot, query, unknown or terms))
    consider("a tag with a similar name", _as_tags(snapshot, query, unknown))
    # A typo away from "dostoevsky" is the same name, but a typo away from "whale" is another word, and a last resort.
    if unknown and all(len(term.text) >= LONG_WORD for term in unknown):
        consider("a similar spelling", _respelled(snapshot, query, unknown, []))
    consider("matches in other details", _in_other_fields(query, terms, unknown))
    if not found:
        consider("a similar spelling", _respelled(snapshot, query, unknown, [t for t in terms if t not in unknown]))
    return found


def commoner_spelling(snapshot: Snapshot, query: Query, count: int) -> Near | None:
    """Finds a much more usual spelling of a search for one long word, which gave only a few books."""
    if not isinstance(query, Words) or tree.is_personal(query) or len(query.text) < LONG_WORD or count > FEW_BOOKS:
        return None
    for other in spelling.spelled_like(snapshot, text.folded(query.text), query.field, most_typos=1)[:1]:
        if len(books := matching(snapshot, guess := Words(other, query.field))) > 3 * count:
            return Near("a similar spelling", guess, books)
    return None


def longer_words(snapshot: Snapshot, query: Query, count: int) -> Longer | None:
    """Finds the words that start with the search's last one, if they would add to its `count` books."""
    last = next(reversed(_required_words(query)), None)
    if not last or len(last.text) < 3 or not last.text.isalpha() or not (prefix := as_prefix(snapshot, last)):
        return None
    wider = _with(query, {last: prefix})
    books = matching(snapshot, wider)
    if len(books) <= count:
        return None
    start = text.words(last.text)[-1]
    common = words_of(books.first(spelling.BOOKS_PER_LOOKUP).tolist(), last.fields).most_common()
    words = [word for word, _ in common if word.startswith(start) and word != start]
    if not words:
        return None
    return Longer([(word, _with(query, {last: Words(word, last.field)})) for word in words[:5]], wider, len(books))


def _required_words(query: Query) -> list[Words]:
    """Gives the terms that may be loosened: words that the search asks for, but no ISBN. A long search has none."""
    # Excluded words count too, since each kind of guess looks them up again.
    if sum(len(text.words(term.text)) for term in tree.terms(query) if isinstance(term, Words)) > MOST_WORDS:
        return []
    asked = [term for term in _asked_for(query) if isinstance(term, Words) and not tree.is_personal(term)]
    return [
        term
        for term in dict.fromkeys(asked)
        if text.words(term.text) and not any(isinstance(meaning, Isbn) for meaning in term.other_meanings)
    ]


def _asked_for(query: Query) -> list[Query]:
    """Gives the query's terms, leaving those that it excludes inside their `Not`."""
    return [term for part in query.parts for term in _asked_for(part)] if isinstance(query, And | Or) else [query]


def _with(query: Query, changes: Mapping[Any, Query]) -> Query:
    """The query with some of its terms replaced."""
    return tree.rewritten(query, lambda term: changes.get(term, term))


def _is_known(snapshot: Snapshot, term: Words) -> bool:
    return _any_book_has(term) or bool(matching(snapshot, term))


def _any_book_has(term: Words) -> bool:
    return bool(sample_books(term, 1))


def _as_prefixes(snapshot: Snapshot, query: Query, terms: list[Words]) -> Iterator[Query]:
    if changes := {term: prefix for term in terms if (prefix := as_prefix(snapshot, term))}:
        yield _with(query, changes)


def _run_together(query: Query, terms: list[Words]) -> Iterator[Query]:
    """Takes out each space in turn, between two terms or within a phrase."""
    for first, second in pairwise(terms):
        whole = replace(first, text=first.text + second.text)
        if first.field == second.field and _any_book_has(whole):
            yield _with(query, {first: whole, second: whole})
    for term in terms:
        for space in re.finditer(" ", term.text):
            yield _with(query, {term: replace(term, text=term.text[: space.start()] + term.text[space.end() :])})


def _split_in_two(snapshot: Snapshot, query: Query, terms: list[Words]) -> Iterator[Query]:
    """Puts a space in each place in turn. Not before a word's last letter, which would find any initial or "'s"."""
    places = ((term, letter.end()) for term in terms for letter in re.finditer(r"\w(?=\w\w)", term.text))
    for term, place in islice(places, MOST_PLACES):
        if _is_known(snapshot, parted := replace(term, text=f"{term.text[:place]} {term.text[place:]}")):
            yield _with(query, {term: parted})


def _as_tags(snapshot: Snapshot, query: Query, unknown: list[Words]) -> Iterator[Query]:
    """Puts a tag in the place of the first unknown tag, or else of the first unknown word."""
    tags = [term for term in _asked_for(query) if isinstance(term, Tag) and identity(term.name) not in STATUSES]
    doubtful: list[tuple[Query, str]] = [(term, term.name) for term in tags if not matching(snapshot, term)]
    doubtful += [(term, term.text) for term in unknown if not term.field]
    for term, typed in doubtful[:1]:
        yield from (_with(query, {term: Tag(tag)}) for tag in spelling.tags_like(snapshot, typed))


def _respelled(snapshot: Snapshot, query: Query, unknown: list[Words], known: list[Words]) -> Iterator[Query]:
    """Respells all the unknown words, and then also each known one in turn, since a typo can make another word."""
    if len(unknown) > MOST_RESPELLED:
        return
    choices = product(*(_spellings(snapshot, term) for term in unknown))
    changes = [dict(zip(unknown, spellings, strict=True)) for spellings in islice(choices, 4)]
    if unknown:
        yield from (_with(query, change) for change in changes)
    if changes and 1 < len(known + unknown) <= MOST_RESPELLED:
        for term in known:
            yield from (_with(query, changes[0] | {term: other}) for other in _spellings(snapshot, term))


def _spellings(snapshot: Snapshot, term: Words) -> list[Words]:
    """Respells a word, or the first word of a phrase that no book has."""
    words = [] if term.text.endswith("*") else text.words(term.text)
    typo = next((word for word in words if len(words) == 1 or not _any_book_has(Words(word, term.field))), "")
    return [
        replace(term, text=" ".join(other if word == typo else word for word in words))
        for other in spelling.spelled_like(snapshot, typo, term.field)
    ]


def _in_other_fields(query: Query, terms: list[Words], unknown: list[Words]) -> Iterator[Query]:
    """Looks for plain words where a plain search does not: all in one field, or else just the unknown ones."""
    plain = [term for term in terms if not term.field]
    fields = {term: [each for each in _OTHER_FIELDS if _any_book_has(replace(term, field=each))] for term in plain}
    for moved in dict.fromkeys([tuple(plain), tuple(term for term in unknown if term in plain)]):
        if shared := [each for each in _OTHER_FIELDS if moved and all(each in fields[term] for term in moved)]:
            together = [tree.joined(And, (replace(term, field=each) for term in moved)) for each in shared]
            yield _with(query, dict.fromkeys(moved, tree.joined(Or, together)))
