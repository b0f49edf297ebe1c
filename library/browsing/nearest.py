"""Ranks the books that are nearest to a search, which may have a misspelt word or one too many.

The word index picks the likeliest books, and their *names* (title, authors and series) are then compared with the typed
words. A book scores for each word that it has, the more the rarer the word, and again if the words fill one name.
The list is only ever shown: counts, exports and bulk edits go by the search as typed.
"""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import OSA

from library import sql, text
from library.fields import SEARCHED_BY_WORDS
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.query import tree
from library.query.parser import QueryError
from library.query.tree import And, Or, Query, Tag, Words
from library.search.matching import matching, understand
from library.search.results import PAGE_SIZE
from library.search.tag_lists import complete_tag
from library.search.words import as_prefix, books_with_any
from library.text.phrases import BREAK

NAMES = ("title", "author", "series")
FEW_BOOKS = 10  # A search with more has found what it was after.
MOST_WORDS = 10
MOST_COMPARED = 200
COMMON = 2000  # A word in the names of this many books is no typo, and its likenesses are slow to look up.
MOST_MENTIONS = 5000  # of one word outside the names
IN_A_TAG, MENTIONED = 0.9, 0.6  # what a word counts for there, where in a name it counts for 1
LEAST_SCORE = 0.55
CLOSE = 0.6  # the share of the best score that a book needs if it lacks a word
Name = tuple[str, list[str]]  # a field, and the words of one value


class Nearest(NamedTuple):
    books: list[int]  # the nearest first, without those that match
    are_nearer: bool = False  # than any that matches
    query: Query | None = None  # the search as the first book spells it
    found: int = 0  # by that search


class _Word(NamedTuple):
    """A typed word, and what the library has of it."""

    term: Words
    joined: list[str]  # with the word before it, and with the next
    weight: float
    is_known: bool
    tagged: BookSet
    mentioned: BookSet


class _Score(NamedTuple):
    value: float  # from 0 to 2
    has_every_word: bool  # or a close likeness of it
    respelled: list[Words]  # the book's own words for the typed ones


def nearest(snapshot: Snapshot, query: Query, matches: BookSet, corrected: str = "") -> Nearest:
    """Gives the books near to a search that has few `matches` or none, or else those near to its correction."""
    has_words = any(isinstance(term, Words) for term in tree.terms(query))
    books, respelled = _ranked(snapshot, query) if has_words and len(matches) <= FEW_BOOKS else ([], query)
    if corrected and not books and not matches:
        with suppress(QueryError):
            return Nearest(_ranked(snapshot, understand(corrected))[0])
    others = [book for book, is_in in zip(books, matches.contains(np.array(books, int)), strict=True) if not is_in]
    if not others or others[0] != books[0]:
        return Nearest(others)
    return Nearest(others, True, respelled, 0 if respelled == query else len(matching(snapshot, respelled)))


def _ranked(snapshot: Snapshot, query: Query) -> tuple[list[int], Query]:
    """Ranks by the plain words, and by those of a term such as `author:` if no book has it. The rest narrows."""
    parts = query.parts if isinstance(query, And) else (query,)
    loose = [part for part in parts if isinstance(part, Words) and _is_forgiven(snapshot, part)]
    rest = [part for part in parts if part not in loose]
    within = matching(snapshot, tree.joined(And, rest))
    terms = list(dict.fromkeys(Words(word, part.field) for part in loose for word in text.words(part.text)))
    terms.sort(key=lambda term: not term.field)  # A field's words are required, so they must not be cut off.
    if not terms or not within:
        return [] if loose else within.first(PAGE_SIZE).tolist(), query

    votes = np.zeros(snapshot.highest_book + 1, np.float32)
    pairs = [(one.text, other.text) for one, other in pairwise(terms[:MOST_WORDS])]
    words = [_look_up(snapshot, t, ["".join(p) for p in pairs if t.text in p], votes) for t in terms[:MOST_WORDS]]
    ids = within.ids[votes[within.ids] > 0]
    likely = np.count_nonzero(votes[ids] > votes[ids].max(initial=0) / 3)
    ids = ids[np.argsort(-votes[ids], kind="stable")[: np.clip(likely, PAGE_SIZE, MOST_COMPARED)]]

    names = _names_of(ids.tolist(), {word.term.text for word in words})
    spellings = {each for of_book in names.values() for _, name in of_book for each in name}
    alike = [{each: share for each in spellings if (share := _likeness(word, each))} for word in words]
    elsewhere = [np.maximum(IN_A_TAG * w.tagged.contains(ids), MENTIONED * w.mentioned.contains(ids)) for w in words]
    found = zip(ids.tolist(), np.transpose(elsewhere).tolist(), strict=True)
    scored = {book: _score(words, alike, names[book], credits) for book, credits in found}
    ranked = sorted((book for book in scored if scored[book].value >= LEAST_SCORE), key=lambda b: -scored[b].value)
    if not ranked:
        return [], query
    best = scored[ranked[0]]
    books = [book for book in ranked if scored[book].has_every_word or scored[book].value >= CLOSE * best.value]
    return books[:PAGE_SIZE], tree.joined(And, [*rest, *best.respelled]) if best.respelled else query


def _is_forgiven(snapshot: Snapshot, term: Words) -> bool:
    if term.field:
        return term.field in _visible_fields(snapshot) and bool(text.words(term.text)) and not matching(snapshot, term)
    return not any(isinstance(meaning, tree.Isbn) for meaning in term.other_meanings)


def _visible_fields(snapshot: Snapshot) -> set[str]:
    return {name for name, field in SEARCHED_BY_WORDS.items() if snapshot.reader or not field.needs_sign_in}


