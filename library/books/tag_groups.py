"""A book's tags by group, as its page shows them, and since when it has had those that are one per book."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from library.index.snapshot import Snapshot
from library.journal.history import Undos, entries_of_book
from library.journal.vocabulary import Vocabulary, vocabulary_at
from library.models import Change
from library.text.tags import identity, is_private


class TagGroup(NamedTuple):
    heading: str  # empty if the book has only shared tags that are in no group
    tags: list[tuple[str, datetime | None]]


def tag_groups(snapshot: Snapshot, book: int, spellings: list[str]) -> list[TagGroup]:
    """Sorts a book's tags into their groups, then the other shared ones, then the private ones."""
    vocabulary = vocabulary_at(snapshot)
    dated = vocabulary.one_per_book.keys() & map(identity, spellings)
    since = _given_at(vocabulary, book) if dated else {}
    by_group, private = defaultdict(list), list[tuple[str, datetime | None]]()
    for spelling in spellings:
        tag = identity(spelling)
        if is_private(tag):
            private.append((spelling, None))
        else:
            by_group[vocabulary.group_of.get(tag, "")].append((spelling, since.get(tag) if tag in dated else None))
    groups = [TagGroup(group.name, by_group[key]) for key, group in vocabulary.groups.items() if key in by_group]
    groups += [
        TagGroup("Other tags" if groups else "Tags" if private else "", by_group[""]),
        TagGroup("Private", private),
    ]
    return [group for group in groups if group.tags]


def _given_at(vocabulary: Vocabulary, book: int) -> dict[str, datetime]:
    """When the latest change in effect gave the book each tag. A tag that is renamed or merged passes its time on."""
    undone, times = Undos().undone(), dict[str, datetime]()
    entries = entries_of_book(book).order_by("revision")
    for change, kind, at, tagging in entries.values_list("change", "change__kind", "change__at", "tagging"):
        if change in undone:
            continue
        added, removed = (
            [identity(tag) for tag, books in tagging.get(key, ()) if book in books] for key in ("add", "remove")
        )
        replaced = [tag for tag in removed if tag in times and kind in (Change.Kind.ORGANISING, Change.Kind.UNDO)]
        for tag in added:
            if kind != Change.Kind.UNDO or tag not in times:  # An undo brings a tag back with the time that it had.
                # One change can merge several sets of tags. The old names are aliases, unless someone removed those.
                former = [old for old in replaced if vocabulary.resolve(old) == vocabulary.resolve(tag)] or replaced
                times[tag] = max((times[old] for old in former), default=at)
    return times
