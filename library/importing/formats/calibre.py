"""Calibre's catalogue CSV, in which people choose the columns and their order, and what its other files share."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from library import fields, text
from library.fields.field import Kind
from library.importing.files import cells, headers, people, values
from library.importing.files.column_guessing import NO, YES
from library.importing.files.headers import column_key
from library.importing.files.mapping import group_for
from library.importing.files.records import Raw
from library.importing.files.tables import Row, TableFormat
from library.text import languages

# "Unknown" in each language that Calibre speaks. A book keeps the word that was in force when it was added.
_UNKNOWN = (
    "anaithnid, bilinmiyor, bitazwi, chưa xác định, desconegut, desconhecido, desconocido, desconocío, "
    "descoñecido, dianav, dieithr, ezezaguna, hindi kilala, i panjohur, inconnu, inconnu(e), ismeretlen, "
    "naməlum, nayê zanîn, nazynoms, necunoscut(ă), nekonata, nepoznat, nepoznato, nezināms, neznano, "
    "neznáme, neznámý, nežinoma, nieznany, noma'lum, okänd, onbekend, ora dimangertèni, sconosciuto, "
    "tidak diketahui, tundmatu, tuntematon, ukendt, ukjend, ukjent, unbekannt, unknown, ókent, óþekkt, "
    "άγνωστο, невядома, невідомий, неизвестно, неизвестный, непознато, тодорхойгүй, անհայտ, אומבאקאנט, לא"
    " ידוע, مجهول, ناشناخته, نامعلوم, يوچۇن, अज्ञात, অজানা, অজ্ঞাত, ਅਗਿਆਤ, અજ્ઞાત, ଅଜଣା, தெரியாத, "
    "ಗೊತ್ತಿಲ್ಲದ, അജ്ഞാതം, නොදනී, ไม่รู้จัก, မျိုးမည်မသိ, უცნობია, 不明, 未知, 알 수 없음"
)
_NO_AUTHOR = {text.plain(word) for word in _UNKNOWN.split(", ")}
# No date is 1 January 101, or the last day of 100 west of Greenwich, spelled as Calibre or a spreadsheet likes.
_YEAR = "0?10[01]"
_DAY_AND_MONTH = r"(?:(?:0?1|12|31|jan\w*|d[eé][cz]\w*)[-/., ]{1,2}){2}"
_NO_DATE = re.compile(
    rf"(?:{_YEAR}[-/.](?:0?1[-/.]0?1|12[-/.]31)|(?:{_DAY_AND_MONTH}|(?:jan|dec)[-. ]+){_YEAR})(?:[T ]\d\d?:.*)?",
    re.IGNORECASE,
)
_ALMOST_HALF_A_DAY = timedelta(hours=12, seconds=-1)  # Noon in UTC stays on its day.
# Calibre has no such fields, so people make custom columns for them.
_CUSTOM_FIELDS = {
    column_key(header): name
    for name in ("pages", "read", "review", "subjects")
    for header in fields.BY_NAME[name].headers.split(", ")
}
_CUSTOM_COLUMNS = {f"#{key}": name for key, name in _CUSTOM_FIELDS.items()}
# A column of one text a book may as well be a subtitle or a link. These are known to be something to browse by.
_BROWSED_BY = (
    "location, place, room, shelf, bookcase, box, binding, format, form, mood, audience, standort, raum, regal, "
    "einband, emplacement, lieu, pièce, reliure, ubicación, encuadernación, collocazione, posizione, "
    "localização, locatie"
)
_BROWSED_BY_KEYS = set(map(column_key, _BROWSED_BY.split(", ")))


def known_authors(names: list[str]) -> list[str]:
    return [name for name in names if text.plain(name[: text.LONGEST_LINE]).strip() not in _NO_AUTHOR]


def authors(names: list[str]) -> list[str]:
    """The people among a book's authors. Calibre parts them only at "&", so one of its authors may be several."""
    return known_authors([person for name in names for person in people.split_where_sure(name)])


def known_value(cell: str) -> str:
    """Empties a cell of any column that holds Calibre's "no date"."""
    return "" if _NO_DATE.fullmatch(cell.strip()) else cell


def known_date(cell: str) -> str:
    """Empties a date of the year 100 or 101, however it is spelled. "+0100" is a time zone."""
    return "" if re.search(rf"(?<![\d:+]){_YEAR}(?!\d)", re.split(r"[T ]\d\d?:", cell)[0]) else cell


