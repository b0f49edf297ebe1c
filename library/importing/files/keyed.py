"""Files that are not tables. Each book is a dictionary, and its keys are offered as the file's columns."""

from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

from library import text
from library.errors import InvalidInput
from library.importing.files import headers, mapping
from library.importing.files.cells import spelled
from library.importing.files.column_guessing import ColumnStats
from library.importing.files.mapping import Mapping, Profile
from library.importing.files.records import BookFile, Options, Raw, Record, fingerprint

MOST_KEYS_LISTED = 200
# Numbered books, whose values are text, numbers, lists or dictionaries. An error stands for one that cannot be read.
Books = Callable[[], Iterator[tuple[int, dict[str, Any] | InvalidInput]]]
USUAL = {
    "Title": "title",
    "Authors": "authors",
    "ISBN": "isbn",
    "Year": "year",
    "Series": "series",
    "Number in series": "series_number",
    "Publisher": "publisher",
    "Language": "language",
    "Pages": "pages",
    "Description": "description",
    "Subjects": "subjects",
    "Calibre tags": "tags",
    "Rating": "rating",
    "Date added": "added",
    "Source id": "source_id",
}
_SEVERAL = ("authors", "isbn", "subjects", "tags")
_WHOLE = "\0"  # the key of the `Described` itself, which is not offered as a column


def open_books(profile: Profile, books: Books, read: Callable[[dict[str, Any]], Raw], options: Options) -> BookFile:
    """Scans a file of dictionaries to find its keys, and maps each to a field as if it were a column."""
    columns = Mapping(profile, options, has_reader=True)
    column_stats: dict[str, ColumnStats] = {}
    fingerprints = array("q")
    for _, book in books():
        fingerprints.append(fingerprint(repr(book).encode(errors="replace")))
        for key, value in book.items() if isinstance(book, dict) else ():
            if key not in column_stats:
                if len(column_stats) >= MOST_KEYS_LISTED or key.startswith("\0"):
                    continue
                column_stats[key] = columns.column_stats.get(_header(key)) or columns.add_column(_header(key))
            if value or value == 0:
                column_stats[key].add(value)

    def records(wanted: Iterator[bool]) -> Iterator[Record]:
        hidden = {key for key, stats in column_stats.items() if stats.header in columns.moved}
        needed = {key: stats.header for key, stats in column_stats.items() if columns.needs(stats.header)}
        for number, book in compress(books(), wanted):
            if isinstance(book, InvalidInput):
                yield Record(number, problems=[f"{book} The row was skipped."])
                continue
            raw = read({key: value for key, value in book.items() if key not in hidden} if hidden else book)
            filled = {header: value for key, header in needed.items() if (value := book.get(key)) or value == 0}
            raw.columns = columns.other_cells(filled) | raw.columns
            if len(column_stats) >= MOST_KEYS_LISTED:
                raw.columns |= {key: spelled(book[key]) for key in book.keys() - column_stats.keys() if key[:1] != "\0"}
            yield columns.record(number, columns.fill(raw, filled))

    return mapping.book_file([columns], fingerprints, records)


def _header(key: str) -> str:
    return text.shortened(headers.shown(key), 200)


@dataclass
class Described:
    """A book as an EPUB, OPF or MARC reader gives it: the values under each header, such as those of `USUAL`."""

    cells: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)  # as in `Raw`
    source_id: str = ""
    picture: bytes | None = None
    problems: list[str] = field(default_factory=list)

    def add(self, header: str, *values: str) -> None:
        for value in filter(None, map(str.strip, values)):
            self.cells.setdefault(header, []).append(value)


def open_described(name: str, kind: str, books: Callable[[bool], Iterator[Described]], options: Options) -> BookFile:
    """Opens EPUB, OPF or MARC books. `books` is told whether pictures are wanted, which the first scan does not."""
    titles: dict[str, int] = {}  # a hash of the first title and authors that each source id came with
    ambiguous: set[str] = set()  # as when a publisher makes all its books from one template
    first_problem, is_scanned = "", False

    def numbered() -> Iterator[tuple[int, dict[str, Any] | InvalidInput]]:
        nonlocal first_problem
        for number, book in enumerate(books(is_scanned), 1):
            if book.problems and book.cells.keys() <= {"File"}:
                first_problem = first_problem or book.problems[0]
                yield number, InvalidInput(" ".join(book.problems))
                continue
            if book.source_id and not is_scanned:
                title = hash(str((book.cells.get("Title"), book.cells.get("Authors"))))
                if titles.setdefault(book.source_id, title) != title:
                    ambiguous.add(book.source_id)
            source_id = [book.source_id] if book.source_id and book.source_id not in ambiguous else []
            yield number, book.cells | ({"Source id": source_id} if source_id else {}) | {_WHOLE: book}

    book_file = open_books(Profile(name=name, kind=kind, columns=USUAL), numbered, _read, options)
    is_scanned = True
    titles.clear()
    if first_problem and not book_file.columns:
        raise InvalidInput(f"No book could be read. {first_problem}")
    return book_file


def _read(book: dict[str, Any]) -> Raw:
    fields: dict[str, Any] = {
        name: values if name in _SEVERAL else "\n\n".join(values)
        for header, name in USUAL.items()
        if name != "added" and (values := book.get(header))  # The mapping reads dates itself.
    }
    raw = Raw(**fields)
    # One to a line, since names and headings have commas of their own.
    others = (header for header in book if header not in (*USUAL, _WHOLE) and not headers.is_private(header))
    raw.columns = {header: "\n".join(book[header]) for header in others}
    raw.picture, raw.problems, raw.groups = book[_WHOLE].picture, book[_WHOLE].problems, book[_WHOLE].groups
    return raw
