"""LibraryThing's exports: the TSV, CSV and Excel tables, and JSON."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from library.importing.files import cells, json_files, people, values
from library.importing.files.json_files import JsonObject
from library.importing.files.mapping import Profile
from library.importing.files.records import BookFile, Options, Raw
from library.importing.files.tables import Row, TableFormat

STATUS_COLLECTIONS = ("currently reading", "to read", "read but unowned")
# Every book is in the last, and the others say no more than their status.
NOT_TAGS = ("currently reading", "to read", "your library")
_END_OF_THE_PUBLISHER = re.compile(r" ?[(\[]c?\d{4}|, (?:c?\d{4}|Edition:|\d+ pages|Paperback|Hardcover|Ebook)")
PROFILE = Profile(
    name="LibraryThing export",
    kind="librarything",
    columns={
        "books_id": "source_id",
        "title": "title",
        "authors": "authors",
        "primaryauthor": "authors",
        "isbn": "isbn",
        "originalisbn": "isbn",
        "date": "year",
        "rating": "rating",
        "review": "review",
        "tags": "tags",
        "collections": "status_and_tags",
        "entrydate": "added",
        "series": "series",
        "publication": "publisher",
        "language": "language",
        "pages": "pages",
        "summary": "description",
        "subject": "subjects",
        "ddc": "subjects",
        "dateread": "read",
    },
    also_kept={"publication", "summary", "ddc"},
)


def shelved(raw: Raw, collections: Sequence[str]) -> Raw:
    """Adds collections as a status and tags."""
    names = {name.strip().lower(): name for name in collections}
    raw.tags = [*raw.tags, *(name for key, name in names.items() if key not in NOT_TAGS)]
    found = (values.status_of(name) for name in STATUS_COLLECTIONS if name in names)
    # No collection stands for a book that is read and owned. Its date says so.
    raw.status = next(found, "" if any(collections) and not any(raw.fields.get("read") or ()) else None)
    return raw


def publisher(publication: str) -> str:
    """Finds the publisher in "Gallimard (1979), Poche" or a library's "New York : Knopf, 1973."."""
    return _END_OF_THE_PUBLISHER.split(publication, 1)[0].rpartition(" : ")[2].strip(" ,")


def language(names: Sequence[str]) -> str:
    return ", ".join(name for name in names if name != "All")  # Its word for no second language.


def description(title: str, summary: str) -> str:
    """Gives a summary that someone wrote. LibraryThing's own is only "Title by Author (year)"."""
    return (
        ""
        if summary.casefold().startswith((f"{title.casefold()} by ", f"{title.casefold()} (")) or summary == title
        else cells.without_markup(summary)
    )


def series(title: str, name: str) -> dict[str, Any]:
    if not name:
        return values.series_in_title(title)
    return values.numbered_series(name) or {"series": name}


def _read_row(row: Row) -> Raw:
    raw = Raw(
        title=row["Title"],
        authors=[
            people.first_name_first(name) for name in (row["Primary Author"], *row["Secondary Author"].split("|"))
        ],
        isbn=[row["ISBN"].strip("[]"), *row["ISBNs"].split(", ")],
        year=row["Date"],
        rating=row["Rating"],
        **series(row["Title"], row["Series"]),
        publisher=publisher(row["Publication"]),
        language=language(row["Languages"].split(", ")),
        pages=row["Page Count"],
        description=description(row["Title"], row["Summary"]),
        subjects=[*row["Subjects"].split("|"), *row["Dewey Wording"].split(" > ")],
        review=cells.without_markup(row["Review"]),
        read=values.days_finished(row["Date Read"]),
        source_id=row.numbered_id("librarything", "Book Id"),
        tags=cells.items(row["Tags"], ","),
    )
    return shelved(raw, cells.items(row["Collections"], ","))


FORMAT = TableFormat(
    name="LibraryThing export",
    kind="librarything",
    recognised_by=[{"Title", "Primary Author", other} for other in ("Book Id", "Collections", "Entry Date")],
    columns={
        "Book Id": "source_id",
        "Title": "title",
        "Primary Author": "authors",
        "Secondary Author": "authors",
        "ISBN": "isbn",
        "ISBNs": "isbn",
        "Date": "year",
        "Rating": "rating",
        "Review": "review",
        "Tags": "tags",
        "Collections": "status_and_tags",
        "Entry Date": "added",
        "Series": "series",
        "Publication": "publisher",
        "Languages": "language",
        "Page Count": "pages",
        "Summary": "description",
        "Subjects": "subjects",
        "Dewey Wording": "subjects",
        "Date Read": "read",
    },
    also_kept={"Publication", "Summary"},
    raw_tabs=True,
    read=_read_row,
)


def open_file(path: Path, options: Options) -> BookFile:
    books = json_files.members(path, options, is_array=False)
    return json_files.open_objects(PROFILE, books, _read_object, options)


def _read_object(book: JsonObject) -> Raw:
    authors = [JsonObject(author).one("fl") for author in book.items("authors") if isinstance(author, dict)]
    title = cells.unescaped(book.one("title"))
    raw = Raw(
        title=title,
        authors=[cells.unescaped(name) for name in authors or [people.first_name_first(book.one("primaryauthor"))]],
        isbn=[*book.many("isbn"), book.one("originalisbn")],
        year=book.one("date"),
        rating=book.one("rating"),
        **series(title, cells.unescaped(next(iter(book.many("series")), ""))),
        publisher=publisher(cells.unescaped(book.one("publication"))),
        language=language(book.many("language")),
        pages=book.one("pages"),
        description=description(title, cells.unescaped(book.one("summary"))),
        subjects=list(map(cells.unescaped, _subjects(book))),
        review=cells.without_markup(book.one("review")),
        read=book.many("dateread"),
        source_id=f"librarything:{number}" if (number := book.one("books_id")) else "",
        tags=book.many("tags"),
    )
    return shelved(raw, book.many("collections"))


def _subjects(book: JsonObject) -> list[str]:
    """Gives the headings, each of which is a list of its parts, and the words of the Dewey number."""
    headings = [" > ".join(JsonObject({"parts": parts}).many("parts")) for parts in book.items("subject")]
    dewey = book.get("ddc")
    return [*headings, *(JsonObject(dewey).many("wording") if isinstance(dewey, dict) else ())]
