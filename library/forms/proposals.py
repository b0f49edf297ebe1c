"""Answering proposals.

Each tick box has a name of its own. After Back, a browser restores ticks by name, and the list may have changed.
"""

from django.http import QueryDict

from library import text
from library.analysis import reviewing
from library.errors import InvalidInput, Stale
from library.journal.conditions import only_if
from library.journal.reading import read
from library.journal.writing import Outcome
from library.models import Account
from library.operations.as_shown import same_tag
from library.operations.proposals import accept_proposals, answer_proposals
from library.web.paging import whole_number

MOST_TAGS_AT_ONCE = 200
# They travel in the address, which has room for about this many.
MOST_PASSED = 480


def book_ids(joined: str) -> list[int]:
    """Reads ids such as "3.14.15"."""
    return [book for part in joined.split(".")[-MOST_PASSED:] if (book := whole_number(part))]


def ticked_books(data: QueryDict) -> list[int]:
    return [book for name in data if name.startswith("books-") and (book := whole_number(name.removeprefix("books-")))]


class SureForm:
    """The ticked tags, each with the fingerprint of the sure books that the page counted."""

    def __init__(self, data: QueryDict) -> None:
        self.shown = {name.removeprefix("sure-"): data[name] for name in data if name.startswith("sure-")}

    def submit(self, account: Account | None) -> Outcome[None]:
        if not self.shown:
            raise InvalidInput("Tick some tags first.")
        if len(self.shown) > MOST_TAGS_AT_ONCE:
            raise InvalidInput(f"At most {MOST_TAGS_AT_ONCE} tags can be accepted at once.")
        sure = {reach.tag: reach.sure for reach in read(lambda snapshot: reviewing.reaches(snapshot, list(self.shown)))}
        if changed := [tag for tag, shown in self.shown.items() if tag not in sure or sure[tag].fingerprint != shown]:
            raise Stale(f"The sure proposals for {text.quoted_names(changed, 'tag')} have changed since you saw them.")
        with only_if(*map(same_tag, sure)):
            return accept_proposals(account, {tag: books.ids.tolist() for tag, books in sure.items()})


class ScreenForm:
    """One screen of a tag's candidates. Its action is "answer", "pass" (which rejects nothing) or "all"."""

    def __init__(self, address: QueryDict, data: QueryDict) -> None:
        self.tag, self.passed = data.get("shown-tag", ""), book_ids(address.get("passed", ""))
        self.action, self.fingerprint = data.get("shown-action", ""), data.get("shown-likely", "")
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
                likely = self._likely_as_shown()
                accept = sorted(likely.difference(self.unticked).union(self.ticked))
                reject = [book for book in self.unticked if book in likely]
            case _:
                raise InvalidInput("Press one of the buttons below the books.")
        with only_if(same_tag(self.tag)):
            return answer_proposals(account, self.tag, accept, reject)

    def _likely_as_shown(self) -> set[int]:
        likely = read(lambda snapshot: reviewing.screen_for(snapshot, self.tag, self.passed, limit=0)).reach.likely
        if likely.fingerprint != self.fingerprint:
            raise Stale("The likely books have changed since you saw them.")
        return set(likely.ids.tolist())
