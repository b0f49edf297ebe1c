"""Finds the books that a search probably meant, if it has a misspelt word or one too many. Start at `nearest`.

1. Each typed word votes, through the word index, for the books that have it or something like it: `_look_up`.
2. The books with most votes have their *names* (title, authors and series) loaded: `_most_voted`, `_names_of`.
3. Each scores for the typed words that it has, more for a rare one, and again if they make up a whole name: `_score`.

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
from library.index.bookset import BookSet, Ids
from library.index.snapshot import Snapshot
from library.query import tree
from library.query.parser import QueryError
from library.query.refining import clauses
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
COMMON = 2000  # A word in the names of this many books is no typo, and the words like it are slow to look up.
MOST_MENTIONS = 5000  # of one word outside the names
# What a word counts for in a tag, and in another field such as the description. In a name it counts for 1.
IN_A_TAG, MENTIONED = 0.9, 0.6
# What a name's word counts for in the vote if it is one typo from the typed one, or only starts as that does.
MISSPELT, SAME_START = 0.7, 0.6
LEAST_SCORE = 0.55
CLOSE = 0.6  # the share of the best score that a book needs if it lacks a word
Name = tuple[str, list[str]]  # a field, and the words of one value
Votes = NDArray[np.float32]  # by book id


class Nearest(NamedTuple):
    books: list[int]  # the nearest first, without those that match
    are_nearer: bool = False  # than any that matches
    query: Query | None = None  # the search as the first book spells it
    found: int = 0  # by that search


class _Word(NamedTuple):
    """A typed word, with what the word index and the tags say of it."""

    term: Words
    joined: list[str]  # written as one with its neighbours, as "spiderman" for "spider man"
    weight: float  # the rarer, the more
    is_known: bool  # whether any book has it as typed
    tagged: BookSet  # the books that have it in a tag
    mentioned: BookSet  # those that have it in a field that is no name


class _Score(NamedTuple):
    value: float  # from 0 to 2
    has_every_word: bool  # or a word much like it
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
    found = 0 if respelled == query else len(matching(snapshot, respelled))
    return Nearest(others, are_nearer=True, query=respelled, found=found)


def _ranked(snapshot: Snapshot, query: Query) -> tuple[list[int], Query]:
    """Gives the nearest books, the best first, and the search as that one spells it."""
    fuzzy = [part for part in clauses(query) if isinstance(part, Words) and _may_be_misspelt(snapshot, part)]
    required = [part for part in clauses(query) if part not in fuzzy]
    within = matching(snapshot, tree.joined(And, required))
    if not fuzzy:
        return within.first(PAGE_SIZE).tolist(), query
    terms = list(dict.fromkeys(Words(word, part.field) for part in fuzzy for word in text.words(part.text)))
    terms.sort(key=lambda term: not term.field)  # A field's words are required, so they must not be cut off.
    if not terms or not within:
        return [], query

    words, votes = _look_up_all(snapshot, terms[:MOST_WORDS])
    scores = _score_all(words, _most_voted(within, votes))
    ranked = sorted((book for book in scores if scores[book].value >= LEAST_SCORE), key=lambda b: -scores[b].value)
    if not ranked:
        return [], query
    best = scores[ranked[0]]
    books = [book for book in ranked if scores[book].has_every_word or scores[book].value >= CLOSE * best.value]
    return books[:PAGE_SIZE], tree.joined(And, [*required, *best.respelled]) if best.respelled else query


def _may_be_misspelt(snapshot: Snapshot, term: Words) -> bool:
    """True of plain words that are no ISBN, and of a term such as `author:tolkein` that finds nothing."""
    if term.field:
        return term.field in _visible_fields(snapshot) and bool(text.words(term.text)) and not matching(snapshot, term)
    return not any(isinstance(meaning, tree.Isbn) for meaning in term.other_meanings)


def _visible_fields(snapshot: Snapshot) -> set[str]:
    return {name for name, field in SEARCHED_BY_WORDS.items() if snapshot.reader or not field.needs_sign_in}


def _look_up_all(snapshot: Snapshot, terms: list[Words]) -> tuple[list[_Word], Votes]:
    words, votes = [], np.zeros(snapshot.highest_book + 1, np.float32)
    neighbours = list(pairwise(term.text for term in terms))
    for term in terms:
        word, its_votes = _look_up(snapshot, term, ["".join(pair) for pair in neighbours if term.text in pair])
        words.append(word)
        votes += its_votes
    return words, votes


def _look_up(snapshot: Snapshot, term: Words, joined: list[str]) -> tuple[_Word, Votes]:
    """Finds the books that have the word or one like it, and votes for each. The fewer they are, the more each gets."""
    word, fields, size = term.text, [term.field] if term.field else NAMES, len(snapshot.all_books())

    def having(words: Collection[str], fields: Collection[str] = fields, limit: int = 2**31) -> BookSet:
        return BookSet.from_ids(books_with_any(words, fields, limit), snapshot.highest_book)

    def rarity(books: int) -> float:
        return math.log((size + 1) / (books + 0.5))

    def first_usable_prefix(*starts: str) -> list[str]:
        return [prefix.text for start in starts if len(start) > 2 and (prefix := as_prefix(snapshot, Words(start)))][:1]

    misspelt = same_start = exact = having([word])
    if len(exact) < COMMON:
        misspelt = having([*_one_typo_from(word), *joined, *first_usable_prefix(word)])
        same_start = having(first_usable_prefix(word[:3], word[:4]))
    tagged = mentioned = having([])
    if not term.field:
        tags = [tag for tag, _ in complete_tag(snapshot, word) if word in text.words(tag)]
        tagged = matching(snapshot, tree.joined(Or, map(Tag, [word, *tags])))
        mentioned = having([word], _visible_fields(snapshot) - set(NAMES), MOST_MENTIONS)
    elif term.field not in NAMES:
        mentioned = exact | misspelt
    known = exact | tagged | mentioned

    votes = np.zeros(snapshot.highest_book + 1, np.float32)
    found = [(SAME_START, same_start), (MENTIONED, mentioned), (MISSPELT, misspelt), (IN_A_TAG, tagged), (1, exact)]
    for share, books in found:
        votes[books.ids] = np.maximum(votes[books.ids], share * rarity(len(books | known)))
    # A word that nothing resembles is likely the extra one, and must not outweigh the others.
    weight = rarity(len(known | misspelt)) if known | misspelt else math.log(size + 1) / 2
    return _Word(term, joined, weight, bool(known), tagged, mentioned), votes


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
    if not (word.isalpha() and 3 < len(word) < 25):
        return 0
    return 1 if len(word) < 6 else 2


def _most_voted(books: BookSet, votes: Votes) -> Ids:
    """Picks the books that have over a third of the best one's votes: at least a page of them, and not too many."""
    ids = books.ids[votes[books.ids] > 0]
    likely = np.count_nonzero(votes[ids] > votes[ids].max(initial=0) / 3)
    return ids[np.argsort(-votes[ids], kind="stable")[: np.clip(likely, PAGE_SIZE, MOST_COMPARED)]]


