"""Calibre's metadata.db, opened read-only."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from library.errors import InvalidInput
from library.formats import cells
from library.formats.records import BookFile, Raw, Record, checked
from library.formats.sources.calibre import known_authors, known_date

TABLES = {"books", "authors", "books_authors_link", "tags", "books_tags_link", "ratings", "comments", "identifiers"}
BOOKS = """
SELECT title, pubdate, timestamp, uuid,
  (SELECT group_concat(name, char(10)) FROM (
    SELECT name FROM books_authors_link link JOIN authors ON authors.id = author
    WHERE book = books.id ORDER BY link.id)),
  (SELECT group_concat(name, char(10)) FROM books_tags_link JOIN tags ON tags.id = tag WHERE book = books.id),
  (SELECT ratings.rating / 2.0 FROM books_ratings_link link JOIN ratings ON ratings.id = link.rating
    WHERE book = books.id),
  (SELECT text FROM comments WHERE book = books.id),
  (SELECT val FROM identifiers WHERE book = books.id AND type = 'isbn')
FROM books ORDER BY id"""


def open_file(path: Path) -> BookFile:
    def records() -> Iterator[Record]:
        return (checked(number, _read(*row)) for number, row in enumerate(_rows(path), 1))

    left_out = ["series", "publishers", "languages", "custom columns"]
    return BookFile("Calibre library", sum(1 for _ in _rows(path)), records, left_out)


def _rows(path: Path) -> Iterator[list[str]]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if not tables >= {*TABLES, "books_ratings_link"}:
                raise InvalidInput("The file is an SQLite database, but not Calibre's metadata.db.")
            for row in database.execute(BOOKS):
                yield ["" if value is None else str(value) for value in row]
    except sqlite3.Error as error:
        raise InvalidInput(f"The database cannot be read ({error}): close Calibre, and try again.") from error


def _read(*row: str) -> Raw:
    title, published, added, uuid, authors, tags, rating, comments, isbn = row
    return Raw(
        title=title,
        authors=known_authors(authors.replace("|", ",").split("\n")),  # Calibre stores a name's commas as bars.
        isbn=[isbn],
        year=known_date(published),
        rating=rating,
        notes=cells.without_markup(comments),
        added=added or None,
        source_id=f"calibre:{uuid}" if uuid else "",
        tags=tags.split("\n"),
    )
