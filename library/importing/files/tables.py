"""What all tabular formats share: finding the header, scanning the rows once, and reading them by the mapping."""

import csv
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, islice
from typing import NamedTuple

from library import fields, text
from library.errors import InvalidInput
from library.fields.field import Kind
from library.importing.files import cells as cell_text
from library.importing.files import headers as header_words
from library.importing.files import mapping
from library.importing.files.headers import column_key, shown
from library.importing.files.mapping import Mapping, Profile
from library.importing.files.records import GROUP, NO_HEADER, BookFile, Options, Raw, Record, fingerprint

ROWS_BEFORE_THE_HEADER = 50
_FOOTER = re.compile(r"(grand |sub)?totals?( books)?[:= ]*([\d,.]+( books?)?)?|[-=_`*]{3,}", re.IGNORECASE)
# Destinations where a link is worth keeping, and those where '48 is a name rather than a number.
_WITH_LINKS = {"extra", "source_id", *(each.name for each in fields.FIELDS if each.kind is Kind.TEXT)}
_WITH_APOSTROPHES = {"title", "series", "tags", "subjects", "subjects_and_tags"}
Rows = Callable[[], Iterator[list[str]]]


class UnreadableRow(list[str]):
    """Stands for a sheet's row with a date or time too large to read, which hides its other cells too."""


class Row:
    """A row as a format's own reader sees it: without the columns that were sent elsewhere."""

    def __init__(self, headers: dict[str, str], filled: dict[str, str], others: dict[str, str]) -> None:
        self._headers = headers  # by key
        self._filled = filled
        self.others = others  # the filled cells that go to `extra`, which a format may change
        self.problems: list[str] = []

    def __getitem__(self, column: str) -> str:
        """Gives the row's cell in a column, or nothing if the file has no such column."""
        return self._filled.get(self._headers.get(column_key(column), ""), "")

    def numbered_id(self, source: str, column: str) -> str:
        if (typed := self[column]).isdigit():
            return f"{source}:{typed.lstrip('0') or 0}"
        number = re.sub(r"[.,]00?$|[,.' \xa0\u202f](?=\d{3})", "", typed)
        if re.fullmatch(r"[\d.,]+E\+?\d+", number, re.IGNORECASE):
            self.problems.append(f"A spreadsheet has damaged the id “{text.shortened(typed)}”. It was left out.")
            return ""
        return f"{source}:{number.lstrip('0') or 0}" if number else ""


@dataclass(frozen=True, kw_only=True)
class TableFormat(Profile):
    recognised_by: list[set[str]]  # any one of these sets of columns
    source: str = ""  # what goes before the ids in its "source_id" column
    # Reads the profile's columns, but for the date added, where they need code. Without it the mapping reads them,
    # and judges the rest as it does a spreadsheet's.
    read: Callable[[Row], Raw] | None = None
    # By header, what turns a cell into the usual spelling, wherever its column is sent.
    rewrites: dict[str, Callable[[str], str]] = field(default_factory=dict)
    rewrite_others: Callable[[str], str] | None = None
    # By header, a pattern for the cells of rows that are not books. Sending that column elsewhere lets them in.
    skipped: dict[str, str] = field(default_factory=dict)
    raw_tabs: bool = False  # Its TSV is UTF-8 with stray bytes, and has no quoting.

    def recognises(self, header: Sequence[str]) -> bool:
        keys = set(map(column_key, header))
        return any(keys.issuperset(map(column_key, columns)) for columns in self.recognised_by)

    def why_skipped(self, row: Row) -> str:
        for header, pattern in self.skipped.items():
            if re.fullmatch(pattern, column_key(row[header])):
                return f"“{header}” is “{text.shortened(shown(row[header]))}”. The row was skipped."
        return ""


SPREADSHEET = TableFormat(name="Spreadsheet", kind="spreadsheet", recognised_by=[])


