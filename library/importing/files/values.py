"""Parses the cells that apps each write their own way: dates, series, ratings, statuses and page counts, in turn.

Plain numbers and years, which forms take too, are in library.fields.parsing.
"""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, Literal

from library import text
from library.errors import InvalidInput
from library.fields.parsing import NOTHING
from library.fields.rules import MOST_ITEMS
from library.importing.files import calendar_words
from library.importing.files.headers import column_key
from library.text import tags

# Dates

DateOrder = Literal["dmy", "mdy"]
_TIME = r"\.?(?:[Tt ,].*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})([-/.]?)(\d\d?)\2(\d\d?){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}")
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er|o|°)?"
_MONTH = r"(?P<m>[^\W\d]{3,20})"
_SPELLED_OUT = [
    re.compile(pattern + _TIME)
    for pattern in (
        rf"{_DAY}[-./ ]+(?:de |of )?{_MONTH}[-./, ]+(?:del? )?(?P<y>\d{{4}}|\d\d)",
        rf"{_MONTH}[-. ]+{_DAY}[-, ]+(?P<y>\d{{4}})",
        rf"(?P<y>\d{{4}})[-./ ]+{_MONTH}[-./ ]+{_DAY}",
        r"(?P<y>\d{4}) ?[年년.] ?(?P<m>\d\d?) ?[月월.] ?(?P<d>\d\d?) ?[日일]?",
    )
]
_FIRST_WORD = re.compile(r"([^\d ,.]+)[ ,.]+(?=.*\d{4})")
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
# Not at the comma of "March 9, 2024".
_BETWEEN_DAYS = re.compile(r"[;|\n]|, ?(?=\d+[-/.]\d)")
_ONE_DAY = re.compile(r"\d+([-/.])\d+\1\d+")
_START_OF_A_PERIOD = re.compile(r"^(?=.*/)[\d/]+-(?=[\d/]*$)|^.*\d (?:-|–|to) (?!\d+:)|^.*(?:→|->) ?")


def day(typed: str, order: DateOrder | None) -> date | None:
    """Reads 2024-03-09, "9 mars 2024" or a spreadsheet's 45360. `order` decides what 03/09/2024 is."""
    value = typed.strip(" []")
    if value.lower() in NOTHING:
        return None
    with suppress(ValueError):
        if match := _YEAR_FIRST.fullmatch(value):
            if match[2] or len(match[3] + match[4]) == 4:
                return date(int(match[1]), int(match[3]), int(match[4]))
        elif match := _YEAR_LAST.fullmatch(value):
            first, second = int(match[1]), int(match[3])
            if not (order := _order_shown_by(value) or order) and first != second:
                raise InvalidInput(
                    f"The date “{text.shortened(value)}” could be day or month first: choose the date order."
                )
            return date(_full_year(match[4]), *((second, first) if order == "dmy" else (first, second)))
        if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", value):
            return _SPREADSHEET_DAY_ZERO + timedelta(days=int(value[:5]))
        if found := _spelled_out(text.plain(value[:200])):
            return found
    raise InvalidInput(f"“{text.shortened(typed, 30)}” is not a date.")


def date_order(dates: Iterable[str]) -> DateOrder | None:
    """The order that a file's dates prove, if they prove just one."""
    shown = {order for value in dates if (order := _order_shown_by(value.strip(" []")))}
    return shown.pop() if len(shown) == 1 else None


def days_finished(cell: str) -> list[str]:
    """Splits a cell into its dates. Of a period, such as 2024/02/05-2024/02/20, it takes the end."""
    if not cell or _ONE_DAY.fullmatch(cell):
        return [cell] if cell else []
    ends = (_START_OF_A_PERIOD.sub("", part.strip()[:200]) for part in _BETWEEN_DAYS.split(cell, 2 * MOST_ITEMS))
    return list(filter(None, ends))


def _spelled_out(value: str) -> date | None:
    """Reads a date with words in it, in any language, after its weekday if it has one."""
    for pattern in _SPELLED_OUT:
        if match := pattern.fullmatch(value):
            months = {int(match["m"])} if match["m"].isdigit() else calendar_words.months_called(match["m"])
            if len(months) > 1:
                raise InvalidInput(f"“{match['m']}” is not the same month in every language: write it as a number.")
            if months:
                return date(_full_year(match["y"]), min(months), int(match["d"]))
    first = _FIRST_WORD.match(value)
    return _spelled_out(value[first.end() :]) if first and calendar_words.is_weekday(first[1]) else None


