"""Chooses names that keep twins apart and give invisible tags something to show, and puts them into entries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from library.migrations._version_1.links import SHELF, Pair
from library.migrations._version_1.queries import NewName, renamed_query
from library.migrations._version_1.tables import Json
from library.migrations._version_1.tags import identity, old_identity, visible

ACTIONS = ("add", "remove", "inherit", "disinherit")  # the keys of `tagging` that list tags with their books


class Names:
    """The names of all tags that there ever were, or of all shelves."""

    def __init__(self, spellings: Iterable[str], noun: str, longest: int) -> None:
        self._noun, self._longest = noun, longest
        self._spellings = {old_identity(spelling): spelling for spelling in spellings}
        alike = defaultdict(list)
        for old, spelling in self._spellings.items():
            alike[identity(spelling)].append(old)
        self._taken = set(alike)
        # Old identities, by the new one that they share.
        self.groups = {tag: group for tag, group in alike.items() if len(group) > 1 or not tag}
        self.twins: dict[str, list[str]] = {}  # the name that stays -> its twins' new names
        self._new: dict[str, str] = {}
        self._staying: set[str] = set()

    def choose(self, rank: Callable[[str], tuple[int, ...]]) -> None:
        """Lets the highest old identity of each group keep its name, and names the rest."""
        for tag, group in self.groups.items():
            if tag:
                first, *others = sorted(group, key=rank, reverse=True)
                self._staying.add(first)
                self.twins[visible(self._spellings[first])] = list(map(self._give_name, others))
            else:  # Invisible tags may each stand for something else, so they are not merged.
                for old in group:
                    self._give_name(old)

    def new(self, spelling: str) -> str:
        old = old_identity(spelling)
        return visible(spelling) if old in self._staying else self._new.get(old, spelling)

    def _give_name(self, old: str) -> str:
        shown = visible(self._spellings[old])[: self._longest - len(" (twin 1000)")].rstrip()
        numbers = (f" {number}" if number > 1 else "" for number in count(1))
        names = (f"{shown} (twin{number})" if shown else f"unnamed {self._noun}{number}" for number in numbers)
        self._new[old] = name = next(name for name in names if identity(name) not in self._taken)
        self._taken.add(identity(name))
        return name


def links_in(records: Json) -> list[Pair]:
    return [Pair(*pair) for action in ("unlinked", "linked") for pair in records.get(action, ())]


def tags_in(tagging: Json, records: Json) -> Iterator[str]:
    """Every spelling of a tag in an entry, with a new one after the one that it replaces."""
    yield from (spelling for action in ACTIONS for spelling, _ in tagging.get(action, ()))
    yield from (name for pair in links_in(records) if pair.kind != SHELF for name in pair[1:])
    yield from (name for action in ("renamed", "respelled") for names in records.get(action, ()) for name in names)
    yield from records.get("deleted_tags", ())


def renamed_column(column: Json, tag: NewName, shelf: NewName) -> Json:
    """An entry's `tagging` or `records` with the new names."""
    new = dict(column)
    for key, items in column.items():
        if key in ACTIONS:
            new[key] = [[tag(spelling), books] for spelling, books in items]
        elif key in ("respell", "deleted_tags"):
            new[key] = list(map(tag, items))
        elif key in ("renamed", "respelled"):
            new[key] = [list(map(tag, names)) for names in items]
        elif key in ("linked", "unlinked"):
            new[key] = [list(renamed_link(Pair(*pair), tag, shelf)) for pair in items]
    return new


def renamed_link(pair: Pair, tag: NewName, shelf: NewName) -> Pair:
    if pair.kind != SHELF:
        return Pair(pair.kind, tag(pair.source), tag(pair.target))
    return Pair(pair.kind, shelf(pair.source), renamed_query(pair.target, tag))
