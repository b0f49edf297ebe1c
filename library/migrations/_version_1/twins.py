"""Merges twins: tags that release 0.1.0 kept apart though they look the same, such as children's and children’s.

Replayed as it is, the journal would go wrong: taking one twin off a book would take the other too. So in all of
history, each twin but one gets a name of its own, "classic (twin)". Ordinary merges are then added to the journal's
end. Every old entry keeps its meaning, and undo needs to know nothing of twins.
"""

from collections import defaultdict
from functools import cache
from hashlib import sha256
from typing import Any

from django.apps.registry import Apps

from library.migrations._version_1.links import ALIAS, PARENT, SHELF, Pair
from library.migrations._version_1.merging import Merger
from library.migrations._version_1.queries import NewName
from library.migrations._version_1.renaming import Names, links_in, renamed_column, renamed_link, tags_in
from library.migrations._version_1.tables import ENTRIES_PER_QUERY, Json, each_entry
from library.migrations._version_1.tags import STATUSES, identity, old_identity

LONGEST_TAG, LONGEST_SHELF_NAME, LONGEST_QUOTED = 255, 60, 60


def merge_twins(apps: Apps) -> None:
    """Renames the twins in the tables and records their merging. It writes nothing if there are none."""
    Entry, Link = apps.get_model("library", "Entry"), apps.get_model("library", "Link")
    tags, shelves = _names_in(Entry)
    if not tags.groups and not shelves.groups:
        return
    pairs = list(map(Pair._make, Link.objects.order_by("id").values_list("kind", "source", "target")))
    nested = {old_identity(name) for pair in pairs if pair.kind == PARENT for name in pair[1:]}
    tagged = _tagged(Entry, nested.union(*tags.groups.values()))
    _choose_names(tags, shelves, pairs, tagged, nested)

    new_tag = cache(tags.new)
    _rename_in_journal(Entry, new_tag, shelves.new)
    merger = Merger(
        (renamed_link(pair, new_tag, shelves.new) for pair in pairs),
        {identity(new_tag(old)): books for old, books in tagged.items()},
    )
    for name, twins in tags.twins.items():
        target = name if name in STATUSES else merger.links.spelling(name)
        # A twin that is an alias of some other tag stays one.
        sources = [twin for twin in twins if merger.links.resolve(twin) in (identity(twin), identity(target))]
        if sources:
            named = f"{len(sources):,} tags" if len(sources) > 3 else ", ".join(map(_quoted, sources))
            _record(apps, f"Merged {named} into {_quoted(target)} while upgrading", merger.merge(sources, target))
    if redundant := _redundant_links(merger, tags, shelves):
        _record(apps, "Removed the aliases and shelves that merged twins had left", merger.unlink(redundant))
    Link.objects.all().delete()
    Link.objects.bulk_create(Link(**pair._asdict()) for pair in merger.links.pairs.values())


def _quoted(name: str) -> str:
    return f"“{name}”" if len(name) <= LONGEST_QUOTED else f"“{name[: LONGEST_QUOTED - 1].rstrip()}…”"


def _names_in(Entry: Any) -> tuple[Names, Names]:
    """The tags and the shelves of all history, each as it was last spelled."""
    tags: dict[str, str] = {}
    shelves: list[str] = []
    # The records of books are large, and name no tags.
    about_links = dict(Entry.objects.filter(first_book=None).values_list("revision", "records"))
    taggings = Entry.objects.order_by("revision").values_list("revision", "tagging")
    for revision, tagging in taggings.iterator(ENTRIES_PER_QUERY):
        records = about_links.get(revision, {})
        tags |= {old_identity(spelling): spelling for spelling in tags_in(tagging, records)}
        shelves += [pair.source for pair in links_in(records) if pair.kind == SHELF]
    return Names([*tags.values(), *STATUSES], "tag", LONGEST_TAG), Names(shelves, "shelf", LONGEST_SHELF_NAME)


def _tagged(Entry: Any, wanted: set[str]) -> dict[str, set[int]]:
    """The books that have each of these old identities at the journal's end."""
    tagged: dict[str, set[int]] = {old: set() for old in wanted}
    for tagging in Entry.objects.order_by("revision").values_list("tagging", flat=True).iterator(ENTRIES_PER_QUERY):
        for action, apply in (("remove", set.difference_update), ("add", set.update)):
            for spelling, books in tagging.get(action, ()):
                if old_identity(spelling) in tagged:
                    apply(tagged[old_identity(spelling)], books)
    return tagged


def _choose_names(
    tags: Names, shelves: Names, pairs: list[Pair], tagged: dict[str, set[int]], nested: set[str]
) -> None:
    """Leaves a name to the status, or else the tag with most books, or else whichever twin is still in use."""
    sources = defaultdict(set)
    for pair in pairs:
        sources[pair.kind].add(old_identity(pair.source))
    linked = nested | {old_identity(pair.target) for pair in pairs if pair.kind == ALIAS}
    tags.choose(lambda tag: (tag in STATUSES, len(tagged[tag]), tag in linked, tag in sources[ALIAS]))
    shelves.choose(lambda shelf: (shelf in sources[SHELF],))


def _rename_in_journal(Entry: Any, new_tag: NewName, new_shelf: NewName) -> None:
    for entry in each_entry(Entry, "revision"):
        tagging, records = (renamed_column(column, new_tag, new_shelf) for column in (entry.tagging, entry.records))
        if (tagging, records) != (entry.tagging, entry.records):
            Entry.objects.filter(pk=entry.pk).update(tagging=tagging, records=records)


def _redundant_links(merger: Merger, tags: Names, shelves: Names) -> list[Pair]:
    """The twins' aliases and shelves that lead where the name that stayed does."""
    links, redundant = merger.links, []
    for name, twins in tags.twins.items():
        aliases = (links.aliases.get(identity(twin)) for twin in twins)
        redundant += [pair for pair in aliases if pair and pair.key[2] in (identity(name), links.resolve(name))]
    for name, twins in shelves.twins.items():
        first, *others = (links.shelves.get(identity(each)) for each in (name, *twins))
        redundant += [pair for pair in others if first and pair and pair.target == first.target]
    return redundant


def _record(apps: Apps, summary: str, entries: list[Json]) -> None:
    """Adds a change to the journal's end. Its stamps are not random, so that every copy of a history gets the same."""
    Catalogue, Entry = apps.get_model("library", "Catalogue"), apps.get_model("library", "Entry")
    books = sum(len(entry.get("books", "").split()) for entry in entries)
    change = apps.get_model("library", "Change").objects.create(kind="organising", summary=summary, books=books)
    revision, stamp = Catalogue.objects.values_list("revision", "stamp").get()
    for fields in entries:
        revision, stamp = revision + 1, sha256(stamp.encode()).hexdigest()[: len(stamp)]
        Entry.objects.create(revision=revision, stamp=stamp, change=change, **fields)
    Catalogue.objects.update(revision=revision, stamp=stamp)
