"""Goodreads' library export."""

from library.importing.files import cells, people, values
from library.importing.files.records import Raw
from library.importing.files.tables import Row, TableFormat
from library.text import tags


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
