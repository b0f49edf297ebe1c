"""Excel workbooks, as rows of cells."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date
from functools import reduce
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from library.errors import InvalidInput

LARGEST_UNPACKED = 2**29
MOST_CELLS = 30_000_000
_CELL = re.compile(rb"""\br=["']([A-Z]+)(\d+)["']""")


def sheet_names(path: Path) -> list[str]:
    try:
        _check_size(path)
        with path.open("rb") as file:
            return list(CalamineWorkbook.from_filelike(file).sheet_names)
    except (zipfile.BadZipFile, CalamineError, RuntimeError, NotImplementedError) as error:
        raise InvalidInput("The file is a zip archive, but not an Excel workbook that can be read.") from error


class Sheet:
    def __init__(self, path: Path, name: str) -> None:
        try:
            with path.open("rb") as file:
                self._sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_name(name, load_merged_cells=False)
        except CalamineError as error:
            raise InvalidInput(f"The sheet “{name}” is damaged: save the workbook again.") from error

    def rows(self) -> Iterator[list[str]]:
        if self._sheet.height:
            yield from ([_text(cell) for cell in cells] for cells in self._sheet.iter_rows())


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def _check_size(path: Path) -> None:
    """Refuses a workbook that is too large: a sheet is read whole, as a rectangle out to its farthest cell."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise InvalidInput(
                f"The workbook unpacks to over the limit of {LARGEST_UNPACKED >> 20} MB: save it as CSV."
            )
        for name in archive.namelist():
            height = width = 0
            with archive.open(name) as member:
                tail = b""
                while chunk := member.read(2**22):
                    cells = _CELL.findall(tail + chunk)
                    height = max([height, *(int(row[:9]) for _, row in cells)])
                    width = max([width, *map(_column_number, {column for column, _ in cells})])
                    tail = chunk[-32:]
            if height * width > MOST_CELLS:
                raise InvalidInput(f"A sheet spans over the limit of {MOST_CELLS:,} cells: save it as CSV.")


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters[:6], 0)
