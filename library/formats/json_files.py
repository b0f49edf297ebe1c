"""What the JSON formats share: streaming a file's objects, and reading fields whatever their types."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from library import text
from library.errors import InvalidInput
from library.formats import files, headers, json_text, values
from library.formats.records import BookFile, Options, Raw, Record, checked

MOST_KEYS_LISTED = 100
Objects = Callable[[], Iterator[tuple[int, object]]]


class JsonObject:
    def __init__(self, book: dict[str, Any]) -> None:
        self.book = book
        self.members = {key.strip().lower(): value for key, value in book.items()}
        self.problems: list[str] = []

    def items(self, key: str) -> list[Any]:
        """Gives a member as a list. PHP writes a list with gaps as an object."""
        value = self.members.get(key)
        return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]

    def one(self, key: str) -> str:
        return self._text(key, self.members.get(key))

    def many(self, key: str) -> list[str]:
        return [self._text(key, item) for item in self.items(key)]

    def mapping(self, key: str) -> dict[str, str]:
        if isinstance(value := self.members.get(key) or {}, dict):
            return self._columns(value)
        self.problems.append(f"“{key}” must be an object of headers and their text. The value was left out.")
        return {}

    def others(self, known: set[str]) -> dict[str, str]:
        """Gives the members that no field takes, as text."""
        if self.members.keys() <= known:
            return {}
        return self._columns({key: value for key, value in self.book.items() if key.strip().lower() not in known})

    def _columns(self, members: dict[str, Any]) -> dict[str, str]:
        try:
            return {key: _spelled(value) for key, value in members.items()}
        except RecursionError:
            self.problems.append("A value is nested too deeply. The other columns were left out.")
            return {}

    def _text(self, key: str, value: object) -> str:
        if isinstance(value, dict | list | bool):
            if (problem := f"“{key}” must hold text or numbers. The value was left out.") not in self.problems:
                self.problems.append(problem)
            return ""
        return "" if value is None else str(value)


def _spelled(value: object) -> str:
    if value in (None, [], {}):
        return ""
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return ", ".join(map(_spelled, value))
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list | bool) else str(value)


def lines(path: Path, options: Options) -> Objects:
    def objects() -> Iterator[tuple[int, object]]:
        for number, line in enumerate(files.lines(path, _encoding(path, options)), 1):
            try:
                if line.strip():
                    yield number, json_text.parse(line)
            except InvalidInput as error:
                yield number, error
            except (ValueError, RecursionError):
                yield number, None

    return objects


def members(path: Path, options: Options, *, is_array: bool) -> Objects:
    """Streams the members of the file's one array or object, which is never in memory whole."""

    def objects() -> Iterator[tuple[int, object]]:
        pieces = files.pieces(path, _encoding(path, options))
        read_of_this_book = 0

        def read(size: int) -> bytes:
            nonlocal read_of_this_book
            piece = next(pieces, "") if size else ""
            read_of_this_book += len(piece)
            if read_of_this_book > files.LONGEST_LINE:
                raise InvalidInput(f"A book in the file is longer than the limit of {files.LONGEST_LINE >> 20} MB.")
            return piece.encode()

        utf8 = SimpleNamespace(read=read)
        try:
            found = ijson.items(utf8, "item") if is_array else (book for _, book in ijson.kvitems(utf8, ""))
            for numbered in enumerate(found, 1):
                read_of_this_book = 0
                yield numbered
        except (ijson.JSONError, ArithmeticError) as error:
            raise InvalidInput(
                "The file is not valid JSON: it was cut short, or has a stray comma or comment."
            ) from error

    return objects


def open_objects(
    name: str, objects: Objects, read: Callable[[JsonObject], Raw], known: set[str], date_key: str, options: Options
) -> BookFile:
    rows, keys, dates, has_titles = 0, dict[str, None](), set(), False
    for _, book in objects():
        rows += 1
        if isinstance(book, dict):
            fields = JsonObject(book)
            has_titles = has_titles or "title" in fields.members
            dates.add(fields.one(date_key)[:12])
            if len(keys) < MOST_KEYS_LISTED:
                keys |= dict.fromkeys(fields.members)
    if rows and not has_titles:
        raise InvalidInput('The file is not books: it has no JSON objects with a "title", one to a line.')
    order = options.date_order or values.date_order(dates)

    def records() -> Iterator[Record]:
        for number, book in objects():
            if isinstance(book, dict):
                fields = JsonObject(book)
                raw = read(fields)
                raw.columns = fields.others(known)
                raw.problems = fields.problems
                yield checked(number, raw, order)
            else:
                problem = book if isinstance(book, InvalidInput) else "This is not a JSON object."
                yield Record(number, problems=[f"{problem} The row was skipped."])

    others = [text.shortened(key) for key in keys if key not in known]
    private = list(filter(headers.is_private, others))
    return BookFile(name, rows, records, private, kept=[key for key in others if key not in private])


def _encoding(path: Path, options: Options) -> str:
    with files.open_bytes(path) as file:
        return options.encoding or json.detect_encoding(file.read(4))
