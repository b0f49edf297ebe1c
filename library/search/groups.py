"""The tags of each group, and the reader's private tags, with their numbers of books in all or within a result."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from library import text
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.copies import ProcessCopy
from library.journal.vocabulary import Group, vocabulary_at
from library.search.tag_table import TagTable
from library.text.tags import STATUSES, TagCount, identity

_grouped = ProcessCopy[TagTable]()
_private: dict[str, ProcessCopy[TagTable]] = defaultdict(ProcessCopy)  # by reader


class GroupedTags(NamedTuple):
    group: Group
    tags: list[TagCount]  # the most used first


def every_group(snapshot: Snapshot) -> list[GroupedTags]:
    """Each group with its tags, also those that someone put there and that have no books."""
    vocabulary, used = vocabulary_at(snapshot), _grouped_table(snapshot).tags
    unused = {tag: TagCount(pair.source, 0) for tag, pair in vocabulary.group_links.items() if pair.target}
    ranked = sorted((unused | used).items(), key=lambda each: (-each[1].books, text.plain(each[1].tag)))
    return _by_group(snapshot, dict(ranked))


def groups_among(snapshot: Snapshot, books: BookSet) -> list[GroupedTags]:
    """The groups that these books have tags of, each tag with how many of them have it."""
    return [each for each in _by_group(snapshot, _grouped_table(snapshot).counts(books)) if each.tags]


def private_tags_among(snapshot: Snapshot, books: BookSet) -> list[TagCount]:
    """The reader's private tags on these books, the most used first."""
    if not (wanted := snapshot.own_tags().keys() - STATUSES):
        return []
    table = _private[snapshot.reader].at(snapshot, lambda old, since: TagTable.refreshed(snapshot, wanted, old, since))
    return list(table.counts(books).values())


@lru_cache(maxsize=64)  # The sidebar asks for every group, and they stay the same until the next write.
def books_in_group(snapshot: Snapshot, name: str) -> BookSet:
    """The books with some tag of the group. One that does not exist has none."""
    return _grouped_table(snapshot).books_with_any(_tags_in_use(snapshot, name), snapshot.highest_book)


def books_with_several(snapshot: Snapshot, name: str) -> BookSet:
    """The books that have two tags of the group. A tag that has others under it is not counted."""
    members = [tag for tag in _tags_in_use(snapshot, name) if tag not in vocabulary_at(snapshot).children]
    times = _grouped_table(snapshot).times_tagged(members, snapshot.highest_book)
    return BookSet.from_ids(np.flatnonzero(times > 1), snapshot.highest_book)


def _tags_in_use(snapshot: Snapshot, group: str) -> list[str]:
    group_of, key = vocabulary_at(snapshot).group_of, identity(group)
    return [tag for tag in _grouped_table(snapshot).tags if group_of[tag] == key]


def _grouped_table(snapshot: Snapshot) -> TagTable:
    wanted = vocabulary_at(snapshot).group_of
    return _grouped.at(snapshot, lambda old, since: TagTable.refreshed(snapshot, wanted, old, since))


def _by_group(snapshot: Snapshot, tags: dict[str, TagCount]) -> list[GroupedTags]:
    vocabulary = vocabulary_at(snapshot)
    found: dict[str, list[TagCount]] = {key: [] for key in vocabulary.groups}
    for tag, counted in tags.items():
        found[vocabulary.group_of[tag]].append(counted)
    return [GroupedTags(group, found[key]) for key, group in vocabulary.groups.items()]
