"""A Calibre library: its metadata.db, opened read-only, and the covers in the folders beside that."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from library import text
from library.errors import InvalidInput
from library.formats import cells, headers, languages
from library.formats.records import BookFile, Raw, Record, checked
from library.formats.sources.calibre import known_authors, known_date, with_custom_fields

FILE_NAME = "metadata.db"
TABLES = {"books", "authors", "books_authors_link", "tags", "books_tags_link", "ratings", "comments", "identifiers"}
KEPT = ("author_sort", "sort", "lccn", "identifiers", "formats")


def _linked(table: str, key: str, value: str, separator: str = "char(10)") -> str:
    """SQL for a book's values in a table of names, in the order that they were given."""
    return f"""SELECT group_concat(item, {separator}) FROM (
        SELECT {value} AS item FROM books_{table}_link link JOIN {table} named ON named.id = link.{key}
        WHERE link.book = books.id ORDER BY link.id)"""


# Each with the table that it needs, since Calibre's versions differ in which they have.
VALUES = {
    "authors": ("authors", _linked("authors", "author", "name")),
    "tags": ("tags", _linked("tags", "tag", "name")),
    "rating": ("ratings", _linked("ratings", "rating", "named.rating / 2.0")),
    "series": ("series", _linked("series", "series", "name")),
    "publisher": ("publishers", _linked("publishers", "publisher", "name")),
    "language": ("languages", _linked("languages", "lang_code", "named.lang_code", "', '")),
    "pages": ("books_pages_link", "SELECT pages FROM books_pages_link WHERE book = books.id AND pages > 0"),
    "comments": ("comments", "SELECT text FROM comments WHERE book = books.id"),
    "isbn13": ("identifiers", "SELECT val FROM identifiers WHERE book = books.id AND type = 'isbn'"),
    "identifiers": (
        "identifiers",
        "SELECT group_concat(type || ':' || val) FROM identifiers WHERE book = books.id AND type != 'isbn'",
    ),
    "formats": ("data", "SELECT group_concat(lower(format), ', ') FROM data WHERE book = books.id"),
}
# How a custom column's value is spelled, by its type.
SPELLED = {
    "bool": "CASE WHEN named.value THEN 'Yes' ELSE 'No' END",
    "rating": "nullif(named.value, 0) / 2.0",
    "datetime": "CASE WHEN named.value >= '0102' THEN substr(named.value, 1, 10) END",
    "series": "named.value || coalesce(' #' || rtrim(rtrim(link.extra * 1.0, '0'), '.'), '')",
}


def open_file(path: Path) -> BookFile:
    # An upload has another name, so it never reaches the server's own files.
    folder = path.parent.resolve() if path.name == FILE_NAME else None
    with _opened(path) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if not tables >= TABLES:
            raise InvalidInput("The file is an SQLite database, but not Calibre's metadata.db.")
        custom = _custom_columns(database, tables)
        selects = {name: select for name, (table, select) in VALUES.items() if table in tables}
        selects |= {f"#{number}": select for number, select in enumerate(custom.values())}
        values = ", ".join(f'({select}) AS "{name}"' for name, select in selects.items())
        query = f"SELECT books.*, {values} FROM books ORDER BY id"
        rows = sum(1 for _ in database.execute(query))

    def records() -> Iterator[Record]:
        with _opened(path) as database:
            found = database.execute(query)
            names = [column[0] for column in found.description]
            for number, row in enumerate(found, 1):
                book = defaultdict(
                    str, {n: str(value) for n, value in zip(names, row, strict=True) if value is not None}
                )
                record = checked(number, _read(book, list(custom)))
                if folder and book["path"]:
                    _find_cover(record, folder, book["path"])
                yield record

    private = [name for name in custom if headers.is_private(name)]
    return BookFile("Calibre library", rows, records, private)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise InvalidInput(f"The database cannot be read ({error}): close Calibre, and try again.") from error


def _custom_columns(database: sqlite3.Connection, tables: set[str]) -> dict[str, str]:
    """SQL for each custom column, by its heading. Those that Calibre works out from others hold nothing."""
    selects: dict[str, str] = {}
    query = "SELECT CAST(id AS INTEGER), label, name, datatype FROM custom_columns ORDER BY id"
    for number, label, name, kind in database.execute(query) if "custom_columns" in tables else ():
        table, value = f"custom_column_{number}", SPELLED.get(kind, "named.value")
        name, label = headers.shown(str(name)), headers.shown(f"#{label}")
        header = label if not name or name in selects or headers.is_private(label) else name
        if f"books_{table}_link" in tables:
            selects[header] = _linked(table, "value", value, "', '")
        elif table in tables:
            selects[header] = f"SELECT {value} FROM {table} named WHERE book = books.id"
    return selects


def _read(book: dict[str, str], custom: list[str]) -> Raw:
    raw = Raw(
        title=book["title"],
        authors=known_authors(book["authors"].replace("|", ",").split("\n")),  # Calibre stores commas as bars.
        isbn=[book["isbn13"]],
        year=known_date(book["pubdate"]),
        rating=book["rating"],
        added=book["timestamp"] or None,
        series=book["series"],
        series_number=book["series"] and book["series_index"],
        publisher=book["publisher"],
        language=languages.names(book["language"]),
        pages=book["pages"],
        description=cells.without_markup(book["comments"]),
        source_id=f"calibre:{book['uuid']}" if book["uuid"] else "",
        tags=book["tags"].split("\n"),
    )
    raw.columns = {"title_sort" if name == "sort" else name: book[name] for name in KEPT}
    own = {header: cells.without_markup(book[f"#{number}"]) for number, header in enumerate(custom)}
    raw.columns |= own
    return with_custom_fields(raw, own)


def _find_cover(record: Record, folder: Path, book_folder: str) -> None:
    cover = Path(os.path.realpath(folder / text.storable(book_folder) / "cover.jpg"))
    if not cover.is_relative_to(folder):
        record.problems.append("The cover is outside the library's folder. It was left out.")
    elif os.path.isfile(cover):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        record.picture = cover