def _look_up(snapshot: Snapshot, term: Words, joined: list[str], votes: NDArray[np.float32]) -> _Word:
    """Finds the books that may have the word, and adds to their votes. A rare word, or a rare likeness, adds more."""
    word, fields, size = term.text, [term.field] if term.field else NAMES, len(snapshot.all_books())

    def having(words: Collection[str], fields: Collection[str] = fields, limit: int = 2**31) -> BookSet:
        return BookSet.from_ids(books_with_any(words, fields, limit), snapshot.highest_book)

    def rarity(books: int) -> float:
        return math.log((size + 1) / (books + 0.5))

    def starting(*starts: str) -> list[str]:
        return [prefix.text for start in starts if len(start) > 2 and (prefix := as_prefix(snapshot, Words(start)))][:1]

    misspelt = begun = exact = having([word])
    if len(exact) < COMMON:
        misspelt = having([*_one_typo_from(word), *joined, *starting(word)])
        begun = having(starting(word[:3], word[:4]))
    tagged = mentioned = having([])
    if not term.field:
        tags = [tag for tag, _ in complete_tag(snapshot, word) if word in text.words(tag)]
        tagged = matching(snapshot, tree.joined(Or, map(Tag, [word, *tags])))
        mentioned = having([word], _visible_fields(snapshot) - set(NAMES), MOST_MENTIONS)
    elif term.field not in NAMES:
        mentioned = exact | misspelt
    known = exact | tagged | mentioned

    credit = np.zeros_like(votes)
    for share, books in [(0.6, begun), (MENTIONED, mentioned), (0.7, misspelt), (IN_A_TAG, tagged), (1, exact)]:
        credit[books.ids] = np.maximum(credit[books.ids], share * rarity(len(books | known)))
    votes += credit
    # A word that nothing resembles is likely the extra one, and must not outweigh the others.
    weight = rarity(len(known | misspelt)) if known | misspelt else math.log(size + 1) / 2
    return _Word(term, joined, weight, bool(known), tagged, mentioned)


def _one_typo_from(word: str) -> set[str]:
    """Gives every word with one letter dropped, added or changed, or with two neighbours swapped."""
    if not _typos_allowed(word):
        return set()
    block = ord(word[0]) & ~0x7F  # Unicode keeps an alphabet's letters together, but Korean's syllables are too many.
    letters = [each for each in map(chr, range(block, block + 0x80)) if each.isalpha() and text.words(each) == [each]]
    cuts = [(word[:place], word[place:]) for place in range(len(word) + 1)]
    added = {a + letter + rest for a, b in cuts for rest in (b, b[1:]) for letter in letters if len(letters) < 0x80}
    return (added | {a + rest for a, b in cuts for rest in (b[1:], b[1:2] + b[:1] + b[2:])}) - {word}


def _typos_allowed(word: str) -> int:
    return 0 if not word.isalpha() or not 3 < len(word) < 25 else 1 if len(word) < 6 else 2


def _likeness(word: _Word, other: str) -> float:
    """How far a book's word counts as the typed one, from 0 to 1. One that the library has is less likely a typo."""
    typed = word.term.text
    if other == typed or other in word.joined:
        return 1
    typos = OSA.distance(typed, other)
    misspelt = 1 - 1.5 * typos / max(len(typed), len(other)) if typos < 3 and typos <= _typos_allowed(typed) else 0
    begun = 0.75 if len(typed) > 2 and other.startswith(typed) and typed.isalpha() else 0
    return max(misspelt, begun) * (0.7 if word.is_known else 1)


def _names_of(books: list[int], typed: set[str]) -> dict[int, list[Name]]:
    """Loads the books' names in each stored form, and each part of a title alone. Words typed as one are joined."""
    subquery, parameters = sql.subquery(books)
    columns = ", ".join(f"substr({column}, 1, 1000)" for column in ("title", *(f"{name}_words" for name in NAMES)))
    rows = sql.rows(f"SELECT id, series_number, {columns} FROM library_book WHERE id IN ({subquery})", parameters)
    found = {}
    for book, number, title, *stored in rows:
        names = [(f, form.split()) for f, forms in zip(NAMES, stored, strict=True) for form in forms.split(BREAK)]
        names += [("series", [*name, f"{number:g}"]) for f, name in names if f == "series" and number is not None]
        if len(parts := re.split("[:;()]", title)) > 1:
            names += [("title", text.words(part)) for part in parts]
        found[book] = [(f, name + [a + b for a, b in pairwise(name) if a + b in typed]) for f, name in names if name]
    return found


def _score(words: list[_Word], alike: list[dict[str, float]], names: list[Name], credits: list[float]) -> _Score:
    """Scores a book. `alike` has each word's likenesses, and `credits` what it counts for outside the names."""
    total, fullest, respelled = sum(word.weight for word in words), 0.0, {}
    for field, name in names:
        weight, used = 0.0, set()
        for place, word in enumerate(words):
            if word.term.field in (None, field) and (shared := alike[place].keys() & name):
                credit, spelling = max((alike[place][each], each) for each in shared)
                weight += credit * word.weight
                used.add(spelling)
                if credit > credits[place]:
                    credits[place] = credit
                    respelled[place] = Words(spelling, field if field == "series" else word.term.field)
        if used:  # By squared lengths, so that an article or an initial hardly counts.
            filled = sum(len(each) ** 2 for each in used) / sum(len(each) ** 2 for each in set(name))
            fullest = max(fullest, filled**2 * weight * (1 if field == "title" else 0.9))
    if any(word.term.field and not credit for word, credit in zip(words, credits, strict=True)):
        return _Score(0, False, [])
    has = sum(word.weight * credit for word, credit in zip(words, credits, strict=True))
    return _Score((has + fullest) / total, min(credits) > 0.5, [respelled[place] for place in sorted(respelled)])