def _score_all(words: list[_Word], books: Ids) -> dict[int, _Score]:
    names = _names_of(books.tolist(), {word.term.text for word in words})
    spellings = {each for of_book in names.values() for _, name in of_book for each in name}
    alike = [{each: share for each in spellings if (share := _likeness(word, each))} for word in words]
    outside_names = [
        np.maximum(IN_A_TAG * word.tagged.contains(books), MENTIONED * word.mentioned.contains(books)) for word in words
    ]
    by_book = zip(books.tolist(), np.transpose(outside_names).tolist(), strict=True)
    return {book: _score(words, alike, names[book], credits) for book, credits in by_book}


def _likeness(word: _Word, other: str) -> float:
    """How far a book's word counts as the typed one, from 0 to 1. One that the library has is less likely a typo."""
    typed = word.term.text
    if other == typed or other in word.joined:
        return 1
    typos = OSA.distance(typed, other)
    as_a_typo = 1 - 1.5 * typos / max(len(typed), len(other)) if typos <= _typos_allowed(typed) else 0
    as_a_prefix = 0.75 if len(typed) > 2 and other.startswith(typed) and typed.isalpha() else 0
    return max(as_a_typo, as_a_prefix) * (0.7 if word.is_known else 1)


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
    """Scores one book: up to 1 for having the typed words, and up to 1 more if they make up one of its names.

    For each typed word, `alike` has the `_likeness` of the spellings that resemble it, and `credits` what it counts
    for in this book so far: outside its names.
    """
    best_name, respelled = 0.0, {}
    for field, name in names:
        weight, matched = 0.0, set()
        for place, word in enumerate(words):
            if word.term.field in (None, field) and (shared := alike[place].keys() & name):
                credit, spelling = max((alike[place][each], each) for each in shared)
                weight += credit * word.weight
                matched.add(spelling)
                if credit > credits[place]:
                    credits[place] = credit
                    respelled[place] = Words(spelling, field if field == "series" else word.term.field)
        if matched:  # By squared lengths, so that an article or an initial hardly counts.
            coverage = sum(len(each) ** 2 for each in matched) / sum(len(each) ** 2 for each in set(name))
            best_name = max(best_name, coverage**2 * weight * (1 if field == "title" else 0.9))
    if any(word.term.field and not credit for word, credit in zip(words, credits, strict=True)):
        return _Score(0, False, [])
    for_words = sum(word.weight * credit for word, credit in zip(words, credits, strict=True))
    value = (for_words + best_name) / sum(word.weight for word in words)
    return _Score(value, min(credits) > 0.5, [respelled[place] for place in sorted(respelled)])
