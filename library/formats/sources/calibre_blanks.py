"""What Calibre writes where it knows nothing."""

import re

from library import text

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


def known_authors(names: list[str]) -> list[str]:
    return [name for name in names if text.plain(name[: text.LONGEST_LINE]).strip() not in _NO_AUTHOR]


def known_value(cell: str) -> str:
    """Empties a cell of any column that holds Calibre's "no date"."""
    return "" if _NO_DATE.fullmatch(cell.strip()) else cell


def known_date(cell: str) -> str:
    """Empties a date of the year 100 or 101, however it is spelled. "+0100" is a time zone."""
    return "" if re.search(rf"(?<![\d:+]){_YEAR}(?!\d)", re.split(r"[T ]\d\d?:", cell)[0]) else cell
