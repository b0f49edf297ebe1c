"""What all tabular formats share: finding the header, and looking the rows over before any is imported."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from library import text
from library.errors import InvalidInput
from library.formats import values
from library.formats.headers import column_key, is_private, shown
from library.formats.records import BookFile, Options, Raw, Record, checked

ROWS_BEFORE_THE_HEADER = 50
TAG_SEPARATORS = ",;|"

Rows = Callable[[], Iterator[list[str]]]


class Row:
    def __init__(self, positions: dict[str, int], cells: Sequence[str], options: Options) -> None:
        self._positions = positions
        self._cells = cells
        self.options = options
        self.problems: list[str] = []
        self.others: dict[str, str] = {}  # the filled cells that go to `extra`, which a format may change

    def __getitem__(self, column: str) -> str:
        """Gives the row's cell in a column, or nothing if the file has no such column."""
        position = self._positions.get(column_key(column), len(self._cells))
        cell = self._cells[position].strip() if position < len(self._cells) else ""
        if "\ufffd" in cell:
            self.problems.append(f"“{column}” has a damaged character, kept as “\ufffd”.")
        return _unwrapped(cell)

    def numbered_id(self, source: str, column: str) -> str:
        number = re.sub(r"[.,]00?$|[,.' \xa0\u202f](?=\d{3})", "", self[column])
        if re.fullmatch(r"[\d.,]+E\+?\d+", number, re.IGNORECASE):
            self.problems.append(f"A spreadsheet has damaged the id “{self[column]}”. It was left out.")
            return ""
        return f"{source}:{number.lstrip('0') or 0}" if number else ""


@dataclass(frozen=True)
class TableFormat:
    name: str
    recognised_by: list[set[str]]  # any one of these sets of columns
    columns: set[str]  # those that `read` takes whole; any others are kept in `extra`
    read: Callable[[Row], Raw]
    date_column: str = ""
    read_column: str = ""  # the days finished, which may also prove the date order
    # Set only where the format does not fix them: the column whose separator is guessed, and the mapping.
    tags_column: str = ""
    mapping: dict[str, str] = field(default_factory=dict)
    unwanted: set[str] = field(default_factory=set)  # columns that were chosen to be left out
    raw_tabs: bool = False  # Its TSV is UTF-8 with stray bytes, and has no quoting.

    def recognises(self, header: Sequence[str]) -> bool:
        keys = set(map(column_key, header))
        return any(keys.issuperset(map(column_key, columns)) for columns in self.recognised_by)

    def known_columns(self, header: Sequence[str]) -> int:
        return len(set(map(column_key, header)) & set(map(column_key, self.columns)))


class NoTitleColumn(InvalidInput):
    def __init__(self, header: list[str]) -> None:
        self.header = [name for cell in header if (name := shown(cell))]
        found = text.shortened(", ".join(self.header), 200)
        super().__init__(f"The file has no title column. Its columns are: {found}.")


def open_table(rows: Rows, header: list[str], table_format: TableFormat, options: Options) -> BookFile:
    keys = [column_key(name) for name in header]
    positions = {key: position for position, key in reversed(list(enumerate(keys))) if key}
    unwanted = {positions.get(column_key(name)) for name in table_format.unwanted}
    others = _other_columns(header, {positions.get(column_key(name)) for name in table_format.columns} | unwanted)
    passed_over: dict[str, None] = {}

    def body() -> Iterator[tuple[int, list[str]]]:
        numbered = enumerate(rows(), 1)
        for number, cells in islice(numbered, ROWS_BEFORE_THE_HEADER):
            if _is_header(cells, keys):
                break
            if "".join(cells).strip():
                passed_over[f"row {number}, above the header"] = None
        else:
            raise InvalidInput("The header row cannot be told from the text above it: delete that text.")
        # A header may come again, where two files were joined.
        yield from ((n, cells) for n, cells in numbered if "".join(cells).strip() and not _is_header(cells, keys))

    def other_cells(cells: list[str]) -> dict[str, str]:
        return {others[i]: cell for i, typed in enumerate(cells) if i in others and (cell := _unwrapped(typed.strip()))}

    count, dates, separators, filled = 0, set[str](), Counter[str](), set[str]()
    for _, cells in body():
        row = Row(positions, cells, options)
        count += 1
        filled.update(other_cells(cells))
        dates.update(day[:12] for day in values.days_finished(row[table_format.read_column]))
        dates.add(row[table_format.date_column][:12])
        separators.update(set(row[table_format.tags_column]).intersection(TAG_SEPARATORS))
    in_force = replace(
        options,
        date_order=options.date_order or values.date_order(dates),
        tag_separator=options.tag_separator or _likeliest(separators),
        columns=table_format.mapping,
    )

    def records() -> Iterator[Record]:
        for number, cells in body():
            row = Row(positions, cells, in_force)
            row.others = other_cells(cells)
            raw = table_format.read(row)
            if added := row[table_format.date_column]:
                raw.fields["added"] = added
            raw.columns = row.others
            raw.problems = list(dict.fromkeys(row.problems))
            if extra := shown(" ".join(cells[len(header) :])):
                raw.problems.append(f"The row has more cells than the header. “{text.shortened(extra)}” was left out.")
            yield checked(number, raw, in_force.date_order)

    names = list(filter(None, map(shown, header)))
    left_out = [*sorted(table_format.unwanted), *filter(is_private, others.values()), *passed_over]
    kept = [name for name in others.values() if name in filled and not is_private(name)]
    return BookFile(table_format.name, count, records, left_out, names, in_force, kept)


def _other_columns(header: list[str], used: set[int | None]) -> dict[int, str]:
    """Names the columns that no field takes, by position. One with no name, or another's, goes by its number."""
    names: dict[int, str] = {}
    met = set()
    for position, cell in enumerate(header):
        name = text.shortened(shown(cell), 200)
        if position not in used:
            names[position] = (
                name
                if name and name not in met
                else f"{name} (column {position + 1})"
                if name
                else f"Column {position + 1}"
            )
        met.add(name)
    return names


def _unwrapped(cell: str) -> str:
    """Undoes Goodreads' way to keep a spreadsheet from taking an ISBN for a number."""
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _is_header(cells: list[str], keys: list[str]) -> bool:
    return len(cells) >= len(keys) and all(column_key(cell) == key for cell, key in zip(cells, keys, strict=False))


def _likeliest(separators: Counter[str]) -> str:
    """Picks the tag separator. Commas also turn up inside tags, so another wins if it is as common."""
    return max(TAG_SEPARATORS[1:] + ",", key=separators.__getitem__) if separators else ","
