"""Takes statuses out of nesting, and frees their names from aliases. Aliases of a status stay."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from library.migrations._version_1.links import ALIAS, PARENT, Links, Pair
from library.migrations._version_1.ownership import STATUS_OF
from library.migrations._version_1.tags import STATUSES, identity


def can_stay(pair: Pair) -> bool:
    kind, source, target = pair.key
    return not ((kind in (ALIAS, PARENT) and source in STATUSES) or (kind == PARENT and target in STATUSES))


def renames_of_statuses(records: dict[str, Any]) -> list[Pair]:
    """The aliases that an entry made from or to a status."""
    linked = map(Pair._make, records.get("linked", ()))
    return [pair for pair in linked if pair.kind == ALIAS and STATUS_OF.keys() & pair.key[1:]]


def rewrite_links(tagging: dict[str, Any], records: dict[str, Any]) -> None:
    """Rewrites an entry that is about no book."""
    if renames_of_statuses(records):
        records["as_recorded"] = True  # Undo must not replay it by name, which would not say whose statuses move.
    for action in ("linked", "unlinked"):
        records[action] = [pair for pair in records.get(action, ()) if can_stay(Pair(*pair))]
    records["respelled"] = [pair for pair in records.get("respelled", ()) if identity(pair[0]) not in STATUSES]
    for column, action in ((tagging, "respell"), (records, "deleted_tags")):
        column[action] = [name for name in column.get(action, ()) if identity(name) not in STATUSES]


def still_inheriting(pairs: list[Pair], taggings: Iterable[dict[str, Any]]) -> dict[str, set[int]]:
    """For each tag that a status is nested under, the books that have it through other tags too.

    Undo never reads inherited pairs, so they have to be right only at the journal's end.
    """
    old, new = Links(pairs), Links(filter(can_stay, pairs))
    inheriting = {tag: set[int]() for status in STATUSES for tag in old.ancestors(status)}
    tagged = defaultdict[str, set[int]](set)
    for tagging in taggings if inheriting else ():
        for action, apply in (("remove", set.difference_update), ("add", set.update)):
            for spelling, books in tagging.get(action, ()):
                if not new.ancestors(identity(spelling)).isdisjoint(inheriting):
                    apply(tagged[identity(spelling)], books)
    for tag, books in tagged.items():
        for ancestor in inheriting.keys() & new.ancestors(tag):
            inheriting[ancestor] |= books
    return inheriting | {status: set() for status in STATUSES}
