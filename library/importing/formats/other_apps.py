"""Other apps' exports. Each names only the columns that the mapping would not judge rightly by itself."""

import re

from library.importing.files import cells, people, values
from library.importing.files.tables import TableFormat
from library.text import languages

_ROLE = re.compile(r"\([^()]*\)$")


def _authors_first(credits: str) -> str:
    """Turns "Robert Fagles (Translator), Homer" into "Homer; Robert Fagles"."""
    credited = sorted(people.split_at_every_comma(credits), key=lambda credit: bool(_ROLE.search(credit)))
    return cells.join((_ROLE.sub("", credit).strip() for credit in credited), ";")


def _days_finished(readings: str) -> str:
    """Takes the ends out of "start|end|time spent;start|end|time spent"."""
    return "; ".join(re.findall(r"(?:^|;)[^|;]*\|([^|;]+)", readings))


LIBIB = TableFormat(
    name="Libib export",
    kind="libib",
    recognised_by=[{"item_type", "title", "creators", "ean_isbn13"}],
    source="libib",
    columns={
        "id": "source_id",
        "item_type": "",
        "group": "series",
        "collection": "tags",
        "length": "pages",
        "rating": "rating",
        "completed": "read",
        # These repeat the first of the creators.
        "first_name": "",
        "last_name": "",
    },
    separators={"creators": ";", "tags": ",", "collection": "\n"},
    rating_scale=5,
    rewrites={"creators": lambda names: cells.join(people.split_at_every_comma(names), ";")},
    skipped={"item_type": "(?!book$).+"},
)
BOOKBUDDY = TableFormat(
    name="BookBuddy export",
    kind="bookbuddy",
    recognised_by=[{"Title", "Author (Last, First)", "Google VolumeID"}],
    columns={
        "Author": "authors",
        "Author (Last, First)": "",
        "Original Year Published": "year",
        "Year Published": "year",
        "Volume": "series_number",
        "Rating": "rating",
        "Activities": "",  # a log of its owner's doings, in JSON
    },
    rating_scale=5,
)
HARDCOVER = TableFormat(
    name="Hardcover export",
    kind="hardcover",
    recognised_by=[{"Title", "Hardcover Book ID"}],
    source="hardcover",
    columns={
        "Hardcover Book ID": "source_id",
        "Language Code": "language",
        "Moods": "tags",
        "Lists": "tags",
        "Rating": "rating",
        "Privacy": "",
        "Review Slate": "",  # the review again, as its editor stores it
    },
    separators={"Author": ";", "Lists": ","},
    rating_scale=5,
    rewrites={
        "Author": _authors_first,
        "Language Code": languages.names,
        "Lists": lambda lists: re.sub(r" \(#\d+\)", "", lists),  # the book's place in each
        "Review": cells.without_markup,
    },
)
BOOKWYRM = TableFormat(
    name="BookWyrm export",
    kind="bookwyrm",
    recognised_by=[{"title", "author_text", "remote_id"}],
    source="bookwyrm",
    columns={
        "remote_id": "source_id",
        "author_text": "authors",
        "finish_date": "read",
        "rating": "rating",
        "review_content": "review",
        "shelf": "status",
        "shelf_name": "tags",
        "shelf_date": "added",
    },
    separators={"shelf_name": "\n"},
    rating_scale=5,
    rewrites={
        "review_content": cells.without_markup,
        # A shelf of one's own goes by its name, and one of the four statuses by its identifier.
        "shelf": lambda shelf: shelf if values.status_of(shelf) else "",
        "shelf_name": lambda name: "" if values.status_of(name) else name,
    },
)
OPENREADS = TableFormat(
    name="Openreads export",
    kind="openreads",
    recognised_by=[{"title", "olid", "my_review", "deleted"}],
    columns={"deleted": "", "rating": "rating", "readings": "read"},
    separators={"tags": "|"},
    rating_scale=5,
    rewrites={"readings": _days_finished, "status": lambda status: "" if status == "unknown" else status},
    skipped={"deleted": "true"},
)
BABELIO = TableFormat(
    name="Babelio export",
    kind="babelio",
    recognised_by=[{"Titre", "Date d`entrée dans Babelio"}],
    columns={"Editeur": "publisher", "Date d`entrée dans Babelio": "added", "Statut": "status", "Note": "rating"},
    rating_scale=5,
    rewrites={"Auteur": people.turned_round},
)
ZOTERO = TableFormat(
    name="Zotero export",
    kind="zotero",
    recognised_by=[{"Key", "Item Type", "Title", "Manual Tags"}],
    source="zotero",
    columns={
        "Key": "source_id",
        "Item Type": "",
        "Abstract Note": "description",
        "Num Pages": "pages",
        "Series Number": "series_number",
        "Manual Tags": "tags",
        "Automatic Tags": "subjects",
        "File Attachments": "",  # paths on its owner's computer
        **dict.fromkeys(("Date", "Pages", "Volume", "Type"), "extra"),
    },
    separators=dict.fromkeys(("Author", "Manual Tags", "Automatic Tags"), ";"),
    rewrites={"Language": languages.names, "Notes": cells.without_markup},
    rewrite_others=cells.without_styles,
    skipped={"Item Type": "(?!book$).+"},
)
OPEN_LIBRARY = TableFormat(
    name="Open Library reading log",
    kind="openlibrary",
    recognised_by=[{"Work ID", "Title", "Edition ID", "Bookshelf"}],
    source="openlibrary",
    columns={"Work ID": "source_id", "Bookshelf": "status", "My Ratings": "rating", "Subjects": "subjects"},
    separators={"Authors": "|", "Subjects": "|"},
    rating_scale=5,
)
BOOK_CATALOGUE = TableFormat(
    name="Book Catalogue export",
    kind="bookcatalogue",
    recognised_by=[{"title", "author_details", "series_details"}],
    source="bookcatalogue",
    columns={
        "book_uuid": "source_id",
        "author_details": "authors",
        "series_details": "series",
        "rating": "rating",
        "bookshelf": "tags",
        "read": "status",
        "read_end": "read",
        # These number the rows of its database.
        "_id": "",
        "bookshelf_id": "",
    },
    separators={"author_details": "|", "bookshelf": ","},
    rating_scale=5,
)
FORMATS = [LIBIB, BOOKBUDDY, HARDCOVER, BOOKWYRM, OPENREADS, BABELIO, ZOTERO, OPEN_LIBRARY, BOOK_CATALOGUE]
