"""What all tabular formats share: finding the encoding, the separator and the header."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from library.errors import InvalidInput
from library.importing import files
from library.importing.records import BookFile, Options, Raw, Record, checked

csv.field_size_limit(files.LARGEST_FIELD)


class Row:
    def __init__(self, positions: dict[str, int], cells: Sequence[str]) -> None:
        self._positions = positions
        self._cells = cells

    def __getitem__(self, column: str) -> str:
        position = self._positions.get(column, len(self._cells))
        return self._cells[position].strip() if position < len(self._cells) else ""

    def source_id(self, source: str, column: str) -> str:
        number = re.sub(r"[.,]0+$|\s", "", self[column])
        return f"{source}:{number}" if number else ""


@dataclass(frozen=True)
class TableFormat:
    name: str
    recognised_by: list[set[str]]
    columns: set[str]
    read: Callable[[Row], Raw]


def open_text(path: Path, options: Options, formats: Sequence[TableFormat]) -> BookFile:
    def rows() -> Iterator[list[str]]:
        return csv.reader(files.lines(path, "utf-8"))

    header = [name.strip().lower() for name in next(rows())]
    for table_format in formats:
        if any(columns <= set(header) for columns in table_format.recognised_by):
            positions = {name: position for position, name in enumerate(header)}

            def records(
                table_format: TableFormat = table_format, positions: dict[str, int] = positions
            ) -> Iterator[Record]:
                for number, cells in enumerate(islice(rows(), 1, None), 2):
                    yield checked(number, table_format.read(Row(positions, cells)))

            return BookFile(table_format.name, sum(1 for _ in rows()) - 1, records)
    raise InvalidInput("The file is not books: it has no title column.")
