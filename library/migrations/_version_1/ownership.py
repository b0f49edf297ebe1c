"""Who has which rating and status of one book, worked out from changes to the shared ones.

What another account replaced stays with the account that set it. Ann tags a book read, and Bob's import makes that
to-read: Ann's status is read, and Bob's is to-read. What was only taken off is gone, whoever did it.
"""

from typing import Any, NamedTuple

from library.migrations._version_1.tags import STATUSES

# The tags that release 0.1.0 took for statuses. Of several that came at once, the one furthest down counts.
# LibraryThing's three stay on tnew_owner books too, as ordinary tags that shelves and nesting may name.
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


class OwnedTag(NamedTuple):
    """A tag, and the account that put it on the book."""

    tag: str  # a status, or a tag that one was renamed or merged to or from
    reader: str
    is_on_book: bool = True


class Event(NamedTuple):
    """What an entry did to a book's shared values."""

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    rating: Edit = None
    imported: Edit = None


class Ownership(NamedTuple):
    """Which account set each of one book's status tags, ratings and imported statuses."""

    tags: tuple[OwnedTag, ...] = ()  # the latest last
    ratings: Values = ()
    imported: Values = ()

    def on_book(self) -> set[str]:
        return {owned.tag for owned in self.tags if owned.is_on_book}

    def statuses(self) -> dict[str, str]:
        return {owned.reader: STATUS_OF[owned.tag] for owned in self.tags if owned.tag in STATUS_OF}

    def second_statuses(self) -> set[str]:
        """Ordinary tags for the statuses that an account has besides its latest."""
        statuses = self.statuses()
        return {f"{tag} (second status)" for tag, reader, _ in self.tags if tag in STATUSES and tag != statuses[reader]}

    def journal_values(self) -> dict[str, Any]:
        """The values under the names that the journal gives them, such as "rating@4f2a…"."""
        imported = [(reader, f"?:{STATUS_OF.get(tag, tag)}") for reader, tag in self.imported]  # "?" for the source
        held = {"status": list(self.statuses().items()), "rating": list(self.ratings), "last_imported": imported}
        return {f"{name}@{reader}": value for name, values in held.items() for reader, value in values}

    def after(self, event: Event, author: str, kind: str) -> "Ownership":
        """The ownership once a change has been made, or redone."""
        ratings, imported = self.ratings, self.imported
        if event.rating:
            old, new = event.rating
            ratings = _with(ratings if new else _without(ratings, old), author, new)
        if event.imported:
            imported = _with(imported, author, event.imported[1])
        tags = self._retagged(event, author, is_merge=kind == "organising")
        if kind == "import" and (status := dict(imported).get(author, "")) in STATUS_OF:
            if event.imported and status in Ownership(tags).on_book() and OwnedTag(status, author) not in tags:
                tags += (OwnedTag(status, author, is_on_book=False),)  # Someone else had put it there already.
            tags = tuple(sorted(tags, key=lambda owned: owned[:2] == (status, author)))
        return Ownership(_without_outdated(tags), ratings, imported)

    def after_undo(self, event: Event, author: str, before: "Ownership", after: "Ownership") -> "Ownership":
        """The ownership once the author's change, which led from `before` to `after`, has been undone."""
        if self.tags == after.tags and before.on_book() == self.on_book() - {*event.removed} | {*event.added}:
            tags = before.tags
        else:
            had = {owned.tag: owned.reader for owned in before.tags if owned.is_on_book}
            kept = [owned for owned in self.tags if not (owned.is_on_book and owned.tag in event.removed)]
            tags = _without_outdated((*kept, *(OwnedTag(tag, had.get(tag, author)) for tag in event.added)))
        return Ownership(
            tags,
            _reverted(self.ratings, event.rating, author, before.ratings, after.ratings),
            _reverted(self.imported, event.imported, author, before.imported, after.imported),
        )

    def _retagged(self, event: Event, author: str, *, is_merge: bool) -> tuple[OwnedTag, ...]:
        is_replacing = not is_merge and (event.imported or any(tag in STATUS_OF for tag in event.added))
        tags, new_owner = [], author
        for owned in self.tags:
            if not owned.is_on_book or owned.tag not in event.removed:
                tags.append(owned)
            elif is_merge:
                new_owner = owned.reader
            elif is_replacing and owned.reader != author and owned.tag in STATUS_OF:
                tags.append(owned._replace(is_on_book=False))
        added = sorted(event.added, key=lambda tag: list(STATUS_OF).index(tag) if tag in STATUS_OF else -1)
        return (*tags, *(OwnedTag(tag, new_owner) for tag in added))


def _without_outdated(tags: tuple[OwnedTag, ...]) -> tuple[OwnedTag, ...]:
    """Drops the replaced statuses of accounts that have a later one."""
    latest = {owned.reader: owned for owned in tags if owned.tag in STATUS_OF}
    return tuple(dict.fromkeys(owned for owned in tags if owned.is_on_book or owned == latest[owned.reader]))


def _with(values: Values, reader: str, new: object) -> Values:
    others = tuple(pair for pair in values if pair[0] != reader)
    return (*others, (reader, new)) if new else others


def _without(values: Values, old: object) -> Values:
    """Takes a value from the last account that set it."""
    owners = [reader for reader, value in values if value == old]
    return _with(values, owners[-1], None) if owners else values


def _reverted(values: Values, edit: Edit, author: str, before: Values, after: Values) -> Values:
    if not edit:
        return values
    old, new = edit
    values = before if values == after else _without(values, old)
    if not new or new in dict(values).values():
        return values
    return _with(values, {value: reader for reader, value in before}.get(new, author), new)
