"""Picks the usable lines out of a model's reply, however it was formatted or copied.

A line counts if its id and title are those of one book, so a line that slipped, or is from another library, is dropped.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from library import text
from library.models import Book
from library.proposals.llm.question import Choice, authors_of, line_of, listed, rows_of, title_of
from library.text.tags import identity

LONGEST_LINE = 4000
FEWEST_WORDS_OF_A_CUT_TITLE = 4
_BAR = re.compile(r"[|\t\N{FULLWIDTH VERTICAL LINE}]")  # A table that is copied from a page has tabs.
# The id, perhaps after a bullet or a list's own number, and the other cells.
_LINE = re.compile(
    rf"[\W_]*(?:[0-9]+[.)]\s[\W_]*)?(?:id\W+)?([0-9]{{1,15}})[*_`.\] ]*{_BAR.pattern}(.*)", re.IGNORECASE
)
_THINKING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL | re.IGNORECASE)
_END_OF_A_MAIN_TITLE = re.compile(r"[:(\[;,/|]|\s[-–—]\s")
_BETWEEN_TAGS = re.compile("[;\N{FULLWIDTH SEMICOLON}]")
_ALSO_BETWEEN_TAGS = re.compile("[,/·•\N{FULLWIDTH COMMA}\N{IDEOGRAPHIC COMMA}]|<br ?/?>")
_GROUP_OR_REMARK = re.compile(r"^[^:]*:|\([^()]*\)")
_UNKNOWN = {"unknown", "unknownbook", "dontknow", "idontknow", "idonotknow", "notknown", "unsure"}
_NONE = {"no", "none", "na"}


@dataclass
class Reply:
    """The tags that each book was given, as places among the choices, and what was dropped."""

    books: dict[int, list[int] | None] = field(default_factory=dict)  # None: it does not know the book
    unknown_tags: int = 0
    wrong_books: int = 0  # lines whose id and title are not those of a book that was asked about
    other_lines: int = 0
    is_cut_off: bool = False


def read_reply(
    said: str, among: Sequence[Choice], *, asked: Collection[int] | None = None, is_cut_off: bool = False
) -> Reply:
    """Reads a reply about the books that were `asked`, or any. `is_cut_off` is for one that is known to end early."""
    said = _THINKING.sub("", text.storable(said))
    lines = [line[:LONGEST_LINE].strip() for line in text.lines(said)]
    if is_cut_off and not said.endswith("\n"):
        lines = lines[:-1]
    matches = list(map(_LINE.fullmatch, lines))
    rows = rows_of({int(match[1]) for match in matches if match and (asked is None or int(match[1]) in asked)})
    reply, names = Reply(is_cut_off=is_cut_off), _Names(among)
    for number, (line, match) in enumerate(zip(lines, matches, strict=True), 1):
        book = rows.get(int(match[1])) if match else None
        if not match or (book and text.compact(line) == text.compact(line_of(book))):
            reply.other_lines += bool(text.words(line))  # Chatter, or the question. Rules and fences are nothing.
            continue
        cells = _after_the_title(_BAR.split(match[2]), book) if book else None
        if number == len(lines) and _ends_early(line, cells, names):
            reply.is_cut_off = True
        elif not book or cells is None:
            reply.wrong_books += 1
        else:
            _take(reply, book.id, ";".join(cells), names)
    return reply


class _Names:
    """Finds a choice by any of its names, whatever the case, accents, hyphens or Markdown."""

    def __init__(self, among: Sequence[Choice]) -> None:
        self.is_one_tag = len(among) == 1
        self.exact = {identity(listed(choice.tag)): place for place, choice in enumerate(among)}
        self.loose = {"yes": 0} if self.is_one_tag else {}
        self.loose |= {_key(name): place for place, choice in enumerate(among) for name in choice.other_names}
        self.loose |= {_key(choice.tag): place for place, choice in enumerate(among)}

    def find(self, name: str) -> int | None:
        for each in (name, _GROUP_OR_REMARK.sub("", name)):
            if (place := self.exact.get(identity(each.strip("*_` ")), self.loose.get(_key(each)))) is not None:
                return place
        return None

    def in_list(self, names: str) -> list[tuple[str, int | None]]:
        """Each name in the list with its place. A comma parts two only where it is not in a tag's own name."""
        found = []
        for name in _BETWEEN_TAGS.split(names):
            is_whole = identity(name.strip("*_` ")) in self.exact or not _ALSO_BETWEEN_TAGS.search(name)
            found += [(each, self.find(each)) for each in ([name] if is_whole else _ALSO_BETWEEN_TAGS.split(name))]
        return [(name, place) for name, place in found if place is not None or text.words(name)]


def _take(reply: Reply, book: int, tags: str, names: _Names) -> None:
    found = names.in_list(tags)
    places = sorted({place for _, place in found if place is not None})
    others = [_key(name) for name, place in found if place is None]
    unknown = [name for name in others if name not in _UNKNOWN | _NONE]
    if places:
        reply.books[book] = places
    elif tags.lstrip("*_`; ").startswith("?") or _UNKNOWN.intersection(others):
        reply.books[book] = None
        return
    elif not unknown:
        # Among all the tags, some fit any book that it knows.
        reply.books[book] = [] if names.is_one_tag else None
    # A line of nothing but unknown tags answers some other question, so it does not deny ours.
    reply.unknown_tags += len(unknown)


def _after_the_title(cells: list[str], book: Book) -> list[str] | None:
    """The cells with the tags, or None if the title is another. Models also repeat the question's other cells."""
    repeated = {_key(each) for each in (*line_of(book).split(" | ")[2:], *book.authors)}
    for count in range(min(book.title.count("|") + 1, len(cells) - 1), 0, -1):
        if _is_its_title(" ".join(cells[:count]), book):
            return [cell for cell in cells[count:] if _key(cell) not in repeated]
    return None


def _is_its_title(said: str, book: Book) -> bool:
    """Models leave out a subtitle or a series, shorten a long title, or add the author. Dune is not Dune Messiah."""
    title, words = book.title[:LONGEST_LINE], text.words(said)
    forms = [title, title_of(book), *(title[: end.start()] for end in _END_OF_A_MAIN_TITLE.finditer(title))]
    if _key(said) in {_key(form + end) for form in forms for end in ("", f" by {authors_of(book)}")} - {""}:
        return True
    return len(words) >= FEWEST_WORDS_OF_A_CUT_TITLE and words == text.words(title)[: len(words)]


def _ends_early(line: str, cells: list[str] | None, names: _Names) -> bool:
    """Whether the last line stops in its title, in a table's row, after a separator or within a tag's name."""
    if line.startswith("|"):
        return not line.endswith("|")
    if len(_BAR.split(line.rstrip("|"))) < 3 or line.endswith((";", ",")):
        return True
    name, place = (names.in_list(";".join(cells or ())) or [("", 0)])[-1]
    return place is None and _key(name) not in _NONE and any(each.startswith(_key(name)) for each in names.loose)


def _key(name: str) -> str:
    """Its letters and digits, or its signs if it has none of those."""
    return "".join(text.words(name)) or text.compact(name).strip("*_`")
