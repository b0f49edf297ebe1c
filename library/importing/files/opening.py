"""Opening an import file, within the stated limits."""

import gzip
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from library.errors import InvalidInput

# An export of a million books with descriptions is nearly 2 GB, and must come back in.
LARGEST_FILE = 2**32
LARGEST_FIELD = 2**20
LONGEST_LINE = 16 * LARGEST_FIELD


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if zipped else path.open("rb")


def lines(path: Path, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Reads the file's lines, with their endings and without a byte order mark."""
    with io.TextIOWrapper(open_bytes(path), encoding, errors, newline="") as file:
        size = number = 0
        while line := file.readline(LONGEST_LINE):
            size, number = size + len(line), number + 1
            if len(line) == LONGEST_LINE:
                raise InvalidInput(f"Line {number:,} is longer than the limit of {LONGEST_LINE >> 20} MB.")
            check_size(size)
            yield line.removeprefix("\ufeff")


def pieces(path: Path, encoding: str) -> Iterator[str]:
    """Reads the file in small pieces, for text that may be all on one line."""
    with io.TextIOWrapper(open_bytes(path), encoding) as file:
        while piece := file.read(2**14):
            check_size(file.buffer.tell())
            yield piece


def check_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise InvalidInput(f"The file is larger than the limit of {LARGEST_FILE >> 20:,} MB: split it.")
