"""Decides which work a book is. No match is better than a wrong one."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from library import text
from library.lookup.open_library.works import Work
from library.text.untitled import is_untitled

# Goodreads' "(Discworld, #3)". A range, as in "#1-3", stays: that is a box set.
_SERIES = re.compile(r"\s\((?:[^()#]|\([^()#]*\))*#\d+(?:\.\d+)?(?:;[^()]*)?\)(?=$|: )")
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


class OtherBook(NamedTuple):
    """The answer when Open Library has the book's ISBN for some other book."""

    title: str
    authors: list[str]


Answer = dict[str, Any] | OtherBook


def by_isbn(question: Question, works: list[Work]) -> Answer | None:
    """The values of the edition that has the book's ISBN. Of several, it prefers the same title, then more editions."""
    holders = [work for work in works if question.isbn in work.isbns]
    if not holders:
        return None
    best = max(holders, key=lambda work: (_may_be(question, work), _has_the_title(question, work), work.editions))
    is_our_edition = best.edition and question.isbn in best.edition.isbns
    values = _with_edition(best, "title", "cover", "language", "publisher") if is_our_edition else dict(best.values)
    return values if _may_be(question, best) else OtherBook(values.get("title", ""), values.get("authors", []))


def by_name(question: Question, works: list[Work]) -> dict[str, Any] | None:
    """The values of the work that has the book's first author, and its title on the work or on an edition.

    Open Library has many stray copies of a work, so of several it takes one with more editions than the rest together.
    """
    alike = [work for work in works if _has_the_author(question, work) and _has_the_title(question, work)]
    if not alike:
        return None
    best, *rest = sorted(alike, key=lambda work: -work.editions)
    if rest and best.editions <= sum(max(1, work.editions) for work in rest):
        return None
    return best.values if _is_one_title(question.bare_title, best.title) else _as_translated(best)


def by_words(typed: str, work: Work) -> dict[str, Any]:
    """The values of a work that a search for words found: its edition's, if that title has more of the words."""
    of_work, of_edition = (set(text.words(typed)) & set(text.words(each)) for each in (work.title, work.edition_title))
    return _as_translated(work) if len(of_edition) > len(of_work) or not work.title else work.values


def crowded_out(questions: list[Question], works: list[Work], *, is_by_isbn: bool) -> list[Question]:
    """The books whose edition may be missing from a reply because another book's edition of that work is in it."""
    if is_by_isbn:
        taken = [(work, work.edition.isbns) for work in works if work.edition]
        return [each for each in questions if any(each.isbn in work.isbns - isbns for work, isbns in taken)]
    missed = [each for each in questions if by_name(each, works) is None]
    used = [work for work in works if any(_is_one_title(each.bare_title, work.edition_title) for each in questions)]
    return [each for each in missed if any(_has_the_author(each, work) for work in used)]


def name_parts(name: str) -> list[str]:
    """The parts of a name as written, with the surname last: "Le Guin, Ursula K." gives Ursula, K, Le, Guin."""
    family, _, given = _SUFFIX.sub("", name).partition(",")
    return f"{given} {family}".replace(".", " ").split()


def _as_translated(work: Work) -> dict[str, Any]:
    """A title tells the language, but not the publisher."""
    return _with_edition(work, "title", "cover", "language")


def _with_edition(work: Work, *fields: str) -> dict[str, Any]:
    values = dict(work.values)
    if work.edition_title and not _is_one_title(work.edition_title, work.title):
        values.pop("cover", None)  # It has another title on it.
    return values | {
        name: value for name, value in (work.edition.values if work.edition else {}).items() if name in fields
    }


def _may_be(question: Question, work: Work) -> bool:
    """Whether the title or an author bears the ISBN out. It takes little, since people write both in many ways."""
    titles, authors = [each for each in (work.title, work.edition_title) if each], work.values.get("authors")
    if not question.title or is_untitled(question.title) or not titles or _has_the_title(question, work):
        return True
    if not (question.authors and authors):
        return any(len(word) > 3 for word in set(text.words(question.title)) & set(text.words(" ".join(titles))))
    surnames = {word for name in question.authors for part in name_parts(name)[-1:] for word in text.words(part)}
    ours, *theirs = (re.split(r":| \(", title)[0] for title in (question.title, *titles))
    return bool(surnames & set(text.words(" ".join(authors)))) or any(_is_one_title(ours, each) for each in theirs)


def _has_the_author(question: Question, work: Work) -> bool:
    return any(_is_one_person(question.authors[0], name) for name in work.values.get("authors", ()))


def _has_the_title(question: Question, work: Work) -> bool:
    return any(_is_one_title(question.bare_title, title) for title in (work.title, work.edition_title))


def _is_one_title(one: str, other: str) -> bool:
    (ours, our_short), (theirs, their_short) = _forms(one), _forms(_SERIES.sub("", other))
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
