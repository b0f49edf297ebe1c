"""Files by their relative names, from a folder or a zip, within the stated limits and never from outside it."""

import io
import os
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from library.errors import InvalidInput

MOST_FILES = 1_000_000
LARGEST_ZIP_INDEX = 32 * 2**20
LONGEST_NAME = 4096
LARGEST_UNPACKED = 4 * 2**30
# What zipfile raises for a damaged, locked or unusual archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError, OverflowError, OSError)


@dataclass
class Store:
    """Only what `sizes` lists can be read, so no name that a book gives leads anywhere else."""

    sizes: dict[str, int]
    open: Callable[[str], IO[bytes]]
    is_packed: bool = False
    passed_over: int = 0  # links, and folders that cannot be read

    def read(self, name: str, limit: int) -> bytes:
        if name not in self.sizes:
            raise InvalidInput(f"It lacks {name[:100]}.")
        if self.sizes[name] > limit:
            raise InvalidInput(f"{name[-100:]} is larger than the limit of {limit >> 20} MB.")
        with _damage_explained(), self.open(name) as file:
            return b"".join(iter(lambda: file.read(2**20), b""))

    @contextmanager
    def inside(self, name: str) -> Iterator["Store"]:
        """Opens a file as a zip. One inside another is first copied out, since a zip is read from its end."""
        with _damage_explained(), self.open(name) as file:
            if not self.is_packed:
                yield archive(file)
                return
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                yield archive(copy)


def folder(root: Path, *, with_subfolders: bool = True) -> Store:
    """Lists a folder's ordinary files. Symbolic links and hidden folders, such as Calibre's bin, are not followed."""
    store, waiting, seen = Store({}, lambda name: (root / name).open("rb")), [""], 0
    while waiting:
        prefix = waiting.pop()
        try:
            with os.scandir(root / prefix) as entries:
                for entry in entries:
                    if (seen := seen + 1) > MOST_FILES:
                        raise InvalidInput(
                            f"The folder has over the limit of {MOST_FILES:,} files: import it in parts."
                        )
                    if entry.is_symlink():
                        store.passed_over += 1
                    elif entry.is_file():
                        store.sizes[prefix + entry.name] = entry.stat().st_size
                    elif entry.is_dir() and with_subfolders and not entry.name.startswith("."):
                        waiting.append(f"{prefix}{entry.name}/")
        except OSError:
            if not prefix:
                raise
            store.passed_over += 1
    return store


def archive(file: IO[bytes]) -> Store:
    with _damage_explained():
        opened = zipfile.ZipFile(_SmallReads(file))
    members = {each.filename.replace("\\", "/").removeprefix("./"): each for each in opened.infolist()}
    if any(len(name) > LONGEST_NAME for name in members):
        raise InvalidInput(f"A name in the zip is longer than the limit of {LONGEST_NAME:,} characters.")
    if sum(each.file_size for each in opened.infolist()) > LARGEST_UNPACKED:
        raise InvalidInput(f"The zip unpacks to over the limit of {LARGEST_UNPACKED >> 30} GB.")

    def open_member(name: str) -> IO[bytes]:
        # zipfile unpacks the other kinds with no bound on memory.
        if members[name].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or members[name].flag_bits & 1:
            raise InvalidInput("It has a password or an unusual kind of compression.")
        return opened.open(members[name])

    return Store({name: each.file_size for name, each in members.items()}, open_member, is_packed=True)


class _SmallReads(io.RawIOBase):
    """Refuses a huge list of members, which zipfile reads in one piece and then holds in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int = -1) -> Any:
        if size > LARGEST_ZIP_INDEX:
            raise InvalidInput(f"The zip's list of files is larger than the limit of {LARGEST_ZIP_INDEX >> 20} MB.")
        return self._file.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def seekable(self) -> bool:
        return True


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except InvalidInput:
        raise
    except PermissionError as error:
        raise InvalidInput("There is no permission to read it.") from error
    except _DAMAGE as error:
        raise InvalidInput("The zip archive is damaged or cut off.") from error
