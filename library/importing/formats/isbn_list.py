"""A list of bare ISBNs, as a scanner app or a spreadsheet's one column gives. Its books have no titles yet."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice

from django.conf import settings

from library.errors import InvalidInput
from library.fields import isbns
from library.importing.files import headers
from library.importing.files.cells import is_decoration
from library.importing.files.records import BookFile, Raw, Record, checked, fingerprint
from library.importing.files.tables import ROWS_BEFORE_THE_HEADER, Rows
from library.text import untitled

NAME = "List of ISBNs"
ITEMS_JUDGED = 200


def recognises(first_rows: list[list[str]]) -> bool:
    """Whether the rows hold ISBNs and, but for a header or the odd typo, nothing else."""
    items = [item for _, item in islice(_items(first_rows), ITEMS_JUDGED)]
    others = sum(not isbns.looks_like_one(item) for item in items)
    return any(map(isbns.is_valid, items)) and others <= len(items) / 10


def open_rows(rows: Rows) -> BookFile:
    def records(wanted: Iterator[bool]) -> Iterator[Record]:
        for row, item in compress(_items(rows()), wanted):
            try:
                isbn = isbns.checked(item)
            except InvalidInput as error:
                yield Record(row, problems=[f"{error} It was skipped."])
            else:
                yield checked(row, Raw(untitled.title_for(isbn), isbn=[isbn]))

    then = "The new ISBNs are then sent to Open Library, which" if settings.OPENLIBRARY_URL else "A later look-up"
    warning = f"These books are imported without titles. {then} fills them in."
    fingerprints = array("q", (fingerprint(item.encode(errors="replace")) for _, item in _items(rows())))
    return BookFile(NAME, "isbns", fingerprints, records, warnings=[warning])


def _items(rows: Iterable[list[str]]) -> Iterator[tuple[int, str]]:
    rest = iter(rows)
    start = list(islice(rest, ROWS_BEFORE_THE_HEADER))
    header = _header_row(start)
    for row, cells in enumerate(chain(start[header:], rest), header + 1):
        items = isbns.items_in("\n".join(cells))
        yield from ((row, isbns.with_lost_zeros(item)) for item in items if not is_decoration(item))


def _header_row(first_rows: list[list[str]]) -> int:
    """The number of a row that says just “ISBN” and has no ISBN above it, or 0. What is above it is a heading."""
    for row, cells in enumerate(first_rows, 1):
        if {headers.meanings(cell) for cell in cells if cell.strip()} == {("isbn",)}:
            return row
        if any(map(isbns.is_valid, isbns.items_in("\n".join(cells)))):
            break
    return 0
