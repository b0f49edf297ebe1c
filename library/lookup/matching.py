"""Decides which work a book is. No match is better than a wrong one."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from library import text
from library.lookup.works import Work

# Goodreads' "(Discworld, #3)". A range, as in "#1-3", stays: that is a box set.
_SERIES = re.compile(r"\s\((?:[^()#]|\([^()#]*\))*#\d+(?:\.\d+)?(?:;[^()]*)?\)$")
# A subtitle that describes the book, where another might name a volume, as in "Mistborn: Secret History".
_DESCRIPTIVE = re.compile(r"an? (?:novel|novella|memoir|biography|life|history)|(?:an?|how|why|what)(?: \S+){3,}")
_SUFFIX = re.compile(r",? (?:[JS]r|II|III|IV|Ph\.?D)\.?$")
_ARTICLES = ("a", "an", "the")


class Question(NamedTuple):
    """All of a book that a look-up goes by."""

    isbn: str
    title: str
    authors: Sequence[str]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.isbn, self.title, list(self.authors))).encode()).hexdigest()[:16]

    @property
    def bare_title(self) -> str:
        return _SERIES.sub("", self.title)


def by_isbn(question: Question, works: list[Work]) -> dict[str, Any] | None:
    """The values of the work that has the book's ISBN. Of several, it prefers the same title, then more editions."""
    holders = [work for work in works if question.isbn in work.isbns]
    best = max(holders, key=lambda work: (_has_the_title(question, work), work.editions), default=None)
    return best.values | best.of_only_edition if best else None


def by_name(question: Question, works: list[Work]) -> dict[str, Any] | None:
    """The values of the work with the book's title and first author.

    Open Library has many stray copies of a work, so of several it takes one with more editions than the rest together.
    """
    alike = [
        work
        for work in works
        if any(_is_one_person(question.authors[0], name) for name in work.values.get("authors", ()))
        and _has_the_title(question, work)
    ]
    if not alike:
        return None
    best, *rest = sorted(alike, key=lambda work: -work.editions)
    return best.values if not rest or best.editions > sum(max(1, work.editions) for work in rest) else None


def name_parts(name: str) -> list[str]:
    """The parts of a name as written, with the surname last: "Le Guin, Ursula K." gives Ursula, K, Le, Guin."""
    family, _, given = _SUFFIX.sub("", name).partition(",")
    return f"{given} {family}".replace(".", " ").split()


def _has_the_title(question: Question, work: Work) -> bool:
    ours, our_short = _forms(question.bare_title)
    theirs, their_short = _forms(": ".join(filter(None, (_SERIES.sub("", work.title), work.subtitle))))
    return bool(ours) and (ours in (theirs, their_short) or our_short == theirs)


def _forms(title: str) -> tuple[str, str]:
    """The title in a form to compare, and the same without a subtitle that only describes."""
    main, _, subtitle = title.partition(":")
    return _letters(title), _letters(main if _DESCRIPTIVE.fullmatch(" ".join(text.words(subtitle))) else title)


def _letters(title: str) -> str:
    words = text.words(title.replace("&", " and ").replace("+", " plus ").replace("#", " sharp "))
    return "".join(words[1:] if words[1:] and words[0] in _ARTICLES else words)


def _is_one_person(one: str, other: str) -> bool:
    """Whether the surnames are equal and the given names agree as far as both go: "J. Doe" is "Doe, Jane B."."""
    ours, theirs = (["".join(text.words(part)) for part in name_parts(name)] for name in (one, other))
    if "".join(ours) == "".join(theirs):
        return any(ours)
    given = list(zip(ours[:-1], theirs[:-1], strict=False))
    return bool(given) and ours[-1] == theirs[-1] and all(a in (b, b[:1]) or b == a[:1] for a, b in given)
