"""What the JSON formats share: streaming a file's objects, and reading fields whatever their types."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from library.errors import InvalidInput
from library.importing.files import cells, keyed, opening
from library.importing.files.headers import column_key
from library.importing.files.keyed import Books
from library.importing.files.mapping import Profile
from library.importing.files.records import BookFile, Options, Raw
from library.text import json_text

_NOT_AN_OBJECT = "This is not a JSON object."


class _BrokenLine(InvalidInput):
    """A line that is not valid JSON."""


class JsonObject:
    def __init__(self, book: dict[str, Any]) -> None:
        self.members = {column_key(key): value for key, value in book.items()}
        self.problems: list[str] = []

    def get(self, key: str) -> Any:
        return self.members.get(column_key(key))

    def items(self, key: str) -> list[Any]:
        """Gives a member as a list. PHP writes a list with gaps as an object."""
        value = self.get(key)
        return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]

    def one(self, key: str) -> str:
        return value if isinstance(value := self.get(key), str) else self._text(key, value)

    def many(self, key: str) -> list[str]:
        return [item if isinstance(item, str) else self._text(key, item) for item in self.items(key)]

    def mapping(self, key: str) -> dict[str, str]:
        if isinstance(value := self.get(key) or {}, dict):
            return {header: cells.spelled(cell) for header, cell in value.items()}
        self.problems.append(f"“{key}” must be an object of headers and their text. The value was left out.")
        return {}

    def _text(self, key: str, value: object) -> str:
        if isinstance(value, dict | list | bool):
            if (problem := f"“{key}” must hold text or numbers. The value was left out.") not in self.problems:
                self.problems.append(problem)
            return ""
        return "" if value is None else str(value)


def lines(path: Path, options: Options) -> Books:
    def objects() -> Iterator[tuple[int, dict[str, Any] | InvalidInput]]:
        for number, line in enumerate(opening.lines(path, _encoding(path, options)), 1):
            try:
                if line.strip():
                    yield number, _as_book(json_text.parse(line))
            except InvalidInput as error:
                yield number, error
            except (ValueError, RecursionError):
                yield number, _BrokenLine(_NOT_AN_OBJECT)

    return objects


def members(path: Path, options: Options, *, is_array: bool) -> Books:
    """Streams the members of the file's one array or object, which is never in memory whole."""

    def objects() -> Iterator[tuple[int, dict[str, Any] | InvalidInput]]:
        pieces = opening.pieces(path, _encoding(path, options))
        read_of_this_book = 0

        def read(size: int) -> bytes:
            nonlocal read_of_this_book
            piece = next(pieces, "") if size else ""
            read_of_this_book += len(piece)
            if read_of_this_book > opening.LONGEST_LINE:
                raise InvalidInput(f"A book in the file is longer than the limit of {opening.LONGEST_LINE >> 20} MB.")
            return piece.encode()

        utf8 = SimpleNamespace(read=read)
        try:
            found = ijson.items(utf8, "item") if is_array else (book for _, book in ijson.kvitems(utf8, ""))
            for number, book in enumerate(found, 1):
                read_of_this_book = 0
                yield number, _as_book(book)
        except (ijson.JSONError, ArithmeticError) as error:
            raise InvalidInput(
                "The file is not valid JSON: it was cut short, or has a stray comma or comment."
            ) from error

    return objects


def open_objects(profile: Profile, books: Books, read: Callable[[JsonObject], Raw], options: Options) -> BookFile:
    last: object = None

    def watched() -> Iterator[tuple[int, dict[str, Any] | InvalidInput]]:
        nonlocal last
        for number, book in books():
            last = book
            yield number, book

    def read_object(book: dict[str, Any]) -> Raw:
        fields = JsonObject(book)
        raw = read(fields)
        raw.problems = fields.problems
        return raw

    book_file = keyed.open_books(profile, watched, read_object, options)
    if book_file.rows and not book_file.columns:
        raise InvalidInput('The file is not books: it has no JSON objects with a "title", one to a line.')
    if isinstance(last, _BrokenLine):
        book_file.warnings.append("The file may have been cut off: its last line is not whole.")
    return book_file


def _as_book(value: object) -> dict[str, Any] | InvalidInput:
    return value if isinstance(value, dict) else InvalidInput(_NOT_AN_OBJECT)


def _encoding(path: Path, options: Options) -> str:
    with opening.open_bytes(path) as file:
        return options.encoding or json.detect_encoding(file.read(4))
