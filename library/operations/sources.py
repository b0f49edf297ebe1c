"""Remembers what each source last said of each book, so that an import can tell what has changed there.

What a row says is a flat dictionary, with a key for each value and for each item of a list:

    {"title": "Dune", "rating": 4.0, "review": 2871910706, "tags:sf": 1, "read:2024-04-01": 1, "extra:Room": "Hall"}

Long text is held as a checksum. An item is 1 if a source gave it, and 0 if the book had it from a person or a rule.
It is `SENT` if the source has it only because Booktags sent it there.

Each import stores only what differs from the last, and `recall` adds up those that are in effect. So undoing an import
also takes back what it remembered, and undo itself needs to know nothing of sources.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zlib import crc32

from django.db.models import QuerySet

from library import fields, sql
from library.fields.field import Kind
from library.journal.history import Undos
from library.models import Import, SourceRow
from library.text.tags import PRIVATE

Said = dict[str, Any]
ITEMS = frozenset({"tags", "subjects", "read"})  # lists whose items come and go one by one
SENT = 2
LONGEST_CELL_KEPT = 100
_TEXTS = frozenset(each.name for each in fields.FIELDS if each.kind is Kind.TEXT)
_PERSONAL = frozenset({*fields.PERSONAL, "status"})


def said_of(values: Mapping[str, Any]) -> Said:
    """Flattens the values of a row or a book, leaving out the empty ones."""
    said: Said = {}
    for name, value in values.items():
        if not value and value != 0:
            continue
        if name in ITEMS:
            for item in value:
                said[f"{name}:{item}"] = 1
        elif name == "extra":
            for header, cell in value.items():
                said[f"extra:{header}"] = cell if len(cell) <= LONGEST_CELL_KEPT else _checksum(cell)
        elif name in _TEXTS:
            said[name] = _checksum(value)
        else:
            said[name] = "\n".join(value) if isinstance(value, list) else str(value) if name == "added" else value
    return said


def field_of(key: str) -> str:
    return key.partition(":")[0]


def is_personal(key: str) -> bool:
    """Whether each account has a value of its own under this key."""
    return field_of(key) in _PERSONAL or key.startswith(f"tags:{PRIVATE}")


def _checksum(written: str) -> int:
    return crc32(written.encode(errors="replace"))


class Version(NamedTuple):
    """A `SourceRow`, as it is about to be stored."""

    book: int
    said: Said
    first: int | None = None
    unsaid: Collection[str] = ()
    fingerprint: int = 0
    is_complete: bool = False


@dataclass
class Memory:
    """What one row of a source says now: its stored versions added up, leaving out those of undone imports."""

    row: int | None = None  # the id of its first version
    book: int = 0
    imported: Import | None = None  # the last that had news of it
    said: Said = field(default_factory=dict)
    origins: dict[str, Import | None] = field(default_factory=dict)  # where each key came from; None if inferred
    inferred: Said = field(default_factory=dict)  # what an upgrade took it to have said, even if it has changed since
    unsaid: Collection[str] = ()
    fingerprint: int = 0
    is_complete: bool = False

    @property
    def kind(self) -> str:
        return self.imported.source.kind if self.imported else ""


def imports_in_effect() -> QuerySet[Import]:
    return Import.objects.exclude(change__in=sql.any_of(Undos().undone())).select_related("source").order_by("id")


def recall(books: Iterable[int]) -> dict[int, list[Memory]]:
    """What every source has said of each of these books."""
    versions = SourceRow.objects.filter(book__in=sql.any_of(books)).order_by("id")
    columns = ("id", "imported", "first", "book", "said", "is_inferred", "unsaid", "fingerprint", "is_complete")
    if not (found := list(versions.values_list(*columns))):
        return {}
    imports = imports_in_effect().defer("missing").in_bulk({version[1] for version in found})
    rows: dict[int, Memory] = {}
    for number, import_id, first, book, said, is_inferred, *latest in found:
        if imported := imports.get(import_id):
            memory = rows.setdefault(first or number, Memory(first or number, book))
            memory.imported, (memory.unsaid, memory.fingerprint, memory.is_complete) = imported, latest
            memory.said = {key: value for key, value in (memory.said | said).items() if value is not None}
            memory.origins |= dict.fromkeys(said, None if is_inferred else imported)
            memory.inferred |= said if is_inferred else {}
    by_book = defaultdict(list)
    for memory in rows.values():
        by_book[memory.book].append(memory)
    return by_book


def remember(imported: Import, versions: Iterable[Version]) -> None:
    """Stores what an import's rows said. Call it in the transaction that saves their books."""
    rows = ((imported.pk, False, *version._replace(unsaid=sorted(version.unsaid))) for version in versions)
    sql.insert_rows(SourceRow, ("imported_id", "is_inferred", *Version._fields), rows)
