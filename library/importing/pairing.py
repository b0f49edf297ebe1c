"""Finds a file's source, and pairs its rows with those that the source had before. Start with `pair`.

A row is the one that stood in an earlier file byte for byte, or else the one with its source id, or else the nearest
of those left that have its ISBN or its title and authors. With a new id, that is the same book in another edition.
"""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from library import sql, text
from library.importing.deletions import deleted_by_hand
from library.importing.disk_index import DiskIndex, Key
from library.importing.files.records import BookFile, Record
from library.importing.signatures import Signature
from library.index.bookset import Ids
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.models import Catalogue, Import, Source, SourceId, SourceRow
from library.operations.sources import Said, imports_in_effect, recall, said_of
from library.text.matching import Strictness, differ, name_key, same_person, without_series

ROWS_AT_ONCE = 2000
MOST_COMPARED = 200  # with one row, of the namesakes that stood nearest to it in the last file
ROWS_ALWAYS_READ = 8  # for the preview to show
_WITH_SHELVES = ("goodreads", "storygraph")  # the kinds whose tags are one person's, such as favorites
_MADE_UP = f"{SourceId.OWN_EXPORT}:"  # Such an id says that a book is not its namesake.
_COLUMNS = ("id", "first", "imported_id", "book", "fingerprint", "is_complete")
_VERSION = np.dtype([(name, np.int64) for name in _COLUMNS])
_ROW = np.dtype([(name, np.int64) for name in ("id", "source", "book", "book_now", "fingerprint", "layout")])
Rows = NDArray[np.void]  # of _ROW


@dataclass
class Pairing:
    """A file's source, and what it remembers of each of the file's rows. Each array has an item for each row."""

    source: Source  # unsaved if it is a new one
    row: Ids  # the id of the row that it was, or 0
    book: Ids  # that row's book after any merges, or 0; negative if it was deleted
    is_settled: NDArray[np.bool_]  # whether it is unchanged and has nothing to report, and so need not be read
    is_repeated: NDArray[np.bool_]  # whether an earlier row has the same book
    shelves: str  # "private" or "shared", or empty where the question does not arise
    layout: int  # the file's, and whether its shelves are private
    own_books: set[int] = field(default_factory=set)  # the source's books that are still here
    previous: Import | None = None  # the source's last import
    unlike: Import | None = None  # for a new source, the last import of another of its kind


def row_said(record: Record) -> Said:
    """What a record says, in the form that is remembered."""
    return said_of(record.values | {"source_id": record.source_id, "status": record.status, "tags": record.tags})


def pair(book_file: BookFile, reader: str, source: Source | None = None) -> Pairing:
    """Pairs the file with the reader's source that has at least half of the smaller one's books in common with it."""
    imports = list(imports_in_effect().filter(source__reader=reader).defer("missing"))
    last = {each.source_id: each for each in imports}
    # A source whose kind an upgrade could not tell may be any file's. Our own export would only look like it.
    kinds = {book_file.kind} if book_file.kind == SourceId.OWN_EXPORT else {book_file.kind, ""}
    eligible = {number for number, each in last.items() if each.source.kind in kinds}
    rows = _remembered_rows({source.pk} if source else eligible, imports, book_file.kind)
    present, paired = set(rows["source"].tolist()), _paired(book_file, rows)
    counts = Counter(rows["source"][paired[paired >= 0]].tolist())
    best = source.pk if source else max(counts, key=lambda number: (counts[number], number), default=0)
    if counts.keys() - {best}:
        rows = rows[rows["source"] == best]
        paired = _paired(book_file, rows)
    own = rows[rows["source"] == best]
    if best in last and (source or 2 * np.count_nonzero(paired >= 0) >= min(len(own), book_file.rows)):
        pairing = _pairing(last[best].source, last[best], book_file, rows, paired)
        pairing.own_books = set(own["book_now"][own["book_now"] > 0].tolist())
        return pairing
    pairing = _pairing(Source(reader=reader, kind=book_file.kind), None, book_file, rows, np.full(book_file.rows, -1))
    alike = (last[number] for number in present if last[number].source.kind)
    pairing.unlike = max(alike, key=lambda each: each.pk, default=None)
    return pairing


