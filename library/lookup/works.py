"""Reads the reply to a search. Nothing in it is trusted: a value that breaks its field's rule is left out."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from library import book_fields, text
from library.book_fields.field import Kind
from library.errors import InvalidInput
from library.formats import languages
from library.lookup.fetching import Setback

# Open Library gives only the fields that are asked for, and no description without the key.
FIELDS = (
    "key,title,subtitle,author_name,isbn,edition_count,first_publish_year,number_of_pages_median,"
    "series_name,series_position,publisher,language,subject,description,cover_i"
)
MOST_WORKS = 100
MOST_AUTHORS = 20
MOST_SUBJECTS = 200
LONGEST_DESCRIPTION = 10_000
LONGEST_LINE = 1_000
_COVER_NAME = "openlibrary-"
# A description is Markdown, and often ends with a rule and links to related works, or with its source.
_APPENDIX = re.compile(r"^(?:-{4,}|\[\d+\]: )|\(\[source\]", re.MULTILINE | re.IGNORECASE)
_LINK = re.compile(r"\[([^\[\]]{1,200})\](?:\([^()\s]{1,500}\)|\[\d+\])")


@dataclass(frozen=True)
class Work:
    """A book in all its editions."""

    title: str
    subtitle: str
    isbns: frozenset[str]
    editions: int
    values: dict[str, Any]  # fields of a book that hold for any edition, none of them empty
    of_only_edition: dict[str, Any]  # its publisher and language, if there is just one


class Reply(NamedTuple):
    works: list[Work]
    is_whole: bool  # False if more works matched than were sent


def read_reply(body: bytes) -> Reply:
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        reply = None
    if not isinstance(reply, dict) or not isinstance(documents := reply.get("docs"), list):
        raise Setback("Open Library's answer is not a list of books.")
    # An empty list from a search that failed must not pass for a miss, which would be remembered.
    if reply.get("error") or type(count := reply.get("numFound")) is not int:
        raise Setback("Open Library's search is not working.")
    works = [_work(document) for document in documents[:MOST_WORKS] if isinstance(document, dict)]
    return Reply(works, max(count, len(documents)) <= min(len(documents), MOST_WORKS))


def cover_number(name: str) -> str:
    """Open Library's number for the picture that a book's `cover` names, or nothing if it is from elsewhere."""
    return name.removeprefix(_COVER_NAME) if re.fullmatch(f"{_COVER_NAME}[0-9]+", name) else ""


def _work(document: dict[str, Any]) -> Work:
    editions = _whole(document.get("edition_count"), 10**6) or 0
    series, positions = _lines(document.get("series_name")), document.get("series_position")
    title, subtitle = _line(document.get("title")), _line(document.get("subtitle"))
    values = _checked(
        title=title and ": ".join(filter(None, (title, subtitle))),
        authors=_lines(document.get("author_name"))[:MOST_AUTHORS],
        year=_whole(document.get("first_publish_year"), date.today().year + 1),
        pages=_whole(document.get("number_of_pages_median"), 10**5),
        series=series and series[0],
        series_number=series and isinstance(positions, list) and positions and _line(positions[0]),
        subjects=_lines(document.get("subject"))[:MOST_SUBJECTS],
        description=_description(document.get("description")),
    )
    if cover := _whole(document.get("cover_i"), 10**12):
        values["cover"] = f"{_COVER_NAME}{cover}"
    publishers, codes = (_lines(document.get(name))[:5] if editions == 1 else [] for name in ("publisher", "language"))
    of_only_edition = _checked(publisher=", ".join(publishers), language=languages.names(",".join(codes)))
    listed = document.get("isbn")
    isbns = {isbn.replace("-", "") for isbn in listed if isinstance(isbn, str)} if isinstance(listed, list) else set()
    return Work(title, subtitle, frozenset(isbns), editions, values, of_only_edition)


def _checked(**given: Any) -> dict[str, Any]:
    values = {}
    for name, value in given.items():
        field = book_fields.BY_NAME[name]
        with suppress(InvalidInput):
            if value and (cleaned := field.rule(value) if field.kind is Kind.INTEGER else field.from_text(value)):
                values[name] = cleaned
    return values


def _whole(value: object, highest: int) -> int | None:
    return value if type(value) is int and 0 < value <= highest else None


def _line(value: object) -> str:
    return text.one_line(value) if isinstance(value, str) and len(value) <= LONGEST_LINE else ""


def _lines(value: object) -> list[str]:
    return list(filter(None, map(_line, value[: 2 * MOST_SUBJECTS]))) if isinstance(value, list) else []


def _description(value: object) -> str:
    if not isinstance(value, str):
        return ""
    prose = _APPENDIX.split(text.shortened(value, LONGEST_DESCRIPTION), maxsplit=1)[0]
    return _LINK.sub(r"\1", prose)
