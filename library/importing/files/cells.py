"""Lists, links and markup inside one cell."""

import html
import json
import re
from collections.abc import Iterable
from functools import lru_cache

import nh3

from library import text

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "'")
# Full-width, ideographic, small and Arabic forms.
_KIN = {",": "[,，、､﹐﹑،；﹔]", ";": "[;；﹔؛]", "|": "[|｜]"}
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_LIST = re.compile(rf"\[ *(?:(?:{_STRING})(?: *, *(?:{_STRING}))*+ *)?\]")
_LIST_WITHOUT_QUOTES = re.compile(r"\[[^\[\],]*+,[^\[\]]*+\]")
# The function is HYPERLINK, but spreadsheets translate its name.
_LINK_FORMULA = re.compile(r'=[\w.]+\( *"\w+://[^"]*+" *[,;] *"((?:[^"]|"")*+)" *\)')
_LINK = re.compile(r"\[([^\[\]]*+)\]\(https?://[^\s()]*+\)| \(https?://[^\s()]*+\)")
_NUMBER_AS_TEXT = re.compile(r"'(?:-?\d[\d.,/: -]*+X?)?")
_FENCE = re.compile(r"\s*+(?:```\w*|[-:][-:\s]{2,}+)\s*")
_STYLED = re.compile(r"<(i|b|sub|sup|span)(?: [^<>]*+)?>([^<]*+)</\1>")
_LINE_BREAK = re.compile(r"<br(?:\s[^<>]*+|/)?>|</(?:li|tr|d[dt])>", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"</(?:p|div|h\d|blockquote|pre|section)>\s*", re.IGNORECASE)
_CELL_END = re.compile(r"</t[dh]>", re.IGNORECASE)
_END_TAG = re.compile(r"</([a-z][\w:-]*+)\s*>", re.IGNORECASE)
# A "<", with the start tag that it may begin. That of an end tag, a whole comment or a declaration is left alone.
_OPENING = re.compile(
    r"<(?!/[a-z][\w:-]*+\s*>|!--(?:(?!<!--|-->).)*+-->|(?:!doctype|\?xml|!\[)[^<>]*+>)"
    r"""(?:([a-z][\w:-]*+)(?:\s(?:[^<>=]|=\s*+(?:"[^<"]*+"|'[^<']*+'|(?!["'])))*+|/)?>)?""",
    re.IGNORECASE | re.DOTALL,
)
# An HTML parser's time grows with the square of the tags that are left open, so it gets this many at a time.
_PIECE = re.compile(r"(?:<?[^<]*+){1,500}")
_cleaner = nh3.Cleaner(tags=set(), clean_content_tags={"style", "script", "title"})
# A tag that needs no end tag to prove it: one with a value, one that closes itself, or one that is often left open.
_SURE_TAG = re.compile(r"\s[\w:-]++=|/>|^<(?:[abipsu]|em|strong|div|span|[uo]l|li|[hw]b?r|t[rdh]|spoiler)\s*>", re.I)


def split(cell: str, separator: str) -> list[str]:
    """Splits a cell into its items. One in quotation marks may hold the separator."""
    return _split(cell, re.escape(separator))


def split_tags(cell: str, separator: str) -> list[str]:
    """Splits a cell into tags. A comma or a semicolon stands for those of other scripts too, such as ， and 、."""
    return _split(cell, _KIN.get(separator, re.escape(separator)))


def listed(cell: str) -> list[str] | None:
    """Reads a list as a script prints it: ['Fiction', "Children's"]. Any other text, such as "[sic]", gives None."""
    if not cell.startswith("["):
        return None
    if _LIST.fullmatch(cell):
        return [_unquoted(item) for item in re.findall(_STRING, cell)]
    return cell[1:-1].split(",") if _LIST_WITHOUT_QUOTES.fullmatch(cell) else None


def items(cell: str, separator: str) -> list[str]:
    """Splits an app's cell, in which no item holds the separator, unless a script has put the list in brackets."""
    return cell.split(separator) if (found := listed(cell)) is None else found


def join(items: Iterable[str], separator: str) -> str:
    quoted = ('"{}"'.format(item.replace('"', '""')) if separator in item or '"' in item else item for item in items)
    return f"{separator} ".join(quoted)


def spelled(value: object) -> str:
    """Spells a value from a file that is not a table, as a cell would hold it."""
    if isinstance(value, str):
        return value
    if value in (None, [], {}):
        return ""
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return ", ".join(map(spelled, value))
    try:
        return (
            json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list | bool) else str(value)
        )
    except RecursionError:
        return "(nested too deeply to keep)"


def guarded(cell: str) -> str:
    """Keeps a spreadsheet from running the text as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_START) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_START) else cell


def without_links(cell: str) -> str:
    """Leaves the text of =HYPERLINK("https://…","Emma"), "[Emma](https://…)" and Notion's "Emma (https://…)"."""
    if formula := _LINK_FORMULA.fullmatch(cell):
        return formula[1].replace('""', '"')
    return _LINK.sub(r"\1", cell)


def without_apostrophe(cell: str) -> str:
    """Takes off the ' that makes a spreadsheet keep a number as text."""
    return cell[1:] if _NUMBER_AS_TEXT.fullmatch(cell) else cell


def is_decoration(row: str) -> bool:
    """Whether a row's text is only Markdown's code fence, or the rule below its header."""
    return bool(_FENCE.fullmatch(row))


def without_styles(cell: str) -> str:
    """Takes pairs such as <i>…</i> out of text that is otherwise plain, so "a <b> c" stays."""
    return _STYLED.sub(r"\2", _STYLED.sub(r"\2", cell))  # twice, for bold italics


def without_markup(cell: str) -> str:
    """Turns HTML into text. "a <b" and "<spoilers ahead>" stay, though HTML would take them for tags."""
    if "<" not in cell:
        return unescaped(cell)
    closed = {name.lower() for name in _END_TAG.findall(cell)}

    def escaped_unless_a_tag(found: re.Match[str]) -> str:
        is_a_tag = found[1] and (found[1].lower() in closed or _SURE_TAG.search(found[0]))
        return found[0] if is_a_tag else f"&lt;{found[0][1:]}"

    cell = _CELL_END.sub(" ", _LINE_BREAK.sub("\n", _PARAGRAPH_END.sub("\n\n", text.storable(cell))))
    markup = _OPENING.sub(escaped_unless_a_tag, cell.replace("&", "&amp;"))
    return unescaped(html.unescape("".join(map(_cleaner.clean, _PIECE.findall(markup)))))


def unescaped(cell: str) -> str:
    """Decodes HTML's character references. Without its semicolon, as in "?id=1&copy=2", one is only text."""
    return re.sub(r"&#?\w{1,32};", lambda reference: html.unescape(reference[0]), cell)


def _unquoted(string: str) -> str:
    """Reads a string of JSON or, where it is none, of Python."""
    try:
        return text.storable(json.loads(string))  # An escape can spell half a surrogate pair.
    except ValueError:
        return re.sub(r"""\\(['"\\])""", r"\1", string[1:-1]).replace("\\xa0", " ")


def _split(cell: str, end: str) -> list[str]:
    return [item[2] or item[1].replace('""', '"') for item in _item(end).finditer(cell) if item.lastindex]


@lru_cache
def _item(end: str) -> re.Pattern[str]:
    # The last choice passes over the spaces of an empty item, which would otherwise be read again from each of them.
    return re.compile(rf' *+(?:"((?:[^"]|"")++)" *(?={end}|\n|$)|(?!{end})(.+?)(?={end}|\n|$))(?:{end})?| +')