def _shelves(reader: str, previous: Import | None, book_file: BookFile) -> str:
    """Whether the file's tags are "private" or "shared": as chosen, or as last time, or shared only for the owner."""
    if book_file.chosen.shelves:
        return book_file.chosen.shelves
    if previous and previous.has_private_shelves:
        return "private"
    if book_file.kind not in _WITH_SHELVES:
        return ""
    return "shared" if previous or reader == Catalogue.objects.get().owner_reader else "private"


def _pairing(source: Source, previous: Import | None, book_file: BookFile, rows: Rows, paired: Ids) -> Pairing:
    shelves = _shelves(source.reader, previous, book_file)
    layout = book_file.layout ^ (shelves == "private")
    found = np.append(rows, np.zeros(1, _ROW))[paired]  # An unpaired row's -1 picks the blank one.
    books = found["book_now"]
    is_repeated = books > 0
    is_repeated[np.unique(books, return_index=True)[1]] = False
    is_same = (found["fingerprint"] == np.asarray(book_file.fingerprints)) & (found["layout"] == layout)
    is_settled = is_same & (books > 0) & ~is_repeated
    is_settled[:ROWS_ALWAYS_READ] = False
    return Pairing(
        source, found["id"].copy(), books.copy(), is_settled, is_repeated, shelves, layout, previous=previous
    )


def _remembered_rows(sources: set[int], in_effect: list[Import], kind: str) -> Rows:
    """The sources' rows whose books are here or were deleted by hand. `layout` is 0 where one must be read again."""
    imports = {each.pk: each for each in in_effect}
    stored = SourceRow.objects.filter(imported__source__in=sql.any_of(sources)).order_by("id").values_list(*_COLUMNS)
    versions = np.fromiter(((row[0], row[1] or row[0], *row[2:]) for row in stored.iterator(ROWS_AT_ONCE)), _VERSION)
    counting = np.isin(versions["imported_id"], list(imports))
    undone, versions = versions[~counting], versions[counting][::-1]
    latest = versions[np.unique(versions["first"], return_index=True)[1]]
    rows = np.zeros(len(latest), _ROW)
    rows["id"], rows["book"], rows["fingerprint"] = latest["first"], latest["book"], latest["fingerprint"]
    is_whole = latest["is_complete"].astype(bool) & ~np.isin(latest["first"], undone["first"])
    for number in np.unique(latest["imported_id"]).tolist():
        its = latest["imported_id"] == number
        rows["source"][its], rows["layout"][its & is_whole] = imports[number].source_id, imports[number].layout
    if not len(rows):
        return rows
    here, vocabulary = read(lambda snapshot: (snapshot.all_books(), vocabulary_at(snapshot)))
    books = rows["book"].copy()
    merged = np.isin(books, list(vocabulary.merged_books))
    books[merged] = list(map(vocabulary.book_now, books[merged].tolist()))
    is_gone = ~here.contains(books)
    rows["book_now"] = np.where(is_gone, -books, books)
    deleted = deleted_by_hand() if is_gone.any() and kind != SourceId.DEMO else set()
    return rows[~is_gone | np.isin(books, list(deleted))]


def _paired(book_file: BookFile, rows: Rows) -> Ids:
    """For each row of the file, its place in `rows`, or -1."""
    paired = _equal_places(np.asarray(book_file.fingerprints), rows["fingerprint"])
    left = np.setdiff1d(np.arange(len(rows)), paired)
    if not (len(left) and (paired < 0).any()):
        return paired
    with closing(DiskIndex[_Row]()) as index:
        for places in sql.batches(left.tolist(), ROWS_AT_ONCE):
            index.add((each.place, each.keys(), each) for each in _remembered(rows, places))
        pairs = np.frombuffer(array("q", _possible_pairs(book_file, paired < 0, index)), np.int64).reshape(-1, 3)
    is_free = np.ones(len(rows), bool)
    for _, place, remembered in pairs[np.argsort(pairs[:, 0], kind="stable")]:
        if paired[place] < 0 and is_free[remembered]:
            paired[place], is_free[remembered] = remembered, False
    return paired


def _equal_places(values: Ids, among: Ids) -> Ids:
    """For each value, a place of its own in `among` that has it, or -1. Equal values are paired in their order."""
    order, other_order = np.argsort(values, kind="stable"), np.argsort(among, kind="stable")
    mine, theirs = values[order], among[other_order]
    places = np.searchsorted(theirs, mine) + np.arange(len(mine)) - np.searchsorted(mine, mine)
    is_found = places < np.searchsorted(theirs, mine, side="right")
    found = np.full(len(values), -1)
    found[order[is_found]] = other_order[places[is_found]]
    return found