def _order_shown_by(value: str) -> DateOrder | None:
    if match := _YEAR_LAST.fullmatch(value):
        first, second = int(match[1]), int(match[3])
        if (first > 12) != (second > 12):
            return "dmy" if first > 12 else "mdy"
    return None


def _full_year(digits: str) -> int:
    """Gives a two-digit year its century. A book cannot have been added in the future."""
    if len(digits) == 4:
        return int(digits)
    return 2000 + int(digits) - (100 if 2000 + int(digits) > date.today().year + 1 else 0)


# Series

_NUMBER = r"(?P<number>\d{1,5}(?:\.\d+)?)(?!\d)"
_BEFORE_THE_NUMBER = r"(?:#|(?:book|bk|volume|vol|no|nr|band|bd|buch|tome|tomo|libro|livre|livro|deel|tom|книга)\.? #?)"
_SERIES_IN_A_TITLE = re.compile(
    rf"\((?=(?:[^()]|\([^()]*\))*\)$)(?P<series>[^#;]+?),?\s"
    rf"(?:#|{_BEFORE_THE_NUMBER}(?=[\d.]+(?: of \d+)?[;)])){_NUMBER}",
    re.IGNORECASE,
)
_EDITION = re.compile(r" \([^()]* Edition\)$")
# A bare number needs brackets, and "Batman (2016)" has a year.
_SERIES_IN_A_CELL = re.compile(
    rf"(?P<series>[^#;|]+?)(?:,| [-–]|:)? (?:[(\[]?{_BEFORE_THE_NUMBER}|[(\[](?!\d{{4}})){_NUMBER}(?: of \d+)?[)\]]?"
    r"(?P<others>(?: ?[;|]|,(?!\d)).*)?",
    re.IGNORECASE | re.DOTALL,
)


def series_in_title(title: str) -> dict[str, Any]:
    """Reads the first series and its number from "Eric (Discworld, #9; Rincewind, #4)" or "Eric (Discworld Book 9)"."""
    return _series(_SERIES_IN_A_TITLE.search(_EDITION.sub("", title[-500:]))) if title.endswith(")") else {}


def numbered_series(cell: str) -> dict[str, Any]:
    """Reads the first series and its number from "Discworld #3", "Discworld (Book 3)" or "Discworld (3), Witches (1)".

    Gives nothing for a name alone.
    """
    return _series(_SERIES_IN_A_CELL.fullmatch(cell))


def has_more_series(cell: str) -> bool:
    """Whether the cell goes on after the series that `numbered_series` reads."""
    return bool((match := _SERIES_IN_A_CELL.fullmatch(cell)) and match["others"])


def _series(match: re.Match[str] | None) -> dict[str, Any]:
    return {"series": match["series"], "series_number": match["number"]} if match else {}


# Ratings

SCALES = (1, 5, 10, 20, 100)
_SCORE = re.compile(r"(\d{1,3}(?:[.,]\d+| ?½)?) ?(?:(%)|/ ?(5|10|20|100))?")
_IN_A_HEADER = re.compile(r"(?:/|\b[01] ?(?:-|–|to)|\b(?:of|sur|von|de|su|из)) ?(5|10|20|100)\b|%")


def is_score(cell: str) -> bool:
    """Whether a cell is a number that some scale holds, or names its own, as "15/20" does."""
    return bool((match := _SCORE.fullmatch(cell)) and _number(match) <= SCALES[-1])


def smallest_scale(cell: str) -> int:
    """The smallest scale that holds a bare number. Anything else, and the 0 of "not rated", gives 0."""
    match = _SCORE.fullmatch(cell)
    number = _number(match) if match and match.lastindex == 1 else 0
    if number in (0.5, 1):  # These are stars. Other fractions are how a workbook stores percentages.
        return 5
    return next((scale for scale in SCALES if 0 < number <= scale), 0)


