"""Booktags' own JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from library.errors import InvalidInput
from library.importing import files, values
from library.importing.records import BookFile, Options, Raw, Record, checked

KEYS = ("id", "title", "authors", "isbn", "year", "rating", "notes", "added", "source_id", "tags")


def open_file(path: Path, options: Options) -> BookFile:
    with files.open_bytes(path) as file:
        encoding = options.encoding or json.detect_encoding(file.read(4))

    def objects() -> Iterator[tuple[int, dict[str, Any] | None]]:
        for number, line in enumerate(files.lines(path, encoding), 1):
            if line.strip():
                yield number, _parsed(line)

    rows, keys, dates = 0, dict[str, Any](), set()
    for _, book in objects():
        rows += 1
        if book and len(keys) < 100:
            keys.update(book)
        dates.add(str(book and book.get("added"))[:10])
    if "title" not in keys:
        raise InvalidInput('The file is not books: no line is a JSON object with a "title".')
    order = options.date_order or values.date_order(dates)

    def records() -> Iterator[Record]:
        for number, book in objects():
            if book is None:
                yield Record(number, problems=["The line is not a JSON object. It was skipped."])
            else:
                yield checked(number, raw_book(book), order)

    return BookFile("Booktags JSON Lines", rows, records, [key for key in keys if key not in KEYS])


def raw_book(book: dict[str, Any]) -> Raw:
    problems = []

    def scalar(name: str, value: object) -> str:
        if isinstance(value, dict | list | bool):
            problems.append(f'"{name}" must hold text or numbers. The value was left out.')
            return ""
        return "" if value is None else str(value)

    def one(name: str) -> str:
        return scalar(name, book.get(name))

    def many(name: str) -> list[str]:
        value = book.get(name)
        return [scalar(name, item) for item in (value if isinstance(value, list) else [value])]

    return Raw(
        title=one("title"),
        authors=many("authors"),
        isbns=many("isbn"),
        year=one("year"),
        rating=one("rating"),
        notes=one("notes"),
        added=one("added") if "added" in book else None,
        source_id=one("source_id"),
        tags=many("tags"),
        problems=problems,
    )


def _parsed(line: str) -> dict[str, Any] | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return {key.strip().lower(): item for key, item in value.items()} if isinstance(value, dict) else None
