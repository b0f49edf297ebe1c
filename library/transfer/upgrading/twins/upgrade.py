"""Finds the twins in the tables, renames them and records their merging."""

from collections import defaultdict
from functools import cache
from hashlib import sha256
from typing import Any

from django.apps.registry import Apps

from library import text
from library.journal.vocabulary import Kind, Pair
from library.models import Change
from library.models.journal import new_token
from library.operations.shelves import LONGEST_NAME
from library.tags import LONGEST_TAG, STATUSES, identity
from library.transfer.upgrading.entries import ENTRIES_PER_QUERY, Json, each_entry
from library.transfer.upgrading.twins.merging import Merger
from library.transfer.upgrading.twins.names import Names, stored_identity
from library.transfer.upgrading.twins.renaming import NewName, links_in, renamed_column, renamed_link, tags_in


def merge_twins(apps: Apps, *, statuses_are_tags: bool = False) -> None:
    """Merges twins inside the caller's transaction, and writes nothing if there are none. The caller sees to Redis.

    Once statuses belong to accounts, nothing can be merged into one, so their twins are only renamed.
    """
    Catalogue, Entry, Link = (apps.get_model("library", name) for name in ("Catalogue", "Entry", "Link"))
    tags, shelves = _names_in(Entry)
    if not tags.groups and not shelves.groups:
        return
    pairs = list(map(Pair._make, Link.objects.order_by("id").values_list("kind", "source", "target")))
    nested = {stored_identity(name) for pair in pairs if pair.kind == Kind.PARENT for name in pair[1:]}
    holders = _holders(Entry, nested.union(*tags.groups.values()))
    _choose_names(tags, shelves, pairs, holders, nested)

    new_tag = cache(tags.new)
    _rename_in_journal(Entry, new_tag, shelves.new)
    merger = Merger(
        (renamed_link(pair, new_tag, shelves.new) for pair in pairs),
        {identity(new_tag(stored)): books for stored, books in holders.items()},
    )
    for name, twins in tags.twins.items():
        target = name if name in STATUSES else merger.vocabulary.spelling(name)
        # A twin that is an alias of some other tag stays one.
        sources = [twin for twin in twins if merger.vocabulary.resolve(twin) in (identity(twin), identity(target))]
        if sources and (statuses_are_tags or identity(target) not in STATUSES):
            summary = f"Merged {text.quoted_names(sources, 'tag')} into {text.quoted(target)} while upgrading"
            _record(apps, summary, merger.merge(sources, target))
    if spare := _spare_links(merger, tags, shelves):
        _record(apps, "Removed the aliases and shelves that merged twins had left", merger.unlink(spare))
    Link.objects.all().delete()
    Link.objects.bulk_create(Link(**pair._asdict()) for pair in merger.vocabulary.pairs.values())
    Catalogue.objects.update(links_stamp=new_token())


def _names_in(Entry: Any) -> tuple[Names, Names]:
    """The tags and the shelves of all history, each as it was last spelled."""
    tags: dict[str, str] = {}
    stored_as = cache(stored_identity)
    shelves: list[str] = []
    # The records of books are large, and name no tags.
    about_links = dict(Entry.objects.filter(first_book=None).values_list("revision", "records"))
    taggings = Entry.objects.order_by("revision").values_list("revision", "tagging")
    for revision, tagging in taggings.iterator(ENTRIES_PER_QUERY):
        records = about_links.get(revision, {})
        tags |= {stored_as(spelling): spelling for spelling in tags_in(tagging, records)}
        shelves += [pair.source for pair in links_in(records) if pair.kind == Kind.SHELF]
    return Names([*tags.values(), *STATUSES], "tag", LONGEST_TAG), Names(shelves, "shelf", LONGEST_NAME)


def _holders(Entry: Any, wanted: set[str]) -> dict[str, set[int]]:
    """The books that have each of these stored identities at the journal's end."""
    holders: dict[str, set[int]] = {stored: set() for stored in wanted}
    stored_as = cache(stored_identity)
    for tagging in Entry.objects.order_by("revision").values_list("tagging", flat=True).iterator(ENTRIES_PER_QUERY):
        for action, apply in (("remove", set.difference_update), ("add", set.update)):
            for spelling, books in tagging.get(action, ()):
                if stored_as(spelling) in holders:
                    apply(holders[stored_as(spelling)], books)
    return holders


def _choose_names(
    tags: Names, shelves: Names, pairs: list[Pair], holders: dict[str, set[int]], nested: set[str]
) -> None:
    """Leaves a name to the status, or else the tag with most books, or else whichever twin is still in use."""
    sources = defaultdict(set)
    for pair in pairs:
        sources[pair.kind].add(stored_identity(pair.source))
    linked = nested | {stored_identity(pair.target) for pair in pairs if pair.kind == Kind.ALIAS}
    tags.choose(lambda tag: (tag in STATUSES, len(holders[tag]), tag in linked, tag in sources[Kind.ALIAS]))
    shelves.choose(lambda shelf: (shelf in sources[Kind.SHELF],))


def _rename_in_journal(Entry: Any, new_tag: NewName, new_shelf: NewName) -> None:
    for entry in each_entry(Entry, "revision"):
        tagging, records = (renamed_column(column, new_tag, new_shelf) for column in (entry.tagging, entry.records))
        if (tagging, records) != (entry.tagging, entry.records):
            Entry.objects.filter(pk=entry.pk).update(tagging=tagging, records=records)


def _spare_links(merger: Merger, tags: Names, shelves: Names) -> list[Pair]:
    """The twins' aliases and shelves that lead where the name that stayed does."""
    vocabulary, spare = merger.vocabulary, []
    for name, twins in tags.twins.items():
        aliases = (vocabulary.aliases.get(identity(twin)) for twin in twins)
        spare += [pair for pair in aliases if pair and pair.key[2] in (identity(name), vocabulary.resolve(name))]
    for name, twins in shelves.twins.items():
        first, *others = (vocabulary.shelves.get(identity(each)) for each in (name, *twins))
        spare += [pair for pair in others if first and pair and pair.target == first.target]
    return spare


def _record(apps: Apps, summary: str, entries: list[Json]) -> None:
    """Adds a change to the journal's end. Its stamps are not random, so that every copy of a history gets the same."""
    Catalogue, Entry = apps.get_model("library", "Catalogue"), apps.get_model("library", "Entry")
    books = sum(len(entry.get("books", "").split()) for entry in entries)
    change = apps.get_model("library", "Change").objects.create(
        kind=Change.Kind.ORGANISING, summary=summary, books=books
    )
    revision, stamp = Catalogue.objects.values_list("revision", "stamp").get()
    for fields in entries:
        revision, stamp = revision + 1, sha256(stamp.encode()).hexdigest()[: len(stamp)]
        Entry.objects.create(revision=revision, stamp=stamp, change=change, **fields)
    Catalogue.objects.update(revision=revision, stamp=stamp)