def rating_scale(header: str, needed: Counter[int]) -> int:
    """A column's scale, from its header or from how many of its numbers need each. A typo such as 44 changes none."""
    if match := _IN_A_HEADER.search(header.lower()):
        return int(match[1] or 100)
    rated = sum(needed[scale] for scale in SCALES)
    if needed[100] > max(1, rated / 3):
        return 100
    if needed[20] > max(1, rated / 10):
        return 20
    if needed[10] > rated / 20:
        return 10
    return 1 if needed[1] > rated / 2 else 5


def out_of_five(cell: str, scale: int) -> str:
    """Respells a score. What is no score, or is beyond its scale, stays for the rating's rule to read or report."""
    if match := _SCORE.fullmatch(cell):
        scale = 100 if match[2] else int(match[3] or scale)
        if _number(match) <= scale:
            return f"{_number(match) * 5 / scale:.2f}"
    return cell


def _number(match: re.Match[str]) -> float:
    return float(re.sub(" ?½", ".5", match[1]).replace(",", "."))


# Statuses

# Only words that can mean nothing else: "Wishlist", "Owned" and "Lent out" say nothing about reading.
_WORDINGS = {
    "to-read": "want to read, to be read, tbr, plan to read, planned, for later, unread, not read, not started, "
    "not begun, à lire, pile à lire, non lu, ungelesen, zu lesen, will ich lesen, möchte ich lesen, "
    "noch nicht gelesen, por leer, pendiente, para leer, quiero leer, sin leer, no leído, da leggere, non letto, "
    "quero ler, para ler, por ler, vou ler, não lido, te lezen, wil ik lezen, ongelezen, chcę przeczytać, "
    "do przeczytania, nieprzeczytane, vill läsa, att läsa, oläst, okunacak, okuyacağım, хочу прочитать, в планах, "
    "не прочитано, 想读, 想讀, 未读, 未讀, 読みたい, 未読, 積読, 읽고 싶은, 읽고 싶은 책, 읽을 예정",
    "currently-reading": "reading, now reading, reading now, in progress, started, rereading, en cours, "
    "en cours de lecture, en train de lire, lese ich, lese ich gerade, lese gerade, am lesen, leyendo, "
    "leyendo actualmente, in lettura, sto leggendo, lendo, a ler, aan het lezen, czytam, teraz czytam, läser, "
    "okuyorum, okunuyor, читаю, читаю сейчас, 在读, 在讀, 読書中, 読んでる, 읽는 중",
    "read": "finished, finished reading, completed, done, have read, already read, read but unowned, lu, lue, lus, "
    "déjà lu, terminé, gelesen, ausgelesen, beendet, leído, leída, leídos, terminado, letto, letti, finito, "
    "lido, lidos, gelezen, uitgelezen, przeczytane, przeczytana, přečteno, läst, utläst, okudum, okundu, "
    "прочитано, прочитана, прочитал, прочитала, 读过, 讀過, 已读, 已讀, 読了, 既読, 読み終わった, 읽음, 완독",
    "did-not-finish": "dnf, didn't finish, didn’t finish, abandoned, dropped, gave up, stopped, stopped reading, "
    "abandonné, abandonnés, abgebrochen, abandonado, abbandonato, abandonei, niet uitgelezen, porzucone, avbruten, "
    "yarım bıraktım, брошено, не дочитал, не дочитала, 弃读, 棄讀",
    "paused": "on hold, en pause, pausiert, en pausa, pausado, in pausa, gepauzeerd, wstrzymane, pausad, отложено, "
    "搁置, 擱置",
}
_STATUS_BY_KEY = {
    column_key(wording): status for status in tags.STATUSES for wording in (status, *_WORDINGS[status].split(", "))
}
_PICTURES = re.compile(r"^(?:(?![❌❎✗✘🚫])\W)+")  # A cross may deny the word.


@text.cached
def status_of(wording: str) -> str:
    """The status that a status column's text stands for, with or without an emoji before it, or nothing."""
    return _STATUS_BY_KEY.get(_PICTURES.sub("", column_key(wording)), "")


# Page counts


def page_count(typed: str) -> str:
    """Finds the number in "320 pp." or "xiv; 548". Apps write 0 for unknown."""
    if match := re.fullmatch(r"(?:[ivxlc]+[;,+] ?)?(\d[\d,.]*) ?(?:pages?|pp?\.?)?", typed.strip(), re.IGNORECASE):
        return match[1] if match[1].strip("0.,") else ""
    return typed
