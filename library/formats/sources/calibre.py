"""Calibre's catalogue CSV, in which people choose the columns and their order."""

import re

from library import book_fields
from library.book_fields.field import Kind
from library.formats import cells, languages
from library.formats.headers import column_key
from library.formats.records import Raw
from library.formats.tables import Row, TableFormat

# Calibre has no such fields, so people make custom columns for them.
_CUSTOM_FIELDS = {
    column_key(header): name
    for name in ("pages", "read", "review", "subjects")
    for header in book_fields.BY_NAME[name].headers.split(", ")
}


def known_authors(names: list[str]) -> list[str]:
    return [name for name in names if name.strip() != "Unknown"]


def known_date(published: str) -> str:
    """Drops Calibre's "no date", which is the year 101, or 100 west of Greenwich."""
    return "" if re.search(r"^0?10[01][-/.]|\b010[01]\b", published) else published


def with_custom_fields(raw: Raw, custom: dict[str, str]) -> Raw:
    """Fills fields from custom columns that have their usual headers, such as #pages."""
    for header, cell in custom.items():
        if (name := _CUSTOM_FIELDS.get(column_key(header).lstrip("#"))) and (name != "read" or known_date(cell)):
            is_list = book_fields.BY_NAME[name].kind is Kind.LIST
            raw.fields[name] = raw.fields.get(name) or (cell.split(",") if is_list else cell)
    return raw


def _read(row: Row) -> Raw:
    raw = Raw(
        title=row["title"],
        authors=known_authors([name.replace("&&", "&") for name in re.split(r"\s&\s", row["authors"])]),
        isbn=[row["isbn"], *re.findall(r"\bisbn:([^,]+)", row["identifiers"])],
        year=known_date(row["pubdate"]),
        rating=row["rating"],
        series=row["series"],
        series_number=row["series"] and row["series_index"],  # It is 1 for a book in no series.
        publisher=row["publisher"],
        language=languages.names(row["languages"]),
        description=cells.without_markup(row["comments"]),
        source_id=f"calibre:{row['uuid'].lower()}" if row["uuid"] else "",
        tags=row["tags"].split(","),
    )
    return with_custom_fields(raw, row.others)


FORMAT = TableFormat(
    name="Calibre catalogue",
    recognised_by=[
        {"title", "authors", other}
        for other in ("uuid", "author_sort", "title_sort", "pubdate", "identifiers", "series_index", "library_name")
    ],
    columns={
        "title": "title",
        "authors": "authors",
        "isbn": "isbn",
        "identifiers": "isbn",
        "pubdate": "year",
        "rating": "rating",
        "comments": "description",
        "uuid": "source_id",
        "tags": "tags",
        "timestamp": "added",
        "series": "series",
        "series_index": "series_number",
        "publisher": "publisher",
        "languages": "language",
    },
    also_kept={"identifiers"},
    read=_read,
)
