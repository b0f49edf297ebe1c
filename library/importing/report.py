"""The counts, problems and details of an import or its preview."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from library import text
from library.importing.files.records import Record

MOST_PROBLEMS_KEPT = 1000
MOST_EXAMPLES = 3
# What can befall a row, in the order shown: what is counted, its plural where that is irregular, and the rest.
_PHRASES = {
    "status replaced": ("status", "statuses", "replaced"),
    "rating replaced": ("rating", "", "replaced"),
    "review replaced": ("review", "", "replaced"),
    "status removed": ("status", "statuses", "removed"),
    "rating removed": ("rating", "", "removed"),
    "review removed": ("review", "", "removed"),
    "status kept": ("status", "statuses", "kept, though the file differs"),
    "rating kept": ("rating", "", "kept, though the file differs"),
    "review kept": ("review", "", "kept, though the file differs"),
    "merged": ("row", "", "merged with an earlier row of the same book"),
    "kept apart": ("book", "", "kept apart from another with the same title or ISBN"),
    "book deleted": ("book", "", "deleted here and not brought back (undo the deletion in History for that)"),
    "tags removed": ("book", "", "not given back tags that were removed here"),
    "tags blocked": ("row", "", "with blocked tags, which are left out"),
}
MOST_ROWS = 3


@dataclass
class Detail:
    """One thing that an import does or leaves undone, such as "12 ratings replaced", with some of the titles."""

    text: str
    count: int
    examples: list[str]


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
    private_notes: int = 0  # left out
    events: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return self.new + self.updated + self.unchanged + self.repeated + self.deleted + self.skipped

    def count(self, record: Record, outcome: str, events: Iterable[str] = ()) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)
        self.private_notes += record.private_notes
        self.problem_count += len(record.problems)
        room = MOST_PROBLEMS_KEPT - len(self.problems)
        self.problems += [(record.row, problem) for problem in record.problems[:room]]
        for event in events:
            self.events[event] = self.events.get(event, 0) + 1
            titles, title = self.examples.setdefault(event, []), text.shortened(record.values["title"])
            if len(titles) < MOST_EXAMPLES and title not in titles:
                titles.append(title)

    def details(self) -> list[Detail]:
        """What is replaced, removed, merged, kept apart or not brought back."""
        return [
            Detail(f"{text.counted(count, noun, plural)} {rest}", count, self.examples[event])
            for event, (noun, plural, rest) in _PHRASES.items()
            if (count := self.events.get(event))
        ]

    def __str__(self) -> str:
        parts = [f"{self.new:,} new", f"{self.updated:,} updated", f"{self.unchanged:,} unchanged"]
        if self.repeated:
            parts.append(f"{self.repeated:,} repeated in the file")
        if self.deleted:
            parts.append(f"{self.deleted:,} deleted here")
        if self.skipped:
            parts.append(f"{self.skipped:,} skipped")
        return ", ".join(parts)


def note_accents(rows: list[tuple[int, str]], record: Record) -> None:
    """Adds the record's row and its words that are not plain ASCII to `rows`, until there are enough to judge by."""
    if len(rows) >= MOST_ROWS:
        return
    words = []
    for value in (*record.values.values(), record.tags, record.own_columns):
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
        words += [_excerpt(item) for item in items if isinstance(item, str) and not item.isascii()]
    if words and (shown := text.shortened(" · ".join(words), 120)) not in dict(rows).values():
        rows.append((record.row, shown))


def _excerpt(cell: str) -> str:
    first = next(position for position, character in enumerate(cell) if not character.isascii())
    start = max(first - 40, 0)
    return "…" * bool(start) + text.shortened(" ".join(cell[start : first + 100].split()), 70)
