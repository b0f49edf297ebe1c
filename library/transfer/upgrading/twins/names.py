"""Chooses the names that keep twins apart, and give invisible tags something to show."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count

from library import text
from library.tags import identity, visible

stored_identity = text.caseless  # All that made two tags one before.


class Names:
    """The names of all tags that there ever were, or of all shelves."""

    def __init__(self, spellings: Iterable[str], noun: str, longest: int) -> None:
        self._noun, self._longest = noun, longest
        self._spellings = {stored_identity(spelling): spelling for spelling in spellings}
        alike = defaultdict(list)
        for stored, spelling in self._spellings.items():
            alike[identity(spelling)].append(stored)
        self._taken = set(alike)
        # Stored identities, by the one that they share today.
        self.groups = {tag: group for tag, group in alike.items() if len(group) > 1 or not tag}
        self.twins: dict[str, list[str]] = {}  # the name that stays -> its twins' new names
        self._new: dict[str, str] = {}
        self._staying: set[str] = set()

    def choose(self, rank: Callable[[str], tuple[int, ...]]) -> None:
        """Lets the highest stored identity of each group keep its name, and names the rest."""
        for tag, group in self.groups.items():
            if tag:
                first, *others = sorted(group, key=rank, reverse=True)
                self._staying.add(first)
                self.twins[visible(self._spellings[first])] = list(map(self._give_name, others))
            else:  # Invisible tags may each stand for something else, so they are not merged.
                for stored in group:
                    self._give_name(stored)

    def new(self, spelling: str) -> str:
        stored = stored_identity(spelling)
        return visible(spelling) if stored in self._staying else self._new.get(stored, spelling)

    def _give_name(self, stored: str) -> str:
        shown = visible(self._spellings[stored])[: self._longest - len(" (twin 1000)")].rstrip()
        numbers = (f" {number}" if number > 1 else "" for number in count(1))
        names = (f"{shown} (twin{number})" if shown else f"unnamed {self._noun}{number}" for number in numbers)
        self._new[stored] = name = next(name for name in names if identity(name) not in self._taken)
        self._taken.add(identity(name))
        return name
