"""A Calibre library: its metadata.db, opened read-only, and the covers in the folders beside that."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from library import text
from library.errors import InvalidInput
from library.importing.files import headers, keyed
from library.importing.files.column_guessing import Tally
from library.importing.files.mapping import Profile
from library.importing.files.records import GROUP, BookFile, Options, Raw, Record, parts_of
from library.importing.formats import calibre, calibre_hierarchy
from library.text import languages, tags

FILE_NAME = "metadata.db"
TABLES = {"books", "authors", "books_authors_link", "tags", "books_tags_link", "ratings", "comments", "identifiers"}
# Named as in Calibre's catalogue.
COLUMNS = {
    "title": "title",
    "authors": "authors",
    "isbn": "isbn",
    "pubdate": "year",
    "rating": "rating",
    "timestamp": "added",
    "series": "series",
    "series_index": "series_number",
    "publisher": "publisher",
    "languages": "language",
    "page_estimate": "pages",
    "comments": "description",
    "uuid": "source_id",
    "tags": "tags",
}
KEPT = ("author_sort", "title_sort", "lccn", "identifiers", "formats")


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
    "languages": ("languages", _linked("languages", "lang_code", "named.lang_code", "', '")),
    "page_estimate": ("books_pages_link", "SELECT pages FROM books_pages_link WHERE book = books.id AND pages > 0"),
    "comments": ("comments", "SELECT text FROM comments WHERE book = books.id"),
    "isbn": ("identifiers", "SELECT val FROM identifiers WHERE book = books.id AND type = 'isbn'"),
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
    "series": "named.value || coalesce(' #' || rtrim(rtrim(link.extra * 1.0, '0'), '.'), '')",
}


class CustomColumn(NamedTuple):
    table: str
    label: str  # Calibre's own name for it, such as #genre
    kind: str  # Calibre's type
    holds_tags: bool
    select: str  # SQL for a book's value


def open_file(path: Path, options: Options) -> BookFile:
    # An upload has another name, so it never reaches the server's own files.
    folder = path.parent.resolve() if path.name == FILE_NAME else None
    with _opened(path) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if not tables >= TABLES:
            raise InvalidInput("The file is an SQLite database, but not Calibre's metadata.db.")
        custom = _custom_columns(database, tables)
        selects = {name: select for name, (table, select) in VALUES.items() if table in tables}
        selects |= {f"#{number}": column.select for number, column in enumerate(custom.values())}
        values = ", ".join(f'({select}) AS "{name}"' for name, select in selects.items())
        query = f"SELECT books.*, {values} FROM books ORDER BY id"
        dotted, paths = _hierarchy(database, custom, options) if "preferences" in tables else ([], {})

    def books() -> Iterator[tuple[int, dict[str, Any] | InvalidInput]]:
        with _opened(path) as database:
            found = database.execute(query)
            names = [column[0] for column in found.description]
            for number, row in enumerate(found, 1):
                # Of two columns with one name, such as the unused books.isbn, the later counts.
                stored = {name: "" if value is None else str(value) for name, value in zip(names, row, strict=True)}
                book = _as_columns(defaultdict(str, stored), custom)
                for header in dotted:
                    book[header] = [paths[tag][-1] if tag in paths else tag for tag in book[header]]
                book["\0cover"] = _cover(folder, stored["path"]) if folder and stored.get("path") else None
                yield number, book

    def judge(tally: Tally) -> str:
        if not (column := custom.get(tally.header)):
            return "extra"
        destination = calibre.custom_destination(tally.header, tally.sample, is_like_tags=column.holds_tags)
        return "extra" if destination.startswith(GROUP) and not column.holds_tags else destination

    filling = {header: name for header in custom if (name := calibre.custom_field(header))}
    profile = Profile(name="Calibre library", kind="calibre", columns=COLUMNS | filling, also_kept=filling, judge=judge)
    book_file = keyed.open_books(profile, books, partial(_read, list(filling)), options)
    by_narrowest = {tags.visible(path[-1]): path for path in paths.values()}

    def records(wanted: Iterator[bool]) -> Iterator[Record]:
        for record in book_file.read(wanted):
            record.tag_paths = {tag: by_narrowest[tag] for tag in record.tags if tag in by_narrowest}
            yield record

    return replace(book_file, read=records) if paths else book_file


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise InvalidInput(f"The database cannot be read ({error}): close Calibre, and try again.") from error


def _custom_columns(database: sqlite3.Connection, tables: set[str]) -> dict[str, CustomColumn]:
    """Each custom column, by its heading. Those that Calibre works out from others hold nothing."""
    columns: dict[str, CustomColumn] = {}
    if "custom_columns" not in tables:
        return columns
    found = database.execute("SELECT *, CAST(id AS INTEGER) AS number FROM custom_columns ORDER BY id")
    for row in found:
        stored = defaultdict(str, zip((each[0] for each in found.description), row, strict=True))
        number, kind = stored["number"] or 0, stored["datatype"]
        table = f"custom_column_{number}"
        name, label = headers.shown(str(stored["name"])), headers.shown(f"#{stored['label']}")
        is_taken = name in columns or headers.column_key(name) in map(headers.column_key, (*COLUMNS, *KEPT))
        header = label if not name or is_taken or headers.is_private(label) else name
        is_like_tags = kind == "enumeration" or (bool(stored["is_multiple"]) and not _is_of_names(stored["display"]))
        holds_tags = kind in ("text", "enumeration") and calibre.holds_tags(header, is_like_tags=is_like_tags)
        value = SPELLED.get(kind, "named.value")
        if f"books_{table}_link" in tables:
            select = _linked(table, "value", value, "char(10)" if holds_tags else "', '")
        elif table in tables:
            select = f"SELECT {value} FROM {table} named WHERE book = books.id"
        else:
            continue
        columns[header] = CustomColumn(table, label, kind, holds_tags, select)
    return columns


def _hierarchy(
    database: sqlite3.Connection, custom: dict[str, CustomColumn], options: Options
) -> tuple[list[str], dict[str, list[str]]]:
    """The columns of tags in which Calibre takes a dot for nesting, and the path of each such tag."""
    preference = """SELECT listed.value
        FROM preferences, json_each(CASE WHEN json_valid(val) THEN val ELSE '[]' END) listed
        WHERE preferences.key = 'categories_using_hierarchy'"""
    labels = {label for (label,) in database.execute(preference)}
    columns = {"tags": ("tags", "SELECT name FROM tags")} | {
        header: (column.label, f"SELECT value FROM {column.table}")
        for header, column in custom.items()
        if column.holds_tags
    }
    chosen = {headers.column_key(header): destination for header, destination in options.columns.items()}
    nesting: list[str] = []
    dotted: list[str] = []
    plain: list[str] = []
    for header, (label, query) in columns.items() if labels else ():
        if parts_of(chosen.get(headers.column_key(header), "tags")) == ("tags",):
            nesting += [header] * (label in labels)
            (dotted if label in labels else plain).extend(str(name) for (name,) in database.execute(query))
    return nesting, calibre_hierarchy.paths(dotted, plain)


def _is_of_names(display: str) -> bool:
    """Whether a column of several values lists people, as the authors' does."""
    with suppress(ValueError, TypeError, AttributeError, RecursionError):
        return bool(json.loads(display).get("is_names"))
    return False


