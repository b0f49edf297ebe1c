"""Works out from the journal what each source said, which release 0.2.0 did not store.

The journal shows what an import put on a book. That is all that its row said only if the import made the book, and
was the source's only one. Anything else is stored as inferred: it keeps a removal standing, but lets the next file
replace or take away nothing. Statuses, ratings and reviews were noted in `last_imported`, and are taken from there.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from django.apps.registry import Apps

from library.migrations._version_1.tables import Json, each_entry

BOOKS_AT_ONCE = 5000
NAMES = ("title", "authors", "isbn", "series", "series_number", "language")  # what a row is recognised by
SHARED = (*NAMES, "year", "notes", "added", "publisher", "pages", "description", "subjects", "extra", "cover")
NOTED = ("status", "rating", "review")
# A source was noted by the first word of its format's name.
KINDS = {"project": "gutenberg", "marcxml": "marc", "list": "isbns", "?": ""}
# Release 0.1.0 gave these as tags, and no file gives them now.
OLD_STATUS_TAGS = ("to read", "read but unowned", "currently reading")


def without_last_imported(names: Sequence[str], rows: list[list[Any]]) -> tuple[list[str], list[list[Any]]]:
    """Drops that column from a backup's readings, with the rows that hold nothing else."""
    kept = [place for place, name in enumerate(names) if name != "last_imported"]
    values = [place for place in kept if names[place] not in ("id", "book_id", "reader")]
    return [names[p] for p in kept], [[row[p] for p in kept] for row in rows if any(row[p] for p in values)]


def infer_sources(apps: Apps) -> None:
    """Fills the tables of sources, and takes `last_imported` out of the journal."""
    Book, Catalogue, Entry, SourceId, SourceRow = (
        apps.get_model("library", name) for name in ("Book", "Catalogue", "Entry", "SourceId", "SourceRow")
    )
    changes = _Changes(apps)
    highest = Catalogue.objects.values_list("highest_book", flat=True).first() or 0
    for low in range(1, highest + 1, BOOKS_AT_ONCE) if changes.imports else ():
        high = low + BOOKS_AT_ONCE - 1
        books: dict[int, _Book] = defaultdict(_Book)
        for values in Book.objects.filter(id__range=(low, high)).values("id", *SHARED):
            books[values.pop("id")].now = values
        for book, name in (
            SourceId.objects.filter(book__id__range=(low, high)).order_by("id").values_list("book", "name")
        ):
            books[book].now.setdefault("source_ids", []).append(name)
        entries = Entry.objects.filter(first_book__lte=high, last_book__gte=low).order_by("revision")
        for change, tagging, records in entries.values_list("change", "tagging", "records").iterator(50):
            _note(books, range(low, high + 1), change, tagging, records, change in changes.imports)
        rows = [list(book.versions(number, changes, SourceRow)) for number, book in sorted(books.items())]
        _store(SourceRow, [version for versions in rows for version in versions])
    for entry in each_entry(Entry, "revision"):
        if _drop_last_imported(entry.records):
            Entry.objects.filter(pk=entry.pk).update(records=entry.records)


@dataclass
class _Import:
    pk: int
    source: int
    reader: str
    noted_as: str  # in `last_imported`
    prefix: str  # of its source ids
    is_only: bool = False  # in effect, of its source


class _Changes:
    """Groups the imports into sources, and stores both."""

    def __init__(self, apps: Apps) -> None:
        Catalogue, Change, Import, Source = (
            apps.get_model("library", name) for name in ("Catalogue", "Change", "Import", "Source")
        )
        undo_of = dict(Change.objects.exclude(undoes=None).values_list("undoes", "id"))

        def is_in_effect(change: int) -> bool:
            count = 0
            while change in undo_of:
                change, count = undo_of[change], count + 1
            return count % 2 == 0

        self.by_hand = set(filter(is_in_effect, Change.objects.filter(kind="edit").values_list("id", flat=True)))
        self.imports: dict[int, _Import] = {}
        sources: dict[tuple[str, str], Any] = {}
        last_without_ids: dict[str, str] = {}
        for change in Change.objects.filter(kind__in=["import", "look-up"]).select_related("account").order_by("id"):
            reader = change.account.reader if change.account else Catalogue.objects.get().owner_reader
            name, noted_as, prefix = change.summary.removeprefix("Imported "), "", ""
            if change.kind == "look-up":
                reader, name, group, kind = "", "Open Library", "", "open-library"
            elif change.username and not change.account:
                continue  # Its account was deleted.
            else:
                noted_as, prefix = _signs(apps, change.pk, reader)
                kind = _kind(noted_as, prefix, name)
                group = (noted_as if "#" in noted_as else kind) or prefix or last_without_ids.get(reader, "")
                if not prefix:
                    last_without_ids[reader] = group
            if (reader, group) not in sources:
                sources[reader, group] = Source.objects.create(reader=reader, kind=kind)
            made = Import.objects.create(source=sources[reader, group], change=change, at=change.at, name=name)
            self.imports[change.pk] = _Import(made.pk, made.source_id, reader, noted_as, prefix)
        in_effect = Counter(each.source for change, each in self.imports.items() if is_in_effect(change))
        for change, each in self.imports.items():
            each.is_only = in_effect[each.source] == is_in_effect(change)
        # The last import of each source. One with ids is left out, as its rows are not recognised by name.
        self.by_name = {
            each.source: each for change, each in self.imports.items() if is_in_effect(change) and not each.prefix
        }
        merges = apps.get_model("library", "Link").objects.filter(kind="merged")
        self.merged = set(map(int, merges.values_list("source", flat=True)))