class Likelihood(NamedTuple):
    """How much a row looks like a header. It compares as a tuple, so the most important sign comes first."""

    has_title: bool
    known_columns: int
    rows_as_long: int  # from this one down, which tells the right delimiter from a comma in the cells


class Header(NamedTuple):
    likelihood: Likelihood
    number: int
    cells: list[str]
    format: TableFormat


def find(rows: list[list[str]], formats: list[TableFormat], options: Options) -> Header | None:
    """The chosen row, or else the likeliest, so that a heading above it is passed over. Blank rows give None."""
    if options.header_row == NO_HEADER:
        return _unnamed(rows)
    found, widest = [], 0
    for number, cells in enumerate(rows, 1):
        width = sum(1 for cell in cells if cell.strip())
        # A row that is no wider than one above it is data, even if it says "Book" and "Shelf".
        if width and (number == options.header_row if options.header_row else width > widest or widest == 1):
            widest = width
            table_format = next((each for each in formats if each.recognises(cells)), SPREADSHEET)
            as_long = sum(len(row) == len(cells) for row in rows[number - 1 :]) if width > 1 else 0
            found.append(Header(_likelihood(cells, table_format, options, as_long), number, cells, table_format))
    return max(found, key=lambda header: header.likelihood, default=None)


def _unnamed(rows: list[list[str]]) -> Header | None:
    """A header of blank cells, so that the columns go by their numbers."""
    if not (widths := Counter(len(cells) for cells in rows if "".join(cells).strip())):
        return None
    as_long = max((count for width, count in widths.items() if width > 1), default=0)
    return Header(Likelihood(False, 0, as_long), NO_HEADER, [""] * max(widths), SPREADSHEET)


def _likelihood(cells: list[str], table_format: TableFormat, options: Options, rows_as_long: int) -> Likelihood:
    given = {column_key(header): (to,) for header, to in table_format.columns.items()}
    given |= {column_key(header): (to,) for header, to in options.columns.items() if to == "title"}
    chosen = set(map(column_key, options.columns))
    meanings = {column_key(cell): given.get(column_key(cell)) or header_words.meanings(cell) for cell in cells}
    known = sum(bool(meant) or key in chosen for key, meant in meanings.items())
    has_title = ("title",) in meanings.values()
    # Without a title, one known word may as well be a book's cell.
    return Likelihood(has_title, known if has_title or known > 1 else 0, rows_as_long)


class ChoiceNeeded(InvalidInput):
    """Refuses a file until someone chooses how to read it, and carries what a page needs to ask."""

    def __init__(self, message: str, book_file: BookFile) -> None:
        self.columns, self.first_rows = book_file.columns, book_file.first_rows
        self.sheets, self.options = book_file.sheets, book_file.options
        super().__init__(message)


class NoTitleColumn(ChoiceNeeded):
    def __init__(self, book_file: BookFile) -> None:
        found = text.shortened(", ".join(column.header for column in book_file.columns), 200)
        super().__init__(f"The file has no title column. Its columns are: {found}.", book_file)


