"""LibraryThing's TSV, CSV and Excel exports."""

import re
from collections.abc import Sequence
from typing import Any

from library.formats import cells, statuses, values
from library.formats.records import Raw
from library.formats.tables import Row, TableFormat

STATUS_COLLECTIONS = ("currently reading", "to read", "read but unowned")
# Every book is in the last, and the others say no more than their status.
NOT_TAGS = ("currently reading", "to read", "your library")
_END_OF_THE_PUBLISHER = re.compile(r" ?[(\[]c?\d{4}|, (?:c?\d{4}|Edition:|\d+ pages|Paperback|Hardcover|Ebook)")


def shelved(raw: Raw, collections: Sequence[str]) -> Raw:
    """Adds collections as a status and tags."""
    names = {name.strip().lower(): name for name in collections}
    raw.tags = [*raw.tags, *(name for key, name in names.items() if key not in NOT_TAGS)]
    found = (statuses.meant_by(name) for name in STATUS_COLLECTIONS if name in names)
    raw.status = next(found, "" if any(collections) else None)
    return raw


def publisher(publication: str) -> str:
    """Finds the publisher in "Gallimard (1979), Poche" or a library's "New York : Knopf, 1973."."""
    return _END_OF_THE_PUBLISHER.split(publication, 1)[0].rpartition(" : ")[2].strip(" ,")


def language(names: Sequence[str]) -> str:
    return ", ".join(name for name in names if name != "All")  # Its word for no second language.


def description(title: str, summary: str) -> str:
    """Gives a summary that someone wrote. LibraryThing's own is only "Title by Author (year)"."""
    return (
        ""
        if summary.casefold().startswith((f"{title.casefold()} by ", f"{title.casefold()} (")) or summary == title
        else cells.without_markup(summary)
    )


def series(title: str, name: str) -> dict[str, Any]:
    if not name:
        return values.series_in_title(title)
    return values.numbered_series(name) or {"series": name}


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
        **series(row["Title"], row["Series"]),
        publisher=publisher(row["Publication"]),
        language=language(row["Languages"].split(", ")),
        pages=row["Page Count"],
        description=description(row["Title"], row["Summary"]),
        subjects=[*row["Subjects"].split("|"), *row["Dewey Wording"].split(" > ")],
        review=cells.without_markup(row["Review"]),
        read=values.days_finished(row["Date Read"]),
        source_id=row.numbered_id("librarything", "Book Id"),
        tags=row["Tags"].split(","),
    )
    return shelved(raw, row["Collections"].split(","))


FORMAT = TableFormat(
    name="LibraryThing export",
    recognised_by=[{"Title", "Primary Author", other} for other in ("Book Id", "Collections", "Entry Date")],
    columns={
        "Book Id": "source_id",
        "Title": "title",
        "Primary Author": "authors",
        "Secondary Author": "authors",
        "ISBN": "isbn",
        "ISBNs": "isbn",
        "Date": "year",
        "Rating": "rating",
        "Review": "review",
        "Tags": "tags",
        "Collections": "status_and_tags",
        "Entry Date": "added",
        "Series": "series",
        "Publication": "publisher",
        "Languages": "language",
        "Page Count": "pages",
        "Summary": "description",
        "Subjects": "subjects",
        "Dewey Wording": "subjects",
        "Date Read": "read",
    },
    also_kept={"Publication", "Summary"},
    raw_tabs=True,
    read=_read,
)
