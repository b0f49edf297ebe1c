"""LibraryThing's TSV, CSV and Excel exports. `Private Comment` is never read."""

from collections.abc import Sequence

from library.formats import cells
from library.formats.records import Raw
from library.formats.tables import Row, TableFormat

STATUS_COLLECTIONS = ("currently reading", "to read", "read but unowned")


def shelved(raw: Raw, collections: Sequence[str]) -> Raw:
    """Adds collections as tags and a status, but for the one that every book is in."""
    names = [name.strip() for name in collections if name.strip().lower() != "your library"]
    raw.tags = [*raw.tags, *names]
    raw.status = next((name for name in names if name.lower() in STATUS_COLLECTIONS), "" if any(collections) else None)
    return raw


def first_name_first(name: str) -> str:
    last, first, suffix = [*map(str.strip, name.split(",", 2)), "", ""][:3]
    return f"{first} {last} {suffix}"


def _read(row: Row) -> Raw:
    raw = Raw(
        title=row["Title"],
        authors=[first_name_first(name) for name in (row["Primary Author"], *row["Secondary Author"].split("|"))],
        isbn=[row["ISBN"].strip("[]"), *row["ISBNs"].split(", ")],
        year=row["Date"],
        rating=row["Rating"],
        notes=cells.without_markup(row["Review"]),
        source_id=row.numbered_id("librarything", "Book Id"),
        tags=row["Tags"].split(","),
    )
    return shelved(raw, row["Collections"].split(","))


FORMAT = TableFormat(
    name="LibraryThing export",
    recognised_by=[{"Title", "Primary Author", other} for other in ("Book Id", "Collections", "Entry Date")],
    columns={
        *("Book Id", "Title", "Primary Author", "Secondary Author", "ISBN", "ISBNs", "Date", "Rating", "Review"),
        *("Tags", "Collections", "Entry Date"),
    },
    read=_read,
    date_column="Entry Date",
    raw_tabs=True,
)