class Table:
    """A text file or a sheet. All its rows are scanned once, before any is imported."""

    def __init__(self, rows: Rows, header: list[str], table_format: TableFormat, options: Options) -> None:
        self._rows = rows
        self._keys = [column_key(cell) for cell in header]
        self._first_letter = header[0].lstrip()[:1].lower()
        self._has_header = options.header_row != NO_HEADER
        self._format = table_format
        self._headers = _distinct(header)
        rewrites = {column_key(name): rewrite for name, rewrite in table_format.rewrites.items()}
        self._rewrites = {
            name: rewrite
            for name in self._headers
            if (rewrite := rewrites.get(column_key(name), table_format.rewrite_others))
        }
        self.mapping = Mapping(table_format, options, has_reader=bool(table_format.read))
        self.passed_over: dict[str, None] = {}
        self.warnings: list[str] = []
        self.count = 0
        self.fingerprints = array("q")
        # Rows are hashed as the file's own bytes, so that they are known again once the encoding is corrected.
        self._encoding = options.encoding.removesuffix("-sig") or "utf-8"
        self._cut_row = 0
        self._scan()

    def records(self, wanted: Iterator[bool]) -> Iterator[Record]:
        visible = {column_key(header): header for header in reversed(self._headers) if header not in self.mapping.moved}
        ids = self.mapping.going_to("source_id") if self._format.source else []
        for number, cells in compress(self._body(), wanted):
            if isinstance(cells, UnreadableRow):
                yield Record(number, problems=["A cell has a date or time too large to read. The row was skipped."])
                continue
            filled = self._filled(cells, self.mapping.destinations)
            row = Row(visible, filled, self.mapping.other_cells(filled))
            if reason := self._format.why_skipped(row):
                yield Record(number, problems=[reason])
                continue
            raw = self._format.read(row) if self._format.read else Raw()
            raw.columns, raw.problems = row.others, row.problems
            for header in ids:
                raw.source_id = raw.source_id or row.numbered_id(self._format.source, header)
            self.mapping.fill(raw, filled)
            is_a_book = raw.source_id or raw.is_exact or any(raw.fields.get("authors") or ())
            if not is_a_book and _FOOTER.fullmatch(raw.title):
                raw.problems.append(f"“{raw.title}” was taken for a footer.")
                raw.title = ""
            for header, cell in filled.items():
                if "\ufffd" in cell and self.mapping.destinations[header] not in ("", "extra"):
                    raw.problems.append(f"“{header}” has a damaged character, kept as “\ufffd”.")
            if len(cells) > len(self._headers) and (extra := shown(" ".join(cells[len(self._headers) :]))):
                raw.problems.append(f"The row has more cells than the header. “{text.shortened(extra)}” was left out.")
            record = self.mapping.record(number, raw)
            if number == self._cut_row:
                record.refused |= {*fields.NAMES, "status", "tags"}
            yield record

    def _scan(self) -> None:
        column_stats = {header: self.mapping.add_column(header) for header in self._headers}
        width = max((place for place, key in enumerate(self._keys, 1) if key), default=0)
        short_rows, number, cells = 0, 0, self._headers
        for number, cells in self._body():  # noqa: B007 (the last row is looked at below)
            self.count += 1
            self.fingerprints.append(fingerprint("\x1f".join(cells).encode(self._encoding, "replace")))
            short_rows += len(cells) < width
            filled = self._filled(cells, {})
            if self.count > 1 and _is_a_sum(filled):  # A sum of ratings would change their scale.
                continue
            for header, cell in filled.items():
                column_stats[header].add(cell)
        # Some writers leave off every row's empty cells, and then a short row shows nothing.
        if 0 < len(cells) < width and short_rows <= (self.count + 1) / 2 and not _FOOTER.fullmatch(cells[0].strip()):
            self._cut_row = number
            self.warnings.append(
                f"The file may have been cut off: its last row, {number:,}, has {len(cells)} of {width} cells."
            )

    def _body(self) -> Iterator[tuple[int, list[str]]]:
        numbered = enumerate(self._rows(), 1)
        if self._has_header:
            self._pass_the_header(numbered)
        # A header may come again, where two files were joined.
        for number, cells in numbered:
            if isinstance(cells, UnreadableRow):
                yield number, cells
                continue
            whole = "".join(cells).strip()
            if whole and not self._is_header(cells) and not (whole[0] in "`-:" and cell_text.is_decoration(whole)):
                yield number, (whole == cells[0] and self._split_single_cell(whole)) or cells

    def _split_single_cell(self, only_cell: str) -> list[str] | None:
        """Splits a row that is all in one cell, as Excel leaves a CSV where it expects semicolons."""
        if len(self._headers) < 3 or "\n" in only_cell or "\r" in only_cell:
            return None
        cells = next(csv.reader([only_cell[: csv.field_size_limit()]]))
        # The commas of a title have spaces after them.
        return cells if len(cells) == len(self._headers) and not any(cell[:1] == " " for cell in cells) else None

    def _pass_the_header(self, numbered: Iterator[tuple[int, list[str]]]) -> None:
        for number, cells in islice(numbered, ROWS_BEFORE_THE_HEADER):
            if self._is_header(cells):
                return
            if "".join(cells).strip():
                self.passed_over[f"row {number}, above the header"] = None
        raise InvalidInput("The header row cannot be told from the text above it: delete that text.")

    def _filled(self, cells: list[str], destinations: dict[str, str]) -> dict[str, str]:
        """The row's filled cells by header, unwrapped as suits their destinations, if those are known yet."""
        filled = {
            header: cell
            for header, typed in zip(self._headers, map(str.strip, cells), strict=False)
            if typed
            and (cell := self._bare(typed, destinations.get(header)) if typed[0] in "='" or "://" in typed else typed)
        }
        for header in self._rewrites.keys() & filled.keys():
            filled[header] = self._rewrites[header](filled[header]).strip()
            if not filled[header]:
                del filled[header]
        return filled

    def _bare(self, cell: str, destination: str | None) -> str:
        """Takes off a link, or what keeps a number from being rounded: Goodreads' ="…" or a typist's apostrophe."""
        if cell[:2] == '="' and cell[-1] == '"':
            return cell[2:-1]
        if destination in _WITH_LINKS or self._format.is_our_own:
            return cell
        is_a_name = destination in _WITH_APOSTROPHES or (destination or "").startswith(GROUP)
        return cell_text.without_links(cell if is_a_name else cell_text.without_apostrophe(cell))

    def _is_header(self, cells: list[str]) -> bool:
        if not cells or cells[0].lstrip()[:1].lower() != self._first_letter:  # which spares most rows the rest
            return False
        keys = self._keys
        return len(cells) >= len(keys) and all(column_key(cell) == key for cell, key in zip(cells, keys, strict=False))


