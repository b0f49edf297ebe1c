from dataclasses import dataclass, field

from library.formats.records import Record

MOST_PROBLEMS_KEPT = 1000


@dataclass
class Report:
    """Every row is counted once: as new, updated, unchanged, repeated or skipped."""

    new: int = 0
    updated: int = 0
    unchanged: int = 0
    repeated: int = 0  # the same book as an earlier row, and merged with it
    skipped: int = 0
    problem_count: int = 0
    problems: list[tuple[int, str]] = field(default_factory=list)
    change: int | None = None
    private_notes: int = 0  # left out

    @property
    def rows(self) -> int:
        return self.new + self.updated + self.unchanged + self.repeated + self.skipped

    def count(self, record: Record, outcome: str) -> None:
        setattr(self, outcome, getattr(self, outcome) + 1)
        self.private_notes += record.private_notes
        self.problem_count += len(record.problems)
        room = MOST_PROBLEMS_KEPT - len(self.problems)
        self.problems += [(record.row, problem) for problem in record.problems[:room]]

    def __str__(self) -> str:
        parts = [f"{self.new:,} new", f"{self.updated:,} updated", f"{self.unchanged:,} unchanged"]
        if self.repeated:
            parts.append(f"{self.repeated:,} repeated in the file")
        if self.skipped:
            parts.append(f"{self.skipped:,} skipped")
        return ", ".join(parts)
