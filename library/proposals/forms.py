"""Answering proposals.

Each tick box has a name of its own. After Back, a browser restores ticks by name, and the list may have changed.
A form carries the very books that its page counted, since the proposals shift while books are being embedded.
"""

from django.http import QueryDict

from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.journal.conditions import only_if, same_tag
from library.journal.reads import read
from library.journal.writes import Outcome
from library.models import Account
from library.proposals.operations import accept_proposals, answer_proposals
from library.web.addresses import whole_number

MOST_TAGS_AT_ONCE = 200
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


class SureForm:
    """The ticked tags, each with the sure books that the page counted."""

    def __init__(self, data: QueryDict) -> None:
        self.shown = {name.removeprefix("sure-"): data.get(name, "") for name in data if name.startswith("sure-")}
        self.offered = [name.removeprefix("offered-") for name in data if name.startswith("offered-")]

    def unticked_after(self, earlier: list[str]) -> list[str]:
        """The tags to show unticked from now on, given those that were so far."""
        return [tag for tag in dict.fromkeys([*self.offered, *earlier]) if tag not in self.shown][:MOST_TAGS_AT_ONCE]

    def submit(self, account: Account | None) -> Outcome[None]:
        if not self.shown:
            raise InvalidInput("Tick some tags first.")
        if len(self.shown) > MOST_TAGS_AT_ONCE:
            raise InvalidInput(f"At most {MOST_TAGS_AT_ONCE} tags can be accepted at once.")
        sure = {tag: _unpacked(packed) for tag, packed in self.shown.items()}
        with only_if(*map(same_tag, sure)):
            return accept_proposals(account, sure)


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
