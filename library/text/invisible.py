"""Characters that show nothing. They are listed here, so that a newer Python cannot change which tags are one."""

import re

# Unicode's default-ignorable characters, but for the two kinds below, and the controls that `text.storable` leaves.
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


def dropped(text: str) -> str:
    """The text without the invisible characters that do nothing. Those that shape an emoji or a word stay."""
    if not _ANY.search(text):
        return text
    return _IDLE.sub(r"\1", _BLANKS.sub(r"\1", text.replace("\N{BRAILLE PATTERN BLANK}", " ")))


def without_selectors(text: str) -> str:
    """Drops the characters that only choose a style for the one before, such as a red heart for a black one."""
    return _SELECTOR.sub("", text)


def without_any(text: str) -> str:
    """Drops every invisible character, even one that shapes an emoji or a word."""
    return _ANY.sub("", text)
