"""Finds a table's header among its first rows, and with it the table's format."""

from collections import Counter
from typing import NamedTuple

from library.formats import header_words
from library.formats.headers import column_key
from library.formats.records import NO_HEADER, Options
from library.formats.tables import TableFormat

SPREADSHEET = TableFormat(name="Spreadsheet", recognised_by=[])


class Likelihood(NamedTuple):
    """How much a row looks like a header, weightiest first."""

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
