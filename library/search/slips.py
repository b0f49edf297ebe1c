"""What someone may have meant by a search."""

import re
from contextlib import suppress
from typing import NamedTuple

from library.index.snapshot import Snapshot
from library.query import tree
from library.query.parser import QueryError, parse
from library.search.completion import complete_tag
from library.search.matching import matching, matching_each
from library.tags import identity

# A term's name in the plural, or with a space after its colon.
_MISTYPED_TERM = rf"\b({'|'.join(tree.TERM_NAMES)})s?: ?"


class Meant(NamedTuple):
    query: str | None
    tags: list[str]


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