def local_day(stored: str, *, is_a_day: bool = False) -> str:
    """The day here of a time that Calibre stored in UTC.

    It stores a day that someone chose as their midnight. Where our own zone is only UTC, that tells theirs.
    """
    if not (moment := _in_utc(stored)):
        return known_date(stored)
    zone = timezone.get_default_timezone()
    if is_a_day and _is_a_midnight(moment) and not moment.astimezone(zone).utcoffset():
        return (moment + _ALMOST_HALF_A_DAY).date().isoformat()
    return moment.astimezone(zone).date().isoformat()


def day_published(stored: str) -> str:
    """Like `local_day`, but a midnight counts in any zone, since a year alone is often stored as that of 1 January."""
    moment = _in_utc(stored)
    return (moment + _ALMOST_HALF_A_DAY).date().isoformat() if moment and _is_a_midnight(moment) else local_day(stored)


def _in_utc(stored: str) -> datetime | None:
    """Reads a time in UTC. "No date", other text and the ends of the calendar give None."""
    try:
        moment = datetime.fromisoformat(stored)
    except ValueError:
        return None
    return moment if moment.tzinfo is UTC and 101 < moment.year < 9999 else None


def _is_a_midnight(moment: datetime) -> bool:
    """Whether it is midnight somewhere: zones differ by quarters of an hour."""
    return not (moment.minute % 15 or moment.second or moment.microsecond)


def holds_tags(header: str, *, is_like_tags: bool = False) -> bool:
    """Whether a custom column holds tags: by a header such as "Genre" or "Location", or by Calibre's type.

    Everyone sees tags, so a column such as "Borrowed by" does not.
    """
    if headers.is_private(header) or custom_field(header):
        return False
    if headers.meanings(name := header.lstrip("#")) == ("tags",) or column_key(name) in _BROWSED_BY_KEYS:
        return True
    return is_like_tags and not headers.is_personal(header)


def custom_destination(header: str, sample: Sequence[str], *, is_like_tags: bool = False) -> str:
    """Where a custom column goes that `custom_field` does not know, from its header and some of its cells."""
    name = header.lstrip("#")
    if sample and (status := values.status_of(name)):
        if all(column_key(cell) in YES or column_key(cell) in NO for cell in sample):
            return "status" if column_key(name) != "started" else "extra"  # It may have been finished since.
        if status == "read" and all(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in sample):
            return "read"
    if "status" in headers.meanings(name) and any(map(values.status_of, ",".join(sample).split(","))):
        return "status"
    return group_for(header) if holds_tags(header, is_like_tags=is_like_tags) else "extra"


def custom_field(header: str) -> str:
    """The field that a custom column with one of its usual headers fills, such as #pages, or nothing."""
    return _CUSTOM_FIELDS.get(column_key(header).lstrip("#"), "")


def as_text(cell: str) -> str:
    """Takes HTML, and the date that stands for none, out of a cell that may hold either."""
    return known_value(cells.without_markup(cell)).strip()


def with_custom_fields(raw: Raw, custom: dict[str, str]) -> Raw:
    """Fills the fields that are still empty from custom columns."""
    for header, cell in custom.items():
        if cell and (name := custom_field(header)):
            is_list = fields.BY_NAME[name].kind is Kind.LIST
            raw.fields[name] = raw.fields.get(name) or (cell.split(",") if is_list else cell)
    return raw


def _read(row: Row) -> Raw:
    raw = Raw(
        title=row["title"],
        authors=authors([name.replace("&&", "&") for name in re.split(r"\s&\s", row["authors"])]),
        isbn=[row["isbn"], *re.findall(r"\bisbn:([^,]+)", row["identifiers"])],
        year=row["pubdate"],
        rating=row["rating"],
        series=row["series"],
        series_number=row["series"] and row["series_index"],  # It is 1 for a book in no series.
        publisher=row["publisher"],
        language=languages.names(row["languages"]),
        description=row["comments"],
        source_id=f"calibre:{row['uuid'].lower()}" if row["uuid"] else "",
        tags=cells.items(row["tags"], ","),
    )
    return with_custom_fields(raw, {header: row[header] for header in row.others})


FORMAT = TableFormat(
    name="Calibre catalogue",
    kind="calibre",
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
    judge=lambda stats: custom_destination(stats.header, stats.sample) if stats.header[0] == "#" else "extra",
    rewrites={
        # These are plain text. The catalogue does not say which custom columns are.
        **dict.fromkeys(("title", "title_sort", "authors", "series", "publisher", "tags"), str),
        "pubdate": known_date,
        "timestamp": known_date,
        "author_sort": lambda name: "".join(known_authors([name])),
    },
    rewrite_others=as_text,
    read=_read,
)
