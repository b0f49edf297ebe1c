"""Calibre's dotted tags, such as Fiction.Fantasy, as nested tags."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from library.text import tags

_DOT = re.compile(r"(?<!\d)\.|\.(?!\d)")  # not that of "Web 2.0"


def paths(dotted: Iterable[str], plain: Collection[str]) -> dict[str, list[str]]:
    """Gives each of a library's dotted tags the tags that it stands for, broadest first. `plain` are its other tags.

    A name that has several places keeps its dots: nested under both, the General of Fiction.General and
    History.General would make novels history.
    """
    parts = {tag: parts_of(tag) for tag in dotted}
    places: dict[str, set[str]] = defaultdict(set)  # by name, what stands before it
    for path in [*parts.values(), *([tag] for tag in plain)]:
        for depth, part in enumerate(path):
            places[tags.identity(part)].add(tags.identity(".".join(path[:depth])))
    return {
        tag: [
            part if len(places[tags.identity(part)]) == 1 else ".".join(path[: depth + 1])
            for depth, part in enumerate(path)
        ]
        for tag, path in parts.items()
        if len(path) > 1
    }


def parts_of(tag: str) -> list[str]:
    """Cuts a tag at its dots. As in Calibre, one with a space or nothing beside a dot stays whole: "St. Louis"."""
    parts = _DOT.split(tag) if len(tag) <= tags.LONGEST_TAG else [tag]
    are_tags = all(tags.visible(part) and part == part.strip() for part in parts)
    return parts if are_tags and not any(tags.identity(part) in tags.STATUSES for part in parts) else [tag]
