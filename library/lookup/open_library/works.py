"""Reads Open Library's replies. Nothing in them is trusted: a value that breaks its field's rule is left out."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from library import fields, text
from library.errors import InvalidInput
from library.fields.field import Kind
from library.lookup.open_library.client import TemporaryFailure
from library.text import languages

# Open Library gives only the fields that are asked for, and no description without both keys.
FIELDS = (
    "key,title,subtitle,author_name,isbn,edition_count,first_publish_year,number_of_pages_median,"
    "series_name,series_position,subject,place,time,description,cover_i,editions,"
    "editions.key,editions.title,editions.subtitle,editions.isbn,editions.cover_i,editions.language,editions.publisher"
)
MOST_WORKS = 100
MOST_AUTHORS = 20
MOST_PAGES = 100_000
MOST_SUBJECTS = 200
MOST_PLACES_OR_PERIODS = 20
LONGEST_DESCRIPTION = 10_000
LONGEST_LINE = 1_000
_NO_VALUE = ("__None__", "Sine nomine", "und")  # for a title, a publisher and a language
_COVER_NAME = "openlibrary-"
# A description is Markdown, and often ends with a rule and links to related works, or with its source.
_APPENDIX = re.compile(r"^(?:-{4,}|\[\d+\]: )|\(\[source\]", re.MULTILINE | re.IGNORECASE)
_LINK = re.compile(r"\[([^\[\]]{1,200})\](?:\([^()\s]{1,500}\)|\[\d+\])")


@dataclass(frozen=True)
class Edition:
    isbns: frozenset[str]
    values: dict[str, Any]  # its title, cover, language and publisher, where it has them


@dataclass(frozen=True)
class Work:
    """A book in all its editions and translations. Its title and cover are often those of the original."""

    isbns: frozenset[str]
    editions: int
    values: dict[str, Any]  # fields of a book, none of them empty
    edition: Edition | None  # A reply has only one of those that match the search.

    @property
    def title(self) -> str:
        return str(self.values.get("title", ""))

    @property
    def edition_title(self) -> str:
        return str(self.edition.values.get("title", "")) if self.edition else ""


class Reply(NamedTuple):
    works: list[Work]
    is_whole: bool  # False if more works matched than were sent


def read_reply(body: bytes) -> Reply:
    """Parses the reply to a search. Raises TemporaryFailure if it is not a list of works."""
    reply = _parsed(body)
    if not isinstance(reply, dict) or not isinstance(documents := reply.get("docs"), list):
        raise TemporaryFailure("Open Library's answer is not a list of books.")
    # An empty list from a search that failed must not pass for a miss, which would be remembered.
    if reply.get("error") or type(count := reply.get("numFound")) is not int:
        raise TemporaryFailure("Open Library's search is not working.")
    works = [_work(document) for document in documents[:MOST_WORKS] if isinstance(document, dict)]
    return Reply(works, max(count, len(documents)) <= min(len(documents), MOST_WORKS))


def read_pages(body: bytes) -> dict[str, int]:
    """The number of pages of each edition that has one, by ISBN."""
    if not isinstance(reply := _parsed(body), dict):
        raise TemporaryFailure("Open Library's answer is not a list of books.")
    return {
        key.removeprefix("ISBN:"): pages
        for key, edition in reply.items()
        if isinstance(edition, dict) and (pages := _whole(edition.get("number_of_pages"), MOST_PAGES))
    }


def cover_number(name: str) -> str:
    """Open Library's number for the picture that a book's `cover` names, or nothing if it is from elsewhere."""
    return name.removeprefix(_COVER_NAME) if re.fullmatch(f"{_COVER_NAME}[0-9]+", name) else ""


def _parsed(body: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(body)
    return None


def _work(document: dict[str, Any]) -> Work:
    series, positions = _lines(document.get("series_name")), document.get("series_position")
    setting = [each for name in ("place", "time") for each in _lines(document.get(name))[:MOST_PLACES_OR_PERIODS]]
    values = _title_and_cover(document) | _checked(
        authors=_lines(document.get("author_name"))[:MOST_AUTHORS],
        year=_whole(document.get("first_publish_year"), date.today().year + 1),
        pages=_whole(document.get("number_of_pages_median"), MOST_PAGES),
        series=series and series[0],
        series_number=series and isinstance(positions, list) and positions and _line(positions[0]),
        subjects=_lines(document.get("subject"))[: MOST_SUBJECTS - len(setting)] + setting,
        description=_description(document.get("description")),
    )
    return Work(_isbns(document), _whole(document.get("edition_count"), 10**6) or 0, values, _edition(document))


def _edition(work: dict[str, Any]) -> Edition | None:
    match work:
        case {"editions": {"docs": [dict(document), *_]}}:
            publishers, codes = (_lines(document.get(name))[:5] for name in ("publisher", "language"))
            values = _checked(publisher=", ".join(publishers), language=languages.names(",".join(codes)))
            return Edition(_isbns(document), _title_and_cover(document) | values)
    return None


def _title_and_cover(document: dict[str, Any]) -> dict[str, Any]:
    title, subtitle = _line(document.get("title")), _line(document.get("subtitle"))
    values = _checked(title=title and ": ".join(filter(None, (title, subtitle))))
    if cover := _whole(document.get("cover_i"), 10**12):
        values["cover"] = f"{_COVER_NAME}{cover}"
    return values


def _isbns(document: dict[str, Any]) -> frozenset[str]:
    listed = document.get("isbn")
    if not isinstance(listed, list):
        return frozenset()
    return frozenset(isbn.replace("-", "") for isbn in listed if isinstance(isbn, str))


def _checked(**given: Any) -> dict[str, Any]:
    values = {}
    for name, value in given.items():
        field = fields.BY_NAME[name]
        with suppress(InvalidInput):
            if value and (cleaned := field.rule(value) if field.kind is Kind.INTEGER else field.from_text(value)):
                values[name] = cleaned
    return values


def _whole(value: object, highest: int) -> int | None:
    return value if type(value) is int and 0 < value <= highest else None


def _line(value: object) -> str:
    is_text = isinstance(value, str) and len(value) <= LONGEST_LINE
    return text.one_line(str(value)) if is_text and value not in _NO_VALUE else ""


def _lines(value: object) -> list[str]:
    return list(filter(None, map(_line, value[: 2 * MOST_SUBJECTS]))) if isinstance(value, list) else []


def _description(value: object) -> str:
    if not isinstance(value, str):
        return ""
    prose = _APPENDIX.split(text.shortened(value, LONGEST_DESCRIPTION), maxsplit=1)[0]
    return _LINK.sub(r"\1", prose)