def _as_columns(stored: dict[str, str], custom: dict[str, CustomColumn]) -> dict[str, Any]:
    """Turns a row into what people see in Calibre."""
    stored["title_sort"] = stored["sort"]
    book = {name: stored[name].strip() for name in (*COLUMNS, *KEPT)}
    return {
        **book,
        "authors": calibre.authors(book["authors"].replace("|", ",").splitlines()),  # Calibre stores commas as bars.
        "author_sort": "".join(calibre.known_authors([book["author_sort"]])),
        "tags": book["tags"].splitlines(),
        "comments": calibre.as_text(book["comments"]),
        "pubdate": calibre.day_published(book["pubdate"]),
        "timestamp": calibre.local_day(book["timestamp"]),
        "series_index": book["series"] and book["series_index"],  # It is 1 for a book in no series.
        **{header: _as_shown(stored[f"#{number}"], custom[header]) for number, header in enumerate(custom)},
    }


def _as_shown(stored: str, column: CustomColumn) -> str | list[str]:
    if column.holds_tags:
        return stored.splitlines()
    if column.kind == "datetime":
        return calibre.local_day(stored, is_a_day=True)
    return calibre.as_text(stored) if column.kind == "comments" else stored.strip()


def _read(filling: list[str], columns: dict[str, Any]) -> Raw:
    book = defaultdict(str, columns)
    raw = Raw(
        title=book["title"],
        authors=book["authors"],
        isbn=[book["isbn"]],
        year=book["pubdate"],
        rating=book["rating"],
        series=book["series"],
        series_number=book["series_index"],
        publisher=book["publisher"],
        language=languages.names(book["languages"]),
        pages=book["page_estimate"],
        description=book["comments"],
        source_id=f"calibre:{book['uuid']}" if book["uuid"] else "",
        tags=book["tags"],
    )
    if isinstance(cover := book["\0cover"], InvalidInput):
        raw.problems.append(str(cover))
    else:
        raw.picture = cover
    return calibre.with_custom_fields(raw, {header: book[header] for header in filling})


def _cover(folder: Path, book_folder: str) -> Path | InvalidInput | None:
    cover = Path(os.path.realpath(folder / text.storable(book_folder) / "cover.jpg"))
    if not cover.is_relative_to(folder):
        return InvalidInput("The cover is outside the library's folder. It was left out.")
    return cover if os.path.isfile(cover) else None  # noqa: PTH113 (Path.is_file raises for a name that is too long)
