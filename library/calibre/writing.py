"""Applies a book's difference to what it has in Calibre just now."""

from library.calibre.addresses import source_id
from library.calibre.client import CalibreProblem, Client, expecting_calibre
from library.calibre.contents import Contents, as_list
from library.calibre.outgoing import Difference
from library.importing.files.records import Options
from library.importing.formats.calibre_hierarchy import parts_of
from library.importing.two_way import sent_identity


class AnotherLibrary(CalibreProblem):
    def __init__(self) -> None:
        super().__init__(
            "Calibre now has another library at this address, so Booktags has stopped. "
            "Open the usual one in Calibre, or choose on the Calibre page to follow this one."
        )


class Writer:
    """Changes books' tags in Calibre. `columns` has the header of each column that it may write to, by label."""

    def __init__(self, client: Client, contents: Contents, options: Options, columns: dict[str, str]) -> None:
        self._client, self._described = client, contents.described
        nested, paths = contents.nesting(options)
        self._paths = {label: paths if header in nested else {} for label, header in columns.items()}
        self._spellings = {label: self._spellings_in(label, contents.tags_in(label)) for label in columns}

    def write(self, difference: Difference, column_of: dict[str, str]) -> bool:
        """Writes the fields that differ, and says whether any did. `column_of` has a label for each tag to add."""
        with expecting_calibre():
            if not (book := self._client.books([difference.number])[str(difference.number)]):
                return False
            if source_id(book["uuid"]) != difference.name:
                raise AnotherLibrary
            values = {label: each.get("#value#") for label, each in book["user_metadata"].items()}
            before = {label: as_list(book["tags"] if label == "tags" else values[label]) for label in self._paths}
        going = set(map(sent_identity, difference.remove))
        after = {label: [t for t in held if self._read(label, t) not in going] for label, held in before.items()}
        staying = {self._read(label, tag) for label, held in after.items() for tag in held}
        for tag in difference.add:
            if sent_identity(tag) not in staying:
                label = column_of[tag] if self._has_room(column_of[tag], after, tag) else "tags"
                after[label].append(self._spellings[label].get(sent_identity(tag), tag))
        changes = {
            label: held if self._holds_several(label) else "".join(held)
            for label, held in after.items()
            if held != before[label]
        }
        if changes:
            self._client.set_fields(difference.number, changes)
        return bool(changes)

    def column_with(self, tag: str) -> str | None:
        """The label of the first column that has this tag, starting with Calibre's Tags."""
        return next((label for label, spellings in self._spellings.items() if sent_identity(tag) in spellings), None)

    def _read(self, label: str, name: str) -> str:
        """Which of our tags a name in this column stands for."""
        return sent_identity(self._paths[label].get(name, [name])[-1])

    def _spellings_in(self, label: str, names: list[str]) -> dict[str, str]:
        """How a column has each tag. Other capitals would respell it on every book, and a bare name would unnest it."""
        spellings = {}
        for name in names:
            for depth, part in enumerate(self._paths[label].get(name, ()), 1):
                spellings[sent_identity(part)] = ".".join(parts_of(name)[:depth])
        spellings |= {sent_identity(value): value for value in self._fixed_values(label)}
        return spellings | {self._read(label, name): name for name in names}

    def _has_room(self, label: str, held: dict[str, list[str]], tag: str) -> bool:
        if label not in held or (held[label] and not self._holds_several(label)):
            return False
        is_fixed = label != "tags" and self._described[label]["datatype"] == "enumeration"
        return not is_fixed or self._spellings[label].get(sent_identity(tag)) in self._fixed_values(label)

    def _holds_several(self, label: str) -> bool:
        return label == "tags" or bool(self._described[label]["is_multiple"])

    def _fixed_values(self, label: str) -> list[str]:
        return [] if label == "tags" else list(self._described[label]["display"].get("enum_values", ()))
