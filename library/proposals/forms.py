"""Answering proposals.

Each tick box has a name of its own. After Back, a browser restores ticks by name, and the list may have changed.
A form carries the very books that its page counted, since the proposals shift while books are being embedded.
"""

from django.http import QueryDict

from library import text
from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.journal.conditions import only_if, same_tag
from library.journal.reads import read
from library.journal.writes import Outcome
from library.models import Account
from library.proposals.guesses import GuessTarget
from library.proposals.operations import answer_proposals, decide_stack
from library.search.matching import understand
from library.text import tags
from library.web.addresses import whole_number
from library.web.forms import ActionForm, TagsField

# They travel in the address, which has room for about this many.
MOST_PASSED = 480


def book_ids(joined: str) -> list[int]:
    """Reads ids such as "3.14.15"."""
    return [book for part in joined.split(".")[-MOST_PASSED:] if (book := whole_number(part))]


def ticked_books(data: QueryDict) -> list[int]:
    return [book for name in data if name.startswith("books-") and (book := whole_number(name.removeprefix("books-")))]


def _unpacked(packed: str) -> list[int]:
    try:
        books: list[int] = BookSet.unpack(packed, read(lambda snapshot: snapshot.highest_book)).ids.tolist()
    except ValueError:
        raise InvalidInput("The form arrived damaged, so nothing was changed. Try again.") from None
    return books


def guess_target_of(address: QueryDict) -> GuessTarget:
    """The books that an address asks for, with `q` and `all`."""
    return GuessTarget(understand(address.get("q", "")), bool(address.get("all")))


class StackForm(ActionForm):
    """One stack of the inbox: its ticked books get the ticked tags and the typed ones."""

    add = TagsField(label="Other tags", help_text="Press Enter after each tag, and once more to save.")

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data or None)
        self.shown, self.books = book_ids(data.get("shown-books", "")), ticked_books(data)
        self.ticked = [name.removeprefix("tag-") for name in data if name.startswith("tag-")]
        self.unticked = [tag for tag in data.getlist("shown-ticked") if tag not in self.ticked]
        self.name = text.storable(data.get("shown-name", ""))

    def act(self, account: Account | None, add: list[str]) -> Outcome[None]:
        if not self.books:
            raise InvalidInput("Tick a book, or skip these.")
        if not (add or self.ticked or self.unticked):
            raise InvalidInput("Tick or type a tag, or skip these.")
        given, unticked = (tags.clean_all(each) for each in ([*self.ticked, *add], self.unticked))
        return decide_stack(account, self.books, given, unticked, self.name)


class ScreenForm:
    """One screen of a tag's candidates. Its action is "answer", "pass" (which rejects nothing) or "all"."""

    def __init__(self, address: QueryDict, data: QueryDict) -> None:
        self.tag, self.passed = data.get("shown-tag", ""), book_ids(address.get("passed", ""))
        self.action, self.likely = data.get("shown-action", ""), data.get("shown-likely", "")
        self.shown, self.ticked = book_ids(data.get("shown-books", "")), ticked_books(data)
        self.unticked = [book for book in self.shown if book not in self.ticked]

    @property
    def passed_afterwards(self) -> list[int]:
        return [*self.passed, *self.unticked][-MOST_PASSED:] if self.action == "pass" else self.passed

    def submit(self, account: Account | None) -> Outcome[None]:
        match self.action:
            case "answer":
                accept, reject = self.ticked, self.unticked
            case "pass":
                accept, reject = self.ticked, []
            case "all":
                likely = set(_unpacked(self.likely))
                accept = sorted(likely.difference(self.unticked).union(self.ticked))
                reject = [book for book in self.unticked if book in likely]
            case _:
                raise InvalidInput("Press one of the buttons below the books.")
        with only_if(same_tag(self.tag)):
            return answer_proposals(account, self.tag, accept, reject, unless_refused=self.action == "all")
