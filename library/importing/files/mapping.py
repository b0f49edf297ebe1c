"""Maps each column of a file to a field: as the person chose, or else as its format says or its content suggests."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from library import fields, text
from library.errors import InvalidInput
from library.fields.field import Kind
from library.importing.files import cells, column_guessing, filling, headers, values
from library.importing.files.column_guessing import ColumnStats
from library.importing.files.filling import SourceColumn
from library.importing.files.headers import column_key, is_private
from library.importing.files.records import GROUP, BookFile, Column, Options, Raw, Record, checked, parts_of
from library.text import tags

T = TypeVar("T")
# What a column can be sent to, besides a group.
DESTINATIONS = {each.name: each.label for each in fields.FIELDS if each.name != "extra"} | {
    "added": "Date added",
    "read": "Date read",
    "tags": "Tags",
    "subjects_and_tags": "Subjects and tags",
    "status": "Reading status",
    "extra": "Other columns",
    "": "Nowhere",
}
# With those that only a format, or a column's looks, can give it.
LABELS = DESTINATIONS | {
    "source_id": "Source id",
    "cover": "Cover",
    "surnames": "Authors' surnames",
    "first_names": "Authors' first names",
    "status_and_tags": "Reading status and tags",
}
_SINGLE = {each.name for each in fields.FIELDS if each.kind not in (Kind.LIST, Kind.TEXT, Kind.MAPPING)}
SHELVES = {"private": "Private to you", "shared": "Shared with everyone"}


@dataclass(frozen=True, kw_only=True)
class Profile:
    """What a format settles about its columns. Headers are compared without case, spaces and punctuation."""

    name: str
    kind: str  # Files of one kind can be one source. It is stored, so never change one.
    columns: dict[str, str] = field(default_factory=dict)  # header -> one of LABELS; for one field, best first
    also_kept: Collection[str] = ()  # those of them that say more than their field holds, and so stay in `extra` too
    separators: dict[str, str] = field(default_factory=dict)  # header -> what stands between its items
    rating_scale: int = 0  # where it is always the same
    is_open: bool = False  # whether people add columns of their own, which may then fill the fields that have none
    judge: Callable[[ColumnStats], str] | None = None  # where each column that `columns` lacks goes, if not to `extra`

    @property
    def is_our_own(self) -> bool:
        """Whether Booktags writes this format, whose values must come back exactly as they went out."""
        return self.kind == "booktags"


class Mapping:
    """Maps the columns of one table, or the keys of one file, to fields. Count all cells before using it."""

    def __init__(self, profile: Profile, options: Options, *, has_reader: bool) -> None:
        self.profile = profile
        self.column_stats: dict[str, ColumnStats] = {}
        self._options = options
        self._has_reader = has_reader
        self._is_our_own = profile.is_our_own
        self._fixed: dict[str, str] = {}
        self._choices: dict[str, str] = {}

    def add_column(self, header: str) -> ColumnStats:
        for given, found in ((self.profile.columns, self._fixed), (self._options.columns, self._choices)):
            if (destination := _for_header(given, header)) is not None:
                found[header] = destination
        possible_fields = {*parts_of(self._choices.get(header, ""))}
        if header in self._choices or not self._is_read_by_the_format(header) or self._fixed[header] == "read":
            possible_fields |= {self._fixed[header]} if header in self._fixed else {*headers.meanings(header)}
        self.column_stats[header] = ColumnStats(header, possible_fields)
        return self.column_stats[header]

    @cached_property
    def usual(self) -> dict[str, str]:
        """Each column's destination if nobody chooses another."""
        if not self._has_reader:
            return column_guessing.usual_destinations(self.column_stats.values(), self._fixed)
        judge = self.profile.judge or (lambda stats: "extra")
        usual = {
            header: "private_note" if is_private(header) else judge(each) for header, each in self.column_stats.items()
        }
        usual |= self._fixed
        if self.profile.is_open:
            judged = column_guessing.usual_destinations(self.column_stats.values(), self._fixed)
            usual |= {header: to for header, to in judged.items() if to not in self._fixed.values()}
        return usual

    @cached_property
    def destinations(self) -> dict[str, str]:
        # Private notes can be sent to a field, but never pass for the book's other columns.
        return self.usual | {
            header: "private_note" if to == "extra" and is_private(header) else to
            for header, to in self._choices.items()
        }

    @cached_property
    def moved(self) -> set[str]:
        """The columns that were sent elsewhere, which the format's own reader must not see."""
        return {header for header, destination in self.destinations.items() if destination != self.usual[header]}

    def columns(self) -> list[Column]:
        return [
            Column(
                header, stats.filled, to, [] if "private_note" in (to, usual) else stats.examples(), usual, label(usual)
            )
            for header, stats in self.column_stats.items()
            for to, usual in [(self.destinations[header], self.usual[header])]
        ]

    def going_to(self, *destinations: str) -> list[str]:
        return [header for header in self.column_stats if self.destinations[header] in destinations]

    @cached_property
    def options(self) -> Options:
        """The options in force. One that differs between columns stays empty."""
        dates = [day for header in self.going_to("added", "read") for day in self.column_stats[header].dates.values()]
        separators = (feed.separator for to, feeds in self._feeds.items() if _gives_tags(to) for feed in feeds)
        return replace(
            self._options,
            date_order=self._options.date_order or values.date_order(dates),
            tag_separator=self._options.tag_separator or _agreed(filter(None, separators), ""),
            rating_scale=self._options.rating_scale or _agreed(map(self._scale, self.going_to("rating")), 0),
            columns={header: self.destinations[header] for header in self.column_stats if header in self.moved},
        )

    def other_cells(self, book: dict[str, Any]) -> dict[str, str]:
        """Picks the filled cells that go to `extra`."""
        return {header: cells.spelled(value) for header, value in book.items() if header in self._kept}

    def needs(self, header: str) -> bool:
        """Whether `other_cells` or `fill` may look at the column."""
        return bool(self.moved) or header in self._kept or not self._is_read_by_the_format(header)

    def fill(self, raw: Raw, book: dict[str, Any]) -> Raw:
        """Adds a book's filled cells, by header, to what the format's own reader made of them."""
        raw.is_exact = self._is_our_own
        if self._options.rating_scale and (rating := raw.fields.get("rating")):
            raw.fields["rating"] = values.out_of_five(str(rating), self._options.rating_scale)
        if not self._feeds:
            return raw
        filled = {
            destination: found
            for destination, feeds in self._feeds.items()
            if (found := [(feed, book[feed.header]) for feed in feeds if feed.header in book])
        }
        if self._has_reader and self.moved:
            # A chosen column takes a single value from the format's own, which is then not lost.
            outdone = self.going_to(*_SINGLE.intersection(filled) - {"isbn", "added"})
            raw.columns |= {each: cells.spelled(book[each]) for each in outdone if each in book.keys() - self.moved}
        filling.fill(raw, filled)
        return raw

    def record(self, number: int, raw: Raw) -> Record:
        return checked(number, raw, self.options.date_order)

    @cached_property
    def _kept(self) -> set[str]:
        also_kept = set(map(column_key, self.profile.also_kept))
        return {
            header
            for header, destination in self.destinations.items()
            if (destination == "extra" and (header in self.moved or not self._is_read_by_the_format(header)))
            or (column_key(header) in also_kept and header not in self.moved)
        }

    @cached_property
    def _feeds(self) -> dict[str, list[SourceColumn]]:
        """The columns that `fill` reads for each destination, best first."""
        listed = [column_key(header) for header in self.profile.columns]

        def precedence(header: str) -> tuple[bool, int]:
            place = listed.index(column_key(header)) if header in self._fixed else len(listed) + headers.rank(header)
            return header not in self._choices, place

        feeds: dict[str, list[SourceColumn]] = {}
        for header in sorted(self.column_stats, key=precedence):
            destination = self.destinations[header]
            is_fed = header in self.moved or not self._is_read_by_the_format(header)
            if is_fed and destination not in ("", "extra", "source_id"):
                feeds.setdefault(destination, []).append(
                    SourceColumn(header, self._separator(header), self._scale(header))
                )
        return feeds

    def _is_read_by_the_format(self, header: str) -> bool:
        """Whether the format's own reader takes the column. The date added is always left to the mapping."""
        return self._has_reader and header in self._fixed and self._fixed[header] != "added"

    def _separator(self, header: str) -> str:
        fixed = _for_header(self.profile.separators, header) or ""
        if _gives_tags(self.destinations[header]):
            return self._options.tag_separator or fixed or self.column_stats[header].separator()
        return fixed or (self.column_stats[header].separator() if _gives_tags(self.usual[header]) else "")

    def _scale(self, header: str) -> int:
        of_the_format = self.profile.rating_scale or (5 if self._has_reader else 0)
        fixed = of_the_format if self._fixed.get(header) == "rating" else 0
        return self._options.rating_scale or fixed or values.rating_scale(header, self.column_stats[header].scales)


