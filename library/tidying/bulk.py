"""Changing many tags at once. The preview plans the very same change, so what is saved is what it showed."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from library import text
from library.errors import InvalidInput, Stale
from library.index.snapshot import Snapshot
from library.journal.draft import Draft
from library.journal.entries import count_changed_books
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome, write
from library.models import Account, Change
from library.search.tag_lists import blocked_containing, tags_containing
from library.text import tags
from library.tidying.grouped_lists import tags_to_sort

MOST_TAGS_AT_ONCE = 50_000


@dataclass(frozen=True)
class TagSelection:
    """The tags to change: those that are `ticked`, or all of the list that `every` names.

    That is "tags" or "blocked" for those `containing` a text, "group" for the group of that name, or "once" for the
    tags of just one book.
    """

    ticked: Sequence[str] = ()
    every: str = ""
    containing: str = ""
    must_exist: bool = True

    def names(self, snapshot: Snapshot) -> list[str]:
        if self.every == "blocked":
            return blocked_containing(snapshot, self.containing)
        if self.every == "group":
            return [tag for tag, books in tags_to_sort(snapshot, self.containing) if books]
        if self.every == "once":
            return [tag for tag, books in snapshot.all_tags() if books == 1]
        if self.every:
            return [tag for tag, _ in tags_containing(snapshot, self.containing)]
        typed = {tags.identity(name): name for name in map(tags.clean, self.ticked)}
        # A ticked tag that has been merged since does not stand for the tag that it went into.
        known, linked = snapshot.describe(typed), vocabulary_at(snapshot).spellings
        spellings = {tag: known[tag].tag if tag in known else linked.get(tag) for tag in typed}
        return [spellings[tag] or name for tag, name in typed.items() if spellings[tag] or not self.must_exist]


@dataclass(frozen=True)
class Explanation:
    """What a preview shows besides the number of books: remarks, and what each tag becomes."""

    remarks: Sequence[str] = ()
    becomes: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Preview:
    books: int
    changes_anything: bool
    remarks: Sequence[str]
    becomes: Mapping[str, Sequence[str]]
    fingerprint: str


Cleaning = Callable[[Draft, list[str]], Explanation]


def preview(snapshot: Snapshot, names: list[str], cleaning: Cleaning) -> Preview:
    return _plan(Draft(snapshot), names, cleaning)


def clean(
    account: Account | None, selection: TagSelection, cleaning: Cleaning, shown: str, kind: Change.Kind
) -> Outcome[None]:
    """Makes the change, or raises Stale if it is not the one whose preview had the fingerprint `shown`."""

    def plan(draft: Draft) -> None:
        if _plan(draft, selection.names(draft.snapshot), cleaning).fingerprint != shown:
            raise Stale("This would no longer do what the preview showed.")

    return write(account, plan, kind=kind)


def _plan(draft: Draft, names: list[str], cleaning: Cleaning) -> Preview:
    if len(names) > MOST_TAGS_AT_ONCE:
        raise InvalidInput(f"At most {text.counted(MOST_TAGS_AT_ONCE, 'tag')} can change at once. Narrow the search.")
    said = cleaning(draft, names)
    books, links = count_changed_books(draft), draft.link_differences()
    retagged = [
        (book, sorted(set(after).symmetric_difference(draft.tags_before[book])))
        for book, after in sorted(draft.tags_after.items())
    ]
    fingerprint = hashlib.sha256(repr((books, retagged, links)).encode()).hexdigest()[:32]
    return Preview(books, bool(books or any(links)), said.remarks, said.becomes, fingerprint)
