"""Lists an account's sources for the Import page, and opens a file with the settings that its source remembers."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef

from library.errors import InvalidInput
from library.importing.files.headers import column_key
from library.importing.files.records import BookFile, Options
from library.importing.files.tables import ChoiceNeeded
from library.importing.formats.recognition import open_file
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.models import Import, SourceId, SourceRow
from library.operations.sources import imports_in_effect

MOST_TRIED = 5


class Listed(NamedTuple):
    """A source's last import, and the books that it lacked which are still here."""

    last: Import
    missing: list[int]


def listed(snapshot: Snapshot) -> list[Listed]:
    """The reader's sources, the most recently imported first."""
    here, vocabulary = snapshot.all_books(), vocabulary_at(snapshot)
    found = []
    for last in _last_imports(snapshot.reader):
        books = np.array([book for book in last.missing if book not in vocabulary.merged_books], np.int64)
        found.append(Listed(last, books[here.contains(books)].tolist()))
    return found


def _last_imports(reader: str) -> list[Import]:
    imports = imports_in_effect().filter(source__reader=reader).exclude(source__kind=SourceId.DEMO)
    # A source has nothing left once the imports that brought its rows are undone.
    has_rows = Exists(SourceRow.objects.filter(imported=OuterRef("pk")))
    imports = imports.filter(source__in=imports.filter(has_rows).values("source"))
    return list(imports.filter(pk__in=dict(imports.values_list("source", "id")).values()).reverse())


def open_as_before(path: Path, reader: str, given: Options) -> BookFile:
    """Opens a file with the settings that were last chosen for one with its columns, under those given now."""
    return read_as_before(partial(open_file, path), reader, given)


def read_as_before(open_with: Callable[[Options], BookFile], reader: str, given: Options) -> BookFile:
    """Like `open_as_before`, for books that need not be in a file."""
    try:
        plain: BookFile | InvalidInput = open_with(given)
    except InvalidInput as error:
        plain = error
    earlier = [each for each in _last_imports(reader) if each.options]
    alike = [each for each in earlier if isinstance(plain, InvalidInput) or plain.kind == each.source.kind]
    for last in alike[:MOST_TRIED]:
        options = _combined(Options(**last.options), given, plain)
        with suppress(InvalidInput):
            book_file = open_with(options)
            if 2 * len({*book_file.headers} & {*last.headers}) > len({*book_file.headers, *last.headers}):
                return replace(book_file, settings_from=last.name) if options != given else book_file
    if isinstance(plain, InvalidInput):
        raise plain
    return plain


def _combined(remembered: Options, given: Options, plain: BookFile | InvalidInput) -> Options:
    named, fed = set(map(column_key, given.columns)), set(given.columns.values()) - {"", "extra"}
    columns = {h: to for h, to in remembered.columns.items() if column_key(h) not in named and to not in fed}
    # What the file itself shows outweighs what was chosen for an earlier one.
    if isinstance(plain, BookFile | ChoiceNeeded):
        remembered = replace(
            remembered,
            date_order=None if plain.options.date_order else remembered.date_order,
            encoding="" if plain.options.encoding.startswith("utf") else remembered.encoding,
        )
    settings = {name: value for name, value in vars(given).items() if value}
    return replace(remembered, **{"sheets": tuple(remembered.sheets), **settings, "columns": columns | given.columns})
