"""Lists and markup inside one cell."""

import html
import re
from collections.abc import Iterable
from functools import lru_cache

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "'")
# Full-width, ideographic, small and Arabic forms.
_KIN = {",": "[,，、､﹐﹑،；﹔]", ";": "[;；﹔؛]", "|": "[|｜]"}
_NAME_SUFFIX = re.compile(r",(?! *(?:Jr|Sr|II|III|IV|Ph\.?D|M\.?D)\b)")
_LINE_BREAK = re.compile(r"<br\s*/?>|</(?:li|tr)>", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"</(?:p|div|h\d|blockquote)>\s*", re.IGNORECASE)
# Only real tags, so that "a <b" and "<spoilers ahead>" stay.
_TAG = re.compile(
    r"</?(?:a|b|i|u|s|p|em|strong|div|span|font|ul|ol|li|h\d|hr|img|sup|sub|blockquote|table|tbody|t[rdh]|spoiler)"
    r"(?:\s+[\w-]+=[^<>]{0,2000}|\s*/?)>",
    re.IGNORECASE,
)


def split(cell: str, separator: str) -> list[str]:
    """Splits a cell into its items. One in quotation marks may hold the separator."""
    return _split(cell, re.escape(separator))


def split_tags(cell: str, separator: str) -> list[str]:
    """Splits a cell into tags. A comma or a semicolon stands for those of other scripts too, such as ， and 、."""
    return _split(cell, _KIN.get(separator, re.escape(separator)))


def join(items: Iterable[str], separator: str) -> str:
    quoted = ('"{}"'.format(item.replace('"', '""')) if separator in item or '"' in item else item for item in items)
    return f"{separator} ".join(quoted)


def names(cell: str) -> list[str]:
    """Splits at commas, but not that of "Martin Luther King, Jr."."""
    return _NAME_SUFFIX.split(cell)


def guarded(cell: str) -> str:
    """Keeps a spreadsheet from running the text as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_START) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_START) else cell


def without_markup(cell: str) -> str:
    return unescaped(_TAG.sub("", _LINE_BREAK.sub("\n", _PARAGRAPH_END.sub("\n\n", cell))))


def unescaped(cell: str) -> str:
    """Decodes HTML's character references. One with more digits than `int` will read stays as it is."""
    return html.unescape(re.sub("&#(?=[0-9]{100})", "&amp;#", cell))


def _split(cell: str, end: str) -> list[str]:
    return [item[2] or item[1].replace('""', '"') for item in _item(end).finditer(cell) if item.lastindex]


@lru_cache
def _item(end: str) -> re.Pattern[str]:
    # The last choice passes over the spaces of an empty item, which would otherwise be read again from each of them.
    return re.compile(rf' *+(?:"((?:[^"]|"")++)" *(?={end}|\n|$)|(?!{end})(.+?)(?={end}|\n|$))(?:{end})?| +')
