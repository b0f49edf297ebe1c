"""The one shape that every format is read into."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from library import book_fields, tags, text
from library.book_fields import rules, spellings
from library.book_fields.field import Kind
from library.errors import InvalidInput
from library.formats import cells, values
from library.formats.values import DateOrder

T = TypeVar("T")
R = TypeVar("R")
LONGEST_SOURCE_ID = 255
# Of one row's tags or ISBNs. More than a book can have, since some may be repeats or invalid.
MOST_ITEMS_READ = 2 * tags.MOST_TAGS_ON_A_BOOK
# A book has one of these at a time. A custom status is known from the import that brought it.
READING_STATUSES = {
    *("to-read", "currently-reading", "read", "did-not-finish", "paused"),
    *("to read", "currently reading", "read but unowned"),
}


class Raw:
    """A book as its file spells it. Each field is given by its name: as text, or as several for a list or an ISBN.

    A date that is None or not given takes its default, so the book is added today. An empty one is unknown.
    """

    def __init__(
        self,
        title: str = "",
        *,
        source_id: str = "",
        tags: Sequence[str] = (),
        status: str | None = None,
        **fields: Sequence[str] | None,
    ) -> None:
        if not fields.keys() <= book_fields.BY_NAME.keys():
            raise TypeError(f"Not fields of a book: {fields.keys() - book_fields.BY_NAME.keys()}")
        self.title = title
        self.fields = fields
        self.source_id = source_id
        self.tags = tags
        self.status = status  # Empty says that the book has no status now; None says nothing.
        self.problems: list[str] = []


@dataclass
class Record:
    """A checked book. One with no title is skipped, and its problems say why."""

    row: int
    values: dict[str, Any] = field(default_factory=dict)
    source_id: str = ""
    tags: list[str] = field(default_factory=list)
    status: str | None = None
    status_is_guessed: bool = False
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Options:
    """What people can override about a file."""

    encoding: str = ""
    tag_separator: str = ""
    date_order: DateOrder | None = None
    columns: dict[str, str] = field(default_factory=dict)  # field -> header, or "" for none


@dataclass
class BookFile:
    """A file that has been recognised and looked over from end to end."""

    format: str
    rows: int
    records: Callable[[], Iterator[Record]]
    left_out: list[str] = field(default_factory=list)
    # For tables: the header, and the options in force.
    header: list[str] = field(default_factory=list)
    options: Options = field(default_factory=Options)


def checked(row: int, raw: Raw, date_order: DateOrder | None = None) -> Record:
    """Puts a raw book through the rules. A bad value becomes a problem, and the rest of the book is kept."""
    record = Record(row, problems=raw.problems)

    def keep(check: Callable[[T], R], value: T) -> R | None:
        try:
            return check(value)
        except InvalidInput as error:
            record.problems.append(f"{error} It was left out.")
            return None

    try:
        title = book_fields.BY_NAME["title"].rule(raw.title)
    except InvalidInput as error:
        record.problems.append(f"{error} The row was skipped.")
        return record
    record.values = {"title": title}
    for name, check, empty in _CHECKS:
        typed = raw.fields.get(name)
        value = keep(check, typed) if typed else None
        record.values[name] = empty() if value is None else value
    for name in _DATES:
        if (typed := raw.fields.get(name)) is not None:
            day = keep(lambda spelled: values.day(str(spelled), date_order), typed)
            record.values[name] = day and keep(book_fields.BY_NAME[name].rule, day)
    record.source_id = keep(_source_id, raw.source_id) or ""
    record.status = raw.status and keep(tags.clean, raw.status)
    given = filter(str.strip, raw.tags)
    cleaned = [keep(tags.clean, tag) for tag in islice(given, MOST_ITEMS_READ)]
    if any(given):
        record.problems.append(f"The row has more than {MOST_ITEMS_READ:,} tags. Those after that were left out.")
    unique: dict[str, str] = {}
    for spelling in filter(None, [*cleaned, record.status]):
        unique.setdefault(tags.identity(spelling), spelling)
    record.tags = list(unique.values())
    if record.status is None and len(statuses := unique.keys() & READING_STATUSES) == 1:
        record.status, record.status_is_guessed = unique[statuses.pop()], True
    return record


def from_cells(by_field: dict[str, str]) -> dict[str, Any]:
    """Picks the filled cells of a table's row that are book fields, in the shape that `Raw` takes."""
    fields: dict[str, Any] = {name: cell for name in book_fields.NAMES if (cell := by_field.get(name))}
    for name in _LISTS:
        if name in fields:
            fields[name] = cells.split(fields[name], ";")
    if "isbn" in fields:
        fields["isbn"] = [fields["isbn"]]
    return fields


def _first_valid_isbn(candidates: Sequence[str]) -> str:
    problem = None
    for candidate in islice(candidates, MOST_ITEMS_READ):
        try:
            if candidate.strip().lower() not in spellings.NOTHING and (digits := rules.isbn(candidate)):
                return digits
        except InvalidInput as error:
            problem = problem or error
    if problem:
        raise problem
    return ""


def _source_id(typed: str) -> str:
    if len(typed) > LONGEST_SOURCE_ID:
        raise InvalidInput(f"The source id has more than {LONGEST_SOURCE_ID} characters.")
    return text.one_line(typed)


# Worked out once, since `checked` runs for every row of a file.
_LISTS = [each.name for each in book_fields.FIELDS if each.kind is Kind.LIST]
_DATES = [each.name for each in book_fields.FIELDS if each.kind is Kind.DATE]
_CHECKS: list[tuple[str, Callable[[Any], Any], Callable[[], Any]]] = [
    (each.name, _first_valid_isbn if each.kind is Kind.ISBN else each.from_text, each.empty)
    for each in book_fields.FIELDS
    if each.name not in ("title", *_DATES)
]
