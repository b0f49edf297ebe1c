"""Tells a file's format from its content, never from its name."""

import codecs
import re
import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from library.errors import InvalidInput
from library.formats import delimited, files, tables, workbooks
from library.formats.records import BookFile, Options
from library.formats.sources import (
    booktags_csv,
    booktags_json,
    calibre,
    calibre_database,
    goodreads,
    gutenberg,
    librarything,
    librarything_json,
    spreadsheet,
    storygraph,
)
from library.formats.tables import ROWS_BEFORE_THE_HEADER, NoTitleColumn, TableFormat

TABLE_FORMATS = [module.FORMAT for module in (booktags_csv, gutenberg, librarything, goodreads, storygraph, calibre)]
REFUSED = {
    b"%PDF": "The file is a PDF, not a list of books.",
    b"\xd0\xcf\x11\xe0": "The file is in an old or password-protected Office format: save it as .xlsx or CSV.",
    b'{"format": "booktags-backup"': "The file is a backup: use the restore command.",
}
_NOT_TEXT = "The file is binary data, or text in an encoding that must be named."


class Header(NamedTuple):
    known_columns: int
    cells: list[str]
    format: TableFormat


def open_file(path: Path, options: Options | None = None) -> BookFile:
    """Reads a file or a Calibre folder through once. Raises InvalidInput, naming the cause, if it is no use."""
    options = options or Options()
    try:
        "".encode(options.encoding or "utf-8")
    except (LookupError, ValueError):
        raise InvalidInput(f"“{options.encoding}” is not a known encoding: try utf-8 or cp1252.") from None
    if path.is_dir() and not (path := path / calibre_database.FILE_NAME).is_file():
        raise InvalidInput(f"The folder is not a Calibre library: it has no {path.name}.")
    try:
        files.check_size(path.stat().st_size)
        book_file = _recognise(path, options)
    except UnicodeError as error:
        encoding = options.encoding or "one encoding"
        raise InvalidInput(f"The text is not all in {encoding}: choose another, or save it again as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(
            f"The file {path.name} cannot be read: {getattr(error, 'strerror', None) or error}."
        ) from error
    if not book_file.rows:
        raise InvalidInput("The file has no books in it.")
    return book_file


def _recognise(path: Path, options: Options) -> BookFile:
    with files.open_bytes(path) as file:
        start = file.read(4096)
    for magic, refusal in REFUSED.items():
        if start.startswith(magic):
            raise InvalidInput(refusal)
    if start.startswith(b"SQLite format 3\0"):
        return calibre_database.open_file(path)
    if start.startswith(b"PK\3\4"):
        return _open_workbook(path, options)
    # Without byte order marks and UTF-16's zeros, JSON begins alike in every encoding.
    visible = start.translate(None, b"\0" + codecs.BOM_UTF8 + codecs.BOM_UTF16).lstrip()
    if not visible and start.count(0) < 4096:
        raise InvalidInput("The file is empty.")
    if re.match(rb'\{\s*"\d+"\s*:\s*\{', visible):
        return librarything_json.open_file(path, options)
    if re.match(rb'\{\s*["}]|\[\s*[{\]]', visible):
        return booktags_json.open_file(path, options, is_array=visible.startswith(b"["))
    return _open_text(path, options)


def _open_text(path: Path, options: Options) -> BookFile:
    encoding = options.encoding or delimited.guess_encoding(path)[0]
    starts = {
        separator: delimited.first_rows(path, encoding or "utf-8", separator, ROWS_BEFORE_THE_HEADER)
        for separator in delimited.SEPARATORS
    }
    headers = {separator: header for separator, rows in starts.items() if (header := _find_header(rows, options))}
    if not headers:
        if not encoding or any(re.search("[\0-\b]", cell) for cells in starts[","] for cell in cells):
            raise InvalidInput(_NOT_TEXT)
        if any(re.match(r'\s*\{"', cell) or cell == "{" for cells in starts["\t"] for cell in cells):
            raise InvalidInput("The file is JSON with other text above it: delete that text.")
        raise _no_title(cells for rows in starts.values() for cells in rows[:5])
    separator = max(headers, key=lambda separator: headers[separator].known_columns)
    _, cells, table_format = headers[separator]
    if table_format.raw_tabs and separator == "\t":
        encoding = options.encoding or (encoding if encoding and encoding.startswith("utf-16") else "utf-8")
        rows = partial(delimited.unquoted_rows, path, encoding)
    elif encoding:
        rows = partial(delimited.rows, path, encoding, separator)
    else:
        raise InvalidInput(_NOT_TEXT)
    return tables.open_table(rows, cells, table_format, replace(options, encoding=encoding))


def _open_workbook(path: Path, options: Options) -> BookFile:
    """Reads the first sheet that has a title column."""
    names, seen = workbooks.sheet_names(path), []
    for name in names:
        sheet = workbooks.Sheet(path, name)
        start = list(islice(sheet.rows(), ROWS_BEFORE_THE_HEADER))
        if header := _find_header(start, options):
            book_file = tables.open_table(sheet.rows, header.cells, header.format, replace(options, encoding=""))
            book_file.left_out += [f"the sheet “{other}”" for other in names if other != name]
            return book_file
        seen += start[:5]
    raise _no_title(seen)


def _find_header(rows: list[list[str]], options: Options) -> Header | None:
    """The row that names the most known columns, so that a heading above it is passed over."""
    headers, widest = [], 0
    for cells in rows:
        # A row that is no wider than one above it is data, even if it says "Book" and "Shelf".
        if (width := _width(cells)) <= widest and widest > 1:
            continue
        widest = width
        formats = [spreadsheet.format_for(cells, options.columns)]
        for table_format in formats if options.columns else [*TABLE_FORMATS, *formats]:
            if table_format.recognises(cells):
                headers.append(Header(table_format.known_columns(cells), cells, table_format))
                break
    return max(headers, key=lambda header: header.known_columns, default=None)


def _no_title(rows: Iterable[list[str]]) -> InvalidInput:
    widest = max(rows, key=_width, default=[])
    return NoTitleColumn(widest) if "".join(widest).strip(" ,;|\t") else InvalidInput("The file is empty.")


def _width(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())
