"""Takes statuses out of nesting, and frees their names from aliases. Aliases of a status stay."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from library.journal.vocabulary import Kind, Pair, Vocabulary
from library.tags import STATUSES, identity
from library.transfer.upgrading.claims import STATUS_OF


def can_stay(pair: Pair) -> bool:
    kind, source, target = pair.key
    return not (
        (kind in (Kind.ALIAS, Kind.PARENT) and source in STATUSES) or (kind == Kind.PARENT and target in STATUSES)
    )


def renames_of_statuses(records: dict[str, Any]) -> list[Pair]:
    """The aliases that an entry made from or to a status."""
    linked = map(Pair._make, records.get("linked", ()))
    return [pair for pair in linked if pair.kind == Kind.ALIAS and any(map(pair.mentions, STATUS_OF))]


def rewrite_links(tagging: dict[str, Any], records: dict[str, Any]) -> None:
    """Rewrites an entry that is about no book."""
    if renames_of_statuses(records):
        records["as_recorded"] = True  # Played by name, it would not know whose statuses to move.
    for action in ("linked", "unlinked"):
        records[action] = [pair for pair in records.get(action, ()) if can_stay(Pair(*pair))]
    records["respelled"] = [pair for pair in records.get("respelled", ()) if identity(pair[0]) not in STATUSES]
    for column, action in ((tagging, "respell"), (records, "deleted_tags")):
        column[action] = [name for name in column.get(action, ()) if identity(name) not in STATUSES]


def remaining_heirs(pairs: list[Pair], taggings: Iterable[dict[str, Any]]) -> dict[str, set[int]]:
    """For each tag that a status is nested under, the books that have it through other tags too.

    Undo never reads inherited pairs, so they have to be right only at the journal's end.
    """
    old, new = Vocabulary(pairs), Vocabulary(filter(can_stay, pairs))
    heirs = {tag: set[int]() for status in STATUSES for tag in old.ancestors(status)}
    holders = defaultdict[str, set[int]](set)
    for tagging in taggings if heirs else ():
        for action, apply in (("remove", set.difference_update), ("add", set.update)):
            for spelling, books in tagging.get(action, ()):
                if not new.ancestors(identity(spelling)).isdisjoint(heirs):
                    apply(holders[identity(spelling)], books)
    for tag, books in holders.items():
        for ancestor in heirs.keys() & new.ancestors(tag):
            heirs[ancestor] |= books
    return heirs | {status: set() for status in STATUSES}
