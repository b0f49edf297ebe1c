"""The StoryGraph's export."""

import re

from library.formats import cells
from library.formats.records import Raw
from library.formats.tables import Row, TableFormat

_ISBN_OR_A_DAMAGED_ONE = re.compile(r"[\d -]+X?|\d[.,]\d+E\+\d+|\d+\.0", re.IGNORECASE)


def _read(row: Row) -> Raw:
    identifier = row["ISBN/UID"] or row["ISBN"]  # May also be an ASIN, which is no fault.
    return Raw(
        title=row["Title"],
        authors=cells.names(row["Authors"]),
        isbn=[identifier] if _ISBN_OR_A_DAMAGED_ONE.fullmatch(identifier) else [],
        rating=row["Star Rating"],
        notes=cells.without_markup(row["Review"]),
        tags=[*row["Tags"].split(","), *row["Moods"].split(",")],
        status=row["Read Status"] or None,
    )


FORMAT = TableFormat(
    name="StoryGraph export",
    recognised_by=[{"Title", "Authors", "Read Status", other} for other in ("Moods", "Star Rating", "ISBN/UID")],
    columns={
        "Title",
        "Authors",
        "ISBN/UID",
        "ISBN",
        "Star Rating",
        "Review",
        "Tags",
        "Moods",
        "Read Status",
        "Date Added",
    },
    read=_read,
    date_column="Date Added",
)
