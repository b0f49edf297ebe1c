"""Calibre's catalogue CSV, in which people choose the columns and their order."""

import re

from library import book_fields
from library.book_fields.field import Kind
from library.formats import cells, languages
from library.formats.headers import column_key
from library.formats.records import Raw
from library.formats.sources.calibre_blanks import known_authors, known_date, known_value
from library.formats.tables import Row, TableFormat

# Calibre has no such fields, so people make custom columns for them.
_CUSTOM_FIELDS = {
    column_key(header): name
    for name in ("pages", "read", "review", "subjects")
    for header in book_fields.BY_NAME[name].headers.split(", ")
}
_CUSTOM_COLUMNS = {f"#{key}": name for key, name in _CUSTOM_FIELDS.items()}


def custom_field(header: str) -> str:
    """The field that a custom column with one of its usual headers fills, such as #pages, or nothing."""
    return _CUSTOM_FIELDS.get(column_key(header).lstrip("#"), "")


def as_text(cell: str) -> str:
    """Takes HTML, and the date that stands for none, out of a cell of any column."""
    return known_value(cells.without_markup(cell)).strip()


def with_custom_fields(raw: Raw, custom: dict[str, str]) -> Raw:
    """Fills the fields that are still empty from custom columns."""
    for header, cell in custom.items():
        if cell and (name := custom_field(header)):
            is_list = book_fields.BY_NAME[name].kind is Kind.LIST
            raw.fields[name] = raw.fields.get(name) or (cell.split(",") if is_list else cell)
    return raw


def _read(row: Row) -> Raw:
    raw = Raw(
        title=row["title"],
        authors=known_authors([name.replace("&&", "&") for name in re.split(r"\s&\s", row["authors"])]),
        isbn=[row["isbn"], *re.findall(r"\bisbn:([^,]+)", row["identifiers"])],
        year=row["pubdate"],
        rating=row["rating"],
        series=row["series"],
        series_number=row["series"] and row["series_index"],  # It is 1 for a book in no series.
        publisher=row["publisher"],
        language=languages.names(row["languages"]),
        description=row["comments"],
        source_id=f"calibre:{row['uuid'].lower()}" if row["uuid"] else "",
        tags=row["tags"].split(","),
    )
    return with_custom_fields(raw, {header: row[header] for header in row.others})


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
        **_CUSTOM_COLUMNS,
    },
    also_kept={"identifiers", *_CUSTOM_COLUMNS},
    rewrites={
        "pubdate": known_date,
        "timestamp": known_date,
        "author_sort": lambda name: "".join(known_authors([as_text(name)])),
    },
    rewrite_others=as_text,
    read=_read,
)
