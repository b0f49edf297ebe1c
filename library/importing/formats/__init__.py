"""Recognises a file by its content. Each module here reads one format into records."""

import zlib
from pathlib import Path

from library.errors import InvalidInput
from library.importing import files, tables
from library.importing.formats import gutenberg, json_lines
from library.importing.records import BookFile, Options

TABLE_FORMATS = (gutenberg.FORMAT,)


def open_file(path: Path, options: Options | None = None) -> BookFile:
    """Raises InvalidInput, naming the cause, for a file that cannot be imported."""
    try:
        files.check_size(path.stat().st_size)
        book_file = _recognise(path, options or Options())
    except UnicodeError as error:
        raise InvalidInput("The file is not all in one text encoding: save it again as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"The file cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    if not book_file.rows:
        raise InvalidInput("The file has no books in it.")
    return book_file


def _recognise(path: Path, options: Options) -> BookFile:
    with files.open_bytes(path) as file:
        start = file.read(4096)
    visible = start.translate(None, b"\0\xef\xbb\xbf\xfe\xff").lstrip()
    if not visible and len(start) < 4096:
        raise InvalidInput("The file is empty.")
    if visible.startswith(b"{"):
        return json_lines.open_file(path, options)
    return tables.open_text(path, options, TABLE_FORMATS)
