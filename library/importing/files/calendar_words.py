"""The names of months and weekdays in every language that Django is translated into."""

import gettext
from functools import cache, lru_cache
from pathlib import Path

import django.conf

from library import text

# Django's own words for them, which are the keys of its translations.
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


@lru_cache(maxsize=1024)
def months_called(word: str) -> set[int]:
    """The months that a plain word names or abbreviates. "listopad" gives two: Croatia's 10 and Poland's 11."""
    if len(word) < 3:
        return set()
    english = {number for number, name in enumerate(_MONTHS.lower().split(), 1) if name.startswith(word)}
    return (
        english
        or {number for name, number in _month_names() if name == word}
        or {number for name, number in _month_names() if name.startswith(word)}
    )


def is_weekday(word: str) -> bool:
    return word in _weekday_names()


@cache
def _month_names() -> set[tuple[str, int]]:
    names = set()
    for language in _languages():
        for number, month in enumerate(_MONTHS.split(), 1):
            # The second is the form that follows a day, as in "12 июля".
            whole, after_a_day = map(text.plain, (language.gettext(month), language.pgettext("alt. month", month)))
            short = text.plain(language.gettext(month[:3].lower())).rstrip(".")
            # A mere start is no name: "jui" may begin "juillet" as well as "juin". Dutch "mrt" is one.
            names |= {(name, number) for name in (whole, after_a_day, whole if whole.startswith(short) else short)}
    return names


@cache
def _weekday_names() -> set[str]:
    days = [spelling for day in _WEEKDAYS.split() for spelling in (day, day[:3])]
    return {text.plain(language.gettext(day)).rstrip(".") for language in _languages() for day in days}


def _languages() -> list[gettext.NullTranslations]:
    """Loads the translations, which takes 70 ms. Dates in English or in digits never need them."""
    folder = Path(django.conf.__file__).with_name("locale")
    return [gettext.translation("django", folder, [each.name], fallback=True) for each in folder.iterdir()]
