"""The counts, problems and details of an import or its preview."""

from dataclasses import dataclass, field

from django.utils import timezone
from django.utils.dateformat import format as date_format

from library import fields, text
from library.importing.files.records import Record
from library.importing.pairing import Pairing
from library.models import Book, Import

MOST_PROBLEMS_KEPT = 1000
MOST_EXAMPLES = 3
# What a merge can do with a field, in the order shown.
_OF_A_FIELD = {
    "removed": "{field} taken away from {books}",
    "changed": "{field} changed on {books}",
    "both": "{field} changed both here and in {source} on {books}; yours stays",
    "kept": "{field} left as here on {books}, though {source} differs",
    "added": "{field} added to {books}",
}
_LABELS = {each.name: each.label for each in fields.FIELDS} | {
    "read": "Days read",
    "status": "Status",
    "tags": "Tags",
    "cover": "Cover",
}
KEPT_APART = "kept apart"
_PHRASES = {
    f"{what} {name}": phrase.replace("{field}", label)
    for what, phrase in _OF_A_FIELD.items()
    for name, label in _LABELS.items()
} | {
    "edition": "{books} now in another edition",
    "missing": "{books} no longer in {source}, and kept here",
    "merged": "{rows} merged with an earlier row of the same book",
    KEPT_APART: "{books} kept apart from another with the same title or ISBN",
    "book deleted": "{books} deleted here and not brought back (undo the deletion in History for that)",
    "tags blocked": "{rows} with blocked tags, which are left out",
}
MOST_ROWS_WITH_ACCENTS = 3


@dataclass
class Detail:
    """One thing that an import does or leaves undone, such as "Rating changed on 12 books", with some of the titles."""

    text: str
    count: int
    examples: list[str]
    is_about_duplicates: bool
    takes_away: bool


@dataclass
class Report:
    """Every row is counted once: as new, updated, unchanged, repeated, deleted or skipped."""

    new: int = 0
    updated: int = 0
    unchanged: int = 0
    repeated: int = 0  # the same book as an earlier row, and merged with it
    deleted: int = 0  # here, and not brought back
    skipped: int = 0
    problem_count: int = 0
    problems: list[tuple[int, str]] = field(default_factory=list)
    change: int | None = None
    import_id: int | None = None
    about_source: str = ""
    shelves: str = ""  # as in `Pairing`
    groups: list[str] = field(default_factory=list)  # those that tags are sorted into
    events: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return self.new + self.updated + self.unchanged + self.repeated + self.deleted + self.skipped

    def count(self, record: Record, outcome: str, events: dict[str, str]) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)
        self.problem_count += len(record.problems)
        room = MOST_PROBLEMS_KEPT - len(self.problems)
        self.problems += [(record.row, problem) for problem in record.problems[:room]]
        for event, example in events.items():
            self.events[event] = self.events.get(event, 0) + 1
            if len(examples := self.examples.setdefault(event, [])) < MOST_EXAMPLES:
                shown = text.shortened(record.values["title"]) + f" ({example})" * bool(example)
                examples += [shown] * (shown not in examples)

    def describe_source(self, pairing: Pairing) -> None:
        self.shelves = pairing.shelves
        if pairing.previous:
            self.about_source = f"Compared with {_named(pairing.previous)}."
        elif pairing.unlike:
            self.about_source = (
                f"This is no newer export of {_named(pairing.unlike)}: under half of the books are the same. "
                "It only adds books and tags, and fills empty fields."
            )

    def note_missing(self, books: list[int]) -> None:
        if books:
            titles = Book.objects.filter(id__in=books[:MOST_EXAMPLES]).order_by("id").values_list("title", flat=True)
            self.events["missing"], self.examples["missing"] = len(books), list(map(text.shortened, titles))

    def details(self, source: str = "the file") -> list[Detail]:
        """What is taken away, changed, added, merged, kept apart or not brought back."""
        return [
            Detail(
                phrase.format(books=text.counted(count, "book"), rows=text.counted(count, "row"), source=source),
                count,
                self.examples[event],
                event == KEPT_APART,
                event.startswith("removed "),
            )
            for event, phrase in _PHRASES.items()
            if (count := self.events.get(event))
        ]

    def __str__(self) -> str:
        return self.summary()

    def summary(self, source: str = "the file") -> str:
        parts = [f"{self.new:,} new", f"{self.updated:,} updated", f"{self.unchanged:,} unchanged"]
        if self.repeated:
            parts.append(f"{self.repeated:,} repeated in {source}")
        if self.deleted:
            parts.append(f"{self.deleted:,} deleted here")
        if self.skipped:
            parts.append(f"{self.skipped:,} skipped")
        return ", ".join(parts)


def _named(earlier: Import) -> str:
    return f"{text.quoted(earlier.name)}, imported on {date_format(timezone.localtime(earlier.at), 'j F Y')}"


def note_accents(rows: list[tuple[int, str]], record: Record) -> None:
    """Adds the record's row and its words that are not plain ASCII to `rows`, until there are enough to judge by."""
    if len(rows) >= MOST_ROWS_WITH_ACCENTS:
        return
    words = []
    for value in (*(record.values | {"private_note": ""}).values(), record.tags, record.own_columns):
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        words += [_excerpt(item) for item in items if isinstance(item, str) and not item.isascii()]
    if words and (shown := text.shortened(" · ".join(words), 120)) not in dict(rows).values():
        rows.append((record.row, shown))


def _excerpt(cell: str) -> str:
    first = next(position for position, character in enumerate(cell) if not character.isascii())
    start = max(first - 40, 0)
    return "…" * bool(start) + text.shortened(" ".join(cell[start : first + 100].split()), 70)
