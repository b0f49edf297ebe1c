"""Renames the shared tags that start with "my:", which from now on marks a private one: my:shelf becomes my-shelf.

The name changes in all of history, so every old entry keeps its meaning. What sources said is left as they said it,
so the same file again neither takes the renamed tag away nor adds a private one beside it.
"""

import re
from functools import cache
from itertools import chain, count
from typing import Any

from django.apps.registry import Apps

from library.migrations._version_1.queries import NewName, renamed_query
from library.migrations._version_1.tables import Json, each_entry
from library.migrations._version_1.tags import identity, visible

# Queries were stored as they are printed, where a name with a colon is always in quotes.
_QUOTED_TERM = re.compile(r'(-?)([^\s()"]*)("(?:\\.|[^"\\])*")')
_LINK_ENDS = {
    **dict.fromkeys(("alias", "parent", "distinct"), ("tag", "tag")),
    **dict.fromkeys(("blocked", "rejected"), ("tag", "")),
    "shelf": ("", "query"),
    "rule": ("tag", "query"),
}


def rename_my_tags(apps: Apps) -> None:
    """Rewrites the journal and the links. It writes nothing if no tag ever had such a name."""
    Entry, Link = apps.get_model("library", "Entry"), apps.get_model("library", "Link")
    if not (separators := _separators(_identities(Entry, Link))):
        return

    @cache
    def new_name(name: str) -> str:
        separator = separators.get(identity(name))
        return visible(name).replace(":", separator, 1) if separator else name

    for entry in each_entry(Entry, "revision"):
        tagging, records = _renamed_column(entry.tagging, new_name), _renamed_column(entry.records, new_name)
        if (tagging, records) != (entry.tagging, entry.records):
            Entry.objects.filter(pk=entry.pk).update(tagging=tagging, records=records)
    for pk, *link in list(Link.objects.values_list("pk", "kind", "source", "target")):
        if (new := _renamed_link(link, new_name)) != link:
            Link.objects.filter(pk=pk).update(source=new[1], target=new[2])


def _identities(Entry: Any, Link: Any) -> set[str]:
    """Those of every tag that history or a link names."""
    names = set()

    def note(name: str) -> str:
        names.add(name)
        return name

    # The records of books are large, and name no tag that the others do not.
    about_links = Entry.objects.filter(first_book=None).values_list("records", flat=True)
    for columns in (Entry.objects.values_list("tagging", flat=True), about_links):
        for column in columns.iterator(50):
            _renamed_column(column, note)
    for link in Link.objects.values_list("kind", "source", "target"):
        _renamed_link(link, note)
    return set(map(identity, names))


def _separators(taken: set[str]) -> dict[str, str]:
    """What replaces each such tag's colon: a hyphen, unless that would make it one with another tag."""
    found = {}
    for tag in sorted(tag for tag in taken if tag.startswith("my:")):
        choices = chain("-_", (f"-{number}-" for number in count(2)))
        found[tag] = next(each for each in choices if tag.replace(":", each, 1) not in taken)
        taken.add(tag.replace(":", found[tag], 1))
    return found


def _renamed_column(column: Json, new_name: NewName) -> Json:
    """An entry's `tagging` or `records` with the new names."""
    new = dict(column)
    for key, items in column.items():
        if key in ("add", "remove", "inherit", "disinherit"):
            new[key] = [[new_name(tag), books] for tag, books in items]
        elif key in ("respell", "deleted_tags"):
            new[key] = list(map(new_name, items))
        elif key in ("renamed", "respelled", "moved_up"):
            new[key] = [list(map(new_name, names)) for names in items]
        elif key in ("linked", "unlinked"):
            new[key] = [_renamed_link(link, new_name) for link in items]
        elif key == "by_rules":
            new[key] = [[new_name(tag), _renamed_query(query, new_name), books] for tag, query, books in items]
    return new


def _renamed_link(link: list[str], new_name: NewName) -> list[str]:
    kind, *ends = link
    return [
        kind,
        *(
            new_name(end) if what == "tag" else _renamed_query(end, new_name) if what == "query" else end
            for end, what in zip(ends, _LINK_ENDS.get(kind, ("", "")), strict=True)
        ),
    ]


def _renamed_query(query: str, new_name: NewName) -> str:
    """Renames tag terms, and plain words too: they find a tag by its name, and the same text with either mark."""

    def renamed(term: re.Match[str]) -> str:
        minus, field, quoted = term.groups()
        if field not in ("", "tag:"):
            return term[0]
        return minus + field + renamed_query(f"tag:{quoted}", new_name).removeprefix("tag:")

    return _QUOTED_TERM.sub(renamed, query)
