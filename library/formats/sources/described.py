"""A book as values under readable headers, which is what MARC and OPF are read into."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from library.errors import InvalidInput
from library.formats import keyed
from library.formats.mapping import Profile
from library.formats.records import BookFile, Options, Raw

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
_WHOLE = "\0"  # no column


@dataclass
class Described:
    cells: dict[str, list[str]] = field(default_factory=dict)
    source_id: str = ""
    picture: bytes | None = None
    problems: list[str] = field(default_factory=list)

    def add(self, header: str, *values: str) -> None:
        for value in filter(None, map(str.strip, values)):
            self.cells.setdefault(header, []).append(value)


def open_described(name: str, books: Callable[[bool], Iterator[Described]], options: Options) -> BookFile:
    """Looks the books over. `books` is told whether their pictures are wanted, which they are not at first."""
    titles: dict[str, int] = {}  # a hash of the first title and authors that each source id came with
    ambiguous: set[str] = set()  # as when a publisher makes all its books from one template
    first_problem, is_looked_over = "", False

    def numbered() -> Iterator[tuple[int, dict[str, Any] | InvalidInput]]:
        nonlocal first_problem
        for number, book in enumerate(books(is_looked_over), 1):
            if book.problems and book.cells.keys() <= {"File"}:
                first_problem = first_problem or book.problems[0]
                yield number, InvalidInput(" ".join(book.problems))
                continue
            if book.source_id and not is_looked_over:
                title = hash(str((book.cells.get("Title"), book.cells.get("Authors"))))
                if titles.setdefault(book.source_id, title) != title:
                    ambiguous.add(book.source_id)
            source_id = [book.source_id] if book.source_id and book.source_id not in ambiguous else []
            yield number, book.cells | ({"Source id": source_id} if source_id else {}) | {_WHOLE: book}

    book_file = keyed.open_books(Profile(name=name, columns=USUAL), numbered, _read, options)
    is_looked_over = True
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
    raw.columns = {header: "\n".join(values) for header, values in book.items() if header not in (*USUAL, _WHOLE)}
    raw.picture, raw.problems = book[_WHOLE].picture, book[_WHOLE].problems
    return raw
