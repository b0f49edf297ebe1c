"""How text is compared, searched and sorted."""

import re
import unicodedata
from collections.abc import Sequence

# PostgreSQL limits the size of an index entry.
SORT_KEY_BYTES = 120
LONGEST_WORD = 100

# Letters that readers treat as accented, though Unicode does not decompose them.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "đ": "d", "ð": "d", "ł": "l", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"}
)
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
# Chinese, Japanese and Thai put no spaces between words, so each character stands for one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not \w.
_WORD = re.compile(f"[{_UNSPACED}]|(?:[^\\W_{_UNSPACED}]|[{_INDIC}]){{1,{LONGEST_WORD}}}")
_NUMBER = re.compile("[0-9]+")
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1b\ud800-\udfff]")
_NAME_SUFFIXES = {"jr", "sr", "ii", "iii", "iv", "phd"}


def storable(text: str) -> str:
    """Drops control characters and halves of surrogate pairs, which databases refuse."""
    return _UNSTORABLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text if text.isprintable() else storable(text)).split())


def caseless(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text).casefold())


def plain(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    return _WORD.findall(plain(text))


def sort_key(text: str) -> bytes:
    """Ignores case, accents and punctuation, and puts "Part 2" before "Part 10"."""
    key = " ".join(words(text.replace("'", "").replace("’", ""))) or text
    return _NUMBER.sub(lambda number: number[0].zfill(6), key).encode()[:SORT_KEY_BYTES]


def surname_first(name: str) -> str:
    parts = name.split()
    while len(parts) > 1 and parts[-1].lower().replace(".", "") in _NAME_SUFFIXES:
        parts.pop()
    if any("," in part for part in parts[:-1]):
        return name
    return " ".join(parts[-1:] + parts[:-1])


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def shortened(text: str, length: int = 60) -> str:
    """Fit to quote in a message, whatever it holds."""
    return storable(text if len(text) <= length else text[: length - 1].rstrip() + "…")


def quoted(text: str) -> str:
    return f"“{shortened(one_line(text))}”"


def listed(names: Sequence[str], noun: str) -> str:
    return counted(len(names), noun) if len(names) > 3 else ", ".join(map(quoted, names))
