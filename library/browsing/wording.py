"""A search in plain words, for its chips and for headings: `@ann:to-read` is "ann’s status To read"."""

import calendar
from typing import NamedTuple

from library import fields, text
from library.journal.history import changes
from library.journal.reads import acting_now
from library.models import Change
from library.query import tree
from library.query.parser import QueryError
from library.query.refining import clauses
from library.query.tree import And, DateRange, Not, Or, Query, Range, Tag, Term, Theirs, Words
from library.search.matching import understand
from library.text.tags import PRIVATE, STATUS_LABELS, identity, is_private
from library.web.filters import local_date

# Each with its opposite, since "not no tags" is not plain.
_STATES: dict[Query, tuple[str, str]] = {
    tree.Untagged(): ("No tags", "Has tags"),
    tree.Unrated(): ("Not rated", "Rated"),
    tree.Guessed(): ("Has guessed tags", "No guessed tags"),
}


class Label(NamedTuple):
    kind: str  # such as "status" or "author"; empty for a tag
    name: str
    is_excluded: bool = False

    def __str__(self) -> str:
        return " ".join(filter(None, ("not" * self.is_excluded, self.kind, self.name)))


def in_words(typed: str) -> str:
    """A search as one line of plain words. One that is only words already, or is malformed, stays as typed."""
    try:
        query = understand(typed)
    except QueryError:
        return typed
    is_plain = all(isinstance(part, Words) and not part.field for part in clauses(query))
    return typed if is_plain else _phrase(query, is_inside=False)


def label_of(query: Query) -> Label:
    """Words a part of a search. A private tag keeps its prefix, which a page shows as a padlock."""
    is_excluded, part = (True, query.part) if isinstance(query, Not) else (False, query)
    if isinstance(part, And | Or | Not):
        return Label("", _phrase(part, is_inside=is_excluded), is_excluded)
    whose, term = (part.account, part.term) if isinstance(part, Theirs) else ("", part)
    if term in _STATES:
        return Label("", _STATES[term][is_excluded] + (whose and f" by {whose}"))
    kind, name = _worded(term)
    return Label(f"{whose}’s {kind}" if whose else kind, name, is_excluded)


def _phrase(query: Query, *, is_inside: bool) -> str:
    if isinstance(query, Tag) and is_private(query.name):
        return f"private tag {query.name[len(PRIVATE) :]}"
    if isinstance(query, Not) and isinstance(query.part, Tag):
        return f"not {_phrase(query.part, is_inside=True)}"
    if not isinstance(query, And | Or):
        return str(label_of(query))
    joined = (" and " if isinstance(query, And) else " or ").join(_phrase(part, is_inside=True) for part in query.parts)
    return f"({joined})" if is_inside else joined


def _worded(term: Term) -> tuple[str, str]:
    match term:
        case Tag() if status := STATUS_LABELS.get(identity(term.name)):
            return "status", status
        case Tag():
            return "", term.name
        case tree.InGroup():
            return "group", term.name
        case Words():
            words = f"{term.text[:-1]}…" if term.text[1:].endswith("*") else term.text
            return f"{term.field} has" if term.field else "", f"“{words}”"
        case tree.Exactly():
            return term.field, term.value
        case tree.Isbn():
            return "ISBN", term.digits
        case Range():
            field = fields.SEARCHED[term.field]
            low, high = ("" if end is None else field.show(_number(end)) for end in (term.low, term.high))
            ends = ("later", "earlier") if term.field == "year" else ("more", "less")
            return term.field, _between(low, high, *ends)
        case DateRange():
            return f"date {term.field}", _between(_day(term.first), _day(term.last), "later", "earlier")
        case tree.ChangedBy():
            return _change(term.change)
    raise AssertionError(f"{term} has no words")


def _between(low: str, high: str, above: str, below: str) -> str:
    if low and high:
        return low if low == high else f"{low} to {high}"
    return f"{low} or {above}" if low else f"{high} or {below}"


def _number(value: float) -> float:
    return int(value) if value == int(value) else value


def _day(typed: str) -> str:
    """2024-03-09 as 9 March 2024. The day, or the month too, may be missing."""
    year, month, day = (*typed.split("-"), "", "")[:3]
    return f"{day.lstrip('0')} {month and calendar.month_name[int(month)]} {year}".strip()


def _change(number: int) -> tuple[str, str]:
    """An import goes by its file, and any other change by its day. History is closed to visitors."""
    if not (change := changes().filter(pk=number).first() if acting_now() else None):
        return "from", "a change in the history"
    if change.kind == Change.Kind.IMPORT:
        return "from the import", text.shortened(change.summary.removeprefix("Imported "), 60)
    return "from a change on", local_date(change.at, "j F Y, H:i")
