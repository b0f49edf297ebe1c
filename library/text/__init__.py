"""How text is cleaned, compared, searched and sorted.

To fold text is to drop what should not count in a comparison. These are the ways:

    caseless       ignores case and extra spaces             " Émile  ZOLA" -> "émile zola"
    compact        also all spaces, and the shape of quotes  "L’Œuvre – I"  -> "l'œuvre-i"
    plain          ignores case and accents                  "L’Œuvre"      -> "l'oeuvre"
    folded         also other ways of writing one letter     "Qurʾān ٢"     -> "qur'an 2"
    sign_in_name   ignores case by any language's rules      "IŞIK", "ışık" -> "işik"

`words` and `sort_key` build on `folded`, and `tags.identity` on `caseless`. The modules:

- `tags`: what makes two tags one, and the statuses. `starters`: the common tags that Booktags knows by name.
- `matching`: whether two titles or people are the same. `phrases`: what a search's words match.
- `invisible`, `punctuation`: tables of characters. `languages`: names for language codes.
- `untitled`: the title of a book that has only an ISBN. `json_text`: parsing JSON within a limit.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import Literal, TypeVar

from library.errors import InvalidInput
from library.text import invisible, punctuation

T = TypeVar("T")
# PostgreSQL limits the size of an index entry.
SORT_KEY_BYTES = 120
LONGEST_WORD = 100
# Longer text is refused unread. No title, name or query comes near it, however it is spelled or spaced.
LONGEST_LINE = 50_000
LONGEST_CACHED = 255


def replacing(replacements: dict[str, str]) -> Callable[[str], str]:
    """Makes a function that replaces these characters. `str.translate` is far slower where few of them occur."""
    pattern = re.compile(f"[{re.escape(''.join(replacements))}]")
    return partial(pattern.sub, lambda found: replacements[found[0]])


# Letters that readers treat as accented, though Unicode does not decompose them.
_with_plain_letters = replacing(
    {"ø": "o", "đ": "d", "ð": "d", "ł": "l", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"}
)
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
# Punctuation that would be taken for an accent. The others are Hebrew's hyphen (maqaf) and stops.
_with_plain_marks = replacing({"\N{ACUTE ACCENT}": "'", "\u05be": "-"} | dict.fromkeys("\u05c0\u05c3\u05c6", " "))
# What keyboards and typesetters write in several ways. A mark that parts a word without a space is as a hyphen.
_without_variants = replacing(
    dict.fromkeys(punctuation.APOSTROPHES + "ʹʾʿ`", "'")  # The middle three transliterate Russian and Arabic.
    | dict.fromkeys("\N{HYPHEN}\N{MIDDLE DOT}\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH SPACE}", "-")
    | dict.fromkeys("\N{KATAKANA MIDDLE DOT}\N{KATAKANA-HIRAGANA DOUBLE HYPHEN}\N{BRAILLE PATTERN BLANK}", " ")
    | dict.fromkeys("\N{ARABIC TATWEEL}\N{ARABIC LETTER SUPERSCRIPT ALEF}", "")
    | dict.fromkeys("\N{ARABIC LETTER YEH}\N{ARABIC LETTER ALEF MAKSURA}", "\N{ARABIC LETTER FARSI YEH}")
    | dict.fromkeys("\N{ARABIC LETTER TEH MARBUTA}\N{ARABIC LETTER AE}\N{ARABIC LETTER HEH GOAL}", "\u0647")
    | {"\N{ARABIC LETTER KAF}": "\N{ARABIC LETTER KEHEH}", "\N{ARABIC LETTER ALEF WASLA}": "\u0627", "♯": "#"}
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)}
)
_as_typed = replacing(punctuation.EVERY | {"…": "..."})
# Chinese, Japanese and Thai put no spaces between words, so each character stands for one.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not \w.
_SHARP_OR_PLUS = r"[a-z](?:#|\+\+)"  # C# and C++ are words of their own.
HANGUL = "가-힣"  # Korean puts no space between a word and a number or a Latin word: 토지1권 is three words.
_RUN = f"{{1,{LONGEST_WORD}}}"
_WORD = re.compile(f"{_SHARP_OR_PLUS}|[{UNSPACED}]|[{HANGUL}]{_RUN}|(?:[^\\W_{UNSPACED}{HANGUL}]|[{_INDIC}]){_RUN}")
_ASCII_WORD = re.compile(f"{_SHARP_OR_PLUS}|[a-z0-9]{_RUN}")  # The same, in half the time.
_NUMBER = re.compile("[0-9]+")
_UNSTORABLE = re.compile("[\x00-\x08\x0e-\x1b\ud800-\udfff]")
# Every combining mark is \W, but for two that become marks in NFKD.
_MAYBE_MANY_MARKS = re.compile(r"[\W\uff9e\uff9f]{32,}")
_LINE = re.compile(r"\S[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*")


def cached(work: Callable[[str], T]) -> Callable[[str], T]:
    """Has a pure function remember its results for short texts, such as years and headers, which recur in a file."""
    remembering = lru_cache(32_768)(work)
    return lambda text: remembering(text) if len(text) <= LONGEST_CACHED else work(text)


def storable(text: str) -> str:
    """Drops control characters and halves of surrogate pairs, which databases refuse."""
    return _UNSTORABLE.sub("", text)


def bounded(text: str) -> str:
    """Refuses text that is too long to be worth cleaning or comparing."""
    if len(text) > LONGEST_LINE:
        raise InvalidInput(f"“{shortened(text, 30)}” is far too long, at {len(text):,} characters.")
    return text


def normalized(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Gives what `unicodedata.normalize` does, which takes quadratic time to put a run of marks in order."""
    if unicodedata.is_normalized(form, text):  # Says no at the first mark that is out of order.
        return text

    def in_order(run: re.Match[str]) -> str:
        parts = {ord(each): unicodedata.normalize("NFD" if form == "NFC" else form, each) for each in set(run[0])}
        decomposed = run[0].translate(parts)
        if unicodedata.is_normalized("NFD", decomposed):
            return decomposed
        marks = set(filter(unicodedata.combining, set(decomposed)))
        groups = groupby(decomposed, key=marks.__contains__)
        return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)

    return unicodedata.normalize(form, _MAYBE_MANY_MARKS.sub(in_order, text))


