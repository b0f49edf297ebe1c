"""EPUB and OPF files: one, or a folder or zip of them. Their metadata and covers are read, and nothing else."""

import posixpath
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

from library import text
from library.errors import InvalidInput
from library.formats import xml_text
from library.formats.images import LARGEST_PICTURE
from library.formats.records import BookFile, Options
from library.formats.sources import epub_stores, opf
from library.formats.sources.described import Described, open_described
from library.formats.sources.epub_stores import Store

FORMAT = "EPUB and OPF files"
LARGEST_OPF = 8 * 2**20
CONTAINER = "META-INF/container.xml"
_PICTURE_ENDINGS = (".jpg", ".jpeg", ".png")


def open_folder(path: Path, options: Options) -> BookFile:
    store = epub_stores.folder(path)
    if not (books := _books_in(store)):
        raise InvalidInput("The folder has no EPUB or OPF files, and is not a Calibre library: it has no metadata.db.")
    book_file = open_described(FORMAT, lambda with_pictures: _read_all(store, books, with_pictures), options)
    if store.passed_over:
        passed_over = text.counted(
            store.passed_over, "link or unreadable folder was", "links or unreadable folders were"
        )
        book_file.warnings.append(f"{passed_over} passed over.")
    return book_file


def holds_books(path: Path) -> bool:
    """Whether a zip is an EPUB or has some. A workbook is a zip too."""
    with path.open("rb") as file:
        return zipfile.is_zipfile(file) and bool(_books_in(epub_stores.archive(file)))


def open_zip(path: Path, options: Options) -> BookFile:
    def read(with_pictures: bool) -> Iterator[Described]:
        with path.open("rb") as file:
            store = epub_stores.archive(file)
            yield from _read_all(store, _books_in(store), with_pictures)

    return open_described(FORMAT, read, options)


def open_opf(path: Path, options: Options) -> BookFile:
    # An upload has another name, so it never reaches the server's own files.
    store = epub_stores.folder(path.parent, with_subfolders=False) if path.suffix == ".opf" else None
    if not store or path.name not in store.sizes:
        store = Store({path.name: path.stat().st_size}, lambda name: path.open("rb"))
    return open_described(FORMAT, lambda with_pictures: _read_all(store, [[path.name]], with_pictures), options)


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
