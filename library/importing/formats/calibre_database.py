"""A Calibre library: its metadata.db, opened read-only, and the covers in the folders beside that."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from library import text
from library.errors import InvalidInput
from library.importing.files import headers, keyed
from library.importing.files.column_guessing import ColumnStats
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
_DOTTED = """SELECT listed.value
    FROM preferences, json_each(CASE WHEN json_valid(val) THEN val ELSE '[]' END) listed
    WHERE preferences.key = 'categories_using_hierarchy'"""


class CustomColumn(NamedTuple):
    label: str  # Calibre's own name for it, such as #genre
    kind: str  # Calibre's type
    holds_tags: bool


class Nesting(NamedTuple):
    """The columns of tags in which Calibre takes a dot for nesting, and the path of each such tag."""

    headers: list[str]
    paths: dict[str, list[str]]


# A book as text, by the names in `books` and `VALUES` and its custom columns' headers after a #. Then its cover.
Stored = tuple[dict[str, str], Path | InvalidInput | None]


def open_file(path: Path, options: Options) -> BookFile:
    # An upload has another name, so it never reaches the server's own files.
    folder = path.parent.resolve() if path.name == FILE_NAME else None
    with _opened(path) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if not tables >= TABLES:
            raise InvalidInput("The file is an SQLite database, but not Calibre's metadata.db.")
        custom, selects, names = _custom_columns(database, tables)
        selects = {name: select for name, (table, select) in VALUES.items() if table in tables} | selects
        values = ", ".join(f"({select})" for select in selects.values())
        query = f"SELECT books.*, {values} FROM books ORDER BY id"
        dotted = {label for (label,) in database.execute(_DOTTED)} if "preferences" in tables else set()
        nested = nesting(
            dotted, lambda label: (str(name) for (name,) in database.execute(names[label])), custom, options
        )

    def rows() -> Iterator[Stored]:
        with _opened(path) as database:
            found = database.execute(query)
            names = [*(column[0] for column in found.description[: -len(selects)]), *selects]
            for row in found:
                # Of two columns with one name, such as the unused books.isbn, the later counts.
                stored = {name: "" if value is None else str(value) for name, value in zip(names, row, strict=True)}
                yield stored, _cover(folder, stored["path"]) if folder and stored.get("path") else None

    return open_rows(rows, custom, nested, options)


def last_changes(path: Path) -> list[tuple[int, str, str]]:
    """Each book's number, uuid and time of last change."""
    with _opened(path) as database:
        return database.execute("SELECT id, uuid, last_modified FROM books ORDER BY id").fetchall()


def open_rows(
    rows: Callable[[], Iterable[Stored]],
    custom: dict[str, CustomColumn],
    nested: Nesting,
    options: Options,
    without: Collection[str] = (),
) -> BookFile:
    """Reads a library's books, from its database or its server. `without` are the columns that the rows cannot give."""
    dotted, paths = nested

    def books() -> Iterator[tuple[int, dict[str, Any] | InvalidInput]]:
        for number, (stored, cover) in enumerate(rows(), 1):
            book = _as_columns(defaultdict(str, stored), custom)
            for header in dotted:
                book[header] = [paths[tag][-1] if tag in paths else tag for tag in book[header]]
            for header in without:
                del book[header]
            book["\0cover"] = cover
            yield number, book

    def judge(stats: ColumnStats) -> str:
        if not (column := custom.get(stats.header)):
            return "extra"
        destination = calibre.custom_destination(stats.header, stats.sample, is_like_tags=column.holds_tags)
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
            if _needs_to_make_a_log(database, path):
                with closing(sqlite3.connect("")) as copy:  # An unnamed database is deleted when it is closed.
                    _copy_without_locks(path, copy)
                    yield copy
            else:
                yield database
    except sqlite3.Error as error:
        raise InvalidInput(f"The database cannot be read ({error}): close Calibre, and try again.") from error


def _needs_to_make_a_log(database: sqlite3.Connection, path: Path) -> bool:
    """Whether it is in WAL mode with no log, in a read-only folder. SQLite cannot lock it there, so will not read."""
    try:
        database.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        cannot_make_it = error.sqlite_errorname in ("SQLITE_CANTOPEN", "SQLITE_READONLY_DIRECTORY")
        if cannot_make_it and not Path(f"{path.resolve()}-wal").exists():
            return True
        raise
    return False


def _copy_without_locks(path: Path, copy: sqlite3.Connection) -> None:
    changed = path.stat().st_mtime_ns
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.backup(copy)
    if path.stat().st_mtime_ns != changed:
        raise InvalidInput("The database changed while it was read: try again.")


def _custom_columns(
    database: sqlite3.Connection, tables: set[str]
) -> tuple[dict[str, CustomColumn], dict[str, str], dict[str, str]]:
    """Each custom column by its heading, SQL for a book's value in each, and by label SQL for all of a column's tags.

    Those that Calibre works out from others hold nothing.
    """
    columns: dict[str, CustomColumn] = {}
    selects: dict[str, str] = {}
    names = {"tags": "SELECT name FROM tags"}
    if "custom_columns" not in tables:
        return columns, selects, names
    found = database.execute("SELECT *, CAST(id AS INTEGER) AS number FROM custom_columns ORDER BY id")
    for row in found:
        stored = defaultdict(str, zip((each[0] for each in found.description), row, strict=True))
        table = f"custom_column_{stored['number'] or 0}"
        header, column = custom_column(stored, columns, is_of_names=_is_of_names(stored["display"]))
        value = SPELLED.get(column.kind, "named.value")
        if f"books_{table}_link" in tables:
            select = _linked(table, "value", value, "char(10)" if column.holds_tags else "', '")
        elif table in tables:
            select = f"SELECT {value} FROM {table} named WHERE book = books.id"
        else:
            continue
        columns[header], selects[f"#{header}"], names[column.label] = column, select, f"SELECT value FROM {table}"
    return columns, selects, names


def custom_column(described: dict[str, Any], taken: Collection[str], *, is_of_names: bool) -> tuple[str, CustomColumn]:
    """Gives a column a header that is not taken, from Calibre's name, label, datatype and is_multiple for it."""
    kind = described["datatype"]
    name, label = headers.shown(str(described["name"])), headers.shown(f"#{described['label']}")
    is_taken = name in taken or headers.column_key(name) in map(headers.column_key, (*COLUMNS, *KEPT))
    header = label if not name or is_taken or headers.is_private(label) else name
    is_like_tags = kind == "enumeration" or (bool(described["is_multiple"]) and not is_of_names)
    holds_tags = kind in ("text", "enumeration") and calibre.holds_tags(header, is_like_tags=is_like_tags)
    return header, CustomColumn(label, kind, holds_tags)


def nesting(
    labels: Collection[str], tags_in: Callable[[str], Iterable[str]], custom: dict[str, CustomColumn], options: Options
) -> Nesting:
    """Works out the nesting from the labels of the columns that Calibre shows nested, and each label's tags."""
    columns = {"tags": "tags"} | {header: column.label for header, column in custom.items() if column.holds_tags}
    chosen = {headers.column_key(header): destination for header, destination in options.columns.items()}
    nested: list[str] = []
    dotted: list[str] = []
    plain: list[str] = []
    for header, label in columns.items() if labels else ():
        if parts_of(chosen.get(headers.column_key(header), "tags")) == ("tags",):
            nested += [header] * (label in labels)
            (dotted if label in labels else plain).extend(tags_in(label))
    return Nesting(nested, calibre_hierarchy.paths(dotted, plain))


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
        **{header: _as_shown(stored[f"#{header}"], column) for header, column in custom.items()},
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
