"""Tells a file's format from its content, never from its name."""

import codecs
import re
import zlib
from array import array
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from library import text
from library.errors import InvalidInput
from library.importing.files import delimited, mapping, tables, workbooks, xml_text
from library.importing.files import opening as files
from library.importing.files.headers import column_key
from library.importing.files.records import NO_HEADER, BookFile, Options
from library.importing.files.tables import ROWS_BEFORE_THE_HEADER, ChoiceNeeded, NoTitleColumn, Table
from library.importing.formats import (
    booktags,
    calibre,
    calibre_database,
    epub,
    goodreads,
    gutenberg,
    isbn_list,
    librarything,
    other_apps,
    storygraph,
)

TABLE_FORMATS = [module.FORMAT for module in (booktags, gutenberg, librarything, goodreads, storygraph, calibre)]
TABLE_FORMATS += other_apps.FORMATS
REFUSED = {
    b"%PDF": "The file is a PDF, not a list of books.",
    b"\xd0\xcf\x11\xe0": "The file is in an old or password-protected Office format: save it as .xlsx or CSV.",
    b'{"format": "booktags-backup"': "The file is a backup: use the restore command.",
}
# A record's length and where its fields start, then its directory.
_MARC_LEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*[\d ]{5}[^\n]{7}\d{5}[^\n]{7}(?:\w{3}\d{9})+(?:\x1e|\w{0,11}\Z)")
_ROWS_SHOWN_BELOW_THE_HEADER = 9
_NOT_TEXT = "The file is binary data, or text in an encoding that must be named."


class NoSuchColumn(InvalidInput):
    """A destination was chosen for a column that the file lacks."""

    def __init__(self, header: str, book_file: BookFile) -> None:
        self.keys = {column_key(column.header) for column in book_file.columns}
        present = text.shortened(", ".join(column.header for column in book_file.columns), 200)
        super().__init__(f"The file has no column “{text.shortened(header)}”. Its columns are: {present}.")


def open_file(path: Path, options: Options | None = None) -> BookFile:
    """Reads a file or a folder through once. Raises InvalidInput, naming the cause, if it is no use."""
    options = options or Options()
    try:
        "".encode(options.encoding or "utf-8")
    except (LookupError, ValueError):
        raise InvalidInput(f"“{options.encoding}” is not a known encoding: try utf-8 or cp1252.") from None
    mapping.check_options(options)
    if len(options.delimiter) > 1 or options.delimiter in ('"', "\r", "\n"):
        raise InvalidInput("The delimiter must be one character, and not a quotation mark or a line break.")
    if not NO_HEADER <= options.header_row <= ROWS_BEFORE_THE_HEADER:
        raise InvalidInput(f"The header must be one of the first {ROWS_BEFORE_THE_HEADER} rows.")
    try:
        if (path / calibre_database.FILE_NAME).is_file():
            path /= calibre_database.FILE_NAME
        files.check_size(path.stat().st_size)
        book_file = epub.open_folder(path, options) if path.is_dir() else _recognise(path, options)
    except UnicodeError as error:
        encoding = options.encoding or "one encoding"
        raise InvalidInput(f"The text is not all in {encoding}: choose another, or save it again as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(
            f"The file {path.name} cannot be read: {getattr(error, 'strerror', None) or error}."
        ) from error
    _check_columns(book_file, options)
    if not book_file.rows:
        raise InvalidInput("The file has no books in it.")
    return replace(book_file, chosen=options)


def _check_columns(found: BookFile, chosen: Options) -> None:
    """Refuses a file with no titles, and a choice about a column that it lacks."""
    if found.columns and not any(column.destination == "title" for column in found.columns):
        raise NoTitleColumn(found)
    keys = {column_key(column.header) for column in found.columns}
    for header in chosen.columns:
        if column_key(header) not in keys:
            raise NoSuchColumn(header, found)


def _recognise(path: Path, options: Options) -> BookFile:
    with files.open_bytes(path) as file:
        start = file.read(4096)
    for magic, refusal in REFUSED.items():
        if start.startswith(magic):
            raise InvalidInput(refusal)
    if start.startswith(b"SQLite format 3\0"):
        return calibre_database.open_file(path, options)
    if start.startswith(b"PK\3\4"):
        return epub.open_zip(path, options) if epub.holds_books(path) else _open_workbook(path, options)
    if _MARC_LEADER.match(start):
        return _open_marc(path, options)
    if book_file := _open_xml(path, options, start):
        return book_file
    # Without byte order marks and UTF-16's zeros, JSON begins alike in every encoding.
    visible = start.translate(None, b"\0" + codecs.BOM_UTF8 + codecs.BOM_UTF16).lstrip()
    if not visible and start.count(0) < 4096:
        raise InvalidInput("The file is empty.")
    if re.match(rb'\{\s*"\d+"\s*:\s*\{', visible):
        return librarything.open_file(path, options)
    if re.match(rb'\{\s*["}]|\[\s*[{\]]', visible):
        return booktags.open_file(path, options, is_array=visible.startswith(b"["))
    return _open_text(path, options)


def _open_marc(path: Path, options: Options, xml_encoding: str = "") -> BookFile:
    from library.importing.formats import marc  # pymarc's tables of characters are slow to load.

    return marc.open_file(path, options, xml_encoding)


