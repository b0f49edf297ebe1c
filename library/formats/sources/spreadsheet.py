"""Anyone's own table with a title column."""

import re
from collections.abc import Sequence
from functools import partial

from library import book_fields
from library.formats import cells, statuses, values
from library.formats.headers import column_key
from library.formats.records import Raw, from_cells
from library.formats.tables import Row, TableFormat

_SURNAME = "author last name, author surname, last name, surname, nachname"
_FIRST_NAME = "author first name, author forename, first name, forename, given name, vorname"
_USUAL = {
    field.name: field.headers or f"{field.name}, {field.label}" for field in book_fields.FIELDS if field.name != "extra"
}
# The headers that are taken for each field, best first, in the order that the import form asks about them.
HEADERS = {
    "title": _USUAL.pop("title"),
    "authors": f"{_USUAL.pop('authors')}, {_SURNAME}",
    "tags": "tags, tag, keywords, labels, shelves, bookshelves, genres, genre, categories, category, subjects, "
    "subject, schlagworte, mots-clés, etiquetas, теги, 标签, タグ",
    "status": "reading status, read status, status, shelf",
    **_USUAL,
}
# Not commas: "Le Guin, Ursula" is one person.
_BETWEEN_AUTHORS = re.compile(r"[;|\n]|\s&\s")
_PARTICLES = {"da", "de", "del", "der", "di", "du", "la", "le", "van", "von"}
_NOT_A_TITLE = re.compile(r"(grand |sub)?totals?( books)?[:= ]*([\d,.]+( books?)?)?|[-=_`*]{3,}", re.IGNORECASE)


def format_for(header: Sequence[str], chosen: dict[str, str]) -> TableFormat:
    """Matches a table's columns to fields. `chosen` overrides that with a header, or "" to leave a field out."""
    present = {column_key(name): " ".join(name.split()) for name in header}

    def find(names: str) -> str:
        return next((present[key] for name in names.split(", ") if (key := column_key(name)) in present), "")

    usual = {field: find(names) for field, names in HEADERS.items()}
    taken = set(map(column_key, chosen.values()))
    mapping = {field: "" if column_key(name) in taken else name for field, name in usual.items()} | chosen
    first_names = ""
    if column_key(mapping["authors"]) in map(column_key, _SURNAME.split(", ")):
        first_names = find(_FIRST_NAME)
    return TableFormat(
        name="Spreadsheet",
        recognised_by=[{mapping["title"], *filter(None, chosen.values())}] if mapping["title"] else [],
        columns=set(filter(None, [*mapping.values(), first_names])),
        read=partial(_read, first_names),
        date_column=mapping["added"],
        read_column=mapping["read"],
        tags_column=mapping["tags"],
        mapping=mapping,
        unwanted={usual[field] for field, name in chosen.items() if not name and column_key(usual[field]) not in taken}
        - {"", *mapping.values()},
    )


def _read(first_names: str, row: Row) -> Raw:
    book = {field: column and row[column] for field, column in row.options.columns.items()}
    if _NOT_A_TITLE.fullmatch(book["title"]) and not book["authors"]:
        row.problems.append(f"“{book['title']}” was taken for a footer.")
        return Raw()
    authors = _authors(book.pop("authors"), row[first_names] if first_names else "")
    tags = cells.split(book["tags"], row.options.tag_separator)
    fields = from_cells(book)
    if not book["series_number"]:
        fields |= values.numbered_series(book["series"])
    if book["subjects"] == book["tags"]:  # One column gives both, and is split in one way.
        fields["subjects"] = tags
    status = statuses.meant_by(book["status"])
    return Raw(**fields, authors=authors, tags=[*tags, status or book["status"]], status=status or None)


def _authors(cell: str, first_names_cell: str) -> list[str]:
    if not first_names_cell:
        return [name for part in _BETWEEN_AUTHORS.split(cell) for name in _split_at_and(part)]
    names, first_names = (_BETWEEN_AUTHORS.split(each.replace(" and ", ";")) for each in (cell, first_names_cell))
    if len(first_names) != len(names):  # "Jacob & Wilhelm" and "Grimm"
        return [f"{first_names_cell} {cell}"]
    return [f"{first} {surname}" for first, surname in zip(first_names, names, strict=True)]


def _split_at_and(names: str) -> list[str]:
    """Splits at "and" between full names: not in "Simon and Schuster" or "Department of Health and Human Services"."""
    parts = names.split(" and ")
    return parts if all(map(_is_a_full_name, parts)) else [names]


def _is_a_full_name(name: str) -> bool:
    words = name.split()
    return len(words) > 1 and "," not in name and all(word[0].isupper() or word in _PARTICLES for word in words)
