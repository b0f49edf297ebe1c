"""Goodreads' library export, whose rows are written here too, since most reading sites import them."""

from html import escape
from typing import Any

from stdnum import isbn

from library.importing.files import cells, people, values
from library.importing.files.records import Raw
from library.importing.files.tables import Row, TableFormat
from library.text import tags

COLUMNS = (
    *("Book Id", "Title", "Author", "Author l-f", "Additional Authors", "ISBN", "ISBN13", "My Rating"),
    *("Average Rating", "Publisher", "Binding", "Number of Pages", "Year Published", "Original Publication Year"),
    *("Date Read", "Date Added", "Bookshelves", "Bookshelves with positions", "Exclusive Shelf", "My Review"),
    *("Spoiler", "Private Notes", "Read Count", "Owned Copies"),
)


def row_of(book: dict[str, Any]) -> list[object]:
    """An exported book as Goodreads writes one: with whole stars, the last day read, and no comma in a shelf."""
    shelves, status = tags.split_status(book["tags"])
    ids = (name or "" for name in (book["source_id"], *book.get("other_source_ids", ())))
    author, *others = book["authors"] or [""]
    written = {
        "Book Id": next((name.partition(":")[2] for name in ids if name.startswith("goodreads:")), ""),
        "Title": book["title"],
        "Author": author,
        "Additional Authors": ", ".join(others),
        "My Rating": max(1, int(book["rating"] + 0.5)) if book["rating"] else 0,
        "Publisher": book["publisher"],
        "Number of Pages": book["pages"],
        "Original Publication Year": book["year"],
        "Date Read": max(book["read"], default="").replace("-", "/"),
        "Date Added": (book["added"] or "").replace("-", "/"),
        "Bookshelves": ", ".join(shelf.replace(",", ";") for shelf in shelves),
        "Exclusive Shelf": status,
        "My Review": escape(book["review"], quote=False).replace("\n", "<br/>"),
        "Private Notes": book["private_note"],
        "Read Count": len(book["read"]) or int(status == "read"),
    }
    guarded = {name: cells.guarded(value) if isinstance(value, str) else value for name, value in written.items()}
    long = book["isbn"] or ""
    short = isbn.to_isbn10(long) if long.startswith("978") else ""
    row = guarded | {"ISBN": f'="{short}"', "ISBN13": f'="{long}"'}
    return [row.get(name) for name in COLUMNS]


def _read(row: Row) -> Raw:
    shelf = row["Exclusive Shelf"]
    status = shelf.lower() if shelf.lower() in tags.STATUSES else ""  # A shelf of one's own making is only a tag.
    year = row["Original Publication Year"] or row["Year Published"]
    if row["Year Published"] != year:
        row.others["Year Published"] = row["Year Published"]
    return Raw(
        title=row["Title"],
        authors=[row["Author"], *people.split_at_every_comma(row["Additional Authors"])],
        isbn=[row["ISBN13"], row["ISBN"]],
        year=year,
        rating=row["My Rating"],
        **values.series_in_title(row["Title"]),
        publisher=row["Publisher"],
        pages=row["Number of Pages"],
        review=cells.without_markup(row["My Review"]),
        read=values.days_finished(row["Date Read"]),
        source_id=row.numbered_id("goodreads", "Book Id"),
        tags=[*cells.items(row["Bookshelves"], ","), shelf],
        status=status if shelf else None,
    )


FORMAT = TableFormat(
    name="Goodreads export",
    kind="goodreads",
    recognised_by=[{"Title", "Exclusive Shelf"}, {"Title", "Author l-f"}, {"Title", "Book Id", "Bookshelves"}],
    columns={
        "Book Id": "source_id",
        "Title": "title",
        "Author": "authors",
        "Additional Authors": "authors",
        "ISBN13": "isbn",
        "ISBN": "isbn",
        "My Rating": "rating",
        "Original Publication Year": "year",
        "Year Published": "year",
        "Date Added": "added",
        "Bookshelves": "tags",
        "Exclusive Shelf": "status",
        "My Review": "review",
        "Publisher": "publisher",
        "Number of Pages": "pages",
        "Date Read": "read",
    },
    read=_read,
)
