"""Who has which rating and status of one book, worked out from changes to the shared ones.

What another account replaced stays with the account that set it. Ann tags a book read, and Bob's import makes that
to-read: Ann's status is read, and Bob's is to-read. What was only taken off is gone, whoever did it.
"""

from typing import Any, NamedTuple

from library.models import Change
from library.models.readings import UNKNOWN_SOURCE, journal_name
from library.tags import STATUSES

# The tags that the first release took for statuses. Of several that came at once, the one furthest down counts.
# LibraryThing's three stay on their books too, as ordinary tags that shelves and nesting may name.
STATUS_OF = {
    "to read": "to-read",
    "to-read": "to-read",
    "did-not-finish": "did-not-finish",
    "paused": "paused",
    "read but unowned": "read",
    "read": "read",
    "currently reading": "currently-reading",
    "currently-reading": "currently-reading",
}

Values = tuple[tuple[str, Any], ...]  # reader and value, the latest last
Edit = tuple[Any, Any] | None  # old and new


class Claim(NamedTuple):
    tag: str  # a status, or a tag that one was renamed or merged to or from
    reader: str
    is_on_book: bool = True


class Event(NamedTuple):
    """What an entry did to a book's shared values."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    rating: Edit = None
    imported: Edit = None


class Claims(NamedTuple):
    tags: tuple[Claim, ...] = ()  # the latest last
    ratings: Values = ()
    imported: Values = ()

    def on_book(self) -> set[str]:
        return {claim.tag for claim in self.tags if claim.is_on_book}

    def statuses(self) -> dict[str, str]:
        return {claim.reader: STATUS_OF[claim.tag] for claim in self.tags if claim.tag in STATUS_OF}

    def spare_tags(self) -> set[str]:
        """Ordinary tags for the statuses that an account has besides its latest."""
        statuses = self.statuses()
        return {f"{tag} (second status)" for tag, reader, _ in self.tags if tag in STATUSES and tag != statuses[reader]}

    def journal_values(self) -> dict[str, Any]:
        imported = [(reader, f"{UNKNOWN_SOURCE}:{STATUS_OF.get(tag, tag)}") for reader, tag in self.imported]
        held = {"status": list(self.statuses().items()), "rating": list(self.ratings), "last_imported": imported}
        return {journal_name(name, reader): value for name, values in held.items() for reader, value in values}

    def after(self, event: Event, author: str, kind: str) -> "Claims":
        """The claims once a change has been made, or redone."""
        ratings, imported = self.ratings, self.imported
        if event.rating:
            old, new = event.rating
            ratings = _with(ratings if new else _without(ratings, old), author, new)
        if event.imported:
            imported = _with(imported, author, event.imported[1])
        tags = self._retagged(event, author, is_merge=kind == Change.Kind.ORGANISING)
        if kind == Change.Kind.IMPORT and (status := dict(imported).get(author, "")) in STATUS_OF:
            if event.imported and status in Claims(tags).on_book() and Claim(status, author) not in tags:
                tags += (Claim(status, author, is_on_book=False),)  # Someone else had put it there already.
            tags = tuple(sorted(tags, key=lambda claim: claim[:2] == (status, author)))
        return Claims(_tidied(tags), ratings, imported)

    def after_undo(self, event: Event, author: str, before: "Claims", after: "Claims") -> "Claims":
        """The claims once the author's change, which led from `before` to `after`, has been undone."""
        if self.tags == after.tags and before.on_book() == self.on_book() - {*event.removed} | {*event.added}:
            tags = before.tags
        else:
            had = {claim.tag: claim.reader for claim in before.tags if claim.is_on_book}
            kept = [claim for claim in self.tags if not (claim.is_on_book and claim.tag in event.removed)]
            tags = _tidied((*kept, *(Claim(tag, had.get(tag, author)) for tag in event.added)))
        return Claims(
            tags,
            _reverted(self.ratings, event.rating, author, before.ratings, after.ratings),
            _reverted(self.imported, event.imported, author, before.imported, after.imported),
        )

    def _retagged(self, event: Event, author: str, *, is_merge: bool) -> tuple[Claim, ...]:
        is_replacing = not is_merge and (event.imported or any(tag in STATUS_OF for tag in event.added))
        tags, heir = [], author
        for claim in self.tags:
            if not claim.is_on_book or claim.tag not in event.removed:
                tags.append(claim)
            elif is_merge:
                heir = claim.reader
            elif is_replacing and claim.reader != author and claim.tag in STATUS_OF:
                tags.append(claim._replace(is_on_book=False))
        added = sorted(event.added, key=lambda tag: list(STATUS_OF).index(tag) if tag in STATUS_OF else -1)
        return (*tags, *(Claim(tag, heir) for tag in added))


def _tidied(tags: tuple[Claim, ...]) -> tuple[Claim, ...]:
    """Drops the replaced statuses of accounts that have a later one."""
    latest = {claim.reader: claim for claim in tags if claim.tag in STATUS_OF}
    return tuple(dict.fromkeys(claim for claim in tags if claim.is_on_book or claim == latest[claim.reader]))


def _with(values: Values, reader: str, new: object) -> Values:
    others = tuple(pair for pair in values if pair[0] != reader)
    return (*others, (reader, new)) if new else others


def _without(values: Values, old: object) -> Values:
    """Takes a value from the last account that set it."""
    holders = [reader for reader, value in values if value == old]
    return _with(values, holders[-1], None) if holders else values


def _reverted(values: Values, edit: Edit, author: str, before: Values, after: Values) -> Values:
    if not edit:
        return values
    old, new = edit
    values = before if values == after else _without(values, old)
    if not new or new in dict(values).values():
        return values
    return _with(values, {value: reader for reader, value in before}.get(new, author), new)
