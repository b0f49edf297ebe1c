"""Merges a reader's status, rating and review three ways: what a source says, what it last said, and what is here.

A reading's `last_imported` remembers what each source last said, a line each:

    goodreads:read
    goodreads rating:4.0
    goodreads review:2871910706
    goodreads~12:to-read  (for the row of book 12, which was merged into this one)
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from library.importing.files.records import BookFile, Record
from library.models import SourceId
from library.models.readings import UNKNOWN_SOURCE, before_merging
from library.operations.signatures import checksum

Values = dict[str, Any]
EMPTY: Values = {"status": "", "rating": None, "review": ""}


@dataclass(frozen=True)
class Source:
    """Where a file comes from: an app, whichever of its formats it wrote, or a spreadsheet with certain columns."""

    name: str
    fields: frozenset[str]  # those that the file has a column for, so that an empty cell says "none"

    @classmethod
    def of(cls, book_file: BookFile) -> "Source":
        name = book_file.format.split()[0].strip(",").lower()
        if name == "spreadsheet":
            name += f"#{checksum(str(sorted(column.header.casefold() for column in book_file.columns)))}"
        return cls(name, frozenset(column.destination for column in book_file.columns))

    def says(self, record: Record) -> Values:
        """The status, rating and review that a record gives. One that it says nothing of is left out."""
        said: Values = {} if record.status is None else {"status": record.status}
        for name in ("rating", "review"):
            # A value that was refused is missing too, but was not cleared.
            if record.values.get(name) or (name in self.fields and not record.problems):
                said[name] = record.values.get(name) or EMPTY[name]
        return said


class Merge:
    """Works out the new `values` of one reading, and the `events` to report."""

    def __init__(
        self,
        source: Source,
        reading: Values,
        edited: set[str],
        other_readings: Callable[[], Iterable[Values | None]],
        *,
        knows_book: bool,
    ) -> None:
        """`edited` has the fields that the reader has set here. `knows_book` says that the source gave the book.

        `other_readings` gives those of the other books that the record could be. It gives None for one that an
        earlier row has had, whose reading a preview does not know.
        """
        self._other_readings = other_readings
        self.values: Values = {}
        self.events: list[str] = []
        self._source, self._reading, self._edited, self._knows_book = source.name, reading, edited, knows_book
        self._memory = dict(line.rpartition(":")[::2] for line in reading["last_imported"].splitlines())

    def take(self, name: str, value: object) -> None:
        """Takes what the source now says of one field."""
        given, held, said = _noted(name, value), _noted(name, self._reading[name]), self._said(name)
        if given == said.get(self._source, "") or self._is_known_from_a_merge(said, given):
            return
        last = said.get(self._source, self._last_by_another_name(name, said, held))
        is_in_doubt = False
        if given not in (held, last):
            # What is held may be another row's, if the last import matched this row to a similar book.
            is_in_doubt = bool(held) and any(
                other is None or other[name] or not given for other in self._other_readings()
            )
            if not is_in_doubt and self._may_change(name, last, given, held):
                self.values[name] = value
                self.events += [f"{name} {'replaced' if given else 'removed'}"] if held else []
                if name == "status":  # Its own file, imported again after this one, must be able to restore it.
                    self._memory.pop(UNKNOWN_SOURCE, None)
            else:
                self.events.append(f"{name} kept")
        # Importing this catalogue's own export leaves no trace.
        if self._source != SourceId.OWN_EXPORT or name in self.values or self._source in said or is_in_doubt:
            self._memory[self._source if name == "status" else f"{self._source} {name}"] = given
            self.values["last_imported"] = "\n".join(f"{key}:{each}" for key, each in self._memory.items())

    def _is_known_from_a_merge(self, said: dict[str, str], given: str) -> bool:
        """Whether the source said just this of another of the merged books, which a row with no id may be taken for."""
        own = before_merging(self._source)
        return self._source not in said and (own, given) in {
            (before_merging(name), each) for name, each in said.items()
        }

    def _may_change(self, name: str, last: str | None, given: str, held: str) -> bool:
        if held == last:
            return True
        if name in self._edited or not given:  # Having none takes away only what this source gave.
            return False
        # A status moves on, so a new source's is taken for the later one. Its rating or review is only another opinion.
        return last is not None or not held or name == "status"

    def _said(self, name: str) -> dict[str, str]:
        """What each source last said of the field."""
        keys = ((key.partition(" "), value) for key, value in self._memory.items())
        return {source: value for (source, _, field), value in keys if (field or "status") == name}

    def _last_by_another_name(self, name: str, said: dict[str, str], held: str) -> str | None:
        """What a source that is new to this reading may have said before: unnoted, or with other columns."""
        kind = self._source.partition("#")[0]
        if any(source.partition("#")[0] == kind and value == held for source, value in said.items()):
            return held
        if not said and held and self._knows_book and name not in self._edited:
            return held  # The first release did not note where a rating came from.
        return said.get(UNKNOWN_SOURCE)


def _noted(name: str, value: object) -> str:
    """A value as it is remembered."""
    if not value:
        return ""
    return str(checksum(str(value)) if name == "review" else value)
