"""English names for the language codes that files and Open Library give."""

import re
from functools import lru_cache

import pycountry


@lru_cache(maxsize=1000)
def names(codes: str) -> str:
    """Turns "en; fra" into "English, French". A code that ISO 639-3 lacks stays as it is."""
    return ", ".join(_name(code.strip()) for code in re.split("[,;]", codes) if code.strip())


def _name(code: str) -> str:
    for kind in ("alpha_2", "alpha_3", "bibliographic"):
        if language := pycountry.languages.get(**{kind: code}):
            return str(language.name).partition(" (")[0]  # as in "Modern Greek (1453-)"
    return code


def compared(written: str) -> set[str]:
    """The languages in a form to compare: "en-GB", "eng" and "English" all give {"english"}."""
    codes = re.sub(r"[-_]\w+", "", written.lower())
    return set(names(codes).lower().split(", ")) - {"", "undetermined"}
