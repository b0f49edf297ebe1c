"""The one shape that every format is read into."""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property, partial
from hashlib import blake2b
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from library import text
from library.errors import InvalidInput
from library.fields import BY_NAME, FIELDS, isbns, parsing, rules
from library.fields.field import Kind
from library.importing.files import headers, values
from library.importing.files.values import DateOrder
from library.text import tags

T = TypeVar("T")
R = TypeVar("R")
LONGEST_SOURCE_ID = 255
NO_HEADER = -1
# Of one row's tags or ISBNs. More than a book can have, since some may be repeats or invalid.
MOST_ITEMS_READ = 2 * tags.MOST_TAGS_ON_A_BOOK
# Where a value goes that means something to its writer, such as "summer 2019", but does not fit its field.
_KEPT_AS_TEXT = {"read": "Date read", "pages": "Pages", "series_number": "Number in series"}
# The fields of the destinations that are not one themselves.
_PARTS = {
    "surnames": ("authors",),
    "first_names": ("authors",),
    "subjects_and_tags": ("subjects", "tags"),
    "status_and_tags": ("status", "tags"),
}
GROUP = "group:"  # before a group's name, in the destination of a column whose cells become its tags
_MAYBE_AN_ISBN = re.compile(r"(?<![\w-])\d[\d-]{8,15}[\dXx](?![\w-])")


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
        **fields: Sequence[str] | dict[str, str] | None,
    ) -> None:
        if not fields.keys() <= BY_NAME.keys():
            raise TypeError(f"Not fields of a book: {fields.keys() - BY_NAME.keys()}")
        self.title = title
        self.fields = fields
        self.source_id = source_id
        self.other_source_ids: Sequence[str] = ()  # only our own exports have them
        self.tags = tags
        self.groups: dict[str, str] = {}  # for some of the tags, the name of their column's group
        self.status = status  # One of the five. Empty says that the book has none now; None says nothing.
        self.is_exact = False  # Our own exports are: their status and their days read say nothing about each other.
        self.columns: dict[str, str] = {}  # what no field takes, by header
        self.picture: Path | bytes | None = None
        self.problems: list[str] = []


@dataclass
class Record:
    """A checked book. One with no title is skipped, and its problems say why."""

    row: int
    values: dict[str, Any] = field(default_factory=dict)  # the title, authors and ISBN, and what else is given
    source_id: str = ""
    other_source_ids: Sequence[str] = ()
    tags: list[str] = field(default_factory=list)  # without the status
    tag_paths: dict[str, list[str]] = field(default_factory=dict)  # for a nested tag: those above it, then itself
    groups: dict[str, str] = field(default_factory=dict)  # for some of the tags, the name of their column's group
    status: str | None = None
    problems: list[str] = field(default_factory=list)
    own_columns: dict[str, str] = field(default_factory=dict)  # other columns that are about the file's owner
    refused: set[str] = field(default_factory=set)  # the fields that lack a value of the row's, and so are not blank
    picture: Path | bytes | Callable[[], bytes] | None = None  # A function fetches it.
    cover: bytes = b""  # made from the picture, just before the book is saved

    @property
    def source_ids(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.source_id, *self.other_source_ids])))


@dataclass(frozen=True)
class Options:
    """What people can choose about a file. Anything empty or 0 is worked out from the file."""

    encoding: str = ""
    tag_separator: str = ""
    date_order: DateOrder | None = None
    columns: dict[str, str] = field(default_factory=dict)  # header -> destination, for those that were changed
    delimiter: str = ""
    header_row: int = 0  # from 1, or NO_HEADER
    rating_scale: int = 0
    sheets: tuple[str, ...] = ()
    shelves: str = ""  # "private" or "shared": what the file's tags become. Without it, `pairing` decides.


class Column(NamedTuple):
    header: str
    filled: int  # in how many rows
    destination: str
    examples: list[str]
    usual: str  # the destination without any choice, which may be one that cannot be chosen
    label: str  # of `usual`


