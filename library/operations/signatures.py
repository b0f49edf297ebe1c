"""The values by which an import recognises a book: its ISBN, source ids, name key and checksums of other fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Any
from zlib import crc32

from library import fields
from library.fields.field import Kind
from library.models import SourceId
from library.text import compact
from library.text.matching import name_key
from library.text.untitled import is_untitled

# Checksums of the values that two rows of one book cannot differ in. Those that are empty are left out.
Checksums = dict[str, int]
# A signature has the ISBN itself.
_KINDS = {each.name: each.kind for each in fields.IDENTIFYING if each.name != "isbn"}
COMPARED_FIELDS = tuple(_KINDS)
# A title and its authors as they are spelled: the name key, and the authors' checksum.
Name = tuple[int, int | None]


@dataclass
class Signature:
    """A stored book, or a file's record, as matching sees it. A record has no `book` until it becomes a new one."""

    isbn: str
    name_key: int
    source_ids: list[str] = field(default_factory=list)
    book: int = 0
    checksums: Checksums = field(default_factory=dict)
    title: str = ""
    former_names: tuple[Name, ...] = ()
    is_deleted: bool = False
    authors: Sequence[str] = ()
    merged_into: int = 0  # the living book that gets this deleted one's rows

    @classmethod
    def of(cls, values: Mapping[str, Any], source_ids: list[str], book: int = 0) -> "Signature":
        title, authors = values["title"], values["authors"]
        key = name_key(title, authors)
        return cls(values["isbn"], key, source_ids, book, checksums_of(values), title, authors=authors)

    @property
    def name(self) -> Name:
        return self.name_key, self.checksums.get("authors")

    @property
    def is_unwanted(self) -> bool:
        """Whether the book was deleted outright, and not by a merge."""
        return self.is_deleted and not self.merged_into

    @property
    def sources(self) -> set[str]:
        return {source_id.partition(":")[0] if ":" in source_id else "" for source_id in self.source_ids}

    @property
    def keys(self) -> list[str | int]:
        return [*self.shared_keys, *self.source_ids]

    @property
    def shared_keys(self) -> list[str | int]:
        """The keys that several books can have."""
        return [self.name_key, self.isbn] if self.isbn else [self.name_key]

    @cached_property
    def fingerprint(self) -> int:
        """A number that is equal for rows which say the same of their book, whatever their tags and readings.

        Readings store it, so the checksums of a row must stay as they are from release to release.
        """
        return int.from_bytes(
            blake2b(str((self.isbn, sorted(self.checksums.items()))).encode(), digest_size=8).digest()
        )

    def is_same_as(self, record: "Signature") -> bool:
        return self.isbn == record.isbn and self.checksums == record.checksums

    def may_be(self, record: "Signature", *, as_another_copy: bool = False) -> bool:
        """Whether this book may be a record that has its ISBN or its name, but not its source id."""
        if self.isbn and record.isbn and self.isbn != record.isbn:
            return False
        mine, theirs = self.sources, record.sources
        shared = mine & theirs - SourceId.PER_COPY if as_another_copy else mine & theirs
        return not (shared or SourceId.DEMO in mine | theirs or SourceId.OWN_EXPORT in theirs)


def agree(one: Checksums, other: Checksums) -> bool:
    """Whether the two are equal in all that both have."""
    return one == other or one | other == other | one


def checksum(written: str) -> int:
    return crc32(written.encode(errors="replace"))


def checksums_of(values: Mapping[str, Any]) -> Checksums:
    """A checksum of each identifying field that has a value, ignoring how it is spelled."""
    checksums = {}
    for name in _KINDS.keys() & values.keys():
        kind, value = _KINDS[name], values[name]
        if not value and value != 0:
            continue
        if kind.is_number:
            checksums[name] = round(value * 1000)  # A number in a series can be 1.5.
        elif kind is Kind.LIST:
            checksums[name] = checksum("\n".join(sorted(map(compact, value))))
        elif kind is Kind.MAPPING:  # It may hold an accession number, or an author whose column was not recognised.
            checksums |= {f"{name}:{header}": checksum(compact(cell)) for header, cell in value.items()}
        else:
            checksums[name] = checksum(compact(str(value)))
    if is_untitled(values["title"]):
        del checksums["title"]
    return checksums
