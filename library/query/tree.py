"""A parsed query. `str()` of any node is text that parses back to it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from library.errors import InvalidInput
from library.fields import HIDDEN_FROM_VISITORS, PERSONAL, SEARCHED, SEARCHED_BY_WORDS, rules
from library.text.tags import PRIVATE

# What can stand before a colon.
TERM_NAMES = ("tag", *SEARCHED, "my", "group", "read", "review", "is", "change")
_PLAIN_FIELDS = tuple(term for term, field in SEARCHED_BY_WORDS.items() if field.in_plain_search)
_HIDDEN_FROM_VISITORS = {field.term for field in HIDDEN_FROM_VISITORS}
_LIKE_AN_ISBN = re.compile("[0-9][-0-9]{8,15}[0-9Xx]")
# A lone initial needs them, or it would join the next term.
_NEEDS_NO_QUOTES = re.compile(r'(?![^\W\d_]\.$)[^\s()"“”\\:=-][^\s()"“”\\:]*')


def quoted(value: str) -> str:
    """The value as it must be typed in a query, in quotes only if it needs them."""
    if _NEEDS_NO_QUOTES.fullmatch(value) and value not in ("AND", "OR", "NOT"):
        return value
    return _in_quotes(value)


def _in_quotes(value: str) -> str:
    return '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"'))


@dataclass(frozen=True)
class Tag:
    """`tag:poetry`: the books with that tag, or one nested under it. `my:gifts` is the tag of that whole name."""

    name: str

    def __str__(self) -> str:
        if self.name.startswith(PRIVATE) and self.name != PRIVATE:
            return PRIVATE + quoted(self.name.removeprefix(PRIVATE))
        return f"tag:{quoted(self.name)}"


@dataclass(frozen=True)
class InGroup:
    """`group:Place`: the books with some tag of that group."""

    name: str

    def __str__(self) -> str:
        return f"group:{quoted(self.name)}"


@dataclass(frozen=True)
class Words:
    """Words in one field. With no field: words of the title or authors, or a tag of that name.

    If the text ends in "*", its last word need only start so.
    """

    text: str
    field: str | None = None

    def __str__(self) -> str:
        return f"{self.field}:{quoted(self.text)}" if self.field else quoted(self.text)

    @property
    def fields(self) -> tuple[str, ...]:
        return (self.field,) if self.field else _PLAIN_FIELDS

    @property
    def may_be_a_title(self) -> bool:
        """Whether text that has no words, such as “?”, is looked for as a whole title."""
        return self.field in (None, "title", "author")

    @property
    def other_meanings(self) -> "list[Tag | Isbn]":
        """What text with no field stands for besides its words."""
        if self.field:
            return []
        if _LIKE_AN_ISBN.fullmatch(self.text):
            with suppress(InvalidInput):
                return [Tag(self.text), Isbn(rules.isbn(self.text))]
        return [Tag(self.text)]


@dataclass(frozen=True)
class Exactly:
    """A field's whole value, or one whole item of a list, in any case."""

    field: str
    value: str

    def __str__(self) -> str:
        return f"{self.field}:={_in_quotes(self.value)}"


@dataclass(frozen=True)
class Isbn:
    digits: str

    def __str__(self) -> str:
        return f"isbn:{self.digits}"


@dataclass(frozen=True)
class Range:
    """`year:1900..1950`: a number between two ends, both included. None leaves an end open."""

    field: str
    low: float | None
    high: float | None

    def __str__(self) -> str:
        low, high = ("" if end is None else f"{end:.12g}" for end in (self.low, self.high))
        return f"{self.field}:{low}" if low == high else f"{self.field}:{low}..{high}"


@dataclass(frozen=True)
class DateRange:
    """`added:2024..` or `read:2019-06..2020`. Each end is a year, a month, a day or empty."""

    first: str
    last: str
    field: str = "added"

    def __str__(self) -> str:
        return f"{self.field}:{self.first}" + ("" if self.first == self.last else f"..{self.last}")

    @property
    def bounds(self) -> tuple[int, int]:
        """The first and last day, as YYYYMMDD."""
        return int(self.first.replace("-", "").ljust(8, "0")), int(self.last.replace("-", "").ljust(8, "9"))


@dataclass(frozen=True)
class Untagged:
    def __str__(self) -> str:
        return "is:untagged"


@dataclass(frozen=True)
class Guessed:
    def __str__(self) -> str:
        return "is:guessed"


@dataclass(frozen=True)
class Unrated:
    def __str__(self) -> str:
        return "is:unrated"


@dataclass(frozen=True)
class Theirs:
    """`@ann:to-read`, `@ann:rating:5`: a term about another account's readings."""

    account: str
    term: "Term"

    def __str__(self) -> str:
        return f"@{self.account}:{self.term.name if isinstance(self.term, Tag) else self.term}"


@dataclass(frozen=True)
class ChangedBy:
    """`change:12`: the books that one change touched."""

    change: int

    def __str__(self) -> str:
        return f"change:{self.change}"


@dataclass(frozen=True)
class Not:
    part: "Query"

    def __str__(self) -> str:
        return f"-({self.part})" if isinstance(self.part, And | Or | Not) else f"-{self.part}"


@dataclass(frozen=True)
class And:
    parts: tuple["Query", ...]

    def __str__(self) -> str:
        return " ".join(f"({part})" if isinstance(part, Or) else str(part) for part in self.parts)


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]

    def __str__(self) -> str:
        return " OR ".join(map(str, self.parts))


Term = Tag | InGroup | Words | Exactly | Isbn | Range | DateRange | Untagged | Guessed | Unrated | Theirs | ChangedBy
Query = Term | Not | And | Or
EVERYTHING = And(())


def joined(kind: type[And] | type[Or], parts: Iterable[Query]) -> Query:
    """Flattens nested groups of the same kind and drops repeats."""
    flat = (inner for part in parts for inner in (part.parts if isinstance(part, kind) else [part]))
    unique = tuple(dict.fromkeys(flat))
    return unique[0] if len(unique) == 1 else kind(unique)


def terms(query: Query) -> Iterator[Term]:
    """Yields the query's leaves, whether negated or not."""
    if isinstance(query, And | Or):
        for part in query.parts:
            yield from terms(part)
    elif isinstance(query, Not):
        yield from terms(query.part)
    else:
        yield query


def is_personal(term: Term) -> bool:
    """Whether the term asks about a rating, a review or the days read, or about another account."""
    if isinstance(term, Words | Range | DateRange):
        return term.field in PERSONAL
    return isinstance(term, Unrated | Theirs)


def needs_sign_in(query: Query) -> bool:
    """Whether the query asks about what visitors may not see: an account, or a field such as notes."""
    return any(
        isinstance(term, Theirs)
        or (isinstance(term, Words | Exactly | Range | DateRange) and term.field in _HIDDEN_FROM_VISITORS)
        for term in terms(query)
    )


def accounts_in(query: Query) -> list[str]:
    """The names of the accounts that the query asks about, as they were typed."""
    return [term.account for term in terms(query) if isinstance(term, Theirs)]


def rewritten(query: Query, rewrite: Callable[[Term], Query]) -> Query:
    """The query with each term replaced by what `rewrite` gives for it."""
    if isinstance(query, And | Or):
        return joined(type(query), (rewritten(part, rewrite) for part in query.parts))
    return Not(rewritten(query.part, rewrite)) if isinstance(query, Not) else rewrite(query)
