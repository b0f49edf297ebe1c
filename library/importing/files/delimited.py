"""CSV, TSV and their kin, as rows of cells."""

import codecs
import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chardet

from library.errors import InvalidInput
from library.importing.files import opening

# Those that people are offered, by Python's own names for them. Detection may find others.
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western (Windows-1252)",
    "iso8859-15": "Western (ISO-8859-15)",
    "mac-roman": "Western (Mac Roman)",
    "cp850": "Western (DOS 850)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO-8859-2)",
    "gb18030": "Chinese, simplified (GB18030)",
    "cp950": "Chinese, traditional (Big5)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp866": "Cyrillic (DOS 866)",
    "cp1253": "Greek (Windows-1253)",
    "iso8859-7": "Greek (ISO-8859-7)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp932": "Japanese (Shift JIS)",
    "euc_jp": "Japanese (EUC-JP)",
    "cp949": "Korean (Windows-949)",
    "cp874": "Thai (Windows-874)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1258": "Vietnamese (Windows-1258)",
}
UNSURE_BELOW = 0.05
SEPARATORS = ",\t;|"
EXAMINED_BYTES = 2**25  # so that a late accent still counts
LONGEST_HEADER = 2**17
# Spreadsheets save in the Windows code pages. These near twins would lose their curly quotes.
_NOT_DETECTED = ("iso8859-1", "iso8859-9", "iso8859-15", "tis-620", "euc_kr")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')

csv.field_size_limit(opening.LARGEST_FIELD)


def guess_encoding(path: Path) -> tuple[str | None, bool]:
    """Tells the file's encoding, or None for binary data, and whether that is more than a guess."""
    with opening.open_bytes(path) as file:
        start = file.read(EXAMINED_BYTES)
    found = chardet.detect(start, max_bytes=EXAMINED_BYTES, exclude_encodings=_NOT_DETECTED, compat_names=False)
    return found["encoding"] and encoding_name(found["encoding"]), found["confidence"] >= UNSURE_BELOW


def encoding_name(encoding: str) -> str:
    """Spells an encoding as `ENCODINGS` does. ASCII is UTF-8, and so is UTF-8 with a byte order mark."""
    name = codecs.lookup(encoding).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


def encoding_label(encoding: str) -> str:
    name = encoding_name(encoding)
    return ENCODINGS.get(name, name.upper())


def first_rows(path: Path, encoding: str, separator: str, count: int) -> list[list[str]]:
    """Reads the first lines as rows, each by itself and whatever its bytes, which is enough to find a header."""
    lines = islice(opening.lines(path, encoding, "replace"), count)
    return [next(csv.reader([line[:LONGEST_HEADER]], delimiter=separator, skipinitialspace=True), []) for line in lines]


def rows(path: Path, encoding: str, separator: str) -> Iterator[list[str]]:
    row_lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in opening.lines(path, encoding):
            row_lines.append(line)
            yield line

    reader = csv.reader(remembered(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        row_lines.clear()
        try:
            yield next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            line = f"{reader.line_num - len(row_lines) + 1:,}"
            if "limit" in str(error):
                raise InvalidInput(
                    f"A cell from line {line} is over the limit of 1 MB, or its quote is never closed."
                ) from None
            # Such a quote would swallow the rows after it. One that ends too early only marks up its own cell.
            if len(row_lines) > 1 or row_lines[0].count('"') % 2:
                raise InvalidInput(f"A quotation mark on line {line} is never closed: correct it.") from None
            yield next(csv.reader(row_lines, delimiter=separator, skipinitialspace=True))


def unquoted_rows(path: Path, encoding: str) -> Iterator[list[str]]:
    """Reads a tab-separated file whose quotation marks are just text, and whose bytes are not all valid."""
    for line in opening.lines(path, encoding, "replace"):
        cells = line.rstrip("\r\n").split("\t")
        # Saved again by a spreadsheet, it has quotes around every cell, or around those with punctuation.
        quoted = [_QUOTED.fullmatch(cell) for cell in cells]
        yield [
            match[1].replace('""', '"') if match and (quoted[0] or re.search('[,;"]', match[1])) else cell
            for cell, match in zip(cells, quoted, strict=True)
        ]