def _signs(apps: Apps, change: int, reader: str) -> tuple[str, str]:
    """What an import called its source in `last_imported`, and the commonest prefix of its books' source ids."""
    entries = apps.get_model("library", "Entry").objects.filter(change=change).order_by("revision")[:20]
    names, prefixes, books = Counter[str](), Counter[str](), list[int]()
    for tagging, records in entries.values_list("tagging", "records"):
        books += tagging.get("created", ())[:20]
        for _, edits in records.get("edited", ()):
            old, new = edits.get(f"last_imported@{reader}", ("", ""))
            lines = set(new.splitlines()) - set(old.splitlines())
            names.update(line.rpartition(":")[0].split(" ")[0].split("~")[0] for line in lines)
            prefixes.update(name.partition(":")[0] for name in edits.get("source_ids", ((), ()))[1])
    firsts = apps.get_model("library", "SourceId").objects.filter(book__in=books).order_by("-id")
    later = set(_gained_ids(apps, books))
    own = dict(firsts.values_list("book", "name")).values()
    prefixes.update(name.partition(":")[0] for name in own if name not in later)
    del names["row"]
    noted_as, prefix = (max(counts, key=counts.__getitem__, default="") for counts in (names, prefixes))
    return noted_as, prefix or "goodreads" * (noted_as == "goodreads")


def _gained_ids(apps: Apps, books: list[int]) -> Iterator[str]:
    """The source ids that these books were not made with."""
    entries = apps.get_model("library", "Entry").objects.filter(
        first_book__lte=max(books, default=0), last_book__gte=min(books, default=0), records__has_key="edited"
    )
    for records in entries.values_list("records", flat=True).iterator(50):
        yield from (name for _, edits in records["edited"] for name in edits.get("source_ids", ((), ()))[1])


def _kind(noted_as: str, prefix: str, name: str) -> str:
    if prefix == "demo":
        return prefix
    word = noted_as.partition("#")[0]
    is_export = "booktags" in name.lower() or (".json" in name.lower() and prefix != "librarything")
    return KINDS.get(word, word) or ("booktags" if is_export else "")


@dataclass
class _Step:
    """What one change did to a book."""

    change: int
    is_creation: bool = False
    edits: Json = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)


