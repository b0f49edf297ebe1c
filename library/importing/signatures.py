"""A book or a row as matching sees it, and the tests of whether two can be one book."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from library import fields, text
from library.fields.field import Kind
from library.models import SourceId
from library.text import languages
from library.text.matching import Strictness, differ, name_key, same_people, same_title
from library.text.untitled import is_untitled

_KINDS = {each.name: each.kind for each in fields.IDENTIFYING if each.name != "isbn"}
COMPARED_FIELDS = ("isbn", *_KINDS)


@dataclass
class Signature:
    """The values that tell a book from others. A row has no `book` until it becomes a new one."""

    values: Mapping[str, Any]
    source_ids: list[str] = field(default_factory=list)
    book: int = 0

    @property
    def title(self) -> str:
        return str(self.values["title"])

    @property
    def authors(self) -> list[str]:
        return list(self.values["authors"])

    @property
    def isbn(self) -> str:
        return str(self.values["isbn"])

    @cached_property
    def name_key(self) -> int:
        return name_key(self.values["title"], self.values["authors"])

    @property
    def shared_keys(self) -> list[str | int]:
        """The keys that several books can have."""
        return [self.name_key, self.isbn] if self.isbn else [self.name_key]

    @property
    def prefixes(self) -> set[str]:
        """The apps that its source ids come from."""
        return {source_id.partition(":")[0] if ":" in source_id else "" for source_id in self.source_ids}

    @cached_property
    def details(self) -> dict[str, int]:
        """A hash of each value that two rows of one book cannot differ in, ignoring how it is spelled."""
        details: dict[str, int] = {}
        for name in _KINDS.keys() & self.values.keys():
            kind, value = _KINDS[name], self.values[name]
            if kind is Kind.MAPPING:  # It may hold an accession number, or an author whose column was not recognised.
                details |= {f"{name}:{header}": hash(text.compact(cell)) for header, cell in value.items()}
            elif kind is Kind.LIST and value:
                details[name] = hash(frozenset(map(text.compact, value)))
            elif value or value == 0:
                details[name] = hash(value if kind.is_number else text.compact(str(value)))
        if is_untitled(self.title):
            details.pop("title", None)
        return details

    def differences(self, row: "Signature") -> set[str]:
        """The details that both have, and that are not equal."""
        return {name for name, value in row.details.items() if self.details.get(name, value) != value}

    def has_name_of(self, row: "Signature") -> bool:
        """Whether the title and authors are the same, and neither the volume nor the language says otherwise."""
        return (
            same_title(self.title, row.title, Strictness.SAFE)
            and same_people(self.authors, row.authors, Strictness.SAFE)
            and not self._is_another_volume_than(row)
            and not self._is_a_translation_of(row)
        )

    def has_isbn_of(self, row: "Signature") -> bool:
        """Whether the ISBN is the same, and the title more or less. An ISBN alone may be a whole box set's."""
        if not self.isbn or self.isbn != row.isbn or self._is_another_volume_than(row):
            return False
        return any(map(is_untitled, (self.title, row.title))) or same_title(self.title, row.title, Strictness.POSSIBLE)

    def may_be(self, row: "Signature", *, as_another_copy: bool = False) -> bool:
        """Whether the ISBNs and source ids leave it open that this book is the row, which lacks its id."""
        mine, theirs = self.prefixes, row.prefixes
        shared = mine & theirs - SourceId.PER_COPY if as_another_copy else mine & theirs
        return not (
            differ(self.isbn, row.isbn) or shared or SourceId.DEMO in mine | theirs or SourceId.OWN_EXPORT in theirs
        )

    def _is_another_volume_than(self, row: "Signature") -> bool:
        series = (text.caseless(each.values.get("series", "")) for each in (self, row))
        return differ(self.values.get("series_number"), row.values.get("series_number")) and not differ(*series)

    def _is_a_translation_of(self, row: "Signature") -> bool:
        mine, theirs = (languages.compared(each.values.get("language", "")) for each in (self, row))
        return bool(mine and theirs) and mine.isdisjoint(theirs)
