"""Project Gutenberg's pg_catalog.csv. `Issued` is the day of upload, not the year of publication."""

import re

from library.importing.files.records import Raw
from library.importing.files.tables import Row, TableFormat
from library.text import languages

# As in "Dante Alighieri, 1265-1321 [Translator]" and "Homer, 751? BCE-651? BCE".
_LIFE_AND_ROLE = re.compile(r"(, (active |approximately |-)?\d[^,\[]*)? ?(\[[^\[\]]*\])?$")


def _read(row: Row) -> Raw:
    return Raw(
        title=row["title"],
        authors=[_LIFE_AND_ROLE.sub("", name.strip(), count=1) for name in row["authors"].split(";")],
        language=languages.names(row["language"]),
        subjects=row["subjects"].split(";"),
        source_id=row.numbered_id("gutenberg", "text#"),
        tags=[*row["subjects"].split(";"), *row["bookshelves"].split(";")],
    )


FORMAT = TableFormat(
    name="Project Gutenberg catalogue",
    kind="gutenberg",
    recognised_by=[{"text#", "title"}],
    columns={
        "text#": "source_id",
        "title": "title",
        "authors": "authors",
        "language": "language",
        "subjects": "subjects_and_tags",
        "bookshelves": "tags",
    },
    read=_read,
)