def book_file(
    mappings: Sequence[Mapping], fingerprints: "array[int]", read: Callable[[Iterator[bool]], Iterator[Record]]
) -> BookFile:
    """Describes a file. In one of several tables, the columns with the same header are shown as one."""
    columns: dict[str, Column] = {}
    for column in (column for mapping in mappings for column in mapping.columns()):
        earlier = columns.get(column.header, column._replace(filled=0))
        columns[column.header] = (earlier if earlier.filled else column)._replace(filled=earlier.filled + column.filled)
    in_force = [mapping.options for mapping in mappings]
    options = replace(
        in_force[0],
        date_order=_agreed((each.date_order for each in in_force), None),
        tag_separator=_agreed((each.tag_separator for each in in_force if each.tag_separator), ""),
        rating_scale=_agreed((each.rating_scale for each in in_force if each.rating_scale), 0),
        header_row=_agreed((each.header_row for each in in_force), 0),
        columns={header: to for each in in_force for header, to in each.columns.items()},
    )
    return BookFile(
        ", ".join(dict.fromkeys(mapping.profile.name for mapping in mappings)),
        mappings[0].profile.kind,
        fingerprints,
        read,
        left_out=[name for name, each in columns.items() if not each.destination and each.usual],
        columns=list(columns.values()),
        options=options,
    )


