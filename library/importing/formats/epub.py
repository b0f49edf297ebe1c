"""EPUB and OPF files: one, or a folder or zip of them. Their metadata and covers are read, and nothing else."""

import io
import os
import posixpath
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element

from library import text
from library.errors import InvalidInput
from library.fields.images import LARGEST_PICTURE
from library.importing.files import xml_text
from library.importing.files.keyed import Described, open_described
from library.importing.files.records import BookFile, Options
from library.importing.formats import opf

MOST_FILES = 1_000_000
LARGEST_ZIP_INDEX = 32 * 2**20
LONGEST_NAME = 4096
LARGEST_UNPACKED = 4 * 2**30
# What zipfile raises for a damaged, locked or unusual archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError, OverflowError, OSError)
FORMAT = "EPUB and OPF files"
KIND = "epub"
LARGEST_OPF = 8 * 2**20
CONTAINER = "META-INF/container.xml"
_PICTURE_ENDINGS = (".jpg", ".jpeg", ".png")


@dataclass
class Store:
    """The files of a folder or a zip. Only those in `sizes` can be read, so no name in a book leads elsewhere."""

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


def open_folder(path: Path, options: Options) -> BookFile:
    store = folder(path)
    if not (books := _books_in(store)):
        raise InvalidInput("The folder has no EPUB or OPF files, and is not a Calibre library: it has no metadata.db.")
    book_file = open_described(FORMAT, KIND, lambda with_pictures: _read_all(store, books, with_pictures), options)
    if store.passed_over:
        passed_over = text.counted(
            store.passed_over, "link or unreadable folder was", "links or unreadable folders were"
        )
        book_file.warnings.append(f"{passed_over} passed over.")
    return book_file


def holds_books(path: Path) -> bool:
    """Whether a zip is an EPUB or has some. A workbook is a zip too."""
    with path.open("rb") as file:
        return zipfile.is_zipfile(file) and bool(_books_in(archive(file)))


def open_zip(path: Path, options: Options) -> BookFile:
    def read(with_pictures: bool) -> Iterator[Described]:
        with path.open("rb") as file:
            store = archive(file)
            yield from _read_all(store, _books_in(store), with_pictures)

    return open_described(FORMAT, KIND, read, options)


def open_opf(path: Path, options: Options) -> BookFile:
    # An upload has another name, so it never reaches the server's own files.
    store = folder(path.parent, with_subfolders=False) if path.suffix == ".opf" else None
    if not store or path.name not in store.sizes:
        store = Store({path.name: path.stat().st_size}, lambda name: path.open("rb"))
    return open_described(FORMAT, KIND, lambda with_pictures: _read_all(store, [[path.name]], with_pictures), options)


def _books_in(store: Store) -> list[list[str]]:
    """Each book's files: an EPUB, the container of an unpacked one, or an OPF and the EPUB that it is about."""
    names = [name for name in store.sizes if not any(part.startswith((".", "__MACOSX")) for part in name.split("/"))]
    unpacked = {name.removesuffix(CONTAINER) for name in names if f"/{name}".endswith(f"/{CONTAINER}")}
    books = [[root + CONTAINER] for root in unpacked]
    folders: dict[str, list[str]] = defaultdict(list)
    for name in names:
        if name.lower().endswith((".epub", ".opf")) and unpacked.isdisjoint(_folders_above(name)):
            folders[posixpath.dirname(name)].append(name)
    for files in folders.values():
        epubs = {name[:-5]: name for name in files if name.lower().endswith(".epub")}
        for name in (name for name in files if name.lower().endswith(".opf")):
            is_for_the_folder = posixpath.basename(name) == "metadata.opf" and len(epubs) == 1
            stem = next(iter(epubs)) if is_for_the_folder else name[:-4]
            books.append([name, epubs.pop(stem)] if stem in epubs else [name])
        books += [[name] for name in epubs.values()]
    return sorted(books)


def _folders_above(name: str) -> Iterator[str]:
    return (name[:end] for end in range(len(name)) if end == 0 or name[end - 1] == "/")


def _read_all(store: Store, books: list[list[str]], with_pictures: bool) -> Iterator[Described]:
    for names in books:
        book = Described()
        for name in names:
            shown = text.storable(name.removesuffix(CONTAINER))
            try:
                _fill(book, _read(store, name, with_pictures and not book.picture))
            except InvalidInput as error:
                book.problems.append(f"{shown or 'The EPUB'} cannot be read. {error}")
            if store.is_packed or len(store.sizes) > 1:  # The name of an upload on its own is not known here.
                book.add("File", shown)
        if "Title" not in book.cells and not book.problems:
            book.problems.append(f"{shown or 'The EPUB'} gives no title.")
        yield book


def _fill(book: Described, more: Described) -> None:
    """Adds what the book lacks. Calibre's OPF is newer than the EPUB, which may have tags or a series since removed."""
    if book.source_id.startswith("calibre:"):
        for header in ("Calibre tags", "Series", "Number in series"):
            more.cells.pop(header, None)
    if "Calibre tags" not in book.cells:
        book.groups = more.groups
    book.cells |= {header: values for header, values in more.cells.items() if header not in book.cells}
    book.source_id = book.source_id or more.source_id
    book.picture = book.picture or more.picture
    book.problems += more.problems


def _read(store: Store, name: str, with_picture: bool) -> Described:
    if name.lower().endswith(".epub"):
        with store.inside(name) as epub:
            return _read(epub, CONTAINER, with_picture)
    if is_an_epub := name.endswith(CONTAINER):
        name = _package_name(store, name)
    package = _parse(store, name)
    book = opf.describe(package, is_own=not is_an_epub and package.find("spine") is None)
    if with_picture:
        beside = [posixpath.basename(name)[:-4], *["cover"] * (posixpath.basename(name) == "metadata.opf")]
        addresses = [*opf.cover_addresses(package), *(stem + ending for stem in beside for ending in _PICTURE_ENDINGS)]
        _add_picture(book, store, (posixpath.join(posixpath.dirname(name), address) for address in addresses))
    return book


def _package_name(store: Store, container: str) -> str:
    """The name of an EPUB's first OPF file, which is looked for if the container is missing or wrong."""
    root = container.removesuffix(CONTAINER)
    with suppress(InvalidInput):
        for rootfile in _parse(store, container).iter("rootfile"):
            if (name := posixpath.normpath(root + rootfile.get("full-path", ""))) in store.sizes:
                return name
    for name in store.sizes:
        if name.startswith(root) and name.lower().endswith(".opf"):
            return name
    raise InvalidInput("It has no OPF file.")


def _parse(store: Store, name: str) -> Element:
    data = store.read(name, LARGEST_OPF)
    try:
        return xml_text.parse(data.decode(encoding := xml_text.encoding_of(data)))
    except UnicodeError:
        raise InvalidInput(f"Its text is not in {encoding}, as it claims.") from None


def _add_picture(book: Described, store: Store, names: Iterable[str]) -> None:
    for name in map(posixpath.normpath, names):
        try:
            if name.startswith(("/", "../")):
                raise InvalidInput("It is outside the folder.")
            if name in store.sizes:
                book.picture = store.read(name, LARGEST_PICTURE)
                return
        except InvalidInput as error:
            book.problems.append(f"The cover was left out. {error}")
            return
