"""What a book or a record can be recognised by, and what tells two of them apart."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from library.models import SourceId
from library.models.books import comparable, name_key

# Checksums of the values that two rows of one book cannot differ in. Those that are empty are left out.
Traits = dict[str, int]
TRAIT_FIELDS = ("title", "authors", "year", "notes", "extra")


@dataclass
class Signature:
    isbn: str
    name_key: int
    source_ids: list[str] = field(default_factory=list)
    book: int = 0
    traits: Traits = field(default_factory=dict)
    former_name_keys: tuple[int, ...] = ()
    is_deleted: bool = False

    @classmethod
    def of(cls, values: Mapping[str, Any], source_ids: list[str], book: int = 0) -> "Signature":
        return cls(values["isbn"], name_key(values["title"], values["authors"]), source_ids, book, traits_of(values))

    @property
    def sources(self) -> set[str]:
        return {source_id.partition(":")[0] if ":" in source_id else "" for source_id in self.source_ids}

    @property
    def keys(self) -> list[str | int]:
        return [self.name_key, *filter(None, [self.isbn, *self.source_ids])]

    def may_be(self, record: "Signature", *, as_another_copy: bool = False) -> bool:
        """Whether this book may be a record that has its ISBN or its name, but not its source id."""
        if self.isbn and record.isbn and self.isbn != record.isbn:
            return False
        mine, theirs = self.sources, record.sources
        shared = mine & theirs - SourceId.PER_COPY if as_another_copy else mine & theirs
        return not (shared or SourceId.DEMO in mine | theirs or SourceId.TWIN in theirs)


def agree(one: Traits, other: Traits) -> bool:
    """Whether the two are equal in all that both have."""
    return one == other or one | other == other | one


def checksum(written: str) -> int:
    return crc32(written.encode(errors="replace"))


def traits_of(values: Mapping[str, Any]) -> Traits:
    traits = {"title": checksum(comparable(values["title"]))}
    if values["authors"]:
        traits["authors"] = checksum("\n".join(sorted(map(comparable, values["authors"]))))
    else:  # The author may be in a column that was not recognised.
        traits |= {f"extra:{header}": checksum(comparable(cell)) for header, cell in values.get("extra", {}).items()}
    if values.get("year") is not None:
        traits["year"] = values["year"]
    if values.get("notes"):
        traits["notes"] = checksum(comparable(values["notes"]))
    return traits
