"""Whether two books are likely to be one, or editions of one work, or neither."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from library import text
from library.analysis.duplicate_books.names import Person, Title
from library.analysis.titles import are_one_title
from library.book_fields.untitled import is_untitled

FIELDS = ("id", "title", "authors", "isbn", "year", "publisher", "language", "pages", "series", "series_number")
# Two ids from one of these are two editions. Other sources number whatever was entered, duplicates too.
NUMBERING_EDITIONS = ("gutenberg", "goodreads")
MOST_AUTHORS = 5
LEAST_LIKENESS = 0.9  # of a title with a slip in it
MOST_PAGES_APART = 0.1  # as a share


class Verdict(NamedTuple):
    is_likely: bool
    reason: str


SAME_ISBN = Verdict(True, "Same ISBN")


@dataclass(frozen=True, slots=True)
class Suspect:
    """A book that shares its main title or its ISBN with another."""

    id: int
    written_title: str
    title: Title
    people: list[Person]
    isbn: str
    year: int | None
    publisher: str
    language: str
    pages: int | None
    series: str
    series_number: float | None

    @classmethod
    def of(cls, book: int, title: str, authors: list[str], *others: Any) -> "Suspect":
        """Takes the values of FIELDS."""
        return cls(book, title, Title.of(title), list(filter(None, map(Person.of, authors[:MOST_AUTHORS]))), *others)


def by_isbn(one: Suspect, other: Suspect, *, holders: int) -> Verdict | None:
    """Judges two of the books that have one ISBN, which may be a whole box set's."""
    titles = one.written_title, other.written_title
    if any(map(is_untitled, titles)):
        return None if all(map(is_untitled, titles)) else SAME_ISBN
    if one.title.work and other.title.work:
        if _are_volumes(one, other):
            return None
        if not _differ(one.title.remarks, other.title.remarks) and (are_one_title(*titles) or _has_a_slip(*titles)):
            return SAME_ISBN
    return Verdict(False, "Same ISBN, but another title") if holders == 2 else None


def by_title(one: Suspect, other: Suspect, *, subtitles: int) -> Verdict | None:
    """Judges two books with one main title, which their author has used with that many subtitles."""
    if _are_volumes(one, other) or _differ(one.title.subtitle, other.title.subtitle):
        return None
    has_same_title = one.title.subtitle == other.title.subtitle
    if not has_same_title and subtitles > 1:  # Then the main title is that of a series.
        return None
    if not (one.people and other.people):
        return Verdict(False, "Same title, but no author to go by") if has_same_title else None
    # Not just any author: two books can share a translator.
    if not (any(map(one.people[0].may_be, other.people)) or any(map(other.people[0].may_be, one.people))):
        return None
    if difference := _difference_in_edition(one, other):
        return Verdict(False, f"Same title and author, but another {difference}")
    return Verdict(True, "Same title and author" if has_same_title else "Same author and title, but for a subtitle")


def _are_volumes(one: Suspect, other: Suspect) -> bool:
    if one.title.numbers != other.title.numbers or _differ(one.title.place, other.title.place):
        return True
    has_one_series = not _differ(one.series.casefold(), other.series.casefold())
    return has_one_series and _differ(one.series_number, other.series_number)


def _has_a_slip(one: str, other: str) -> bool:
    """Whether the titles are nearly the same. A short word is no slip: it may name a volume, as in "A to K"."""
    if any(len(word) <= 3 for word in set(text.words(one)) ^ set(text.words(other))):
        return False
    return SequenceMatcher(None, text.plain(one[:200]), text.plain(other[:200])).ratio() >= LEAST_LIKENESS


def _difference_in_edition(one: Suspect, other: Suspect) -> str:
    publishers = [set(text.words(book.publisher)) for book in (one, other)]
    pages = sorted([one.pages or 0, other.pages or 0])
    differences = {
        "language": _differ(*(text.plain(book.language)[:2] for book in (one, other))),  # "en" is "English".
        "ISBN": _differ(one.isbn, other.isbn),
        "publisher": not (publishers[0] <= publishers[1] or publishers[1] <= publishers[0]),
        "year": _differ(one.year, other.year),
        "number of pages": 0 < pages[0] < pages[1] * (1 - MOST_PAGES_APART),
        "edition": one.title.edition != other.title.edition or _differ(one.title.remarks, other.title.remarks),
    }
    return next((name for name, differs in differences.items() if differs), "")


def _differ(one: object, other: object) -> bool:
    """Whether both are known, and are not the same."""
    return one != other and all(each or each == 0 for each in (one, other))
