"""Rows that show whether a file's encoding was guessed rightly."""

from library import text
from library.formats.records import Record

MOST_ROWS = 3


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
