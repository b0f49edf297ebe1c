"""CSV, TSV and their kin, as rows of cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer

from library.errors import InvalidInput
from library.formats import files

# Left to choose among every encoding, the detector guesses wrong on small Western files.
ENCODINGS = {
    "utf_8": "Unicode (UTF-8)",
    "utf_16": "Unicode (UTF-16)",
    "cp1252": "Western (Windows-1252)",
    "cp1251": "Cyrillic (Windows-1251)",
    "gb18030": "Chinese (GB18030)",
    "cp932": "Japanese (Shift JIS)",
}
SEPARATORS = ",\t;|"
SAMPLE_BYTES = 2**17
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')

csv.field_size_limit(files.LARGEST_FIELD)


def detect_encoding(path: Path) -> str | None:
    matches = charset_normalizer.from_bytes(_sample(path), cp_isolation=list(ENCODINGS), threshold=1)
    # Valid UTF-8 is no accident, even where emoji and symbols make it look like noise.
    ranked = sorted(matches, key=lambda match: match.encoding != "utf_8")
    return ranked[0].encoding if ranked else None


def first_rows(path: Path, encoding: str, separator: str, count: int) -> list[list[str]]:
    """Reads the first lines as rows, each by itself and whatever its bytes, which is enough to find a header."""
    lines = islice(files.lines(path, encoding, "replace"), count)
    return [next(csv.reader([line[:SAMPLE_BYTES]], delimiter=separator, skipinitialspace=True), []) for line in lines]


def rows(path: Path, encoding: str, separator: str) -> Iterator[list[str]]:
    row_lines: list[str] = []

    def remembered() -> Iterator[str]:
        for line in files.lines(path, encoding):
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
    for line in files.lines(path, encoding, "replace"):
        cells = line.rstrip("\r\n").split("\t")
        # Saved again by a spreadsheet, it has quotes around every cell, or around those with punctuation.
        quoted = [_QUOTED.fullmatch(cell) for cell in cells]
        yield [
            match[1].replace('""', '"') if match and (quoted[0] or re.search('[,;"]', match[1])) else cell
            for cell, match in zip(cells, quoted, strict=True)
        ]


def _sample(path: Path) -> bytes:
    """Collects the lines that tell encodings apart, however late in the file they come."""
    with files.open_bytes(path) as file:
        sample = file.read(SAMPLE_BYTES)
        if b"\0" in sample or len(sample) < SAMPLE_BYTES:
            return sample
        file.seek(0)
        sample = b""
        while len(sample) < SAMPLE_BYTES and (line := file.readline(files.LONGEST_LINE)):
            files.check_size(file.tell())
            sample += b"" if line.isascii() else line
        return sample
