"""The parts of a tag that is really several, such as `Fiction / Fantasy / Epic`."""

import re
from collections.abc import Iterator

from library import tags

_SEPARATOR = re.compile(r"\s(?:/|>|»|›|\||—|→)\s|(?<=[^\s\d-])--(?=[^\s-])|\s--(?!-)|(?<!-)--\s")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_]{3})[./>|](?=([^\W\d_]{3,}))")
_TITLE = re.compile(r"\b(mrs|prof|rev|gen|capt|vol|www)$", re.IGNORECASE)


def parts_of(tag: str, at: str = "") -> list[str]:
    """Cuts a tag at every `at`, or without that, only where it is clearly several. One that is not has one part."""
    if at:
        pieces = tag.split(at)
    else:
        cuts = list(_outside_brackets(_SEPARATOR, tag))
        cuts = cuts or [cut for cut in _outside_brackets(_BETWEEN_WORDS, tag) if _parts_two_words(cut)]
        starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(tag)]
        pieces = [tag[start:end] for start, end in zip(starts, ends, strict=True)]
    return list(filter(None, map(tags.visible, pieces)))


def _outside_brackets(pattern: re.Pattern[str], tag: str) -> Iterator[re.Match[str]]:
    return (cut for cut in pattern.finditer(tag) if tag.count("(", 0, cut.start()) <= tag.count(")", 0, cut.start()))


def _parts_two_words(cut: re.Match[str]) -> bool:
    """Whether a mark with no spaces around it stands between whole words, unlike in amazon.com or HIV/AIDS."""
    after = cut[1]
    return (after.istitle() or len(after) > 4) and not _TITLE.search(cut.string[: cut.start()])