def _open_xml(path: Path, options: Options, start: bytes) -> BookFile | None:
    encoding = xml_text.encoding_of(start)
    opening = start.decode(encoding, "replace")
    root = xml_text.root_name(opening).rpartition(":")[2]
    if root == "package":
        return epub.open_opf(path, options)
    if root in ("collection", "record", "OAI-PMH", "searchRetrieveResponse") or (root and "MARC21/slim" in opening):
        return _open_marc(path, options, encoding)
    if opening.lstrip("\ufeff").startswith("<?xml"):
        raise InvalidInput("The file is XML, but not MARCXML or OPF.")
    return None


def _open_text(path: Path, options: Options) -> BookFile:
    encoding, is_sure = (options.encoding, True) if options.encoding else delimited.guess_encoding(path)
    starts = {
        delimiter: delimited.first_rows(path, encoding or "utf-8", delimiter, ROWS_BEFORE_THE_HEADER)
        for delimiter in options.delimiter or delimited.SEPARATORS
    }
    delimiter = options.delimiter or ","
    if encoding and _is_a_list_of_isbns(starts[delimiter], options):
        return isbn_list.open_rows(partial(delimited.rows, path, encoding, delimiter))
    headers = {each: header for each, rows in starts.items() if (header := tables.find(rows, TABLE_FORMATS, options))}
    if not headers:
        raise _no_header(options)
    delimiter = max(headers, key=lambda each: headers[each].likelihood)
    header = headers[delimiter]
    if not header.likelihood.has_title:
        _check_is_a_table([cell for rows in starts.values() for cells in rows for cell in cells], options)
    if header.format.raw_tabs and delimiter == "\t":
        encoding = options.encoding or (encoding if encoding and encoding.startswith("utf-16") else "utf-8")
        is_sure = True
        rows = partial(delimited.unquoted_rows, path, encoding)
    elif encoding:
        rows = partial(delimited.rows, path, encoding, delimiter)
    else:
        raise InvalidInput(_NOT_TEXT)
    in_force = replace(options, encoding=encoding, delimiter=delimiter, header_row=header.number, sheets=())
    table = Table(rows, header.cells, header.format, in_force)
    if not is_sure:
        label = delimited.encoding_label(encoding)
        table.warnings.append(f"The encoding, {label}, is a guess: if accents look wrong, choose another.")
    return tables.book_file({"": table}, starts[delimiter][: header.number + _ROWS_SHOWN_BELOW_THE_HEADER])


def _is_a_list_of_isbns(first_rows: list[list[str]], options: Options) -> bool:
    return not options.columns and isbn_list.recognises(first_rows)


def _check_is_a_table(first_cells: list[str], options: Options) -> None:
    if any(re.search("[\0-\b]", cell) for cell in first_cells):
        raise InvalidInput(_NOT_TEXT)
    if any(re.match(r'\s*\{"', cell) or cell == "{" for cell in first_cells):
        raise InvalidInput("The file is JSON with other text above it: delete that text.")
    if not "".join(first_cells).strip(" " + delimited.SEPARATORS):
        raise _no_header(options)


def _open_workbook(path: Path, options: Options) -> BookFile:
    """Reads the chosen sheets, or else all the visible ones, that have a title column."""
    workbook = workbooks.Workbook(path)
    if missing := [name for name in options.sheets if name not in workbook.sheets]:
        raise InvalidInput(f"The workbook has no sheet “{missing[0]}”. Its sheets are: {', '.join(workbook.sheets)}.")
    found, starts = {}, {}
    lists = []
    for name in options.sheets or [name for name, is_hidden in workbook.sheets.items() if not is_hidden]:
        start = list(islice(workbook.rows(name), ROWS_BEFORE_THE_HEADER))
        lists += [name] * _is_a_list_of_isbns(start, options)
        if header := tables.find(start, TABLE_FORMATS, options):
            in_force = replace(options, encoding="", delimiter="", header_row=header.number)
            found[name] = Table(partial(workbook.rows, name), header.cells, header.format, in_force)
            starts[name] = start[: header.number + _ROWS_SHOWN_BELOW_THE_HEADER]
    if lists and found.keys() <= set(lists):
        return isbn_list.open_rows(lambda: chain.from_iterable(map(workbook.rows, lists)))
    if not found:
        if not options.sheets and (hidden := [name for name, is_hidden in workbook.sheets.items() if is_hidden]):
            unread = BookFile("", "", array("q"), lambda wanted: iter(()), sheets=workbook.sheets)
            raise ChoiceNeeded(f"The visible sheets are empty: choose a hidden one ({', '.join(hidden)}).", unread)
        raise _no_header(options)
    # With no titles anywhere, the longest sheet is the one to ask about.
    names = [name for name in found if found[name].mapping.going_to("title")]
    names = names or [max(found, key=lambda name: found[name].count)]
    book_file = tables.book_file({name: found[name] for name in names}, starts[names[0]])
    book_file.sheets, book_file.options = workbook.sheets, replace(book_file.options, sheets=tuple(names))
    for name, is_hidden in workbook.sheets.items():
        if name not in names:
            why = ", which has no title column" * (name in found)
            book_file.left_out.append(f"the {'hidden ' * is_hidden}sheet “{name}”{why}")
    return book_file


def _no_header(options: Options) -> InvalidInput:
    if options.header_row > 0:
        return InvalidInput(f"Row {options.header_row} is empty, so it cannot be the header.")
    return InvalidInput("The chosen sheets are empty." if options.sheets else "The file is empty.")
