"""A book as values under readable headers, which is what MARC and OPF are read into."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from library.formats.records import BookFile, Options, Raw, Record, checked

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
}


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
    def records() -> Iterator[Record]:
        for number, book in enumerate(books(True), 1):
            raw = Raw(source_id=book.source_id, **{USUAL[h]: v if USUAL[h] in ("authors","isbn","subjects","tags") else "\n\n".join(v) for h, v in book.cells.items() if h in USUAL})
            raw.columns = {h: "\n".join(v) for h, v in book.cells.items() if h not in USUAL}
            raw.picture, raw.problems = book.picture, book.problems
            yield checked(number, raw)
    f = BookFile(name, sum(1 for _ in books(False)), records)
    f.warnings = []
    return f