@dataclass
class _Row:
    """A row of the file, or a remembered one."""

    place: int
    said: Said

    @property
    def source_id(self) -> str:
        return str(self.said.get("source_id", ""))

    @cached_property
    def signature(self) -> Signature:
        """Without the authors, who are compared more loosely."""
        return Signature({"isbn": "", **self.said, "title": without_series(self.said["title"]), "authors": []})

    @property
    def authors(self) -> list[str]:
        return str(self.said.get("authors", "")).splitlines()

    def keys(self) -> list[Key]:
        """Its title, its title with its authors, its ISBN and its source id."""
        keys = [*self.signature.shared_keys, name_key(self.signature.title, self.authors)]
        return [*keys, f"id {self.source_id}"] if self.source_id else keys

    def _has_authors_of(self, row: "_Row") -> bool:
        """Whether the first is the same, or one row has all the other's names. Editions add translators."""
        fewer, more = sorted((set(text.words(" ".join(each.authors))) for each in (self, row)), key=len)
        return fewer <= more or same_person(self.authors[0], row.authors[0], Strictness.SAFE)

    def distance(self, row: "_Row") -> int | None:
        """How far a row of the file is from this one, or None if it cannot be this one."""
        if self.source_id and self.source_id == row.source_id:
            return 0
        if self.source_id.partition(":")[0] != row.source_id.partition(":")[0] or self.source_id.startswith(_MADE_UP):
            return None
        mine, theirs = self.signature, row.signature
        is_other_edition = differ(mine.isbn, theirs.isbn) and not self.source_id  # A sheet may list both.
        has_name = mine.has_name_of(theirs) and self._has_authors_of(row) and not is_other_edition
        if not (has_name or mine.has_isbn_of(theirs)):
            return None
        # Values that differ count most, and then those that only one has.
        both = self.said.keys() & row.said.keys()
        unequal = sum(differ(text.compact(str(self.said[key])), text.compact(str(row.said[key]))) for key in both)
        return 1 + 10 * unequal + len(self.said.keys() ^ row.said.keys())


def _remembered(rows: Rows, places: list[int]) -> Iterator[_Row]:
    found = rows[places]
    memories = {memory.row: memory for each in recall(found["book"].tolist()).values() for memory in each}
    for place, row in zip(places, found["id"].tolist(), strict=True):
        if row in memories and "title" in memories[row].said:
            yield _Row(place, memories[row].said)


def _possible_pairs(book_file: BookFile, wanted: NDArray[np.bool_], index: DiskIndex[_Row]) -> Iterator[int]:
    """Yields a distance, a place in the file and a remembered row's place, for each pair that is possible."""
    seen = Counter[Key]()
    for batch in sql.batches(placed_records(book_file, wanted), ROWS_AT_ONCE):
        rows = [_Row(place, row_said(record)) for place, record in batch if record.values]
        keys = [row.keys() for row in rows]
        found = index.find({key for each in keys for key in each})
        for row, sought in zip(rows, keys, strict=True):
            near = found.get(f"id {row.source_id}") or _nearby(found, sought, seen)
            for other in near:
                if (distance := other.distance(row)) is not None:
                    yield from (distance, row.place, other.place)


def _nearby(found: dict[Key, list[_Row]], keys: list[Key], seen: Counter[Key]) -> Iterable[_Row]:
    """The remembered rows under these keys. Where a key has too many, only those about as far down their file."""
    near: dict[int, _Row] = {}
    for key in keys:
        start = max(0, seen[key] - MOST_COMPARED // 2)
        near |= {row.place: row for row in found.get(key, [])[start : start + MOST_COMPARED]}
        if len(found.get(key, ())) > MOST_COMPARED:
            seen[key] += 1
    return near.values()


def placed_records(book_file: BookFile, wanted: NDArray[np.bool_]) -> Iterator[tuple[int, Record]]:
    """Reads just the wanted rows, each with its place in the file."""
    return zip(map(int, np.flatnonzero(wanted)), book_file.read(iter(wanted.tolist())), strict=False)
