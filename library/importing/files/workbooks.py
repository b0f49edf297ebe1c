"""Excel workbooks, as rows of cells."""

import re
import zipfile
from collections.abc import Iterator
from datetime import date
from functools import reduce
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from library.errors import InvalidInput
from library.importing.files.tables import UnreadableRow

LARGEST_UNPACKED = 2**29
MOST_CELLS = 30_000_000
_CELL = re.compile(rb"""\br=["']([A-Z]+)(\d+)["']""")


class Workbook:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._loaded: dict[str, CalamineSheet] = {}  # only the last, since a sheet is in memory whole
        try:
            _check_size(path)
            with path.open("rb") as file:
                found = CalamineWorkbook.from_filelike(file).sheets_metadata
        except (zipfile.BadZipFile, CalamineError, RuntimeError, NotImplementedError) as error:
            raise InvalidInput(
                "The file is a zip archive, but not an Excel workbook or EPUB that can be read."
            ) from error
        # Whether each is hidden, by name.
        self.sheets = {
            sheet.name: sheet.visible != SheetVisibleEnum.Visible
            for sheet in found
            if sheet.typ == SheetTypeEnum.WorkSheet
        }

    def rows(self, name: str) -> Iterator[list[str]]:
        sheet = self._loaded.get(name) or self._load(name)
        rows = sheet.iter_rows() if sheet.height else iter(())
        while True:
            try:
                yield [_text(cell) for cell in next(rows)]
            except StopIteration:
                return
            except BaseException as error:
                # A huge negative time makes the Rust code panic, and that error's class cannot be imported.
                if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
                    raise
                yield UnreadableRow()

    def _load(self, name: str) -> CalamineSheet:
        self._loaded.clear()
        try:
            with self._path.open("rb") as file:
                self._loaded[name] = CalamineWorkbook.from_filelike(file).get_sheet_by_name(
                    name, load_merged_cells=False
                )
        except CalamineError as error:
            raise InvalidInput(f"The sheet “{name}” is damaged: save the workbook again.") from error
        return self._loaded[name]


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
