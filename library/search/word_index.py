"""Keeps the word index (FTS5 on SQLite, GIN on PostgreSQL) and the derived columns in line with the table of fields.

Migrations cannot: SQLite drops a table's triggers whenever one remakes the table. So this compares what the database
has with what it should have, and mends any difference in one transaction.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter

from django.db import connection, transaction

from library import fields, sql
from library.models.books import ADDED_COLUMNS, Book

# Raise this when `Book.derive_keys` changes what it makes of a book. Every book's words and sort keys are then renewed.
EDITION = 3
BOOKS_PER_BATCH = 500
# A tsvector holds a megabyte. A longer text is indexed as this one word, which every search also asks for.
TOO_LONG = "*"
_COLUMNS = [field.words_column for field in fields.SEARCHED_BY_WORDS.values()]
_DERIVED = ["name_key", *_COLUMNS, *(field.key_column for field in fields.SORTED_BY_WORDS.values())]


def is_current() -> bool:
    """Whether there is nothing to mend. It reads no books, so every command can ask."""
    return _existing() == _wanted() and not _lacks_sort_keys()


def drop_if_outdated() -> None:
    """Drops an outdated index before migrating, since SQLite will not remove a column that a trigger names."""
    if connection.vendor == "sqlite" and _existing() != _wanted():
        with transaction.atomic():
            _drop_from_sqlite()


def repair() -> None:
    """Renews the derived columns, and builds the parts of the index that are missing or different."""
    if not _has_every_column() or is_current():
        return
    with transaction.atomic(), connection.cursor() as cursor:
        existing, wanted = _existing(), _wanted()
        if connection.vendor == "postgresql":
            for name in existing.keys() - wanted.keys():
                cursor.execute(f"DROP INDEX {name}")
            _derive_again()
            for name in wanted.keys() - existing.keys():
                cursor.execute(wanted[name])
            return
        _drop_from_sqlite()  # All of it, since books may have been written while a trigger was missing.
        _derive_again()
        _build_on_sqlite()


@contextmanager
def built_afterwards() -> Iterator[None]:
    """Drops SQLite's word index and the books' other indexes, and builds them again when the block ends.

    That is quicker than keeping them up while every book is replaced. Use it inside a transaction, which brings them
    back if the block fails. PostgreSQL keeps its indexes, since dropping one would lock readers out.
    """
    if connection.vendor != "sqlite":
        yield
        return
    others = sql.rows(
        "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = 'library_book' AND sql IS NOT NULL"
    )
    _drop_from_sqlite()
    with connection.cursor() as cursor:
        for name, _ in others:
            cursor.execute(f"DROP INDEX {connection.ops.quote_name(name)}")
        yield
        for _, statement in others:
            cursor.execute(statement)
    _build_on_sqlite()


def lexemes_of(column: str) -> str:
    """SQL for what PostgreSQL indexes. A tsvector can be searched by prefix, and this one skips PostgreSQL's parser."""
    words = f"CASE WHEN octet_length({column}) < 1000000 THEN {column} ELSE '{TOO_LONG}' END"
    return f"array_to_tsvector(string_to_array({words}, ' '))"


def _wanted() -> dict[str, str]:
    """Gives the statement that makes each part of the index, by the part's name."""
    if connection.vendor == "postgresql":
        return {name: _gin_index(name) for name in (f"book_{column}_{EDITION}" for column in _COLUMNS)}
    columns, new, old = (", ".join(row + column for column in _COLUMNS) for row in ("", "new.", "old."))
    add = f"INSERT INTO library_book_words (rowid, {columns}) VALUES (new.id, {new});"
    drop = f"INSERT INTO library_book_words (library_book_words, rowid, {columns}) VALUES ('delete', old.id, {old});"
    return {
        "library_book_words": f"CREATE VIRTUAL TABLE library_book_words /* edition {EDITION} */ USING fts5({columns}, "
        "content='library_book', content_rowid='id', tokenize=\"ascii tokenchars '#+|'\", columnsize=0)",
        "book_words_insert": f"CREATE TRIGGER book_words_insert AFTER INSERT ON library_book BEGIN {add} END",
        "book_words_delete": f"CREATE TRIGGER book_words_delete AFTER DELETE ON library_book BEGIN {drop} END",
        "book_words_update": f"CREATE TRIGGER book_words_update AFTER UPDATE ON library_book BEGIN {drop} {add} END",
    }


def _existing() -> dict[str, str]:
    """Gives the parts that the database has, in the shape of `_wanted`."""
    if connection.vendor == "postgresql":  # It rewords a statement, so the name stands for it.
        names = sql.rows(
            "SELECT indexrelid::regclass::text FROM pg_index "
            "WHERE indrelid = to_regclass('library_book') AND indexrelid::regclass::text ~ '^book_.+_words(_[0-9]+)?$'"
        )
        return {name: _gin_index(name) for (name,) in names}
    return dict(
        sql.rows("SELECT name, sql FROM sqlite_master WHERE name = 'library_book_words' OR name GLOB 'book_words_*'")
    )


def _drop_from_sqlite() -> None:
    with connection.cursor() as cursor:
        for name in _existing():
            cursor.execute(f"DROP {'TABLE' if name == 'library_book_words' else 'TRIGGER'} {name}")


def _build_on_sqlite() -> None:
    with connection.cursor() as cursor:
        for statement in _wanted().values():
            cursor.execute(statement)
        cursor.execute("INSERT INTO library_book_words (library_book_words) VALUES ('rebuild')")


def _gin_index(name: str) -> str:
    column = name.removeprefix("book_").removesuffix(f"_{EDITION}")
    return f"CREATE INDEX {name} ON library_book USING gin (({lexemes_of(column)}))"


def _has_every_column() -> bool:
    """Whether the book table is as the model says, which it is not after migrating only part of the way."""
    if "library_book" not in connection.introspection.table_names():
        return False
    with connection.cursor() as cursor:
        present = {column.name for column in connection.introspection.get_table_description(cursor, "library_book")}
    return present >= {field.column for field in Book._meta.fields}


def _lacks_sort_keys() -> bool:
    """Whether a new sort column is unfilled, which its SQL index tells at once."""
    new = [column for column in ADDED_COLUMNS if column not in _COLUMNS]
    return any(Book.objects.filter(**{column: None}).exists() for column in new)


def _derive_again() -> None:
    """Works out every book's derived columns, and saves those that differ."""
    statement = f"UPDATE library_book SET {', '.join(f'{column} = %s' for column in _DERIVED)} WHERE id = %s"
    row_of = attrgetter(*_DERIVED, "id")
    last = 0
    with connection.cursor() as cursor:
        while books := list(Book.objects.filter(id__gt=last).order_by("id")[:BOOKS_PER_BATCH]):
            stored = set(map(row_of, books))
            for book in books:
                book.derive_keys()
            cursor.executemany(statement, [row for row in map(row_of, books) if row not in stored])
            last = books[-1].id
