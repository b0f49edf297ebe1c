"""Files that are not tables. Each book is a dictionary, and its keys are offered as the file's columns."""

from collections.abc import Callable, Iterator
from typing import Any

from library import text
from library.errors import InvalidInput
from library.formats import headers, mapping
from library.formats.cells import spelled
from library.formats.mapping import Mapping, Profile
from library.formats.records import BookFile, Options, Raw, Record
from library.formats.tallies import Tally

MOST_KEYS_LISTED = 200
# Numbered books, whose values are text, numbers, lists or dictionaries. An error stands for one that cannot be read.
Books = Callable[[], Iterator[tuple[int, dict[str, Any] | InvalidInput]]]


def open_books(profile: Profile, books: Books, read: Callable[[dict[str, Any]], Raw], options: Options) -> BookFile:
    """Looks the books over.

    `read` takes the keys in `profile.columns`, and is given a book without those that were sent elsewhere. Other keys
    go to `extra`. One that starts with a NUL is only for `read`, and is no column.
    """
    columns = Mapping(profile, options, has_reader=True)
    tallies: dict[str, Tally] = {}
    rows = 0
    for _, book in books():
        rows += 1
        for key, value in book.items() if isinstance(book, dict) else ():
            if key not in tallies:
                if len(tallies) >= MOST_KEYS_LISTED or key.startswith("\0"):
                    continue
                tallies[key] = columns.tallies.get(_header(key)) or columns.add_column(_header(key))
            if value or value == 0:
                tallies[key].add(value)

    def records() -> Iterator[Record]:
        hidden = {key for key, tally in tallies.items() if tally.header in columns.moved}
        needed = {key: tally.header for key, tally in tallies.items() if columns.needs(tally.header)}
        for number, book in books():
            if isinstance(book, InvalidInput):
                yield Record(number, problems=[f"{book} The row was skipped."])
                continue
            raw = read({key: value for key, value in book.items() if key not in hidden} if hidden else book)
            filled = {header: value for key, header in needed.items() if (value := book.get(key)) or value == 0}
            raw.columns = columns.other_cells(filled) | raw.columns
            if len(tallies) >= MOST_KEYS_LISTED:
                raw.columns |= {key: spelled(book[key]) for key in book.keys() - tallies.keys() if key[:1] != "\0"}
            yield columns.record(number, columns.fill(raw, filled))

    return mapping.book_file([columns], rows, records)


def _header(key: str) -> str:
    return text.shortened(headers.shown(key), 200)
