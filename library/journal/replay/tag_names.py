"""What a tag is called in a replay, which differs from the journal once a rename or a merge is left out.

Rename scifi to SF, tag a book SF, and leave the rename out: the book gets scifi.
"""

from bisect import insort
from collections import defaultdict
from copy import copy
from typing import NamedTuple

from library.journal.replay.journal_range import JournalRange
from library.text.tags import identity


class TagMove(NamedTuple):
    """A rename, or one tag's part in a merge."""

    change: int
    old: str  # as the replay calls it
    new: str
    recorded_old: str  # as the journal calls it
    is_rename: bool
    is_played: bool  # False if the replay leaves it out


NumberedMove = tuple[int, TagMove]  # counted from 1


class TagNames:
    """Translates the journal's names for tags into the replay's, by the renames and merges that it has met so far."""

    def __init__(self, journal_range: JournalRange) -> None:
        self._journal_range = journal_range
        self.move_count = 0
        self._in_order: list[TagMove] = []
        self._may_differ: set[str] = set()  # identities; any other tag is called the same in every replay
        # The moves by identity, as one merge can make thousands: those from a tag, those to it, and those that
        # took or gave its name when they were recorded.
        self._from: dict[str, list[NumberedMove]] = defaultdict(list)
        self._to: dict[str, list[NumberedMove]] = defaultdict(list)
        self._by_recorded_name: dict[str, list[NumberedMove]] = defaultdict(list)

    def add(self, move: TagMove) -> None:
        self.move_count += 1
        self._in_order.append(move)
        self._from[identity(move.old)].append((self.move_count, move))
        self._to[identity(move.new)].append((self.move_count, move))
        for name in (move.recorded_old, move.new) if move.is_rename else (move.recorded_old,):
            self._by_recorded_name[identity(name)].append((self.move_count, move))
        if not move.is_played or self._journal_range.was_ever_undone(move.change):
            self._may_differ |= {identity(move.old), identity(move.new)}

    def first(self, moves: int) -> "TagNames":
        """The names as they were after that many moves, only for reading."""
        earlier = copy(self)
        earlier.move_count = moves
        return earlier

    def since(self, moves: int) -> list[TagMove]:
        """The moves that came after that many."""
        return self._in_order[moves : self.move_count]

    def name_of(self, name: str, revision: int) -> str:
        """The replay's name for the tag that the journal calls `name` at that revision."""
        if identity(name) not in self._may_differ:
            return name
        start = 0
        for place, move in reversed(self._among(self._by_recorded_name, name)):
            if self._journal_range.is_in_effect(move.change, revision):
                if move.is_rename and identity(move.new) == identity(name) and not move.is_played:
                    return self.at_the_end(move.old, place)
                start = place
                break
        for place, move in self._among(self._from, name, after=start):
            if move.is_played and not self._journal_range.is_in_effect(move.change, revision):
                return self.at_the_end(move.new, place)
        return name

    def with_parts(self, name: str, revision: int) -> list[str]:
        """The replay's name for a tag, and the tags that were merged into it then but are not in the replay.

        Merge scifi into SF, take SF off a book, and leave the merge out: the book loses scifi.
        """
        parts = [self.name_of(name, revision)]
        group = {identity(parts[0])}
        pending = self._among(self._to, parts[0]) if self._may_differ else []
        while pending:
            place, move = pending.pop()
            is_an_unplayed_merge = not (move.is_played or move.is_rename)
            is_left_out = is_an_unplayed_merge and self._journal_range.is_in_effect(move.change, revision)
            parts += [move.old] * is_left_out
            if (move.is_played or is_left_out) and identity(move.old) not in group:
                group.add(identity(move.old))
                for earlier in self._among(self._to, move.old):
                    if earlier[0] < place:
                        insort(pending, earlier)
        return parts

    def at_the_end(self, name: str, moves_so_far: int) -> str:
        """Gives a tag's final name, from the one that it had after that many moves."""
        while later := [each for each in self._among(self._from, name, after=moves_so_far) if each[1].is_played]:
            moves_so_far, move = later[0]
            name = move.new
        return name

    def _among(self, index: dict[str, list[NumberedMove]], name: str, after: int = 0) -> list[NumberedMove]:
        return [each for each in index.get(identity(name), ()) if after < each[0] <= self.move_count]
