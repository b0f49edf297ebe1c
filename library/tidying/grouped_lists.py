"""Lists of tags by group: those of one group, and the unsorted ones, which are in none."""

from itertools import islice

from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.search.groups import every_group
from library.search.tag_lists import tags_containing
from library.text.tags import TagCount, identity, unaccented

TAGS_PER_READ = 500


def count_unsorted(snapshot: Snapshot) -> int:
    return snapshot.count_tags()[0] - sum(tag.books > 0 for each in every_group(snapshot) for tag in each.tags)


def unsorted(snapshot: Snapshot, offset: int, limit: int) -> list[TagCount]:
    """One page of the tags in no group, the most used first. It reads no further than that page."""
    group_of, starts = vocabulary_at(snapshot).group_of, range(0, snapshot.count_tags()[0], TAGS_PER_READ)
    every = (each for start in starts for each in snapshot.list_tags("count", "", start, TAGS_PER_READ)[1])
    return list(islice((each for each in every if identity(each.tag) not in group_of), offset, offset + limit))


def tags_to_sort(snapshot: Snapshot, group: str, containing: str = "") -> list[TagCount]:
    """All of a group's tags that contain a text, the most used first. With no group, all such unsorted tags."""
    if not group:
        group_of = vocabulary_at(snapshot).group_of
        return [each for each in tags_containing(snapshot, containing) if identity(each.tag) not in group_of]
    members = (
        tag for each in every_group(snapshot) if identity(each.group.name) == identity(group) for tag in each.tags
    )
    return [each for each in members if unaccented(containing) in unaccented(each.tag)]