@dataclass
class BookFile:
    """A file whose format and columns are known, and whose records are ready to be read."""

    format: str
    kind: str  # of source: see `Profile`
    fingerprints: "array[int]"  # a hash of each row, whatever the options
    read: Callable[[Iterator[bool]], Iterator[Record]]  # gives the rows for which it is given True
    left_out: list[str] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    options: Options = field(default_factory=Options)  # those in force
    sheets: dict[str, bool] = field(default_factory=dict)  # whether each is hidden, by name
    first_rows: list[list[str]] = field(default_factory=list)  # of a table, for choosing its header
    warnings: list[str] = field(default_factory=list)  # about the whole file
    chosen: Options = field(default_factory=Options)
    settings_from: str = ""  # the earlier file that `chosen` is remembered from

    @property
    def rows(self) -> int:
        return len(self.fingerprints)

    @cached_property
    def headers(self) -> list[str]:
        return [headers.column_key(column.header) for column in self.columns]

    @cached_property
    def headers_by_field(self) -> dict[str, dict[str, str]]:
        """The columns that each field has, as headers with their keys."""
        found: dict[str, dict[str, str]] = {}
        for column, key in zip(self.columns, self.headers, strict=True):
            for name in parts_of(column.destination):
                found.setdefault(name, {})[column.header] = key
        return found

    @property
    def headers_by_group(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for column in self.columns:
            if column.destination.startswith(GROUP):
                found.setdefault(column.destination.removeprefix(GROUP), []).append(column.header)
        return found

    @cached_property
    def layout(self) -> int:
        """A hash of all that decides what a row is read as, besides the row itself."""
        destinations = [(column.header, column.destination) for column in self.columns]
        return fingerprint(ascii((version("booktags"), self.format, self.options, destinations)).encode())

    @property
    def kept(self) -> list[str]:
        """The filled columns that go to `extra`."""
        return [column.header for column in self.columns if column.filled and column.destination == "extra"]


def parts_of(destination: str) -> tuple[str, ...]:
    """The fields that a destination fills."""
    return ("tags",) if destination.startswith(GROUP) else _PARTS.get(destination, (destination,))


def fingerprint(row: bytes) -> int:
    return int.from_bytes(blake2b(row, digest_size=8).digest(), signed=True)


def checked(row: int, raw: Raw, date_order: DateOrder | None = None) -> Record:
    """Puts a raw book through the rules. A bad value becomes a problem, and the rest of the book is kept."""
    record = Record(row, problems=raw.problems, picture=raw.picture)

    # In quotes, or the types would be worked out again for every row.
    def keep(check: "Callable[[T], R]", value: T, name: str = "") -> "R | None":
        try:
            return check(value)
        except InvalidInput as error:
            record.refused.add(name)
            if header := _KEPT_AS_TEXT.get(name):
                raw.columns[header] = "; ".join(filter(None, [raw.columns.get(header), str(value)]))
            record.problems.append(f"{error} It was {'kept among the other columns' if header else 'left out'}.")
            return None

    try:
        title = BY_NAME["title"].rule(raw.title)
    except InvalidInput as error:
        record.problems.append(f"{error} The row was skipped.")
        return record
    record.values = {"title": title, "authors": [], "isbn": ""}
    if raw.columns or raw.fields.get("extra"):
        _take_private_notes(raw)
    for name, typed in raw.fields.items():
        if typed and name in CHECKS and (value := keep(CHECKS[name], typed, name)) is not None:
            record.values[name] = value
    if spelled_days := raw.fields.get("read"):
        as_day = partial(values.day if raw.is_exact else _day_finished, order=date_order)
        days = (keep(as_day, spelled, "read") for spelled in islice(spelled_days, MOST_ITEMS_READ))
        record.values["read"] = keep(rules.days, [day.isoformat() for day in days if day]) or []
    for name in _DATES:
        if (typed := raw.fields.get(name)) is not None:
            day = keep(lambda spelled: values.day(str(spelled), date_order), typed)
            record.values[name] = day and keep(BY_NAME[name].rule, day)
    record.source_id = keep(_source_id, raw.source_id) or ""
    if raw.other_source_ids:
        record.other_source_ids = [keep(_source_id, name) or "" for name in raw.other_source_ids[:MOST_ITEMS_READ]]
    given = filter(str.strip, raw.tags)
    cleaned = [keep(_clean_tag, tag) for tag in islice(given, MOST_ITEMS_READ)]
    if any(given):
        record.problems.append(f"The row has more than {MOST_ITEMS_READ:,} tags. Those after that were left out.")
    unique: dict[str, str] = {}
    for spelling in filter(None, cleaned):
        unique.setdefault(tags.identity(spelling), spelling)
    among_tags = [status for status in tags.FURTHEST_FIRST if unique.pop(status, None)]
    record.tags, record.status = list(unique.values()), raw.status
    if raw.groups:
        group_of = {tags.identity(tag): group for tag, group in raw.groups.items()}
        record.groups = {unique[tag]: group for tag, group in group_of.items() if tag in unique}
    if among_tags and not raw.status:
        record.status = among_tags[0]
        record.tags += [f"{other} (second status)" for other in among_tags[1:]]
    if (days_read := record.values.get("read")) and not raw.is_exact:
        if record.status is None:
            record.status = "read"
        elif record.status == "did-not-finish":  # Apps give the day of giving up as the last day finished.
            raw.columns["Date stopped reading"] = days_read.pop()
    if raw.columns or raw.fields.get("extra"):
        _keep_columns(record, raw)
    return record


def _day_finished(typed: str, order: DateOrder | None) -> date | None:
    day = values.day(typed, order)
    if day and day > date.today() + timedelta(days=1):  # The reader may be east of the server.
        raise InvalidInput(f"The date read, “{text.shortened(typed.strip(), 30)}”, is in the future.")
    return day


def _take_private_notes(raw: Raw) -> None:
    """Moves private notes out of the other columns, where those that no mapping has seen would be."""
    for columns in (raw.columns, cast(dict[str, str], raw.fields.get("extra") or {})):
        for header in list(filter(headers.is_private, columns)):
            notes = (str(raw.fields.get("private_note") or ""), columns.pop(header))
            raw.fields["private_note"] = "\n\n".join(filter(None, notes))


def _keep_columns(record: Record, raw: Raw) -> None:
    """Sorts the filled columns into personal ones and the book's. Our own exports' `extra` is all the book's."""
    exported = cast(dict[str, str], raw.fields.get("extra") or {})
    shared: dict[str, str] = {}
    for header, cell in (raw.columns | exported).items():
        if not cell.strip():
            continue
        if header in exported or not headers.is_personal(header):
            shared[header] = cell
        elif cell not in ("0", "0.0"):  # Goodreads counts 0 readings and 0 copies, which would keep a later count out.
            record.own_columns[header] = cell
    try:
        record.values["extra"] = rules.columns(shared)
    except InvalidInput as error:
        record.refused.add("extra")
        record.problems.append(f"{error} The other columns were left out.")


def _first_valid_isbn(candidates: Sequence[str]) -> str:
    problem = None
    for candidate in islice(candidates, MOST_ITEMS_READ):
        try:
            if candidate.strip().lower() not in parsing.NOTHING and (digits := rules.isbn(candidate)):
                return digits
        except InvalidInput as error:
            # As in "9780441172719 (pbk.)", or a cell of several.
            if found := next(filter(isbns.is_valid, _MAYBE_AN_ISBN.findall(candidate[:1000])), None):
                return isbns.checked(found)
            problem = problem or error
    if problem:
        raise problem
    return ""


def _source_id(typed: str) -> str:
    if len(typed) > LONGEST_SOURCE_ID:
        raise InvalidInput(f"The source id has more than {LONGEST_SOURCE_ID} characters.")
    return text.one_line(typed)


# Worked out once, since `checked` runs for every row of a file.
_clean_tag = text.cached(tags.clean)
_DATES = [each.name for each in FIELDS if each.kind is Kind.DATE]
CHECKS: dict[str, Callable[[Any], Any]] = {
    each.name: _first_valid_isbn if each.kind is Kind.ISBN else each.from_text
    for each in FIELDS
    if each.name not in ("title", "read", "extra", *_DATES)
} | {"pages": lambda typed: BY_NAME["pages"].from_text(values.page_count(typed))}
CHECKS |= {each.name: text.cached(CHECKS[each.name]) for each in FIELDS if each.kind.is_number}
