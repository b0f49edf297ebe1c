""" "Did you mean" for mistakes in a query's syntax, such as `autor:x`, a lower-case `or` or missing quotes."""

import re
from contextlib import suppress
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from library.fields import SEARCHED
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.query import tree
from library.query.parser import QueryError, parse
from library.search.matching import matching, matching_each
from library.search.tag_lists import complete_tag
from library.text.tags import identity, unaccented

# A term's name in the plural, or with a space after its colon.
_MISTYPED_TERM = rf"\b({'|'.join(tree.TERM_NAMES)})s?: ?"
# A name and a colon that start a term, or else a quoted text, which is passed over.
_LIKE_A_FIELD = re.compile(r'"(?:\\.|[^"\\])*"|“[^”"]*[”"]|(?<![^\s(-])([^\W\d_]{2,20}):(?=[^\s/)])')
# What people call each field: its own name, a spreadsheet's header, or another app's word.
_FIELDS_BY_NAME = (
    {name: name for name in tree.TERM_NAMES}
    | {name: term for term, field in SEARCHED.items() for name in field.headers.split(", ") if name}
    | dict.fromkeys(["genre", "shelf", "status", "category", "label"], "tag")
)


class Meant(NamedTuple):
    """A corrected query, or else some tags like the one that was typed."""

    query: str | None
    tags: list[str]


class WrongField(NamedTuple):
    """A term whose name is no field's, such as `autor:`."""

    name: str
    corrected: str | None  # the whole search
    known: tuple[str, ...] = tree.TERM_NAMES


class WrongGroup(NamedTuple):
    """A `group:` term that names no group."""

    name: str
    corrected: tree.Query | None  # the whole search
    known: list[str]


def wrong_group(snapshot: Snapshot, query: tree.Query) -> WrongGroup | None:
    """Notices a group that does not exist. Left out, it would find every book without a word of warning."""
    groups = vocabulary_at(snapshot).groups
    asked = (term for term in tree.terms(query) if isinstance(term, tree.InGroup))
    if not (wrong := next((term for term in asked if identity(term.name) not in groups), None)):
        return None
    known = [group.name for group in groups.values()]
    near = process.extractOne(wrong.name, known, scorer=OSA.distance, processor=unaccented, score_cutoff=2)
    corrected = tree.rewritten(query, lambda term: tree.InGroup(near[0]) if term == wrong else term) if near else None
    return WrongGroup(wrong.name, corrected, known)


def wrong_field(snapshot: Snapshot, typed: str, query: tree.Query, found: int = 0) -> WrongField | None:
    """Notices a term such as `autor:x`, which is searched as text. "Re:Zero" is no typo if it finds books."""
    names = {
        match[1] for match in _LIKE_A_FIELD.finditer(typed) if match[1] and match[1].lower() not in tree.TERM_NAMES
    }
    suspects = {
        term: name
        for term in tree.terms(query)
        if isinstance(term, tree.Words) and not term.field and (name := term.text.partition(":")[0]) in names
    }
    if not suspects:
        return None
    answers = zip(suspects.items(), matching_each(snapshot, list(suspects)), strict=True)
    # In `writer:"le guin"` the name is a word by itself, which some title may have.
    wrong = [name for (term, name), books in answers if not books or (not found and term.text == f"{name}:")]
    if fields := {name: field for name in wrong if (field := _field_like(name))}:
        corrected = _LIKE_A_FIELD.sub(lambda match: f"{fields[match[1]]}:" if match[1] in fields else match[0], typed)
        return WrongField(next(iter(fields)), corrected)
    return WrongField(wrong[0], None) if wrong and not found else None


def _field_like(name: str) -> str | None:
    name, typos = name.lower(), 0 if len(name) < 3 else 1 if len(name) < 6 else 2
    if near := process.extractOne(name, list(_FIELDS_BY_NAME), scorer=OSA.distance, score_cutoff=typos):
        return _FIELDS_BY_NAME[near[0]]
    return next((term for term in tree.TERM_NAMES if len(name) > 2 and term.startswith(name)), None)


def what_was_meant(snapshot: Snapshot, typed: str, query: tree.Query, found: int = 0) -> Meant:
    """Offers a corrected query, or else some similar tags. `found` is the number of books that the search gave."""
    corrected = _with_words_as_a_tag(snapshot, query) or (None if found else _corrected_query(snapshot, typed))
    return Meant(corrected, [] if corrected or found else _near_tags(snapshot, query))


def _with_words_as_a_tag(snapshot: Snapshot, query: tree.Query) -> str | None:
    """Rewrites loose words as the tag that they spell: unquoted, "science fiction" is two words."""
    parts = query.parts if isinstance(query, tree.And) else ()
    words = [part for part in parts if isinstance(part, tree.Words) and not part.field]
    if len(words) < 2:
        return None
    others = [part for part in parts if part not in words]
    tag = tree.Tag(" ".join(word.text for word in words))
    guess = tree.joined(tree.And, [*others, tag])
    # The tag alone is cheap, and seldom exists.
    return str(guess) if matching(snapshot, tag) and (not others or matching(snapshot, guess)) else None


def _corrected_query(snapshot: Snapshot, typed: str) -> str | None:
    """Tries the usual corrections, such as `tags:` to `tag:`, and gives the first that finds books."""
    singular = re.sub(_MISTYPED_TERM, r"\1:", typed)
    capitals = re.sub(r"(?<= )(or|and|not)(?= )", lambda word: word[0].upper(), singular)
    quoted = re.sub(r'\btag:([^":()][^":() ]* [^":()]+)$', r'tag:"\1"', singular)
    bare_title = re.sub(r" \([^()]*\)$", "", typed.strip())  # Goodreads puts the series in brackets.
    guesses = {}
    for guess in dict.fromkeys([singular, capitals, quoted, bare_title, typed.replace(" by ", " ")]):
        with suppress(QueryError):
            if guess != typed:
                guesses[guess] = parse(guess)
    answers = matching_each(snapshot, list(guesses.values()))
    return next((guess for guess, books in zip(guesses, answers, strict=True) if books), None)


def _near_tags(snapshot: Snapshot, query: tree.Query) -> list[str]:
    """Finds tags that contain the first term, or else most of its start. None, if it is a tag itself."""
    for term in tree.terms(query):
        if isinstance(term, tree.Tag | tree.Words):
            name = term.name if isinstance(term, tree.Tag) else term.text
            found = complete_tag(snapshot, name, 8) or complete_tag(snapshot, name[: max(4, 2 * len(name) // 3)], 8)
            return [] if found and identity(found[0].tag) == identity(name) else [each.tag for each in found]
    return []