def book_file(tables: dict[str, Table], first_rows: list[list[str]]) -> BookFile:
    """Describes a file from its tables, by the names of their sheets. With several, what is said names its sheet."""

    def placed(said: str, sheet: str) -> str:
        return f"{said} (sheet “{sheet}”)" if len(tables) > 1 else said

    def records(wanted: Iterator[bool]) -> Iterator[Record]:
        for sheet, table in tables.items():
            for record in table.records(wanted):
                record.problems = [placed(problem, sheet) for problem in record.problems]
                yield record

    fingerprints = array("q", chain.from_iterable(table.fingerprints for table in tables.values()))
    found = mapping.book_file([table.mapping for table in tables.values()], fingerprints, records)
    return replace(
        found,
        left_out=found.left_out + [placed(row, sheet) for sheet, table in tables.items() for row in table.passed_over],
        warnings=[warning for table in tables.values() for warning in table.warnings],
        first_rows=[[text.shortened(shown(cell), 80) for cell in cells[:50]] for cells in first_rows],
    )


def _is_a_sum(filled: dict[str, str]) -> bool:
    """Whether a row is a word such as "Total", and then only numbers."""
    cells = iter(filled.values())
    return bool(_FOOTER.fullmatch(next(cells, ""))) and all(re.fullmatch(r"[-\d., ]+", cell) for cell in cells)


def _distinct(header: list[str]) -> list[str]:
    """Names the columns. One with no name, or another's, goes by its number."""
    names, met = [], set()
    for number, cell in enumerate(header, 1):
        name = text.shortened(shown(cell), 200)
        names.append(
            f"Column {number}" if not name else f"{name} (column {number})" if column_key(name) in met else name
        )
        met.add(column_key(names[-1]))
    return names
