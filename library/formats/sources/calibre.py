"""Calibre's catalogue CSV, in which people choose the columns and their order."""

import re

from library.formats import cells
from library.formats.records import Raw
from library.formats.tables import Row, TableFormat


def known_authors(names: list[str]) -> list[str]:
    return [name for name in names if name.strip() != "Unknown"]


def known_date(published: str) -> str:
    """Drops Calibre's "no date", which is the year 101, or 100 west of Greenwich."""
    return "" if re.search(r"^0?10[01][-/.]|\b010[01]\b", published) else published


def _read(row: Row) -> Raw:
    return Raw(
        title=row["title"],
        authors=known_authors([name.replace("&&", "&") for name in re.split(r"\s&\s", row["authors"])]),
        isbn=[row["isbn"], *re.findall(r"\bisbn:([^,]+)", row["identifiers"])],
        year=known_date(row["pubdate"]),
        rating=row["rating"],
        notes=cells.without_markup(row["comments"]),
        source_id=f"calibre:{row['uuid'].lower()}" if row["uuid"] else "",
        tags=row["tags"].split(","),
    )


FORMAT = TableFormat(
    name="Calibre catalogue",
    recognised_by=[
        {"title", "authors", other}
        for other in ("uuid", "author_sort", "title_sort", "pubdate", "identifiers", "series_index", "library_name")
    ],
    columns={"title", "authors", "isbn", "identifiers", "pubdate", "rating", "comments", "uuid", "tags", "timestamp"},
    read=_read,
    date_column="timestamp",
)
