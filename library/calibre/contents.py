"""Fetches all of a Content server's books, in the shape that the reader of metadata.db takes."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from library import sql
from library.calibre.client import Client
from library.importing.files.records import BookFile, Options, Record
from library.importing.formats import calibre_database, calibre_hierarchy
from library.importing.formats.calibre_database import CustomColumn, Nesting, Stored
from library.text.tags import identity

BOOKS_PER_REQUEST = 200
_AS_THEY_ARE = ("title", "author_sort", "series", "series_index", "publisher", "comments", "uuid", "isbn")
_FIELDS = (*_AS_THEY_ARE, "authors", "tags", "rating", "languages", "pubdate", "timestamp", "identifiers", "formats")
_NOT_LISTED = ("title_sort", "page_estimate", "lccn")


def described_columns(client: Client) -> dict[str, Any]:
    """What Calibre says of each custom column that holds values of its own, by label, in the order of their making."""
    described = client.listing(["all"], limit=0)["metadata"]
    labels = [label for label, each in described.items() if label[0] == "#" and each["datatype"] != "composite"]
    return {label: described[label] for label in sorted(labels, key=lambda label: described[label]["colnum"])}


class Contents:
    """The library at one moment. `known_tags` gives the identities of tags whose dots mean no nesting."""

    def __init__(self, client: Client, known_tags: Callable[[], Collection[str]]) -> None:
        self._client, self._known_tags = client, known_tags
        self.described = described_columns(client)
        self.custom: dict[str, CustomColumn] = {}
        for each in self.described.values():
            is_of_names = bool(each["display"].get("is_names"))
            header, column = calibre_database.custom_column(each, self.custom, is_of_names=is_of_names)
            self.custom[header] = column
        listed = client.listing([*_FIELDS, "cover", *(f"*{label[1:]}" for label in self.described)])
        self._numbers: list[int] = listed["book_ids"]
        self._data: dict[str, dict[str, Any]] = listed["data"]
        self._add_series_numbers()
        self._rows = list(map(self._stored, map(str, self._numbers)))

    @property
    def tag_columns(self) -> dict[str, str]:
        """The header of each column that holds tags, by its label."""
        return {"tags": "tags"} | {each.label: header for header, each in self.custom.items() if each.holds_tags}

    def tags_in(self, label: str) -> list[str]:
        return sorted({tag for value in self._data[label].values() for tag in as_list(value)})

    def nesting(self, options: Options) -> Nesting:
        """Which dotted tags are nested ones. One that went to Calibre as "node.js" is not "js" under "node"."""
        headers, paths = calibre_database.nesting(self._nested_columns, self.tags_in, self.custom, options)
        whole = self._known_tags() if paths else ()
        return Nesting(
            headers, {tag: path for tag, path in paths.items() if identity(tag) not in whole or path[-1] == tag}
        )

    def open(self, options: Options) -> BookFile:
        nested = self.nesting(options)
        book_file = calibre_database.open_rows(lambda: self._rows, self.custom, nested, options, _NOT_LISTED)

        def records(wanted: Iterator[bool]) -> Iterator[Record]:
            for record in book_file.read(wanted):
                record.picture = record.picture and partial(self._client.cover, self._numbers[record.row - 1])
                yield record

        return replace(book_file, read=records, chosen=options)

    @cached_property
    def _nested_columns(self) -> set[str]:
        names = (tag for label in self.tag_columns for tag in self.tags_in(label))
        # The tag browser is slow in a large library.
        return self._client.nested_columns() if calibre_hierarchy.paths(names, ()) else set()

    def _add_series_numbers(self) -> None:
        """The listing lacks a book's number in a custom series."""
        for label in (label for label, each in self.described.items() if each["datatype"] == "series"):
            values = self._data[label]
            for numbers in sql.batches((int(key) for key, name in values.items() if name), BOOKS_PER_REQUEST):
                for key, book in self._client.books(numbers).items():
                    if book and (place := book["user_metadata"][label].get("#extra#")) is not None:
                        values[key] += f" #{float(place)}".removesuffix(".0")

    def _stored(self, key: str) -> Stored:
        book = {name: values[key] for name, values in self._data.items()}
        identifiers = sorted((book["identifiers"] or {}).items())
        stored = {name: "" if book[name] is None else str(book[name]) for name in _AS_THEY_ARE} | {
            "authors": "\n".join(as_list(book["authors"])),
            "tags": "\n".join(as_list(book["tags"])),
            "languages": ", ".join(as_list(book["languages"])),
            "formats": ", ".join(sorted(as_list(book["formats"]))).lower(),
            "identifiers": ",".join(f"{kind}:{value}" for kind, value in identifiers if kind != "isbn"),
            "rating": _as_text(book["rating"], "rating"),
            "pubdate": _as_text(book["pubdate"], "datetime"),
            "timestamp": _as_text(book["timestamp"], "datetime"),
        }
        for header, column in self.custom.items():
            stored[f"#{header}"] = _as_text(book[column.label], column.kind, "\n" if column.holds_tags else ", ")
        return stored, Path("cover.jpg") if book["cover"] else None  # `open` puts a request in its place.


def as_list(value: str | list[str] | None) -> list[str]:
    """The value of a column, which holds one text or several."""
    return [value] if value and isinstance(value, str) else list(value or ())


def _as_text(value: Any, kind: str, separator: str = "") -> str:
    if value is None:
        return ""
    if kind == "bool":
        return "Yes" if value else "No"
    if kind == "rating":
        return str(value / 2) if value else ""
    if kind == "datetime":
        return datetime.fromisoformat(value).astimezone(UTC).isoformat()
    return separator.join(value) if isinstance(value, list) else str(value)