@dataclass
class _Book:
    now: Json = field(default_factory=dict)  # or when it was last deleted
    steps: list[_Step] = field(default_factory=list)

    def step(self, change: int) -> _Step:
        if not self.steps or self.steps[-1].change != change:
            self.steps.append(_Step(change))
        return self.steps[-1]

    def versions(self, book: int, changes: _Changes, SourceRow: Any) -> Iterator[Any]:
        """Yields unsaved versions of the book's rows, oldest first. Each has its source in `of`."""
        removed: dict[tuple[str, str], Any] = {}  # by key and reader
        for step in self.steps:
            for name, (old, new) in step.edits.items() if step.change in changes.by_hand else ():
                gone = _said({name.partition("@")[0]: old}).items() - _said({name.partition("@")[0]: new}).items()
                removed |= {(key, name.partition("@")[2]): value for key, value in gone if ":" in key or not new}
        for place, step in enumerate(self.steps):
            if not (imported := changes.imports.get(step.change)) or not self.now:
                continue
            then = self._before(place + (not step.is_creation), place + 1)
            exact, inferred = self._given(step, imported, then), {}
            if imported.reader:  # It is no look-up.
                gained = () if step.is_creation else step.edits.get("source_ids", ((), ()))[1]
                ids = [name for name in (*gained, *then["source_ids"]) if name.startswith(imported.prefix)]
                inferred = {key: value for (key, reader), value in removed.items() if reader in ("", imported.reader)}
                inferred |= _said({name: then.get(name) for name in NAMES})
                inferred |= {"source_id": ids[0]} if ids and (step.is_creation or imported.prefix) else {}
                if step.is_creation and imported.is_only:
                    inferred = {key: value for key, value in inferred.items() if key not in exact}
                else:
                    inferred |= {key: value for key, value in exact.items() if key not in NOTED}
                    exact = {key: value for key, value in exact.items() if key in NOTED}
            for said, is_inferred in ((inferred, True), (exact, False)):
                if said:
                    version = SourceRow(imported_id=imported.pk, book=book, said=said, is_inferred=is_inferred)
                    version.of = imported.source
                    yield version
        if self.now.get("deleted_by") in changes.by_hand and book not in changes.merged:
            yield from self._left_out(book, changes, SourceRow)

    def _left_out(self, book: int, changes: _Changes, SourceRow: Any) -> Iterator[Any]:
        """Gives a deleted book to its readers' other sources. 0.2.0 left it out of their files without a trace."""
        its_own = [changes.imports[step.change] for step in self.steps if step.change in changes.imports]
        readers, sources = {each.reader for each in its_own} - {""}, {each.source for each in its_own}
        for other in changes.by_name.values():
            if other.reader in readers and other.source not in sources:
                said = _said({name: self.now.get(name) for name in NAMES})
                version = SourceRow(imported_id=other.pk, book=book, said=said, is_inferred=True)
                version.of = other.source
                yield version

    def _before(self, place: int, place_of_ids: int) -> Json:
        """The book's fields before one step, and its source ids before another."""
        values = {name: self.now.get(name) for name in SHARED}
        for step in reversed(self.steps[place:]):
            if not step.is_creation:
                values |= {name: old for name, (old, _) in step.edits.items() if name in SHARED}
        ids = list(self.now.get("source_ids", ()))
        for step in reversed(self.steps[place_of_ids:]):
            lost, gained = step.edits.get("source_ids", ((), ()))
            ids = [*(name for name in ids if name not in gained), *lost]
        return values | {"source_ids": ids}

    def _given(self, step: _Step, imported: _Import, then: Json) -> Json:
        said = _said({name: then[name] for name in SHARED}) if step.is_creation else {}
        for given, (old, new) in step.edits.items():
            if (name := given.partition("@")[0]) in (*SHARED, *NOTED, "read"):
                said |= dict(_said({name: new}).items() - _said({name: old}).items())
        said |= _said({"tags": [tag for tag in step.tags if tag.lower() not in OLD_STATUS_TAGS]})
        for line in step.edits.get(f"last_imported@{imported.reader}", ("", ""))[1].splitlines():
            key, _, value = line.rpartition(":")
            source, _, name = key.partition(" ")
            if source == imported.noted_as:
                said[name or "status"] = {"": str, "rating": float, "review": int}[name](value) if value else None
        return said | ({"cover": True} if imported.reader and "cover" in said else {})


def _note(books: dict[int, _Book], wanted: range, change: int, tagging: Json, records: Json, is_import: bool) -> None:
    for book in filter(wanted.__contains__, tagging.get("created", ()) if is_import else ()):
        books[book].step(change).is_creation = True
    by_rules = {(tag, book) for tag, _, given in records.get("by_rules", ()) for book in given}
    for tag, tagged in tagging.get("add", ()) if is_import else ():
        for book in tagged:
            if book in wanted and (tag, book) not in by_rules:
                books[book].step(change).tags.append(tag)
    for book, edits in records.get("edited", ()):
        if book in wanted:
            step = books[book].step(change)
            step.edits |= {name: [step.edits.get(name, pair)[0], pair[1]] for name, pair in edits.items()}
    for book, record in records.get("deleted", ()):
        if book in wanted and (not books[book].now or "deleted_by" in books[book].now):
            books[book].now = record | {"deleted_by": change}


def _said(values: Json) -> Json:
    """Flattens values as `library.operations.sources` did when this was written."""
    said: Json = {}
    for name, value in values.items():
        if (not value and value != 0) or name in ("source_ids", "last_imported"):
            continue
        if name in ("tags", "subjects", "read"):
            said |= {f"{name}:{item}": 1 for item in value}
        elif name == "extra":
            said |= {f"extra:{key}": cell if len(cell) <= 100 else _checksum(cell) for key, cell in value.items()}
        elif name in ("notes", "description", "review"):
            said[name] = _checksum(value)
        else:
            said[name] = "\n".join(value) if isinstance(value, list) else str(value) if name == "added" else value
    return said


def _checksum(written: str) -> int:
    return crc32(written.encode(errors="replace"))


def _store(SourceRow: Any, versions: list[Any]) -> None:
    """Saves each row's first version, and then the later ones, which name it."""
    firsts: dict[tuple[int, int], Any] = {}
    later = [each for each in versions if firsts.setdefault((each.of, each.book), each) is not each]
    SourceRow.objects.bulk_create(firsts.values())
    for each in later:
        each.first = firsts[each.of, each.book].pk
    SourceRow.objects.bulk_create(later)


def _drop_last_imported(records: Json) -> bool:
    """Says whether there was any."""
    found = False
    for _, values in (*records.get("edited", ()), *records.get("deleted", ())):
        for name in [name for name in values if name.startswith("last_imported@")]:
            del values[name]
            found = True
    if edited := [pair for pair in records.pop("edited", ()) if pair[1]]:
        records["edited"] = edited
    return found
