"""The StoryGraph's export."""

import re

from library.importing.files import cells, people, values
from library.importing.files.records import Raw
from library.importing.files.tables import Row, TableFormat

_ISBN_OR_A_DAMAGED_ONE = re.compile(r"[\d -]+X?|\d[.,]\d+E\+\d+|\d+\.0", re.IGNORECASE)
_NO_DAY = re.compile(r"\d{4}([-/]\d\d?)?(-\d{4})?")


def _read(row: Row) -> Raw:
    identifier = row["ISBN/UID"] or row["ISBN"]  # May also be an ASIN, which is no fault.
    if not (is_isbn := _ISBN_OR_A_DAMAGED_ONE.fullmatch(identifier)):
        row.others["ISBN/UID"] = identifier
    status = values.status_of(row["Read Status"])
    return Raw(
        title=row["Title"],
        authors=people.split_at_every_comma(row["Authors"]),
        isbn=[identifier] if is_isbn else [],
        rating=row["Star Rating"],
        **values.series_in_title(row["Title"]),
        review=cells.without_markup(row["Review"]),
        read=_days_read(row),
        tags=[*cells.items(row["Tags"], ","), *cells.items(row["Moods"], ","), status or row["Read Status"]],
        status=status if row["Read Status"] else None,
    )


def _days_read(row: Row) -> list[str]:
    """Gives the days finished. Both columns also stay in `extra`, with their starts and their bare years or months."""
    days = [*values.days_finished(row["Dates Read"]), *values.days_finished(row["Last Date Read"])]
    return [day for day in days if not _NO_DAY.fullmatch(day)]


FORMAT = TableFormat(
    name="StoryGraph export",
    kind="storygraph",
    recognised_by=[{"Title", "Authors", "Read Status", other} for other in ("Moods", "Star Rating", "ISBN/UID")],
    columns={
        "Title": "title",
        "Authors": "authors",
        "ISBN/UID": "isbn",
        "ISBN": "isbn",
        "Star Rating": "rating",
        "Review": "review",
        "Tags": "tags",
        "Moods": "tags",
        "Read Status": "status",
        "Date Added": "added",
        "Dates Read": "read",
        "Last Date Read": "read",
    },
    also_kept={"Dates Read", "Last Date Read"},
    read=_read,
)
