"""What a row of the table of fields can say."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum, auto
from functools import cached_property
from typing import Any

from library.fields import parsing


class Kind(IntEnum):
    """A field's type, which decides how it is typed, stored and searched. A book's page shows them in this order."""

    INTEGER = auto()  # searched by range
    DECIMAL = auto()  # the same, to two places
    ISBN = auto()  # searched exactly; a file may offer several, and the first valid one is kept
    LINE = auto()  # searched by words in a row
    LIST = auto()  # of lines, searched by words in any order within one of them
    DATE = auto()  # searched by year, month or day
    TEXT = auto()  # paragraphs, searched like a line
    MAPPING = auto()  # of headers to text; not typed in forms, and not searched

    @cached_property
    def has_words(self) -> bool:
        return self in (Kind.LINE, Kind.LIST, Kind.TEXT)

    @cached_property
    def keeps_word_order(self) -> bool:
        """Whether a phrase's words must be in a row. In a list they need not: "Herbert, Frank" is Frank Herbert."""
        return self is not Kind.LIST

    @cached_property
    def is_number(self) -> bool:
        return self in (Kind.INTEGER, Kind.DECIMAL)


_EMPTY: dict[Kind, type] = {Kind.LIST: list, Kind.LINE: str, Kind.TEXT: str, Kind.ISBN: str, Kind.MAPPING: dict}


@dataclass(frozen=True)
class Field:
    name: str  # of the model's column, and in the API and exports
    kind: Kind
    label: str
    rule: Callable[[Any], Any] = lambda value: value  # cleans a value, or raises InvalidInput
    _: KW_ONLY
    is_required: bool = False
    is_personal: bool = False  # whether it belongs to a reading, so that each account has a value of its own
    is_private: bool = False  # whether such a value is kept from every other account too
    # Whether visitors who are not signed in find it empty: on pages, in searches, in the API and in exports.
    # Lists, sorts and plain searches are the same for everyone, so keep such a field out of them.
    needs_sign_in: bool = False
    # Whether two rows with one title and author are two books if they differ in it. Personal fields never count.
    tells_books_apart: bool = True
    form_label: str = ""  # where the form needs more than the label
    read: Callable[[str], Any] | None = None  # turns text into a checked value, where it has spellings of its own
    show: Callable[[Any], str] = parsing.plain_text  # on the book's page
    headers: str = ""  # what spreadsheets call it, best first; by default its name and its label
    search: str = ""  # an example for hints, which also names the term; with none, the field is not searched
    in_plain_search: bool = False  # whether a word with no term looks here
    digits: int = 7  # the most that a searched number has before its point; sorts hold no more than seven
    sorts: tuple[str, str] | None = None  # the menu's words for ascending and descending
    # Rearranges text for sorting, given the book's language. A list sorts by its first item.
    sort_as: Callable[[str, str], str] = lambda value, language: value

    @cached_property
    def term(self) -> str:
        """The field's name in queries and sorts: "author" for authors."""
        return self.search.partition(":")[0] or self.name

    @cached_property
    def words_column(self) -> str:
        """The derived column that the word index reads."""
        return f"{self.term}_words"

    @cached_property
    def key_column(self) -> str:
        """The derived column that text is sorted by."""
        return f"{self.term}_key"

    @cached_property
    def from_text(self) -> Callable[[Any], Any]:
        """Turns what a form or a file holds into a checked value. Callers read dates, knowing their order."""
        if self.read or not self.kind.is_number:
            return self.read or self.rule
        number = parsing.integer if self.kind is Kind.INTEGER else parsing.decimal
        return lambda typed: None if (value := number(typed)) is None else self.rule(value)

    @cached_property
    def empty(self) -> Callable[[], Any]:
        """Makes the value of a field that is not filled in."""
        return _EMPTY.get(self.kind, lambda: None)
