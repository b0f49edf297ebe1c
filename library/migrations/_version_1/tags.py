"""Which spellings are one tag, in release 0.1.0 and in 0.2.0."""

import re
from functools import lru_cache
from unicodedata import normalize

STATUSES = ("to-read", "currently-reading", "read", "did-not-finish", "paused")

# Unicode's default-ignorable characters, but for the two kinds below, and most controls.
_BLANK = (
    "\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e00ff\U000e01f0-\U000e0fff"
)
_JOINERS = "\u200c\u200d\u180b-\u180f"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"

_EMOJI = "\u2190-\u2bff\U0001f000-\U0001faff"
# Scripts whose letters change shape to meet their neighbours: Arabic, Syriac, N'Ko, Mongolian, and those of South Asia.
_SHAPED = (
    "\u0620-\u065f\u066e-\u06d3\u06d5\u06fa-\u06ff\u0710-\u077f\u07ca-\u07f5\u0840-\u0963\u0970-\u0dff\u1000-\u109f"
    "\u1780-\u17d3\u1820-\u18aa"
)
_NEVER_JOINS_THE_NEXT = "\u0621-\u0625\u0627\u0629\u062f-\u0632\u0648\u0698"  # ا, د, ر, و and their like

_ANY = re.compile(f"[{_BLANK}{_JOINERS}{_SELECTORS}\u2800]")
# In both patterns, the group is what stays.
_BLANKS = re.compile(f"(\U0001f3f4[\U000e0020-\U000e007e]+\U000e007f)|[{_BLANK}]")  # Scotland's flag is spelled so.
_IDLE = re.compile(
    f"""(
        (?<=[{_EMOJI}]) [{_SELECTORS}]? \u200d (?=[{_JOINERS}{_SELECTORS}]*[{_EMOJI}])
      | (?<=[{_SHAPED}]) (?<![{_NEVER_JOINS_THE_NEXT}]) (?: \u200d | \u200c (?=[{_JOINERS}]*[{_SHAPED}]) )
      | (?<=[\u1820-\u18aa]) [\u180b-\u180f]{{1,2}}
      | (?<=[^\\sA-Za-z{_JOINERS}{_SELECTORS}]) [{_SELECTORS}]
    ) | [{_JOINERS}{_SELECTORS}]""",
    re.VERBOSE,
)
_SELECTOR = re.compile(f"[{_SELECTORS}]")
_PLAIN_PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’‛ʻʼ", "'") | dict.fromkeys("“”‟", '"') | dict.fromkeys("\N{HYPHEN}\N{NON-BREAKING HYPHEN}", "-")
)
# What case folding makes of İ. Dotless ı stays: as I is i, joining it to I would make one tag of sınır and sinir.
_DOTTED_I = re.compile("i\N{COMBINING DOT ABOVE}+")


def one_line(text: str) -> str:
    return " ".join(normalize("NFC", text).split())


@lru_cache(maxsize=65_536)
def old_identity(spelling: str) -> str:
    """What the spellings of one tag had in common in 0.1.0, which ignored only case and spacing."""
    return normalize("NFC", one_line(spelling).casefold())


@lru_cache(maxsize=65_536)
def identity(spelling: str) -> str:
    """What they have in common in 0.2.0, which also ignores invisible characters and the shape of quotes."""
    bare = visible(_SELECTOR.sub("", old_identity(visible(spelling))))
    return visible(_DOTTED_I.sub("i", bare)).translate(_PLAIN_PUNCTUATION)


def visible(spelling: str) -> str:
    """The spelling without the invisible characters that do nothing. Those that shape an emoji or a word stay."""
    line = one_line(spelling)
    for _ in range(2):  # Dropping one character can leave a joiner with nothing to join.
        if _ANY.search(line):
            line = one_line(_IDLE.sub(r"\1", _BLANKS.sub(r"\1", line.replace("\N{BRAILLE PATTERN BLANK}", " "))))
    return line
