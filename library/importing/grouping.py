"""Sorts the tags of a column into its group, unless they are starters or someone has sorted them.

Like a book's values, it is merged three ways. Each import remembers where it put tags, so one that is then taken out
stays out, and one that is still there moves when its column is sent to another group.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from library import text
from library.errors import InvalidInput
from library.importing.files.records import Record
from library.journal.draft import Draft
from library.journal.vocabulary import Vocabulary
from library.models import Import, Source
from library.operations.groups import group_named, sort_into
from library.operations.sources import imports_in_effect
from library.text.tags import identity, is_own


@dataclass
class Sorting:
    """What a batch of rows does to the groups."""

    to_remember: dict[str, str] = field(default_factory=dict)  # for `Import.sorted_tags`
    groups: set[str] = field(default_factory=set)  # the names of those that gain tags
    refusals: dict[str, str] = field(default_factory=dict)  # why a column's group could not take them


def sort_columns_tags(draft: Draft, source: Source, records: list[Record]) -> Sorting:
    """Sorts the records' tags in the draft, making any group that is needed."""
    sorting, vocabulary = Sorting(), draft.vocabulary
    if not (given := {identity(tag): (tag, group) for each in records[::-1] for tag, group in each.groups.items()}):
        return sorting
    said = _sorted_before(source)
    now = {name: group_now(vocabulary, name, said) for name in {*said.values(), *(g for _, g in given.values())}}
    moving = defaultdict(list)
    for key, (tag, group) in given.items():
        held = vocabulary.resolve(tag)
        if said.get(key) == group or not now[group] or is_own(held) or vocabulary.is_blocked(tag):
            continue
        link = vocabulary.group_links.get(held)
        present = link.key[2] if link else None
        is_where_it_was_put = key in said and present == identity(now[said[key]])
        is_unsorted = key not in said and not link and held not in vocabulary.group_of
        if present == identity(now[group]):
            sorting.to_remember[key] = group
        elif is_where_it_was_put or is_unsorted:
            moving[group].append(tag)
    for group, names in moving.items():
        try:
            name = group_named(draft, now[group]).name
            sort_into(draft, names, name)
        except InvalidInput as error:
            sorting.refusals[group] = f"{error} The tags for {text.quoted(group)} were not sorted into it."
        else:
            sorting.groups.add(name)
            sorting.to_remember |= dict.fromkeys(map(identity, names), group)
    return sorting


def columns_by_group(imported: Import, vocabulary: Vocabulary) -> dict[str, list[str]]:
    """The headers of an import's columns, by the identity that their group has now."""
    said, found = _sorted_before(imported.source), defaultdict[str, list[str]](list)
    for name, headers in imported.groups.items():
        if (group := identity(group_now(vocabulary, name, said))) in vocabulary.groups:
            found[group] += headers
    return dict(found)


def _sorted_before(source: Source) -> dict[str, str]:
    """The group that the source's imports put each tag into, by the tag's identity."""
    earlier = imports_in_effect().filter(source=source.pk or 0).values_list("sorted_tags", flat=True)
    return {tag: group for each in earlier for tag, group in each.items()}


def group_now(vocabulary: Vocabulary, name: str, said: dict[str, str]) -> str:
    """Follows a group that the source filled to its new name, which most of its tags are under. Empty if it is gone."""
    earlier = [vocabulary.resolve(tag) for tag, group in said.items() if group == name]
    if identity(name) in vocabulary.groups or not earlier:
        return name
    counts = Counter(link.target for tag in earlier if (link := vocabulary.group_links.get(tag)))
    return next((group for group, count in counts.items() if 2 * count > len(earlier)), "")
