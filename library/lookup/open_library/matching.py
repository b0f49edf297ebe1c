"""Decides which work in Open Library's reply is a given book. No match is better than a wrong one."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from library import text
from library.lookup.open_library.works import Work
from library.text.matching import Person, Strictness, same_person, same_title, without_series
from library.text.untitled import is_untitled


class Question(NamedTuple):
    """What a look-up knows of a book: all that it searches and matches by."""

    isbn: str
    title: str
    authors: Sequence[str]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.isbn, self.title, list(self.authors))).encode()).hexdigest()[:16]

    @property
    def bare_title(self) -> str:
        return without_series(self.title)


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


def needing_another_search(questions: list[Question], works: list[Work], *, is_by_isbn: bool) -> list[Question]:
    """The books to search for again, because the reply gave another book's edition of their work.

    A reply has one edition of each work. Ask for Dune and its French translation together, and one is missing.
    """
    if is_by_isbn:
        taken = [(work, work.edition.isbns) for work in works if work.edition]
        return [each for each in questions if any(each.isbn in work.isbns - isbns for work, isbns in taken)]
    missed = [each for each in questions if by_name(each, works) is None]
    used = [work for work in works if any(_is_one_title(each.bare_title, work.edition_title) for each in questions)]
    return [each for each in missed if any(_has_the_author(each, work) for work in used)]


def _as_translated(work: Work) -> dict[str, Any]:
    """The work's values with its edition's title, cover and language. A title does not tell the publisher."""
    return _with_edition(work, "title", "cover", "language")


def _with_edition(work: Work, *fields: str) -> dict[str, Any]:
    values = dict(work.values)
    if work.edition_title and not _is_one_title(work.edition_title, work.title):
        values.pop("cover", None)  # It has another title on it.
    return values | {
        name: value for name, value in (work.edition.values if work.edition else {}).items() if name in fields
    }


def _may_be(question: Question, work: Work) -> bool:
    """Whether the title or an author confirms a match by ISBN. It is lenient, as people write both in many ways."""
    titles, authors = [each for each in (work.title, work.edition_title) if each], work.values.get("authors")
    if not question.title or is_untitled(question.title) or not titles or _has_the_title(question, work):
        return True
    if not (question.authors and authors):
        return any(len(word) > 3 for word in set(text.words(question.title)) & set(text.words(" ".join(titles))))
    surnames = {word for person in map(Person.of, question.authors) if person for word in text.words(person.surname)}
    ours, *theirs = (re.split(r":| \(", title)[0] for title in (question.title, *titles))
    their_names = {word for person in map(Person.of, authors) if person for word in person.words}
    return bool(surnames & their_names) or any(_is_one_title(ours, each) for each in theirs)


def _has_the_author(question: Question, work: Work) -> bool:
    return any(same_person(question.authors[0], name, Strictness.LIKELY) for name in work.values.get("authors", ()))


def _has_the_title(question: Question, work: Work) -> bool:
    return any(_is_one_title(question.bare_title, title) for title in (work.title, work.edition_title))


def _is_one_title(one: str, other: str) -> bool:
    return same_title(one, other, Strictness.LIKELY)