def without(columns: Iterable[Column], unwanted: Collection[str]) -> dict[str, str]:
    """The choices that keep a file's columns out of some destinations. One that has two keeps the other."""
    choices = {}
    for column in columns:
        parts = parts_of(column.destination)
        if column.destination in unwanted:
            choices[column.header] = ""
        elif len(left := [part for part in parts if part not in unwanted]) < len(parts):
            choices[column.header] = left[0] if left else ""
    return choices


def label(destination: str) -> str:
    return f"{destination.removeprefix(GROUP)} (group)" if destination.startswith(GROUP) else LABELS[destination]


def group_for(header: str) -> str:
    """The destination of the group that is named as a column. Calibre's #location gives Location."""
    name = tags.visible(tags.visible(header.lstrip("#"))[: tags.LONGEST_GROUP])
    return GROUP + (name.capitalize() if name.islower() and name.isascii() else name) if name else "tags"


def _gives_tags(destination: str) -> bool:
    return destination in ("tags", "status", "subjects_and_tags") or destination.startswith(GROUP)


def check_options(options: Options) -> None:
    for destination in options.columns.values():
        if destination.startswith(GROUP):
            tags.clean_group(destination.removeprefix(GROUP))
        elif destination not in DESTINATIONS:
            known = ", ".join(filter(None, DESTINATIONS))
            raise InvalidInput(f"A column cannot go to “{text.shortened(destination)}”: choose one of {known}.")
    if options.rating_scale not in (0, *values.SCALES):
        raise InvalidInput("Ratings can be out of 1, 5, 10, 20 or 100.")


def _for_header(by_header: dict[str, str], header: str) -> str | None:
    key = column_key(header)
    return by_header.get(header, next((value for name, value in by_header.items() if column_key(name) == key), None))


def _agreed(found: Iterable[T], otherwise: T) -> T:
    distinct = set(found)
    return distinct.pop() if len(distinct) == 1 else otherwise