def one_line(text: str) -> str:
    """The text in NFC and fit to store, with white space trimmed and collapsed."""
    return " ".join(normalized("NFC", text if bounded(text).isprintable() else storable(text)).split())


def lines(text: str) -> Iterator[str]:
    """The lines that are not blank, one at a time, so that a caller can stop at its limit."""
    return (line[0] for line in _LINE.finditer(text))


def caseless(text: str) -> str:
    """Ignores case and extra spaces, but not accents: "Émile  ZOLA" is "émile zola", and not "emile zola"."""
    return normalized("NFC", one_line(text).casefold())


def compact(text: str) -> str:
    """Ignores case, spaces, invisible characters and the shape of quotes and dashes: "It’s A – Z" is "it'sa-z"."""
    bare = "".join(text.casefold().split())
    return bare if bare.isascii() else normalized("NFC", _as_typed(invisible.without_any(bare)))


def sign_in_name(name: str) -> str:
    """Ignores case as any language has it, but not accents: Straße is STRASSE, ışık is IŞIK and İpek is ipek."""
    decomposed = normalized("NFKD", storable(name[:LONGEST_LINE]))
    return unicodedata.normalize("NFC", decomposed.upper().casefold().replace("i\N{COMBINING DOT ABOVE}", "i"))


def plain(text: str) -> str:
    """Ignores case and accents: "Søren’s Café" is "soren's cafe". Redis keeps tags in this order."""
    if bounded(text).isascii():
        return text.lower()
    bare = _ACCENTS.sub("", normalized("NFKD", text).casefold())
    return _with_plain_letters(normalized("NFC", bare))


def folded(text: str) -> str:
    """As `plain`, and ignores invisible characters and other ways of writing one letter: "Hawaiʻi" is "hawai'i"."""
    if text.isascii():
        return plain(text).replace("`", "'")
    return invisible.without_any(_without_variants(plain(_with_plain_marks(text))))


def words(text: str) -> list[str]:
    """The words of the folded text, without punctuation: "Catch-22!" gives "catch" and "22"."""
    return split(folded(text))


def split(folded_text: str) -> list[str]:
    """Gives the words of text that is folded already."""
    return (_ASCII_WORD if folded_text.isascii() else _WORD).findall(folded_text)


def sort_key(text: str) -> bytes:
    """Bytes to sort by. It ignores case, accents and punctuation, and puts "Part 2" before "Part 10"."""
    key = " ".join(split(folded(text).replace("'", ""))) or text
    return _NUMBER.sub(lambda number: number[0].zfill(6), key).encode()[:SORT_KEY_BYTES]


def author_names(authors: list[str]) -> str:
    """Joins names with commas, or with semicolons where they have commas themselves."""
    return ("; " if any("," in name for name in authors) else ", ").join(authors)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def shortened(text: str, length: int = 60) -> str:
    """The start of the text, fit to quote in a message whatever it holds."""
    return storable(text if len(text) <= length else text[: length - 1].rstrip() + "…")


def quoted(text: str) -> str:
    return f"“{shortened(one_line(text[:LONGEST_LINE]))}”"


def quoted_names(names: Sequence[str], noun: str) -> str:
    return counted(len(names), noun) if len(names) > 3 else ", ".join(map(quoted, names))
