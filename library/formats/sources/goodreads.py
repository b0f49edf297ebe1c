"""Goodreads' library export. `Private Notes` is never read: the catalogue is shared between accounts."""

from library.formats import cells
from library.formats.records import Raw
from library.formats.tables import Row, TableFormat


def _read(row: Row) -> Raw:
    return Raw(
        title=row["Title"],
        authors=[row["Author"], *cells.names(row["Additional Authors"])],
        isbn=[row["ISBN13"], row["ISBN"]],
        year=row["Original Publication Year"] or row["Year Published"],
        rating=row["My Rating"],
        notes=cells.without_markup(row["My Review"]),
        source_id=row.numbered_id("goodreads", "Book Id"),
        tags=row["Bookshelves"].split(","),
        status=row["Exclusive Shelf"] or None,
    )


FORMAT = TableFormat(
    name="Goodreads export",
    recognised_by=[{"Title", "Exclusive Shelf"}, {"Title", "Author l-f"}, {"Title", "Book Id", "Bookshelves"}],
    columns={
        *("Book Id", "Title", "Author", "Additional Authors", "ISBN", "ISBN13", "My Rating", "Year Published"),
        *("Original Publication Year", "Date Added", "Bookshelves", "Exclusive Shelf", "My Review"),
    },
    read=_read,
    date_column="Date Added",
)
