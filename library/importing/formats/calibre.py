"""Calibre's catalogue CSV, in which people choose the columns and their order."""

import re

from library import fields, text
from library.fields.field import Kind
from library.importing.files import cells, people
from library.importing.files.headers import column_key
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
# Calibre has no such fields, so people make custom columns for them.
_CUSTOM_FIELDS = {
    column_key(header): name
    for name in ("pages", "read", "review", "subjects")
    for header in fields.BY_NAME[name].headers.split(", ")
}
_CUSTOM_COLUMNS = {f"#{key}": name for key, name in _CUSTOM_FIELDS.items()}


def known_authors(names: list[str]) -> list[str]:
    return [name for name in names if text.plain(name[: text.LONGEST_LINE]).strip() not in _NO_AUTHOR]


def authors(names: list[str]) -> list[str]:
    """The people among a book's authors. Calibre parts them only at "&", so one of its authors may be several."""
    lists = (people.split(name) if ("," in name or ";" in name) and "&" not in name else [name] for name in names)
    return known_authors([person for listed in lists for person in listed])


def known_value(cell: str) -> str:
    """Empties a cell of any column that holds Calibre's "no date"."""
    return "" if _NO_DATE.fullmatch(cell.strip()) else cell


def known_date(cell: str) -> str:
    """Empties a date of the year 100 or 101, however it is spelled. "+0100" is a time zone."""
    return "" if re.search(rf"(?<![\d:+]){_YEAR}(?!\d)", re.split(r"[T ]\d\d?:", cell)[0]) else cell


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
